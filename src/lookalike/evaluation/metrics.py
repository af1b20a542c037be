"""Measures of an answer, as in Manning, Raghavan and Schütze (2008), chapter 8.

`right` says of each result in turn whether it is relevant, and `total` counts all that is.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from typing import TypeVar

T = TypeVar("T", bound=Hashable)

RECALLS = tuple(tenths / 10 for tenths in range(11))


def precision_at(right: Sequence[bool], k: int) -> float:
    """The relevant share of the first k. Places that a short answer leaves empty count as wrong."""
    return sum(right[:k]) / k


def recall_at(right: Sequence[bool], total: int, k: int) -> float:
    return sum(right[:k]) / total


def average_precision(right: Sequence[bool], total: int) -> float:
    """The mean of the uninterpolated precision at each relevant file, which is 0 if unfound."""
    return sum(_precisions(right)) / total


def interpolated_precision(right: Sequence[bool], total: int) -> list[float]:
    """For each of RECALLS, the best precision at that recall or beyond."""
    points = list(enumerate(_precisions(right), 1))
    return [
        max((precision for found, precision in points if found / total >= recall), default=0.0)
        for recall in RECALLS
    ]


def bullseye(right: Sequence[bool], total: int) -> float:
    """The share of a class in twice as many results (MPEG-7 CE-Shape-1, part B).

    The query is left out of `right` and `total`, and counts as its own first result.
    """
    size = total + 1
    return (1 + sum(right[: 2 * size - 1])) / size


def iou(a: Sequence[float], b: Sequence[float]) -> float:
    """Intersection over union of two boxes, each x, y, width and height. One must have an area."""
    shared = 1.0
    for axis in (0, 1):
        end = min(a[axis] + a[axis + 2], b[axis] + b[axis + 2])
        shared *= max(end - max(a[axis], b[axis]), 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def pairs(groups: Iterable[Iterable[T]]) -> set[frozenset[T]]:
    """Every two members that share a group."""
    return {frozenset(pair) for group in groups for pair in combinations(set(group), 2)}


def spans_found(times: Iterable[float], spans: Iterable[Sequence[float]], slack: float) -> int:
    """The most spans that can each be given a time of its own, within `slack` of it."""
    free, found = sorted(times), 0
    for first, last in sorted(spans, key=lambda span: span[1]):
        if inside := [time for time in free if first - slack <= time <= last + slack]:
            free.remove(inside[0])
            found += 1
    return found


def detection(right: int, reported: int, wanted: int) -> dict[str, float]:
    """Precision, recall and F1 from counts. A share of nothing is 0."""
    return {
        "precision": right / max(reported, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(reported + wanted, 1),
    }


def _precisions(right: Sequence[bool]) -> list[float]:
    """The precision at each relevant result."""
    ranks = (rank for rank, relevant in enumerate(right, 1) if relevant)
    return [found / rank for found, rank in enumerate(ranks, 1)]
