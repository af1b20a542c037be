"""A clip and a video's stored samples, as alignment sees them: crops, patterns and changes.

Thumbnails are (n, rows, columns) arrays of grey, and times are in seconds.
"""

from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats
from lookalike.descriptors import borders
from lookalike.descriptors.bars import content_box
from lookalike.descriptors.fingerprint import (
    COLUMNS,
    FLAT,
    RATE,
    ROWS,
    blurred,
    detail,
    hashes,
    is_flat,
    pattern,
    thumbnails,
)
from lookalike.geometry import Box

SIDES = (1.0, 0.92, 0.85, 0.78, 0.71, 0.65)  # shares of the source's sides that a crop may keep
SHIFT = 0.055  # between the positions tried for a crop, in shares of a side
JOLTS = (-0.07, -0.035, 0.035, 0.07)  # shares of a side that a fast pan covers between frames
GREY_NOISE = 4.0  # grey levels by which a blank frame and its copy may differ
TONE_STEP = 8  # grey levels between the points of a tone curve
SAME_FRAMING = 0.04  # share of a side by which two framings may differ and find the same
LAG = 0.5  # seconds over which change is measured


def _crops() -> list[Box]:
    """Parts of a source that a clip may show: of the same shape, or cut along one axis only."""

    def starts(side: float) -> Array:
        steps = round((1 - side) / 2 / SHIFT)
        return (1 - side) / 2 * (1 + np.arange(-steps, steps + 1) / max(steps, 1))

    shapes = [(side, side) for side in SIDES]
    shapes += [shape for side in SIDES[1:] for shape in ((side, 1.0), (1.0, side))]
    crops = [Box(x, y, w, h) for w, h in shapes for x, y in product(starts(w), starts(h))]
    # A change of aspect ratio is nearly always centred: 2.39 to 4:3, or that and a zoom.
    centred = [(0.56, 1.0), *((w, h) for w, h in product(SIDES[1:], repeat=2) if w != h)]
    return crops + [Box((1 - w) / 2, (1 - h) / 2, w, h) for w, h in centred]


CROPS = _crops()


def with_other_bars(crop: Box) -> list[Box]:
    """A crop, and what it would be in shots that were stored with more or less cut off as bars."""
    x, y, width, height = crop
    scales = 1.06 ** np.array([n for n in range(-6, 8) if n])
    across = [Box(0.5 + (x - 0.5) * scale, y, width * scale, height) for scale in scales]
    down = [Box(x, 0.5 + (y - 0.5) * scale, width, height * scale) for scale in scales]
    return [crop, *across, *down]


def shifted(crop: Box) -> list[Box]:
    """Where a crop's picture may be a moment earlier or later, if the camera moves fast."""
    moves = [(step, 0.0) for step in JOLTS] + [(0.0, step) for step in JOLTS]
    return [crop._replace(x=crop.x + across, y=crop.y + down) for across, down in moves]


def uncrop(frames: Floats, crop: Box) -> Floats:
    """Thumbnails of the source, as far as frames that show this part of it can tell."""
    x, y, width, height = crop
    return thumbnails(frames, Box(-x / width, -y / height, 1 / width, 1 / height))


def cells_in(crop: Box) -> tuple[Any, slice, slice]:
    """An index to the cells of thumbnails that lie (all but) inside the crop."""

    def inside(start: float, length: float, cells: int) -> slice:
        return slice(max(int(start * cells + 0.8), 0), int((start + length) * cells + 0.2))

    return ..., inside(crop.y, crop.height, ROWS), inside(crop.x, crop.width, COLUMNS)


def mask_of(crop: Box) -> NDArray[np.bool_]:
    shown = np.zeros((ROWS, COLUMNS), bool)
    shown[cells_in(crop)] = True
    return shown


def unit_pattern(small: Floats) -> Floats:
    """Unit vectors, whose products are correlations that tone and overlays hardly affect."""
    return unit(pattern(small))


def coarse_pattern(small: Floats) -> Floats:
    """Detail that is coarse enough to survive a crop that is a little off."""
    return blurred(pattern(small), 0.7)


def resemblance(first: Floats, second: Floats) -> Floats:
    """(n, m), up to 1: how alike thumbnails are, in coarse detail or else in their very greys."""
    looks = unit(coarse_pattern(first)) @ unit(coarse_pattern(second)).T
    one, other = (each.reshape(len(each), -1) for each in (first, second))
    squares = dot(one, one)[:, None] + dot(other, other) - 2 * one @ other.T
    spread = one.var(axis=1)[:, None] + GREY_NOISE**2
    return np.asarray(np.maximum(looks, 1 - squares / one.shape[1] / spread), np.float32)


def changes(times: Array, small: Floats) -> Floats:
    """How each frame's detail changes over `LAG` seconds, other than by fading."""
    before, after = (detail(frames_at(times, small, times + lag)) for lag in (-LAG / 2, LAG / 2))
    change, both = after - before, unit(after + before).reshape(small.shape)
    change -= both * (change * both).sum(axis=(1, 2), keepdims=True)
    return np.asarray(change / np.sqrt(np.abs(change) + 2))  # so that no one spot dominates


def fading(times: Array, small: Floats) -> Floats:
    """By what share each frame's contrast grows over `LAG` seconds."""
    contrast = detail(small).std(axis=(1, 2)) + 1
    before, after = (np.interp(times + lag, times, contrast) for lag in (-LAG / 2, LAG / 2))
    return np.asarray(2 * (after - before) / (after + before), np.float32)


