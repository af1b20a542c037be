"""Whether two stills are one exposure."""

from __future__ import annotations

import numpy as np

from lookalike.grouping.corpus import Corpus, Pixels
from lookalike.grouping.links import Link
from lookalike.matching import exposures
from lookalike.matching.outlines import Matrix
from lookalike.retrieval.locator import LEAST_INLIERS
from lookalike.retrieval.verify import WHOLE_SHARE, verify

POINTS = 400  # a copy shows in its best points
FULL_SIZE = 1 << 20


class UnreachableError(Exception):
    """The pixels of a likely copy can't be read now, so there is no verdict yet."""


def judge(corpus: Corpus, first: int, second: int) -> Link | None:
    """Align by keypoints or else by pixels, screen the thumbnails, then compare the files."""
    small = corpus.thumbnail(first), corpus.thumbnail(second)
    if any(map(exposures.is_blank, small)):
        equal = corpus.size(first) == corpus.size(second) and np.array_equal(*small)
        return (
            Link(True)
            if equal and np.array_equal(*_files(corpus, first, second, FULL_SIZE))
            else None
        )
    matrix = by_points = aligned(corpus, first, second)
    if matrix is None or not exposures.may_be_same(*small, matrix):
        matrix = exposures.register(*small)
        if matrix is None or not exposures.may_be_same(*small, matrix):
            return None if by_points is None else Link(False, _flat(by_points))
    found = exposures.compare(*_files(corpus, first, second, exposures.SIDE), matrix)
    if not found.same and by_points is None:
        return None
    grey = tuple(map(bool, found.grey))
    return Link(bool(found.same), _flat(found.matrix), found.surrounds, grey, bool(found.toned))


def aligned(corpus: Corpus, first: int, second: int) -> Matrix | None:
    """The map between the unit squares of two rows, mirrored or not, if keypoints verify one."""
    ours, theirs = corpus.document(first, POINTS), corpus.document(second, POINTS)
    if not ours or not theirs:
        return None
    view = ours.as_view()
    found = [verify(view, ours.box, theirs, geometric=True)]
    # Something symmetrical matches its mirror image a little, so only many inliers settle it.
    if not found[0] or found[0].inliers < POINTS / 4:
        found.append(verify(view.mirrored(), ours.box, theirs, geometric=True))
    best = max(filter(None, found), key=lambda evidence: evidence.inliers, default=None)
    if (
        not best
        or best.homography is None
        or best.inliers < LEAST_INLIERS
        or best.share < WHOLE_SHARE
    ):
        return None
    return (
        np.diag([1 / theirs.box.width, 1 / theirs.box.height, 1])
        @ best.homography
        @ np.diag([*ours.box[2:], 1])
    )


def _files(corpus: Corpus, first: int, second: int, side: int) -> tuple[Pixels, Pixels]:
    ours, theirs = corpus.picture(first, side), corpus.picture(second, side)
    if ours is None or theirs is None:
        raise UnreachableError
    return ours, theirs


def _flat(matrix: Matrix) -> tuple[float, ...]:
    return tuple(matrix.round(5).ravel().tolist())
