"""What `duplicates` and `clusters` give."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.geometry import Box
from lookalike.grouping.spares import Spare, Spares
from lookalike.media.kinds import Kind
from lookalike.search import notebook
from lookalike.store.coverage import Coverage

# The features that groups are found by.
SEEN = {"semantic", "keypoints", "fingerprint"}
COMPARED = SEEN | {"peaks", "mesh", "poses"}

SHOWN_GROUPS, SHOWN_MEMBERS = 12, 5  # of a list of groups in a notebook


@dataclass(frozen=True)
class Member:
    path: Path
    bytes: int
    size: tuple[int, int]
    differences: tuple[str, ...] = ()  # from the group's first member, such as "mirrored"
    companion: bool = False  # half of a RAW and JPEG pair, or of a Live Photo
    offline: bool = False
    page: int | None = None
    time: float | None = None  # of a key frame in a cluster
    item: int = field(default=0, compare=False)
    file: int = field(default=0, compare=False)
    kind: Kind = Kind.IMAGE  # of the file
    duration: float | None = None
    spare: bool = False  # it could go with nothing lost
    withheld: str | None = None  # why a copy is not spare, such as "has tags that the keeper lacks"
    sidecars: tuple[Path, ...] = ()  # that would go with it
    box: Box | None = None  # of the motif that a cluster's pages share
    # Of a copy: from the first member's unit square to its own, as three rows of three.
    transform: tuple[float, ...] | None = field(default=None, compare=False, repr=False)

    def _tile(self) -> notebook.Tile:
        notes = *self.differences, "could go" if self.spare else None
        place = self.page, self.time, self.box
        return notebook.Tile(
            self.path, self.file, self.item, self.size, *place, self.offline, notes
        )


@dataclass(frozen=True)
class Group:
    """The first member is the one to keep or, in a cluster, the most typical."""

    relation: str  # "identical", "copies", "similar" or "related"
    paths: list[Path]
    members: list[Member]
    reasons: tuple[str, ...] = ()  # to keep the first
    spare_bytes: int = 0  # of the spare members and their sidecars

    @property
    def spare_paths(self) -> list[Path]:
        """The members that could go, and their sidecars."""
        return [path for m in self.members if m.spare for path in (m.path, *m.sidecars)]

    def _section(self, most: int) -> notebook.Section:
        tiles = [member._tile() for member in self.members[:most]]
        members = notebook.count(len(self.members), "member", len(tiles))
        return notebook.Section(f"{self.relation.capitalize()}: {members}", tiles)

    def _repr_html_(self) -> str:
        return notebook.render([self._section(notebook.MOST_TILES)])


@dataclass(frozen=True)
class Stretch:
    """Footage or sound that two files share, at these seconds of each."""

    paths: tuple[Path, Path]
    starts: tuple[float, float]
    ends: tuple[float, float]
    relation: str = "stretch"
    medium: str = "footage"  # or "sound"


class Groups(list[Group]):
    def __init__(
        self,
        groups: Iterable[Group] = (),
        coverage: Coverage | None = None,
        stretches: Iterable[Stretch] = (),
        unverified: int = 0,
        spares: Iterable[Spare] = (),
    ) -> None:
        super().__init__(groups)
        self.coverage, self.stretches = coverage, list(stretches)
        self.unverified = unverified  # likely copies whose files are offline or have changed
        self.spares = Spares(spares)  # all that could go

    def _repr_html_(self) -> str:
        sections = [group._section(SHOWN_MEMBERS) for group in self[:SHOWN_GROUPS]]
        footer = notebook.count(len(self), "group", len(sections))
        if self.stretches:
            footer += f". Shared stretches: {len(self.stretches):,}."
        return notebook.render(sections, footer)


@dataclass(frozen=True)
class Pairing:
    """A file from outside, and the one in the library that it is closest to."""

    path: Path
    relation: str  # one of `against.ORDER`, "new" or "skipped"
    match: Path | None = None
    differences: tuple[str, ...] = ()  # of `path` from `match`, or why it was skipped
    spare: bool = False  # it could go with nothing lost, as the library has `match`
    withheld: str | None = None  # why a copy is not spare
    others: tuple["Pairing", ...] = ()  # its further relations, the closest first
