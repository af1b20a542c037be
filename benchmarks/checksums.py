"""What testing a segment's blocks adds to a search, in processor time on one thread.

The data is random, and in the page cache. The million embeddings are one segment, opened 16 times.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import faiss  # noqa: F401  (loaded now, so that its threads are limited too)
import numpy as np
from threadpoolctl import threadpool_limits

from lookalike.indexes.inverted import InvertedFile
from lookalike.indexes.points import MOST_WORDS, POINT, PointLayout
from lookalike.indexes.vectors import VectorLayout, Vectors, unit_rows
from lookalike.store import arrays

NONE = np.arange(0)
chance = np.random.default_rng(0)


def embeddings(count):
    return unit_rows(chance.standard_normal((count, 768), "f4"))


def points(*shape):
    made = np.zeros(shape, POINT)
    made["word"] = chance.integers(MOST_WORDS, size=shape)
    made["signature"] = chance.integers(2**63, size=(*shape, 2))
    return made


def locate(index):
    query = points(1000)
    index.estimate(query["word"].astype(np.int64), query["signature"])


def openers(folder, layout, values):
    """Two ways to open a new segment: without tests, and with them."""
    checksum = arrays.save(folder, layout.arrange(np.arange(len(values)), values))
    return (
        lambda: {n: np.asarray(np.load(folder / f"{n}.npy", "r")) for n in layout.arrays},
        lambda: arrays.load(folder, layout.arrays, checksum),
    )


def milliseconds(action):
    times = []
    for _ in range(15):
        began = process_time()
        action()
        times.append(process_time() - began)
    return round(1000 * median(times), 1)


def measure(structure, open_part, parts, ask):
    def opened():
        return structure([open_part() for _ in range(parts)], NONE)

    first, held = milliseconds(lambda: ask(opened())), opened()
    again = milliseconds(lambda: ask(held))
    with patch.object(arrays, "TRUST_SECONDS", 0):
        return first, again, milliseconds(lambda: ask(held))


def main():
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        vectors = openers(Path(scratch, "vectors"), VectorLayout(), embeddings(65_536))
        postings = openers(Path(scratch, "postings"), PointLayout(), list(points(5000, 800)))
        for name, structure, ways, parts, ask in (
            ("shortlist", Vectors, vectors, 16, lambda v: v.best(embeddings(1)[0], 200, 20)),
            ("scan", Vectors, vectors, 1, lambda v: v.dot(embeddings(1))),
            ("locate", InvertedFile, postings, 1, locate),
        ):
            plain, tested = (measure(structure, way, parts, ask) for way in ways)
            print(f"{name}, first, again and much later: {plain} ms untested, {tested} tested")


if __name__ == "__main__":
    main()
