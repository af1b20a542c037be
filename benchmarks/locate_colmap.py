"""From files to answers on retrieval tasks, beside COLMAP's vocabulary tree. Both use all cores.

Queries run on a thread for each core, so start this with OPENBLAS_NUM_THREADS=1.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import PEERS, run

import lookalike

SPECS = ("keypoints", "keypoints(side=320, points=300)")


def ours(task, root, spec):
    """COLMAP gives a ranking and never says "no match", so its like is a search by keypoints."""
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, lookalike.Library(folder) as library:
        library.index([root / name for name in task["collection"]], [spec])

        def rank(name):
            return [
                str(h.path.relative_to(root)) for h in library.search(like=root / name, limit=500)
            ]

        names = [query["like"] for query in task["queries"]]
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            rankings = dict(zip(names, threads.map(rank, names), strict=True))
    return {"seconds": time.perf_counter() - began, "rankings": rankings}


def describe(task, result):
    first, precisions = [], []
    for query in (query for query in task["queries"] if query["relevant"]):
        ranking = [n for n in result["rankings"][query["like"]] if n not in query.get("ignore", [])]
        ranks = [rank for rank, name in enumerate(ranking, 1) if name in query["relevant"]]
        first.append(ranks[:1] == [1])
        precisions.append(sum(n / rank for n, rank in enumerate(ranks, 1)) / len(query["relevant"]))
    top1, mean = statistics.mean(first), statistics.mean(precisions)
    return f"top1 {top1:.3f}, mAP {mean:.3f}, {result['seconds']:.1f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--peer", required=True, help="a Python with peers/requirements.txt")
    parser.add_argument("--tree", required=True, help="made by peers/colmap.py train")
    args = parser.parse_args()
    for path in args.tasks:
        task = json.loads(path.read_text())
        theirs = json.loads(run(args.peer, PEERS / "colmap.py", "rank", args.tree, path).output)
        print(f"{path.stem}: COLMAP {describe(task, theirs)}")
        for spec in SPECS:
            mine = ours(task, path.resolve().parent, spec)
            ratio = theirs["seconds"] / mine["seconds"]
            print(f"  {spec}: {describe(task, mine)}, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
