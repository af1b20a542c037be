"""Average precision of concepts learned from five examples and no negatives, on the other files."""

import argparse
import json
import random
from pathlib import Path
from statistics import fmean

import lookalike
from lookalike.evaluation.metrics import average_precision

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("task", type=Path, help="A task file whose queries have their classes.")
parser.add_argument("library", help="A library to index its collection in.")
parser.add_argument("--draws", type=int, default=5)
arguments = parser.parse_args()
task, root = json.loads(arguments.task.read_text()), arguments.task.resolve().parent
classes = sorted({tuple(sorted({q["like"], *q["relevant"]})) for q in task["queries"]})
rng, figures = random.Random(0), []

with lookalike.Library(arguments.library) as library:
    library.index([root / folder for folder in task["collection"]])
    for names in classes * arguments.draws:
        members = [root / name for name in names]
        examples = rng.sample(members, 5)
        library.learn("benchmark", examples)
        hits = [
            h for h in library.search(concept="benchmark", limit=10**6) if h.path not in examples
        ]
        library.unlearn("benchmark")
        right, others = [hit.path in members for hit in hits], len(members) - 5
        good = [hit.path in members for hit in hits if hit.good]
        figures.append((average_precision(right, others), fmean(good or [1]), sum(good) / others))

for name, column in zip(("AP", "precision", "recall"), zip(*figures, strict=True), strict=True):
    print(f"{name}: mean {fmean(column):.3f}, least {min(column):.3f}")
