"""Matching upright photos of things with depth, which no one plane explains.

Frames are as in `homography`. Gravity fixes the turn between the photos (Perdoch, Chum and Matas,
2009), so a point competes only with those at a like angle, and any two matches test each other.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Ids
from lookalike.compiling import compiled
from lookalike.matching.homography import LEAST, RATIO, Frames

MOST_TURN = np.radians(25)
LEAST_WEIGHT = 0.1
PARALLAX = 0.2  # how far two matches may disagree, as a share of the distance between them
NOISE = 2.0  # pixels
ONE_PLACE = 3.0  # pixels within which two points are one, and so do not bear each other out
MOST_ZOOM = 1.5  # between the changes of size of two matches that agree
LEAST_AGREEMENT = 1 / 3  # share of a group that each member agrees with
STAMP_SHARE, STAMP_DENSITY = 0.1, 0.4  # of all points, and of those in the spot


@dataclass(frozen=True)
class Group:
    """Matches that agree with each other, as rows of the two pictures' points."""

    first: Ids
    second: Ids
    weight: float  # about their number, if all are distinctive and all agree


def agreeing_group(cosines: Floats, first: Frames, second: Frames) -> Group | None:
    """The weightiest group among two pictures' points, whose descriptors have these cosines.

    Each match scores the triangles that it makes with two others, all three agreeing. Chance makes
    many pairs but few triangles, and k matches that all agree make about k² at each corner.
    """
    ours, theirs, weights = _upright_pairs(cosines, first[:, 3], second[:, 3])
    if len(ours) < LEAST:
        return None
    agree = _agreements(first[ours], second[theirs])
    links = agree * np.sqrt(np.outer(weights, weights))
    triangles = ((links @ links) * links).sum(axis=1)
    centre = triangles.argmax()
    members = np.append(np.flatnonzero(agree[centre]), centre)
    members = members[agree[np.ix_(members, members)].mean(axis=1) >= LEAST_AGREEMENT]
    if len(members) < LEAST:
        return None
    return Group(ours[members], theirs[members], float(np.sqrt(triangles[centre])))


def is_stamp(frames: Frames, rows: Ids) -> bool:
    """Whether half of a picture's matched rows lie in one small spot, where many points match.

    That is a copy of some small print, with a few strays that agree with it from afar. A tower in
    another light may be as small, but few of its points match.
    """
    distances = np.linalg.norm(frames[:, :2] - np.median(frames[rows, :2], axis=0), axis=1)
    spot = distances <= np.median(distances[rows])
    return bool(spot.mean() < STAMP_SHARE and spot[rows].sum() > STAMP_DENSITY * spot.sum())


def _upright_pairs(cosines: Floats, first: Floats, second: Floats) -> tuple[Ids, Ids, Floats]:
    """Rows and columns that are each other's nearest among points at like angles, with weights.

    A match that passes the ratio test both ways weighs 1. One that fails it, as a window among
    windows does, is kept with less weight.
    """
    nearest, of_rows, of_columns = _two_best_each_way(cosines, first, second)
    rows = np.flatnonzero(nearest >= 0)
    rows = rows[of_rows[rows, 0] >= of_columns[nearest[rows], 0]]
    columns = nearest[rows]
    runner_up = np.maximum(of_rows[rows, 1], of_columns[columns, 1])
    ratios = np.sqrt(np.maximum(1 - of_rows[rows, 0], 1e-6) / np.maximum(1 - runner_up, 1e-6))
    weights = np.minimum((1 - ratios) / (1 - RATIO), 1)
    kept = weights > LEAST_WEIGHT
    return rows[kept], columns[kept], weights[kept]


@compiled(nogil=True)
def _two_best_each_way(
    cosines: Floats, first: Floats, second: Floats
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each row's nearest column or -1, and the two best cosines of each row and of each column."""
    nearest = np.full(len(first), -1, np.int64)
    of_rows = np.zeros((len(first), 2), np.float32)
    best, runner_up = np.zeros(len(second), np.float32), np.zeros(len(second), np.float32)
    across, down, least = np.cos(second), np.sin(second), np.float32(np.cos(MOST_TURN))
    allowed = np.empty(len(second), np.float32)
    for row in range(len(first)):
        x, y = np.cos(first[row]), np.sin(first[row])
        for column in range(len(second)):  # with no branch, so that it is vectorised
            cosine = cosines[row, column] * np.float32(
                x * across[column] + y * down[column] > least
            )
            allowed[column] = cosine
            runner_up[column] = max(runner_up[column], min(best[column], cosine))
            best[column] = max(best[column], cosine)
        one = two = np.float32(0)
        for column in range(len(second)):
            if allowed[column] > two:
                if allowed[column] > one:
                    nearest[row], one, two = column, allowed[column], one
                else:
                    two = allowed[column]
        of_rows[row, 0], of_rows[row, 1] = one, two
    return nearest, of_rows, np.column_stack((best, runner_up))


@compiled(nogil=True, fastmath=True)
def _agreements(first: Frames, second: Frames) -> NDArray[Any]:
    """For each two matches, whether the step between them is alike in both pictures."""
    zooms = second[:, 2] / first[:, 2]
    agree = np.zeros((len(first), len(first)), np.bool_)
    for i in range(len(first)):
        for j in range(i):
            if zooms[i] > MOST_ZOOM * zooms[j] or zooms[j] > MOST_ZOOM * zooms[i]:
                continue
            x, y = first[j, 0] - first[i, 0], first[j, 1] - first[i, 1]
            u, v = second[j, 0] - second[i, 0], second[j, 1] - second[i, 1]
            here, there = np.sqrt(x * x + y * y), np.sqrt(u * u + v * v)
            half = np.sqrt(np.sqrt(zooms[i] * zooms[j]))  # both are scaled to meet half way
            error = np.sqrt((x * half - u / half) ** 2 + (y * half - v / half) ** 2)
            if min(here, there) >= ONE_PLACE and error < NOISE + PARALLAX * np.sqrt(here * there):
                agree[i, j] = agree[j, i] = True
    return agree
