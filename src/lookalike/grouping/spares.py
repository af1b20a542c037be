"""The list of files that could go, and what came of moving them to the trash."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from lookalike.paths import printable
from lookalike.tables.tables import write_csv


@dataclass(frozen=True)
class Spare:
    """A file that could go, and the one that holds all that it does, both as they were checked."""

    path: Path
    bytes: int
    keeper: Path
    digest: str = field(repr=False)
    keeper_digest: str = field(repr=False)
    file_set: frozenset[Path] = field(repr=False)  # itself, and the files that it belongs with
    file: int = field(default=0, repr=False)  # 0 for a sidecar
    item: int = field(default=0, repr=False)

    @property
    def relation(self) -> str:
        """One of "identical", "copy" and "sidecar"."""
        if not self.file:
            return "sidecar"
        return "identical" if self.digest == self.keeper_digest else "copy"


class Spares(list[Spare]):
    """Files that could go, in order of path."""

    def __init__(self, spares: Iterable[Spare] = ()) -> None:
        super().__init__(sorted(set(spares), key=lambda spare: spare.path))

    @property
    def bytes(self) -> int:
        return sum(spare.bytes for spare in self)

    def sets(self) -> list[list[Spare]]:
        """The files that go or stay together, with sidecars last."""
        by_set = defaultdict(list)
        for spare in self:
            by_set[spare.file_set].append(spare)
        return [sorted(each, key=lambda spare: not spare.file) for each in by_set.values()]

    def write_csv(self, stream: TextIO) -> None:
        rows = ((printable(s.path), str(s.bytes), s.relation, printable(s.keeper)) for s in self)
        write_csv(stream, [("path", "bytes", "relation", "keeper"), *rows])


@dataclass
class Trashed:
    moved: list[Path] = field(default_factory=list)
    bytes: int = 0  # of those, which emptying the trash frees
    stayed: dict[Path, str] = field(default_factory=dict)  # why, such as "has changed"
