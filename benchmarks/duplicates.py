"""Accuracy beside `imagehash` and time beside indexing; then how finding candidates grows.

The second part perturbs the first's features. It needs about 3 GB of disk.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from measure import PEERS, best_of, run

import lookalike
from lookalike.descriptors.fingerprint import hashes
from lookalike.grouping import comparing
from lookalike.grouping.corpus import Corpus, Subset
from lookalike.indexes.vectors import unit_rows
from lookalike.store import contents, files, folders
from lookalike.store.conditions import Condition

NAMES = ("semantic", "keypoints", "fingerprint")
CROWD = 2000


def pairs_of(groups):
    return {pair for group in groups for pair in combinations(sorted(map(str, group)), 2)}


def accuracy(args, library):
    task, root = json.loads(args.task.read_text()), args.task.resolve().parent
    collection = [root / name for name in task["collection"]]
    true = pairs_of([root / name for name in group] for group in task["groups"])

    def describe(found):
        right = len(found & true)
        return f"precision {right / len(found):.3f}, recall {right / len(true):.3f}"

    distances = json.loads(run(args.peer, PEERS / "hashes.py", *collection).output)
    for bits in (0, 4, 8, 12):
        print(
            f"pHash within {bits} bits:", describe({(a, b) for a, b, d in distances if d <= bits})
        )
    indexing = best_of(1, lambda: library.index(collection))
    first, again = best_of(1, library.duplicates), best_of(1, library.duplicates)
    print("ours:", describe(pairs_of(group.paths for group in library.duplicates())))
    print(f"index {indexing:.0f} s; duplicates {first:.1f} s, then {again:.1f} s")


def real_values(library):
    with library._searcher() as sources:
        corpus = Corpus([Subset(sources, Condition())])
        rows = ([corpus.value(row, name) for name in NAMES] for row in range(len(corpus)))
        return [row for row in rows if row[1] is not None], corpus.features


def perturbed(real, pool, chance, in_crowd):
    """A mixture of three real pictures or, in the crowd, always the first with a little noise."""
    mixed = [real[0]] if in_crowd else [real[n] for n in chance.integers(len(real), size=3)]
    vector = sum(row[0].astype("f4") for row in mixed) / len(mixed)
    vector += chance.normal(0, 0.003 if in_crowd else 0.02, vector.shape)
    points = mixed[0][1].copy() if in_crowd else pool.take(chance.integers(len(pool), size=1000))
    flips = chance.integers(1 << 64, size=(3, len(points), 2), dtype=np.uint64)
    points["signature"] ^= np.bitwise_and.reduce(flips)
    sample = mixed[0][2].copy()
    sample["thumbnail"] = np.mean([row[2]["thumbnail"] for row in mixed], axis=0)
    sample["hash"] = hashes(sample["thumbnail"])
    return unit_rows(vector[None]).astype("f2"), points, sample


def grow(library, real, features, numbers, crowd=False):
    chance, pool = np.random.default_rng(numbers.start), np.concatenate([row[1] for row in real])
    for start in numbers[::1000]:
        with library._catalogue.writing() as db:
            root = (folders.roots(db) or [folders.add_root(db, Path("/made-up"), "")])[0]
            recipes = [contents.add_recipe(db, features[name].recipe, name) for name in NAMES]
            for number in range(start, start + 1000):
                values = (value.tobytes() for value in perturbed(real, pool, chance, crowd))
                item = contents.Item(0, (640, 480), b"", dict(zip(recipes, values, strict=True)))
                name, stamp = b"%d" % number, files.Stamp(1, 1, 1, number, 1)
                content = contents.save(
                    db, name, 1, contents.Content("image", lookalike.Metadata(), [item])
                )
                files.save(db, None, root, name, stamp, sidecars=b"", content=content)


def find_candidates(folder):
    with lookalike.Library(folder) as library, library._searcher() as sources:
        began = time.perf_counter()
        corpus = Corpus([Subset(sources, Condition())], pages=False)
        pairs = comparing.candidate_pairs(corpus)
        seconds = time.perf_counter() - began
    peak = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line
    )
    megabytes = int(peak.split()[1]) / 1000
    return f"{len(corpus):,} items: {seconds:.1f} s, {len(pairs):,} pairs, {megabytes:.0f} MB"


def growth(_, library):
    real, features = real_values(library)
    steps = (
        (range(10_000), False),
        (range(10_000, 98_000), False),
        (range(98_000, 98_000 + CROWD), True),
    )
    with tempfile.TemporaryDirectory() as folder, lookalike.Library(folder) as large:
        for numbers, crowd in steps:
            grow(large, real, features, numbers, crowd)
            if numbers.stop % 10_000 == 0:
                with multiprocessing.get_context("spawn").Pool(1) as fresh:
                    print(fresh.apply(find_candidates, (folder,)))


def main():
    parts = {"accuracy": accuracy, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path, help="a duplicates task, such as copies.json")
    parser.add_argument("library", help="a new folder, which the first part fills")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--peer", help="a Python with peers/requirements.txt")
    args = parser.parse_args()
    with lookalike.Library(args.library) as library:
        for name in args.parts:
            parts[name](args, library)


if __name__ == "__main__":
    main()
