"""The points that bear out one located hit."""

from typing import cast

import numpy as np

from lookalike.features.keypoints import Keypoints
from lookalike.search.examples import Example
from lookalike.search.geometric.locator import LEAST_INLIERS, Locator
from lookalike.search.geometric.views import Subject
from lookalike.search.searcher import Searcher

Point = tuple[float, float]

DEPTH = 60  # hits to look through for one that is found only by way of others


def matches(searcher: Searcher, example: Example, item: int) -> list[tuple[Point, Point]]:
    feature = cast(Keypoints, searcher.choose([Keypoints.name])[0])
    if example.is_clip:  # clips are aligned in time
        return []
    subject = Subject(example, feature)
    if len(subject.plain.points) < LEAST_INLIERS:
        return []
    for allowed, limit in ((np.array([item]), 1), (None, DEPTH)):
        locator = Locator(searcher, feature, allowed)
        locator.search(subject, limit)
        if evidence := locator.found.get(item):
            pairs = np.hstack([evidence.query_points, evidence.points]).astype(float).round(1)
            return [((x, y), (u, v)) for x, y, u, v in np.unique(pairs, axis=0).tolist()]
    return []
