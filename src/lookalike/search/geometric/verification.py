"""Whether one document shows the query, and where."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.descriptors.sift import UNIT, Points
from lookalike.features.keypoints import Keypoints, scale_for
from lookalike.geometry import Box
from lookalike.indexes.points import tile_of
from lookalike.indexes.vectors import unit_rows
from lookalike.matching import homography, outlines
from lookalike.matching.homography import Matrix, distinctive_pairs
from lookalike.matching.outlines import Polygon
from lookalike.search.geometric.views import View
from lookalike.search.hits import Hit

LEAST_THINNESS = 0.02  # of the matched points: along one line, they fix no plane
LEAST_PIXELS = 12  # across an outline, at the size at which its points were found
WHOLE_SHARE = 0.2
AROUND = 16  # pixels from an inlier within which a point is taken to be on the object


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
    share: float  # of the overlap that the inliers bear out
    query_points: Polygon
    points: Polygon
    outline: Polygon
    homography: Matrix | None
    partial: bool = False  # two different pages share only what is outlined

    def as_view(self) -> View | None:
        """The hit's own points around its inliers: the object as it looks from there."""
        if self.homography is None:
            return None
        whole = self.document.as_view()
        offsets = whole.points.frames[:, None, :2] - self.points * self.document.scale
        near = np.linalg.norm(offsets, axis=2).min(axis=1) < AROUND
        to_query = np.linalg.inv(self.homography) @ whole.to_query
        return View(whole.points[near], to_query, self.document.item, self.inliers)


def verify(view: View, region: Box, document: Document, geometric: bool) -> Evidence | None:
    ours, theirs = distinctive_pairs(view.unit, document.descriptors)
    first, second = view.points.frames[ours], document.frames[theirs]
    if not geometric:
        fit, kept = None, homography.neighbourhood_agrees(first, second)
    elif fit := homography.fit(first, second):
        kept = fit.inliers
    else:
        return None
    first, second = first[kept], second[kept]
    if len(first) < homography.LEAST or outlines.thinness(second[:, :2]) < LEAST_THINNESS:
        return None

    points = second[:, :2] / document.scale
    matrix, outline = None, outlines.hull(points)
    if fit:
        matrix = _scaling(1 / document.scale) @ fit.homography @ np.linalg.inv(view.to_query)
        outline = outlines.project_into(matrix, outlines.corners(region), document.box)
    if outlines.area(outline) * document.scale**2 < LEAST_PIXELS**2:
        return None
    inliers = homography.distinct(first, second)
    share = _share(document.frames[:, :2] / document.scale, points, outline, inliers)
    if share < WHOLE_SHARE:  # then it is only this part that the two have in common
        outline = outlines.hull(points)
    query_points = outlines.project(view.to_query, first[:, :2])
    inliers = min(inliers, view.inliers or inliers)
    return Evidence(document, inliers, share, query_points, points, outline, matrix)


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
