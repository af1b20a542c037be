"""A picture's colours: how much there is of each, and roughly where."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.errors import UsageError
from lookalike.features._color_codes import ColorCodes
from lookalike.features._color_metric import (
    Blocks,
    ColorMetric,
    Signatures,
    painting,
    split,
    summary,
)
from lookalike.features.base import MetricFeature, check_choice, check_comparison
from lookalike.indexes.metric import Scan
from lookalike.indexes.vectors import VectorLayout, Vectors
from lookalike.matching import distances
from lookalike.matching.colors import signature_emd
from lookalike.matching.distances import ACROSS_BINS, FOR_HISTOGRAMS, FOR_VECTORS
from lookalike.media.picture import Picture, Resolution


class Method(NamedTuple):
    space: str
    grid: str
    distances: tuple[str, ...]  # the first is the usual one
    settings: tuple[str, ...]  # that not every method has


METHODS = {
    "histogram": Method(
        "hsv", "1x3", (*FOR_HISTOGRAMS, *ACROSS_BINS), ("space", "bins", "fuzzy", "root")
    ),
    "correlogram": Method("hsv", "1x1", ("chi2", *FOR_VECTORS), ("space", "bins", "root")),
    "moments": Method("lab", "1x3", FOR_VECTORS, ("space", "order", "mixed", "spatial")),
    "dominant": Method("lab", "1x1", ("emd", "quadratic"), ("colors",)),
}
BINS = {"grey": "32", "rgb": "5x5x5", "yuv": "4x6x6", "hsv": "8x4x4", "lab": "4x6x6"}
NORMALISATIONS = ("none", "gain", "equalise", "color")

SIDE = 96  # pictures are squashed to this square, which most grids divide evenly
GRID = re.compile(r"([1-9]|1[0-6])x([1-9]|1[0-6])")
MOST_BINS = 32_768  # in all blocks together
MOST_MATRIX_BINS = 512  # in one block, for the distances that factor a matrix of bins by bins


@dataclass(frozen=True)
class Color(MetricFeature):
    """An empty setting means the usual one for the method, or for the space."""

    method: str = "histogram"
    space: str = ""
    bins: str = ""  # for each channel, as in 8x4x4, or one number for all
    fuzzy: bool = True
    grid: str = ""  # columns x rows; several are joined by "+"
    normalise: str = "none"
    order: int = 3
    mixed: bool = False  # moments between channels, such as covariances
    spatial: bool = False  # moments with x and y
    colors: int = 8
    # The rest only affect searches.
    distance: str = ""
    root: bool = True  # distances that are not made for histograms compare square roots
    p: float = 2.0
    best: int = 0  # blocks that count, the most alike first; 0 is all
    weight: float = 1.0
    diffusion: bool = True

    name: ClassVar[str] = "color"
    answers: ClassVar[tuple[str, ...]] = ("like", "sketch", "palette")
    resolution: ClassVar[Resolution] = Resolution(short=SIDE)
    layout: ClassVar[VectorLayout] = VectorLayout(in_place=False, encode=ColorCodes.encode)

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("space", self._space, BINS)
        check_choice("normalise", self.normalise, NORMALISATIONS)
        distances.check(self._distance, METHODS[self.method].distances)
        for setting in vars(self):
            users = [name for name, method in METHODS.items() if setting in method.settings]
            if users and self.method not in users and vars(self)[setting] != vars(Color)[setting]:
                raise UsageError(f"{setting} is for method={', '.join(users)}, not {self.method}.")
        for setting, low, high in (("order", 1, 3), ("colors", 1, 32), ("best", 0, self._blocks)):
            if not low <= getattr(self, setting) <= high:
                raise UsageError(f"{setting} can be {low} to {high} here.")
        check_comparison(self.weight, self.p)
        if "bins" in METHODS[self.method].settings:
            self._check_size(math.prod(self._bins))

    @property
    def recipe(self) -> str:
        bins = "x".join(map(str, self._bins))
        own: dict[str, list[object]] = {
            "histogram": [self._space, bins, self.fuzzy and "fuzzy"],
            "correlogram": [self._space, bins],
            "moments": [self._space, self.order, self.mixed and "mixed", self.spatial and "xy"],
            "dominant": [self.colors],
        }
        grid = "+".join(f"{columns}x{rows}" for columns, rows in self._grids)
        parts = [self.name, 1, self.method, grid, self.normalise, *own[self.method]]
        return "/".join(str(part) for part in parts if part is not False)

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        """The method's values for each block, then a summary for palettes and sketches."""
        from PIL.Image import Resampling

        squares = (
            np.asarray(p.image.resize((SIDE, SIDE), Resampling.BOX, reducing_gap=2).convert("RGB"))
            for p in pictures
        )
        return [
            np.concatenate([*self._describe(rgb), summary(rgb)], axis=None, dtype=self.layout.dtype)
            for rgb in squares
        ]

    def metric(self, rows: Floats) -> ColorMetric:
        values, distance = split(rows)[0], self._distance
        blocks = values.reshape(len(rows), self._blocks, -1)
        if self.method == "dominant":
            costly = signature_emd if distance == "emd" else None
            return ColorMetric(rows, Blocks(blocks, Signatures, self.best, costly=costly))
        if distance in ACROSS_BINS:
            return ColorMetric(rows, self._across_bins(blocks))

        def scan(block: Floats) -> Scan:
            return Scan(block, distance, standardise=self.method == "moments", p=self.p)

        root = self.root and self.method != "moments" and distance in FOR_VECTORS
        return ColorMetric(rows, Blocks(blocks, scan, self.best, root=root))

    def estimate_palette(self, vectors: Vectors, colors: Floats, shares: Floats) -> Floats:
        from lookalike.descriptors.color_spaces import oklab

        return vectors.judged(ColorCodes, ColorCodes.by_palette(oklab(colors), shares))

    def estimate_sketch(self, vectors: Vectors, sketch: Picture) -> Floats | None:
        if (painted := painting(sketch)) is None:
            return None
        return vectors.judged(ColorCodes, lambda codes: codes.layout_distances(*painted))

    def _across_bins(self, blocks: Floats) -> Blocks:
        from lookalike.descriptors.color_spaces import bin_colors

        colors = bin_colors(self._space, self._bins)
        ground = distances.l2(colors, colors)

        def emd(first: Floats, second: Floats) -> float:
            return float(distances.emd(first[None], second[None], ground)[0, 0])

        return Blocks(
            blocks,
            lambda block: Scan(block, "quadratic", ground=ground),
            self.best,
            costly=emd if self._distance == "emd" else None,
        )

    def _describe(self, rgb: Array) -> list[Floats]:
        from lookalike.descriptors.color_histograms import blocks, correlogram, histogram, moments
        from lookalike.descriptors.color_palettes import dominant_colors
        from lookalike.descriptors.color_spaces import CORRECTIONS, channels

        if self.normalise in CORRECTIONS:
            rgb = CORRECTIONS[self.normalise](rgb)
        if self.method == "dominant":
            return [dominant_colors(block, self.colors) for block in blocks(rgb, self._grids)]
        parts, bins = blocks(channels(rgb, self._space), self._grids), self._bins
        if self.method == "moments":
            return [moments(part, self.order, self.mixed, self.spatial) for part in parts]
        if self.method == "correlogram":
            return [correlogram(part, bins) for part in parts]
        return [histogram(part, bins, self.fuzzy, hue=self._space == "hsv") for part in parts]

    def _check_size(self, bins: int) -> None:
        if not 2 <= bins <= MOST_BINS // self._blocks:
            raise UsageError(f"A block needs 2 bins, and all together can have {MOST_BINS:,}.")
        if self._distance in ("mahalanobis", *ACROSS_BINS) and bins > MOST_MATRIX_BINS:
            raise UsageError(f"{self._distance} takes up to {MOST_MATRIX_BINS} bins, not {bins}.")

    @property
    def _space(self) -> str:
        return self.space or METHODS[self.method].space

    @property
    def _distance(self) -> str:
        return self.distance or METHODS[self.method].distances[0]

    @property
    def _bins(self) -> tuple[int, ...]:
        channels = 1 if self._space == "grey" else 3
        counts = (self.bins or BINS[self._space]).split("x")
        if len(counts) not in (1, channels) or not all(c.isdecimal() for c in counts):
            usual = BINS[self._space]
            raise UsageError(f"bins in {self._space} are written as {usual}, not {self.bins!r}.")
        return tuple(map(int, counts)) * (channels // len(counts))

    @property
    def _grids(self) -> list[tuple[int, ...]]:
        grids = [grid.strip() for grid in (self.grid or METHODS[self.method].grid).split("+")]
        if not all(map(GRID.fullmatch, grids)):
            raise UsageError(
                "grid is columns x rows, up to 16 of each, as in 4x4 or 2x2+1x3+1x1, "
                f"but not {self.grid!r}."
            )
        return [tuple(map(int, grid.split("x"))) for grid in grids]

    @property
    def _blocks(self) -> int:
        return sum(map(math.prod, self._grids))
