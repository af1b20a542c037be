"""What ten times the files cost, where they share a content, a size, a name or a folder.

Run it from the repository's root. Each size is set up once, in a process of its own.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests import growth

SIZES = {"hard_links": 200, "identical_files": 2000, "duplicates_of_tiny_pictures": 300}
USUAL_SIZE = 100


def seconds(name, count):
    """Of the processor, after a small run has imported all that is needed."""
    with tempfile.TemporaryDirectory() as folder:
        for size in (4, count):
            with growth.prepared(getattr(growth, name), Path(folder, str(size)), size) as call:
                began = time.process_time()
                call()
                taken = time.process_time() - began
    return taken


def describe(name, count):
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        few, many = (fresh.apply(seconds, (name, size)) for size in (count, 10 * count))
    return f"{count:,} to {10 * count:,}: {few:.2f} s to {many:.2f} s, {many / few:.1f} times"


def main():
    names = [case.__name__ for case in growth.CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"all by default: {', '.join(names)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--released", type=Path, help="a checkout to run the same cases on")
    args = parser.parse_args()
    for name in args.cases or names:
        count = round(SIZES.get(name, USUAL_SIZE) * args.scale)
        print(f"{name}, {describe(name, count)}", flush=True)
        if args.released:
            sys.path.insert(0, os.fspath(args.released.resolve() / "src"))  # which workers inherit
            print(f"  released, {describe(name, count)}", flush=True)
            del sys.path[0]


if __name__ == "__main__":
    main()
