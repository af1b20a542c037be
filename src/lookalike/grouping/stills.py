"""Whether two stills are one exposure."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from lookalike.grouping.corpus import Corpus, Pixels
from lookalike.grouping.links import Link
from lookalike.matching import exposures
from lookalike.matching.outlines import Matrix
from lookalike.retrieval.locating.locator import LEAST_INLIERS
from lookalike.retrieval.locating.verify import WHOLE_SHARE, verify

POINTS = 400  # a copy shows in its best points
SMALL, SMOOTH = 200, 5  # pixels a side; mean Laplacian of a thumbnail
MARGIN = 0.005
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
        textured = all(_is_textured(corpus, row) for row in (first, second))
        matrix = None if textured else exposures.register(*small)
        if matrix is None or not exposures.may_be_same(*small, matrix):
            return None if by_points is None else Link(False, _flat(by_points))
    found = exposures.compare(*_files(corpus, first, second, exposures.SIDE), matrix)
    if not found.same and by_points is None:
        return None
    grey = tuple(map(bool, found.grey))
    link = Link(bool(found.same), _flat(found.matrix), found.surrounds, grey, bool(found.toned))
    return replace(link, surrounds=(_surround(link.reversed()), _surround(link)))


def _surround(link: Link) -> str:
    """What the second has around the first. Plain on one side only is more sky, not a border."""
    if link.surrounds[1] != "plain" or len(footprint := link.footprint()) < 3:
        return link.surrounds[1]
    before, after = footprint.min(axis=0) > MARGIN, footprint.max(axis=0) < 1 - MARGIN
    return "plain" if (before & after).any() else "picture"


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


def _is_textured(corpus: Corpus, row: int) -> bool:
    """Whether keypoints can be trusted to align it. On a smooth picture, they are only noise."""
    document, green = corpus.document(row, POINTS), corpus.thumbnail(row)[..., 1]
    if not document or len(document.frames) < POINTS / 2 or min(document.box[2:]) < SMALL:
        return False
    return bool(np.abs(cv2.Laplacian(np.ascontiguousarray(green), cv2.CV_16S)).mean() > SMOOTH)


def _files(corpus: Corpus, first: int, second: int, side: int) -> tuple[Pixels, Pixels]:
    ours, theirs = corpus.picture(first, side), corpus.picture(second, side)
    if ours is None or theirs is None:
        raise UnreachableError
    return ours, theirs


def _flat(matrix: Matrix) -> tuple[float, ...]:
    return tuple(matrix.round(5).ravel().tolist())
