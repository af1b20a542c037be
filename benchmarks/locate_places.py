"""How many of a place's photos `locate` reaches, and how many of its hits are right.

    python benchmarks/locate_places.py TASK.json [--library DIR] [--strangers DIR]

The task has a `collection` of folders, and `queries`. Each of those has a picture `like`, perhaps a
`box`, the `relevant` pictures, and some to `ignore`. Paths are from the task's folder.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from lookalike import Library, UsageError

LIMIT = 500


def reach(library, root, queries, features):
    right = found = wanted = 0
    seconds = []
    for query in queries:
        box = tuple(query["box"]) if query.get("box") else None
        began = time.process_time()
        hits = library.locate(root / query["like"], box=box, limit=LIMIT, features=features)
        seconds.append(time.process_time() - began)
        ignored = {root / name for name in query.get("ignore", [])}
        relevant = {root / name for name in query["relevant"]} - ignored
        paths = {hit.path for hit in hits} - ignored
        right += len(paths & relevant)
        found += len(paths)
        wanted += len(relevant)
    print(f"reach: {right / wanted:.3f} ({right} of {wanted})")
    print(f"precision: {right / max(found, 1):.3f} ({right} of {found})")
    print(f"median processor time: {statistics.median(seconds):.2f} s", flush=True)


def false_matches(library, pictures, features):
    asked = matched = 0
    for path in pictures:
        try:
            matched += bool(library.locate(path, limit=LIMIT, features=features))
        except UsageError:  # too plain to locate
            continue
        asked += 1
    print(f"unrelated pictures that found something: {matched} of {asked}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    parser.add_argument("--library", type=Path, help="to keep between runs")
    parser.add_argument("--features", nargs="+", help='such as "keypoints(expansion=off)"')
    parser.add_argument("--strangers", type=Path, help="a folder of JPEGs of other things")
    parser.add_argument("--count", type=int, default=100, help="of the strangers to ask with")
    args = parser.parse_args()
    task, root = json.loads(args.task.read_text()), args.task.resolve().parent
    with tempfile.TemporaryDirectory() as scratch, Library(args.library or scratch) as library:
        if not library.status().features:
            library.index([root / folder for folder in task["collection"]], ["keypoints"])
        reach(library, root, task["queries"], args.features)
        if args.strangers:
            pictures = sorted(args.strangers.rglob("*.jpg"))[: args.count]
            false_matches(library, pictures, args.features)


if __name__ == "__main__":
    main()
