"""The shape of a silhouette, a line drawing, or an object on a plain ground."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.errors import UsageError
from lookalike.features.base import Metric, MetricFeature, check_choice, check_comparison
from lookalike.indexes.metric import Scan
from lookalike.matching import distances
from lookalike.media.picture import Picture, Resolution

SIDE = 256
# Each method's own distance, then the others that suit it.
METHODS: dict[str, tuple[str, Sequence[str]]] = {
    "contour": ("elastic", ()),
    "art": ("l1", distances.FOR_VECTORS),
    "css": ("peaks", ()),
    "hu": ("l1", distances.FOR_VECTORS),
    "chain": ("chi2", distances.FOR_HISTOGRAMS),
    "skeleton": ("chi2", distances.FOR_HISTOGRAMS),
}


@dataclass(frozen=True)
class Shape(MetricFeature):
    method: str = "contour"
    compact: bool = False  # quantise art or css as MPEG-7 does
    connectivity: int = 8  # of chain
    # The rest only affect searches.
    distance: str = "auto"
    p: float = 2.0  # of minkowski
    weight: float = 1.0
    diffusion: bool = True

    name: ClassVar[str] = "shape"
    sketch_weight: ClassVar[float] = 0.3  # it knows the outline, but not the lines inside
    resolution: ClassVar[Resolution] = Resolution(long=SIDE)

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        if self.compact and self.method not in ("art", "css"):
            raise UsageError("Only the methods art and css have a compact form.")
        if self.connectivity not in (4, 8):
            raise UsageError(f"connectivity can be 4 or 8, but not {self.connectivity}.")
        check_comparison(self.weight, self.p)
        own, others = METHODS[self.method]
        distances.check(self._distance, others or [own])

    @property
    def recipe(self) -> str:
        compact = "-compact" if self.compact else ""
        variant = self.connectivity if self.method == "chain" else compact
        return f"{self.name}/{self.method}{variant}/1"

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        return [self._describe(_pixels(picture)).astype(self.layout.dtype) for picture in pictures]

    def metric(self, rows: Floats) -> Metric:
        from lookalike.features._shape_metrics import Curvature, Elastic, Shapes

        rows = self._restored(rows)
        inner: Metric
        if self.method == "contour":
            inner = Elastic(rows)
        elif self.method == "css":
            inner = Curvature(rows)
        else:
            inner = Scan(rows, self._distance, p=self.p)
        return Shapes(inner, self._restored, self._sketched)

    @property
    def _distance(self) -> str:
        return METHODS[self.method][0] if self.distance == "auto" else self.distance

    def _describe(self, rgb: Array) -> Array:
        from lookalike.descriptors import contour, contour_chains, contour_css, shape_regions
        from lookalike.descriptors.shape_bits import pack
        from lookalike.descriptors.silhouette import silhouette

        mask = silhouette(rgb)
        match self.method:
            case "art" if self.compact:
                levels = shape_regions.quantise_art(shape_regions.art(mask))
                return pack(levels, shape_regions.ART_BITS)
            case "art":
                return shape_regions.art(mask)
            case "css" if self.compact:
                levels = contour_css.quantise_css(contour_css.curvature_scale_space(mask))
                return pack(levels, contour_css.CSS_BITS)
            case "css":
                return contour_css.curvature_scale_space(mask)
            case "hu":
                return shape_regions.hu(mask)
            case "chain":
                return contour_chains.turn_histogram(mask, self.connectivity)
            case "skeleton":
                return shape_regions.skeleton(mask)
        return contour.summary_and_points(mask)

    def _restored(self, rows: Floats) -> Floats:
        """Stored rows as they are compared."""
        if not self.compact:
            return rows
        from lookalike.descriptors.contour_css import CSS_BITS, restore_css
        from lookalike.descriptors.shape_bits import unpack
        from lookalike.descriptors.shape_regions import ART_BITS, restore_art

        if self.method == "art":
            return restore_art(unpack(rows, ART_BITS)).astype(np.float32)
        return restore_css(unpack(rows, CSS_BITS)).astype(np.float32)

    def _sketched(self, sketch: Picture) -> Floats | None:
        """A sketch's value, unless it is painted all over and so has no outline."""
        from lookalike.descriptors.silhouette import has_figure

        rgb = _pixels(sketch)
        return self._describe(rgb).astype(np.float32) if has_figure(rgb) else None


def _pixels(picture: Picture) -> Array:
    from PIL.Image import Resampling

    image = picture.image.convert("RGB")
    image.thumbnail((SIDE, SIDE), Resampling.BOX)
    return np.asarray(image)
