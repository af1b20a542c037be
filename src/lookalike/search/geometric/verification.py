"""Whether one document shows the query, and where."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.descriptors.sift import UNIT, Points
from lookalike.features.keypoints import Keypoints, scale_for
from lookalike.geometry import Box
from lookalike.indexes.points import tile_of
from lookalike.indexes.vectors import unit_rows
from lookalike.matching import homography, outlines, parallax
from lookalike.matching.homography import Matrix
from lookalike.matching.outlines import Polygon
from lookalike.search.geometric.views import View
from lookalike.search.hits import Hit

LEAST_THINNESS = 0.02  # of the matched points: along one line, they fix no plane
LEAST_PIXELS = 12  # across an outline, at the size at which its points were found
WHOLE_SHARE = 0.2
# Matches that fill less than this share of the overlap may be only a logo or a stamp that two
# different objects share, so they must be more, by up to this factor.
FULL_SHARE, MOST_DOUBT = 0.35, 6.0
AROUND = 16  # pixels from an inlier within which a point is taken to be on the object
REACH = 4.0  # or this many of the usual gaps between inliers, if that is more
DEEP_WEIGHT = 1.5  # inliers of a plane that are as rare by chance as a group's unit of weight
DEEP_THINNESS = 0.08  # more than a line of print has
DEEP_SHARE = 0.1  # of the overlap: what fills less is left to the test of a plane
PROOF_INLIERS, PROOF_SHARE = 50, 0.5  # of a plane, from which it proves the object to be flat


@dataclass(frozen=True)
class Document:
    """A stored picture or tile. `frames` are in full-size pixels times `scale`."""

    item: int
    box: Box  # the picture, less any bars
    scale: float
    frames: Floats
    descriptors: Floats

    @classmethod
    def of(cls, feature: Keypoints, item: int, box: Box, value: Array) -> Document:
        """The first tile among some stored points."""
        size, tiles = (round(box.width), round(box.height)), tile_of(value["place"])
        value = value[tiles == tiles[0]]
        scale = scale_for(size, feature.side_of(int(tiles[0]), size))
        frames = feature.frames(value, size)
        frames[:, :2] += box[:2]
        frames[:, :3] *= scale
        descriptors = unit_rows(feature.tree.decode(value["word"], value["signature"]))
        return cls(item, box, scale, frames, descriptors)

    def as_view(self) -> View:
        descriptors = np.rint(self.descriptors * UNIT).clip(0, 255).astype(np.uint8)
        return View(Points(self.frames, descriptors), _scaling(1 / self.scale))


@dataclass(frozen=True)
class Evidence:
    """Positions are in full-size pixels. There is no homography without geometric verification."""

    document: Document
    inliers: int  # at different places
    weight: float  # what it is worth, in inliers that are spread over a plane
    share: float  # of the overlap that the inliers bear out
    query_points: Polygon
    points: Polygon
    outline: Polygon
    homography: Matrix | None
    ceiling: float  # on its strength, if it was found through another hit
    rough: bool = False  # the inliers are at several depths, so the homography fits them loosely
    partial: bool = False  # two different pages share only what is outlined

    @property
    def is_flat(self) -> bool:
        """Whether one plane explains most of the overlap, with many inliers."""
        return not self.rough and self.inliers >= PROOF_INLIERS and self.share >= PROOF_SHARE

    def as_view(self, ceiling: float) -> View | None:
        """The hit's own points around its inliers: the object as it looks from there.

        Among dense inliers a gap is something else, such as what hides the object. Among sparse
        ones it is only what did not match, so the sparser they are, the further they reach.
        """
        if self.homography is None:
            return None
        whole, scale = self.document.as_view(), self.document.scale
        positions, inliers = whole.points.frames[:, :2], self.points * scale
        reach = max(AROUND, REACH * np.median(outlines.gaps(inliers)))
        near = outlines.distances(positions, inliers).min(axis=1) < reach
        outline = outlines.hull(np.vstack([self.outline, self.points])) * scale
        near &= outlines.contains(outline, positions)
        to_query = np.linalg.inv(self.homography) @ whole.to_query
        return View(whole.points[near], to_query, self.document.item, ceiling, flat=self.is_flat)


class Comparison:
    """A view beside a document, and the ways to verify that they show one thing."""

    def __init__(self, view: View, region: Box, document: Document) -> None:
        self._view, self._region, self._document = view, region, document
        self._cosines = view.unit @ document.descriptors.T

    def by_plane(self) -> Evidence | None:
        first, second = self._frames(*homography.pairs_by(self._cosines))
        if (fit := homography.fit(first, second)) is None:
            return None
        return self._evidence(first[fit.inliers], second[fit.inliers], fit.homography)

    def by_neighbourhood(self) -> Evidence | None:
        first, second = self._frames(*homography.pairs_by(self._cosines))
        kept = homography.neighbourhood_agrees(first, second)
        return self._evidence(first[kept], second[kept], None)

    def in_depth(self) -> Evidence | None:
        """Evidence that bears parallax. Its map is only the affine one that fits it best."""
        view, document = self._view, self._document
        group = parallax.agreeing_group(self._cosines, view.points.frames, document.frames)
        if group is None or parallax.is_stamp(document.frames, group.second):
            return None
        first, second = self._frames(group.first, group.second)
        if outlines.thinness(second[:, :2]) < DEEP_THINNESS:
            return None
        matrix = homography.affine_through(first, second)
        evidence = None if matrix is None else self._evidence(first, second, matrix)
        if evidence is None or evidence.share < DEEP_SHARE:
            return None
        # Seen from two places, even one building shares less of the overlap than a flat thing does.
        weight = DEEP_WEIGHT * group.weight * min(evidence.share / WHOLE_SHARE, 1)
        return replace(evidence, weight=weight, rough=True)

    def _frames(self, ours: Ids, theirs: Ids) -> tuple[Floats, Floats]:
        return self._view.points.frames[ours], self._document.frames[theirs]

    def _evidence(self, first: Floats, second: Floats, fit: Matrix | None) -> Evidence | None:
        view, document = self._view, self._document
        if len(first) < homography.LEAST or outlines.thinness(second[:, :2]) < LEAST_THINNESS:
            return None
        points = second[:, :2] / document.scale
        matrix, outline = None, outlines.hull(points)
        if fit is not None:
            matrix = _scaling(1 / document.scale) @ fit @ np.linalg.inv(view.to_query)
            outline = outlines.project_into(matrix, outlines.corners(self._region), document.box)
        if outlines.area(outline) * document.scale**2 < LEAST_PIXELS**2:
            return None
        inliers = homography.distinct(first, second)
        share = _share(document.frames[:, :2] / document.scale, points, outline, inliers)
        if share < WHOLE_SHARE:  # then it is only this part that the two have in common
            outline = outlines.hull(points)
        query_points = outlines.project(view.to_query, first[:, :2])
        weight = inliers / min(max(FULL_SHARE / max(share, 1e-3), 1), MOST_DOUBT)
        return Evidence(
            document, inliers, weight, share, query_points, points, outline, matrix, view.ceiling
        )


def verify(view: View, region: Box, document: Document, geometric: bool) -> Evidence | None:
    comparison = Comparison(view, region, document)
    return comparison.by_plane() if geometric else comparison.by_neighbourhood()


def _share(positions: Polygon, points: Polygon, outline: Polygon, inliers: int) -> float:
    """Of a document's points in the outline, the share that lie among the inliers.

    They must be in the inliers' hull, and in a cell that has one, or a letter's header and footer
    would speak for its body. Fewer inliers get fewer cells.
    """
    positions = positions[outlines.contains(outline, positions)]
    if not len(positions):
        return 0
    box, side = outlines.bounds(outline), np.clip(np.sqrt(inliers / 2), 2, 8)
    cells, matched = (((p - box[:2]) / box[2:] * side // 1) @ (1, 16) for p in (positions, points))
    among = outlines.contains(outlines.hull(points), positions)
    return float(min(among.mean(), np.isin(cells, matched).mean()))


def _scaling(factor: float) -> Matrix:
    return np.diag([factor, factor, 1])


def outlined(hit: Hit, evidence: Evidence) -> Hit:
    outline = outlines.simplified(evidence.outline).clip(0, hit.size).round(1)
    matrix = evidence.homography
    return replace(
        hit,
        box=outlines.bounds(outline),
        outline=tuple(map(tuple, outline.tolist())),
        inliers=evidence.inliers,
        homography=None if matrix is None else tuple(map(tuple, matrix.tolist())),
    )