def toned(small: Floats, before: Floats, after: Floats) -> Floats:
    """Thumbnails under the rising curve that best takes the greys of `before` to those of `after`.

    Beyond the greys that were seen, the curve goes on with a slope of 1.
    """
    if not before.size:
        return small
    bins = np.unique(before.ravel() // TONE_STEP, return_inverse=True)[1]
    old, new = (np.bincount(bins, each.ravel()) / np.bincount(bins) for each in (before, after))
    shifts = np.interp(small, old, np.maximum.accumulate(new) - old)
    return np.asarray((small + shifts).clip(0, 255), np.float32)


def is_plain(small: Floats) -> NDArray[np.bool_]:
    """Whether most of each frame is one grey, as in a title card."""
    spread = np.abs(small - np.median(small, axis=(1, 2), keepdims=True))
    return np.asarray(np.median(spread, axis=(1, 2)) < 1)


def frames_at(times: Array, frames: Floats, wanted: Array) -> Floats:
    """Frames at other times, by linear interpolation."""
    at = np.interp(wanted, times, np.arange(len(times)))
    before, share = at.astype(int), (at % 1).astype(np.float32)[:, None, None]
    return np.asarray(frames[before] * (1 - share) + frames[np.ceil(at).astype(int)] * share)


def unit(small: Array) -> Floats:
    """Thumbnails as (n, cells) rows of length 1, or less where there is next to nothing."""
    rows = small.reshape(len(small), np.prod(small.shape[1:]))
    return np.asarray(rows / np.sqrt(dot(rows, rows) + 0.1)[:, None], np.float32)


def dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second))


class Probes(NamedTuple):
    times: Array  # of the clip's frames
    hashes: NDArray[np.uint64]


class Clip:
    """A query: (n,) ascending times and (n, height, width) frames, up to 30 a second.

    Only the part in `window` is looked at, less any bars there; `edges` are its top, bottom, left
    and right. `informative` is the number of frames that are not flat, and `seconds` how long they
    last.
    """

    def __init__(
        self, times: Array, greys: NDArray[np.uint8], window: borders.Window = np.s_[0:, 0:]
    ) -> None:
        self.times = np.asarray(times, np.float64)
        greys = greys[:, *window]
        box, (_, height, width) = content_box(greys), greys.shape
        top, left = int(np.ceil(box.y * height - 0.2)), int(np.ceil(box.x * width - 0.2))
        self.frames = greys[:, top : height - top, left : width - left].astype(np.float32)
        self.edges = np.repeat([window[0].start, window[1].start], 2)
        self.edges += top, height - top, left, width - left
        self._usable = np.flatnonzero(~is_flat(thumbnails(self.frames, CROPS[0])))
        self.informative = len(self._usable)
        self.seconds = float(np.diff(self.times).sum()) * self.informative / max(len(greys), 1)

    @property
    def shown(self) -> Array:
        """The times of the frames that are not flat."""
        return self.times[self._usable]

    @cached_property
    def probes(self) -> Probes:
        """Hashes to look up, 600 to 2,000: a few frames under each crop, and many uncropped."""
        few = int(np.clip(self.seconds / 4, 3, 8))
        turns = [(CROPS[0], self._spread(round(min(self.seconds * RATE, 120)) + few, 0.5))]
        # The crops take turns among four sets of frames, so that more of the clip gets a vote.
        turns += [(c, self._spread(few, (n % 4 + 0.5) / 4)) for n, c in enumerate(CROPS[1:])]
        times = np.concatenate([self.times[chosen] for _, chosen in turns])
        found = hashes(np.concatenate([uncrop(self.frames[chosen], c) for c, chosen in turns]))
        return Probes(times[found != FLAT], found[found != FLAT])

    @cached_property
    def coarse_patterns(self) -> tuple[Array, Floats]:
        """(f,) times of some frames, and (crops, f, cells) unit patterns of them."""
        chosen = self._spread(int(np.clip(self.seconds * 1.5, 8, 60)), 0.5)
        frames = self.frames[chosen]
        patterns = [unit(coarse_pattern(uncrop(frames, crop)) * mask_of(crop)) for crop in CROPS]
        return self.times[chosen], np.array(patterns)

    def _spread(self, count: int, phase: float) -> Array:
        """Up to `count` frames that are not flat, evenly spaced."""
        at = (np.arange(count) + phase) / count * self.informative
        return self._usable.take(np.unique(at.astype(int))[: self.informative])


def framings(times: Array, previews: NDArray[np.uint8]) -> list[Clip]:
    """(n, height, width, 3) preview frames as a clip, and again inside what may be borders.

    Only a match can tell a border that was added from one that the source has too.
    """
    greys = previews[..., 0]
    clips = [Clip(times, greys)]
    for window in borders.windows(previews):
        inside = Clip(times, greys, window)
        slack = SAME_FRAMING * np.repeat(inside.frames.shape[1:], 2)
        if all((np.abs(inside.edges - other.edges) > slack).any() for other in clips):
            clips.append(inside)
    return clips


class Source(NamedTuple):
    times: Array
    small: Floats

    @classmethod
    def of(cls, stored: NDArray[np.void]) -> "Source":
        stored = stored[np.argsort(stored["time"], kind="stable")]
        return cls(stored["time"].astype(np.float64), stored["thumbnail"].astype(np.float32))


def overlap(clip: Clip, source: Source, offset: float) -> Source:
    """The samples that fall within the clip."""
    during = (source.times - offset > clip.times[0] - 0.03) & (
        source.times - offset < clip.times[-1] + 0.03
    )
    return Source(source.times[during], source.small[during])
