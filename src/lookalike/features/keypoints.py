"""Which very object a picture shows: RootSIFT points as visual words, signatures and geometry."""

from __future__ import annotations

import functools
import pkgutil
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.errors import LibraryError, UsageError
from lookalike.features.base import Feature, check_choice
from lookalike.indexes.points import POINT, PointLayout, pack, shares_of
from lookalike.media.picture import Picture, Resolution, is_strip

if TYPE_CHECKING:
    from lookalike.descriptors.sift import Grey, Points
    from lookalike.indexes.vocabulary import Vocabulary

GENERIC = Path(__file__).parent / "data" / "vocabulary-a9eb8311f1af.npz"
DETECTORS = {
    "dog": "sift:difference_of_gaussians",
    "mser": "mser:stable_regions",
    "harris": "harris:harris_affine",
}
SCORINGS = ("signatures", "tfidf", "hierarchical", "voting")
VERIFICATIONS = ("homography", "neighbourhood")

INDEX_PATHS = 2
SMALL_SIDE = 320  # a smaller picture or box is enlarged towards this, at most twice
TILE_LEVELS = (2.25, 5.0)  # the long side of each level of tiles, in sides of a tile
FIRST_TILES = (1, 10)  # of each level
LEAST_GAIN = 1.25  # in scale, for which a picture is cut into finer tiles
FIRST_STRIP_TILE = 46  # after those of the levels
STRIP_BREADTH = 0.75  # in sides of a tile, so that each tile is like an ordinary photo
TRACK_REACH = 0.1  # of the long side, from one kept frame to the next
SIZE_STEPS = 18  # stored sizes in an octave


