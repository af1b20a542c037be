"""Scenes such as "cup left of laptop", against the boxes that COCO's annotators drew."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from .bench import compare

OPPOSITES = (("left of", "right of"), ("above", "below"))  # along x, and along y


def relations(bench):
    """Whether a photo is a good hit for a relation that its boxes bear out, and for the reverse."""
    boxes = defaultdict(dict)
    for query in bench.task("objects")["queries"]:
        for name, box in query.get("boxes", {}).items():
            boxes[bench.data / name][query["text"]] = np.array(box)
    scenes = [(path, *scene) for path, things in boxes.items() for scene in _scenes(things)]
    paths = sorted({path for path, *_ in scenes})
    good = defaultdict(list)
    with bench.library("objects", paths, ["objects"]) as library:
        for path, first, second, true, false in scenes:
            for name, link in (("both things", "and"), ("true", true), ("reversed", false)):
                hits = library.search(f"{first} {link} {second}", features=["objects"], all=True)
                good[name].append(any(hit.good for hit in hits if hit.path == path))
    compare(f"{len(scenes)} relations in {len(paths)} photos: share that are good hits", good)


def _scenes(things):
    """Two things with a relation and its opposite, where each one's centre is past the other's end.

    The relation is along the axis on which the centres are further apart.
    """
    for (first, a), (second, b) in combinations(things.items(), 2):
        apart = (b[:2] + b[2:] / 2) - (a[:2] + a[2:] / 2)
        axis = np.abs(apart).argmax()
        if abs(apart[axis]) > max(a[2 + axis], b[2 + axis]) / 2:
            yield first, second, *OPPOSITES[axis][:: 1 if apart[axis] > 0 else -1]
