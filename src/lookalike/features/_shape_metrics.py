"""How shapes are compared, where no plain distance between vectors will do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.descriptors import contour
from lookalike.descriptors.contour_css import GLOBALS
from lookalike.features.base import Metric
from lookalike.indexes.metric import Scan, rerank
from lookalike.matching.distances import pairwise
from lookalike.media.picture import Picture

SHORTLIST = 300  # contours that are matched elastically


@dataclass(frozen=True)
class Shapes:
    """Any metric of shapes, asked with a stored value or with a drawing."""

    inner: Metric
    restored: Callable[[Floats], Floats]
    sketched: Callable[[Picture], Floats | None]

    def distances(self, value: Floats) -> Floats:
        return self.inner.distances(self.restored(value[None])[0])

    def among(self, rows: Ids) -> Floats:
        return self.inner.among(rows)

    def from_sketch(self, sketch: Picture) -> Floats | None:
        value = self.sketched(sketch)
        return None if value is None else self.distances(value)


class Elastic:
    """Scans the contours' summaries, then warps the query's contour onto the nearest."""

    def __init__(self, rows: Floats) -> None:
        summaries, self._curves = contour.split(rows)
        self._scan = Scan(summaries, "l1")

    def distances(self, value: Floats) -> Floats:
        from lookalike.matching.elastic import elastic

        summary, curve = contour.split(value)
        forms = contour.both_ways(contour.views(curve))
        return rerank(
            self._scan.distances(summary),
            lambda rows: elastic(forms, contour.views(self._curves[rows])),
            SHORTLIST,
        )

    def among(self, rows: Ids) -> Floats:
        from lookalike.matching.elastic import rigid

        return rigid(contour.both_ways(contour.views(self._curves[rows])))


class Curvature:
    """Adds the differences of global measures to the cost of pairing curvature peaks."""

    def __init__(self, rows: Floats) -> None:
        self._rows = rows

    def distances(self, value: Floats) -> Floats:
        return np.asarray(self._between(value[None], self._rows)[0])

    def among(self, rows: Ids) -> Floats:
        return self._between(self._rows[rows], self._rows[rows])

    @staticmethod
    def _between(queries: Floats, rows: Floats) -> Floats:
        from lookalike.matching.curvature import peak_distances

        peaks = (
            np.array(x[:, GLOBALS:], np.float32).reshape(len(x), 2, -1) for x in (queries, rows)
        )
        measures = pairwise("l1", queries[:, :GLOBALS], rows[:, :GLOBALS])
        return peak_distances(*peaks) + measures