@dataclass(frozen=True)
class Keypoints(Feature):
    detectors: str = "dog"  # several are joined by "+", and share the points
    points: int = 1000
    side: int = 640
    vocabulary: str = ""  # a file named for its digest; else the generic one
    tracking: bool = False  # in video, keep only the points that last three frames
    # The rest only affect searches.
    scoring: str = "signatures"
    verification: str = "homography"
    expansion: bool = True
    thorough: bool = True  # mirror, tilt and rescale the query where that may pay

    name: ClassVar[str] = "keypoints"
    scorer: ClassVar[str] = "keypoints.KeypointsScorer"
    answers: ClassVar[tuple[str, ...]] = ("like",)
    layout: ClassVar[PointLayout] = PointLayout()

    def __post_init__(self) -> None:
        for detector in self.detectors.split("+"):
            check_choice("detectors", detector, DETECTORS)
        check_choice("scoring", self.scoring, SCORINGS)
        check_choice("verification", self.verification, VERIFICATIONS)
        if not (16 <= self.points <= 10_000 and 64 <= self.side <= 2048):
            raise UsageError("keypoints takes 16 to 10,000 points, and a side of 64 to 2,048.")

    def prepare(self, notify: Callable[[str], None] | None) -> None:
        if not self._file.is_file():
            raise LibraryError(
                f"The vocabulary {self._file} is missing. Restore it, or run "
                "`lookalike vocabulary train` or `lookalike vocabulary reset`."
            )

    @property
    def recipe(self) -> str:
        detectors = "+".join(self._detectors) + ("+tracked" if self.tracking else "")
        return f"{self.name}/{detectors}/{self.points}/{self.side}/{self._file.stem}"

    @property
    def resolution(self) -> Resolution:
        return Resolution(long=self.side, strip=round(STRIP_BREADTH * self.side))

    @property
    def tree(self) -> Vocabulary:
        self.prepare(None)
        return _load(self._file)

    @property
    def tiles(self) -> Tiles:
        return Tiles(**asdict(self))

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        greys = [self.grey(picture) for picture in pictures]
        points = map(self._lasting, pictures, greys) if self.tracking else map(self.detect, greys)
        wholes = map(self.encode, points, greys)
        return [
            np.concatenate([whole, *self._strip_tiles(picture)])
            for whole, picture in zip(wholes, pictures, strict=True)
        ]

    def grey(self, picture: Picture, side: float | None = None) -> Grey:
        from lookalike.descriptors.views import resized

        long = max(picture.size) * scale_for(picture.size, side or self.side)
        return resized(np.asarray(picture.image.convert("L")), long / max(picture.image.size))

    def detect(self, grey: Grey) -> Points:
        from lookalike.descriptors.sift import Points

        names = (f"lookalike.descriptors.{DETECTORS[name]}" for name in self._detectors)
        share = self.points // len(self._detectors)
        return Points.joined([pkgutil.resolve_name(name)(grey, share) for name in names])

    def encode(self, points: Points, grey: Grey, tile: int = 0) -> Array:
        """Points of this picture, as they are stored."""
        value = np.zeros(len(points), POINT)
        _, _, size, angle = points.frames.T
        value["word"] = self.tree.lookup(points.descriptors, INDEX_PATHS)[1]
        value["signature"] = self.tree.signatures(points.descriptors, value["word"])
        value["place"] = pack(tile, points.frames[:, :2] / grey.shape[::-1])
        value["size"] = np.rint(np.clip(np.log2(max(grey.shape) / size) * SIZE_STEPS, 0, 0xFF))
        value["angle"] = np.rint(angle / (2 * np.pi) * 256) % 256
        return value

    def frames(self, value: Array, size: tuple[int, int]) -> Floats:
        """Stored points as x, y, size and angle in a picture of this size."""
        columns = (
            *(shares_of(value["place"]) * size).T,
            max(size) * np.exp2(value["size"] / -SIZE_STEPS),
            value["angle"] * (2 * np.pi / 256),
        )
        return np.stack(columns, axis=1, dtype=np.float32)

    def side_of(self, tile: int, size: tuple[int, int]) -> float:
        """The long side that a large picture had when this tile was cut. Tile 0 is all of it."""
        if tile >= FIRST_STRIP_TILE:
            return max(size) * self.resolution.scale(size)
        return self.side * (1, *TILE_LEVELS)[bisect(FIRST_TILES, tile)]

    def _strip_tiles(self, picture: Picture) -> Iterator[Array]:
        """Tiles along a panorama or a long screenshot, of which the whole shows too little."""
        is_large = max(picture.size) >= LEAST_GAIN * self.side
        if is_large and is_strip(picture.size) and not picture.moment:
            yield from self._tiles_from(FIRST_STRIP_TILE, picture)

    def _tiles_from(self, first: int, picture: Picture) -> Iterator[Array]:
        from lookalike.descriptors.views import tiles

        grey = self.grey(picture, self.side_of(first, picture.size))
        for number, (tile, left, top) in enumerate(tiles(grey, self.side), first):
            points = self.detect(tile)
            points.frames[:, :2] += left, top
            yield self.encode(points, grey, number)

    def _lasting(self, picture: Picture, grey: Grey) -> Points:
        from lookalike.descriptors.sift import stable

        beside = picture.moment.neighbours if picture.moment else []
        neighbours = [self.detect(self.grey(read())) for read in beside]
        return stable(self.detect(grey), neighbours, TRACK_REACH * max(grey.shape))

    @property
    def _detectors(self) -> list[str]:
        return sorted(set(self.detectors.split("+")))

    @property
    def _file(self) -> Path:
        return Path(self.vocabulary) if self.vocabulary else GENERIC


@dataclass(frozen=True)
class Tiles(Keypoints):
    """What `--detail high` adds: the points of overlapping tiles of a larger picture."""

    name: ClassVar[str] = "tiles"
    scorer: ClassVar[str] = ""  # its points are searched along with those of keypoints
    answers: ClassVar[tuple[str, ...]] = ()

    @property
    def resolution(self) -> Resolution:
        return Resolution(long=round(self.side * TILE_LEVELS[-1]))

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        return [np.concatenate([np.empty(0, POINT), *self._levels(p)]) for p in pictures]

    def _levels(self, picture: Picture) -> Iterator[Array]:
        for first, coarser in zip(FIRST_TILES, (1, *TILE_LEVELS), strict=False):
            if max(picture.size) >= LEAST_GAIN * coarser * self.side:
                yield from self._tiles_from(first, picture)


def scale_for(size: tuple[int, int], side: float) -> float:
    """The scale at which points are found in a picture of this size."""
    return min(side / max(size), max(1, min(2, SMALL_SIDE / max(size))))


@functools.lru_cache(maxsize=2)
def _load(file: Path) -> Vocabulary:
    from lookalike.indexes.vocabulary import Vocabulary

    try:
        return Vocabulary.load(file)
    except Exception as error:  # zipfile, zlib and NumPy each have their own
        raise LibraryError(f"The vocabulary {file} is damaged: {error}.") from error


def keypoints_in(features: Iterable[Feature]) -> Keypoints | None:
    """The first of some features that is made of keypoints, if any is."""
    return next((feature for feature in features if isinstance(feature, Keypoints)), None)
