"""The points that bear out one located hit."""

from __future__ import annotations

import numpy as np

from lookalike.features.keypoints import Keypoints
from lookalike.retrieval.asking.examples import Example
from lookalike.retrieval.locating.locator import LEAST_INLIERS, Locator
from lookalike.retrieval.locating.views import Subject
from lookalike.retrieval.sources import Sources

Point = tuple[float, float]

DEPTH = 60  # hits to look through for one that is found only by way of others


def matches(sources: Sources, example: Example, item: int) -> list[tuple[Point, Point]]:
    [feature] = sources.choose(["keypoints"])
    if example.is_clip or not isinstance(feature, Keypoints):  # clips are aligned in time
        return []
    subject = Subject(example, feature)
    if len(subject.plain.points) < LEAST_INLIERS:
        return []
    for allowed, limit in ((np.array([item]), 1), (None, DEPTH)):
        locator = Locator(sources, feature, allowed)
        locator.search(subject, limit)
        if evidence := locator.found.get(item):
            pairs = np.hstack([evidence.query_points, evidence.points]).astype(float).round(1)
            return [((x, y), (u, v)) for x, y, u, v in np.unique(pairs, axis=0).tolist()]
    return []
