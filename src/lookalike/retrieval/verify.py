"""Whether one document shows the query, and where."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lookalike.descriptors.sift import UNIT, Points
from lookalike.features.keypoints import Keypoints, scale_for
from lookalike.geometry import Box
from lookalike.indexes.layout import Array, Floats
from lookalike.indexes.vectors import unit_rows
from lookalike.matching import homography, outlines
from lookalike.matching.homography import Matrix
from lookalike.matching.outlines import Polygon
from lookalike.matching.pairs import distinctive_pairs
from lookalike.retrieval.views import View

LEAST_THINNESS = 0.02  # of the matched points: along one line, they fix no plane
LEAST_PIXELS = 12  # across an outline, at the size at which its points were found


@dataclass(frozen=True)
class Document:
    """A stored picture or tile. `frames` are in full-size pixels times `scale`."""

    item: int
    size: tuple[int, int]
    scale: float
    frames: Floats
    descriptors: Floats

    @classmethod
    def of(cls, feature: Keypoints, item: int, size: tuple[int, int], value: Array) -> Document:
        scale = scale_for(size, feature.side_of(int(value["tile"][0])))
        frames = feature.frames(value, size) * np.array([scale, scale, scale, 1], "f4")
        descriptors = unit_rows(feature.tree.decode(value["word"], value["signature"]))
        return cls(item, size, scale, frames, descriptors)

    def as_view(self) -> View:
        descriptors = np.rint(self.descriptors * UNIT).clip(0, 255).astype(np.uint8)
        return View(Points(self.frames, descriptors), _scaling(1 / self.scale))


@dataclass(frozen=True)
class Evidence:
    """Positions are in full-size pixels. There is no homography without geometric verification."""

    document: Document
    inliers: int  # at different places
    share: float  # of the points that both pictures have in the overlap, how many lie among inliers
    query_points: Polygon
    points: Polygon
    outline: Polygon
    homography: Matrix | None

    def as_view(self) -> View | None:
        """The hit's own points between its inliers: the object as it looks from there."""
        if self.homography is None:
            return None
        whole = self.document.as_view()
        area = outlines.hull(self.points * self.document.scale)
        inside = outlines.contains(area, whole.points.frames[:, :2])
        return View(whole.points[inside], np.linalg.inv(self.homography) @ whole.to_query)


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
        outline = outlines.project_into(matrix, outlines.corners(region), Box(0, 0, *document.size))
    if outlines.area(outline) * document.scale**2 < LEAST_PIXELS**2:
        return None
    positions = document.frames[:, :2] / document.scale
    among = outlines.contains(outlines.hull(points), positions).sum()
    share = among / max(outlines.contains(outline, positions).sum(), among, 1)
    query_points = outlines.project(view.to_query, first[:, :2])
    inliers = homography.distinct(first, second)
    return Evidence(document, inliers, float(share), query_points, points, outline, matrix)


def _scaling(factor: float) -> Matrix:
    return np.diag([factor, factor, 1])
