"""The first pass of `locate` as a library grows, beside the query's own SIFT.

The made-up pictures draw their points from a real library's, so words have their true frequencies.
It needs about 5 GB of disk for each 100,000.
"""

import argparse
import json
import multiprocessing
import statistics
import tempfile
from itertools import pairwise, starmap
from pathlib import Path

import cv2
import numpy as np
import psutil
from measure import best_of

import lookalike
from lookalike.features.keypoints import Keypoints
from lookalike.indexes.points import POINT
from lookalike.search.examples import Example
from lookalike.search.geometric.locator import PATIENCE, Locator
from lookalike.search.geometric.views import Subject
from lookalike.store import contents

FEATURE = Keypoints()
QUERIES = 30


def real_points(folder):
    with lookalike.Library(folder) as library, library._searcher() as sources:
        recipe = sources.recipe(FEATURE)
        rows = sources.db.execute("SELECT data FROM value WHERE recipe = ?", (recipe,))
        return np.concatenate([np.frombuffer(data, POINT) for (data,) in rows])


def grow(library, pool, numbers):
    chance = np.random.default_rng(numbers.start)
    for start in numbers[::1000]:
        with library._catalogue.writing() as db:
            recipe = contents.recipe_id(db, FEATURE.recipe)
            for number in range(start, start + 1000):
                value = pool.take(chance.integers(len(pool), size=FEATURE.points))
                flips = chance.integers(1 << 64, size=(3, FEATURE.points, 2), dtype=np.uint64)
                value["signature"] ^= np.bitwise_and.reduce(flips)  # an eighth of the bits
                item = contents.Item(0, (640, 480), b"", {recipe: value.tobytes()})
                content = contents.Content("image", lookalike.Metadata(), [item])
                contents.save(db, b"%d" % number, 0, content)
    library._segments.seal(recipe, FEATURE.layout)


def measure(folder, root, queries):
    cv2.setNumThreads(1)  # as the ranking has
    sift, first_pass, right = [], [], 0
    with lookalike.Library(folder) as library, library._searcher() as sources:
        for query in queries:
            subject = Subject(Example(root / query["like"]), FEATURE)

            def search(subject=subject):
                locator = Locator(sources, FEATURE, None)
                locator.sweep(subject.plain, subject.target, 20, PATIENCE)
                return locator.found

            right += Example(root / query["relevant"][0]).item(sources.db) in search()
            sift.append(best_of(1, lambda grey=subject.grey: FEATURE.detect(grey)))
            first_pass.append(best_of(1, search))
    memory = psutil.Process().memory_info()
    sift, first_pass = statistics.median(sift), statistics.median(first_pass)
    return (
        f"first pass {1000 * first_pass:.0f} ms, SIFT {1000 * sift:.0f} ms, "
        f"ratio {first_pass / sift:.2f}; {(memory.rss - memory.shared) / 1e6:.0f} MB; "
        f"{right} of {len(queries)} found"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="a library of real photos, for their word statistics")
    parser.add_argument("task", type=Path, help="a locate task, such as covers.json")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    args = parser.parse_args()
    task, root = json.loads(args.task.read_text()), args.task.resolve().parent
    queries = [query for query in task["queries"] if query["relevant"]]
    queries, pool = queries[:: len(queries) // QUERIES], real_points(args.library)
    with tempfile.TemporaryDirectory() as folder, lookalike.Library(folder) as library:
        library.index([root / name for name in task["collection"]], ["keypoints"])
        for numbers in starmap(range, pairwise([0, *args.sizes])):
            grow(library, pool, numbers)
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                print(f"{numbers.stop:,}:", fresh.apply(measure, (folder, root, queries)))


if __name__ == "__main__":
    main()
