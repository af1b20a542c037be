"""The figures of docs/methods.md that no task gives, and the tests of the papers' claims.

Figures in brackets are the 95% interval of a row's difference from the first, over the queries.
"""

import argparse
import pkgutil
import time
from pathlib import Path

from methods_topics.bench import Bench

TOPICS = {
    "video_google": ("weighting", "consistency", "detectors"),
    "trees": ("tree", "training", "paths"),
    "locating": ("locate", "place", "informative"),
    "seeds": ("minhash",),
    "categories": ("blobworld", "distances", "scaling"),
    "relations": ("relations",),
    "annotations": ("words", "filters"),
    "motion": ("motion",),
    "speech": ("speech",),
}
EXPERIMENTS = {name: topic for topic, names in TOPICS.items() for name in names}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the task files")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(EXPERIMENTS)}; else all")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(".cache/methods"),
        help="keeps what is extracted; empty it for other data, or after changing a detector",
    )
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in EXPERIMENTS]:
        parser.error(f"there is no experiment {unknown[0]!r}")
    if not args.data.is_dir():
        parser.error(f"{args.data} is not a folder")
    bench = Bench(args.data.resolve(), args.cache.resolve())
    for name in args.names or EXPERIMENTS:
        experiment = pkgutil.resolve_name(f"methods_topics.{EXPERIMENTS[name]}:{name}")
        print(f"\n# {name}: {experiment.__doc__.splitlines()[0]}", flush=True)
        began = time.process_time()
        experiment(bench)
        print(f"({time.process_time() - began:.0f} s of processor time)", flush=True)


if __name__ == "__main__":
    main()
