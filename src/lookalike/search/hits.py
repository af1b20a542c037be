"""What a search gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.arrays import Floats
from lookalike.geometry import Box
from lookalike.media.kinds import PICTURES, Kind
from lookalike.media.metadata.record import Metadata
from lookalike.store.coverage import Coverage

GOOD = 0.5


@dataclass(frozen=True)
class Hit:
    path: Path
    score: float  # from 0 to 1
    good: bool
    start: float | None = None  # of the shot, clip or subtitle, in seconds of playback
    end: float | None = None
    time: float | None = None  # of the best frame
    offset: float | None = None  # for a located clip: its own time plus this is the time in the hit
    text: str | None = None  # the subtitle that has the words
    page: int | None = None
    box: Box | None = None
    outline: tuple[tuple[float, float], ...] | None = None  # of a verified object, in the picture
    inliers: int | None = None  # matched points that bear it out
    homography: tuple[tuple[float, ...], ...] | None = None  # from the query's pixels to the hit's
    distance: float | None = None  # from the query, in a search within a distance
    explain: dict[str, float] = field(default_factory=dict, compare=False)  # each feature's score
    shares: dict[str, float] = field(default_factory=dict, compare=False)  # of each in the whole
    size: tuple[int, int] = (0, 0)  # of the picture; for other kinds, of what is drawn for them
    kind: Kind = Kind.IMAGE  # of the file
    bytes: int = 0  # of the file
    metadata: Metadata = field(default_factory=Metadata)
    tags: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict, compare=False)  # imported
    offline: bool = False  # the file can't be reached just now
    item: int = field(default=0, compare=False)
    file: int = field(default=0, compare=False)

    @property
    def pixels(self) -> tuple[int, int] | None:
        """The file's own width and height, if it has any."""
        return self.size if self.kind in PICTURES else None


class Hits(list[Hit]):
    """Best first. `coverage` is None unless the library is unfinished.

    `notice` is a sentence for the user: how a filter was read, or what could not be compared.
    """

    def __init__(
        self, hits: Iterable[Hit] = (), coverage: Coverage | None = None, notice: str | None = None
    ) -> None:
        super().__init__(hits)
        self.coverage, self.notice = coverage, notice


def confidence(strengths: Floats) -> Floats:
    """Scores from multiples of the evidence that verifies a match, so that 1 gives GOOD."""
    return strengths / (1 + strengths)
