"""How often a class's name, as text, puts one of its 3D models first."""

import argparse
import json
from pathlib import Path
from statistics import fmean

import lookalike
from lookalike.evaluation.metrics import average_precision

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("task", type=Path, help="A task file whose classes are each in a named folder.")
parser.add_argument("library", help="A library to index its collection in.")
parser.add_argument("--phrase", default="{}", help='Around the name, as in "a model of a {}".')
arguments = parser.parse_args()
task, root = json.loads(arguments.task.read_text()), arguments.task.resolve().parent
firsts, precisions = [], []

with lookalike.Library(arguments.library) as library:
    library.index([root / folder for folder in task["collection"]])
    for members in task["classes"]:
        name = Path(members[0]).parent.name
        hits = library.search(arguments.phrase.format(name), limit=10**6)
        right = [hit.path.parent.name == name for hit in hits]
        firsts.append(right[0])
        precisions.append(average_precision(right, len(members)))
        good = sum(hit.good for hit in hits)
        print(
            f"{name:12} first: {hits[0].path.parent.name:12} AP {precisions[-1]:.2f}, {good} good"
        )

print(f"right first for {sum(firsts)} of {len(firsts)} classes; mAP {fmean(precisions):.3f}")
