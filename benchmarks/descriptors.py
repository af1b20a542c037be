"""What `color`, `texture` and `edges` add to indexing, and a shape query beside a text query."""

import argparse
import statistics
import time
from collections import Counter
from pathlib import Path

from measure import best_of

import lookalike
from lookalike import features
from lookalike.ingest.workers.items import resolution_for
from lookalike.search.examples import Example

ENGINEERED = ("color", "texture", "edges")
COUNT = 30


def cost(photos):
    """Of extraction alone, so decoding and storing would only make the share smaller."""
    chosen, seconds = [features.parse(name) for name in features.DEFAULTS], Counter()
    chosen = [feature for feature in chosen if "image" in feature.kinds]
    for number, path in enumerate(sorted(photos.iterdir())[: COUNT + 1]):
        picture = Example(path).part(resolution_for(chosen))[0]
        for feature in chosen:
            began = time.process_time()
            feature.extract([picture], threads=1)
            seconds[feature.name] += (time.process_time() - began) * bool(number)
    added = sum(seconds[name] for name in ENGINEERED)
    print({name: f"{1000 * total / number:.1f} ms" for name, total in seconds.items()})
    print(f"they add {added / (seconds.total() - added):.1%}")


def query(args):
    with lookalike.Library(args.shape_library) as shapes, lookalike.Library(args.library) as photos:
        shapes.index([args.shapes], ["shape"]), photos.index([args.photos])
        examples = sorted(args.shapes.iterdir())[::47]
        by_shape = statistics.median(
            best_of(1, lambda e=e: shapes.search(like=e)) for e in examples
        )
        by_text = statistics.median(best_of(1, lambda e=e: photos.search(e.stem)) for e in examples)
    print(f"shape {by_shape:.3f} s, text {by_text:.3f} s, ratio {by_shape / by_text:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("photos", "library", "shapes", "shape_library"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    cost(arguments.photos), query(arguments)
