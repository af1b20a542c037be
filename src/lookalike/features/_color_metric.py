"""Compares the colour feature's values with an example's, a palette or a painted sketch."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.features.base import Metric
from lookalike.indexes.metric import SHORTLIST, points, rerank
from lookalike.matching.colors import layout_distances, overlap, palette_scores
from lookalike.matching.distances import whitening
from lookalike.media.picture import Picture

COLORS, CELLS = 12, 8  # a summary's dominant colours, and the side of its layout
SKETCH_SIDE = 256
COSTLY_PAIRS = 300  # of blocks in a query, unless the shortlist would then be under its least
LEAST_SHORTLIST = 20
LANDMARKS = 32  # colours, which are the dimensions of a signature's point


def summary(rgb: Array) -> Floats:
    """What ends every method's value, so that all of them answer palettes and sketches."""
    from lookalike.descriptors.color_palettes import color_layout, dominant_colors

    return np.concatenate([dominant_colors(rgb, COLORS), color_layout(rgb, CELLS)], axis=None)


def split(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Views of the method's (n, d) values, (n, m, 4) dominant colours and (n, cells, 3) layouts."""
    own, dominant, layouts = np.split(rows, [-4 * COLORS - 3 * CELLS**2, -3 * CELLS**2], axis=1)
    return own, dominant.reshape(len(rows), -1, 4), layouts.reshape(len(rows), -1, 3)


def painting(sketch: Picture) -> tuple[Floats, Floats] | None:
    """A sketch's (cells, 3) colours, and how far paint covers each. None if it is not painted."""
    from PIL.Image import Resampling

    from lookalike.descriptors.color_palettes import painted_layout

    if painting not in sketch.computed:
        square = sketch.image.convert("RGB").resize((SKETCH_SIDE, SKETCH_SIDE), Resampling.NEAREST)
        sketch.computed[painting] = painted_layout(np.asarray(square), CELLS)
    layout = sketch.computed[painting]
    return None if layout is None else (layout[0].reshape(-1, 3), layout[1].ravel())


class ColorMetric:
    def __init__(self, rows: Floats, own: Metric) -> None:
        self._own = own
        _, self._dominant, self._layouts = split(np.asarray(rows, np.float32))

    def distances(self, value: Floats) -> Floats:
        return self._own.distances(split(np.asarray(value, np.float32)[None])[0][0])

    def among(self, rows: Ids) -> Floats:
        return self._own.among(rows)

    def points(self, values: Floats) -> Floats | None:
        return points(self._own, split(values)[0])

    def from_palette(self, colors: Floats, shares: Floats) -> Floats:
        from lookalike.descriptors.color_spaces import oklab

        return palette_scores(self._dominant, oklab(colors), shares)

    def from_sketch(self, sketch: Picture) -> Floats | None:
        painted = painting(sketch)
        return None if painted is None else layout_distances(self._layouts, *painted)


class Blocks:
    """The mean distance of the `best` most alike blocks (0 for all) of (n, blocks, d) values.

    `fit` makes each block's metric. `costly`, a distance between two blocks, re-ranks the nearest.
    """

    def __init__(
        self,
        rows: Floats,
        fit: Callable[[Floats], Metric],
        best: int,
        *,
        root: bool = False,
        costly: Callable[[Floats, Floats], float] | None = None,
    ) -> None:
        self._rows, self._best, self._root, self._costly = rows, best, root, costly
        blocks = np.asarray(rows, np.float32).swapaxes(0, 1)
        self._metrics = [fit(np.sqrt(block) if root else block) for block in blocks]

    def distances(self, value: Floats) -> Floats:
        blocks = (np.sqrt(value) if self._root else value).reshape(len(self._metrics), -1)
        cheap = self._mean([m.distances(b) for m, b in zip(self._metrics, blocks, strict=True)])
        if (costly := self._costly) is None:
            return cheap

        def exact(rows: Ids) -> Floats:
            others = np.asarray(self._rows[rows], np.float32)
            return self._mean(np.transpose([list(map(costly, blocks, other)) for other in others]))

        count = min(max(COSTLY_PAIRS // len(blocks), LEAST_SHORTLIST), SHORTLIST)
        return rerank(cheap, exact, count)

    def among(self, rows: Ids) -> Floats:
        return self._mean([metric.among(rows) for metric in self._metrics])

    def points(self, values: Floats) -> Floats | None:
        """Those of the blocks side by side, unless only some blocks count."""
        if 0 < self._best < len(self._metrics):
            return None
        blocks = np.split(np.sqrt(values) if self._root else values, len(self._metrics), axis=1)
        placed = [p for p in map(points, self._metrics, blocks) if p is not None]
        return np.hstack(placed) if placed else None

    def _mean(self, by_block: Array | list[Floats]) -> Floats:
        kept = np.sort(by_block, axis=0)[: self._best] if self._best else by_block
        return np.asarray(np.mean(kept, axis=0), np.float32)


class Signatures:
    """The quadratic form distance between (n, m * 4) dominant colours (Beecks and others, 2010)."""

    def __init__(self, rows: Floats) -> None:
        self._rows = rows.reshape(len(rows), -1, 4)
        self._selves = overlap(self._rows, self._rows)

    def distances(self, value: Floats) -> Floats:
        return self._to(value.reshape(1, -1, 4), slice(None))

    def among(self, rows: Ids) -> Floats:
        return np.array([self._to(self._rows[row, None], rows) for row in rows], np.float32)

    def points(self, values: Floats) -> Floats:
        """The distance is Euclidean in its kernel's space, seen here from landmarks (Nyström)."""
        landmarks, axes = self._landmarks
        return np.asarray(overlap(values.reshape(len(values), 1, -1, 4), landmarks) @ axes)

    @cached_property
    def _landmarks(self) -> tuple[Floats, Floats]:
        """Signatures of one colour, each the furthest from those before, and their whitening."""
        colors = self._rows.reshape(-1, 4)[:, :3]
        gaps, landmarks = np.full(len(colors), np.inf), np.ones((LANDMARKS, 1, 4), np.float32)
        for landmark in landmarks:
            landmark[0, :3] = colors[gaps.argmax()]
            gaps = np.minimum(gaps, np.linalg.norm(colors - landmark[0, :3], axis=1))
        kernel = overlap(landmarks[:, None], landmarks)
        return landmarks, whitening(kernel + 1e-4 * np.eye(LANDMARKS))  # some may coincide

    def _to(self, query: Floats, rows: Ids | slice) -> Floats:
        squares = overlap(query, query) + self._selves[rows] - 2 * overlap(query, self._rows[rows])
        return np.asarray(np.sqrt(np.maximum(squares, 0)))
