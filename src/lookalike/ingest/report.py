"""What indexing tells its caller, while it runs and when it ends."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


@dataclass(frozen=True)
class Report:
    """Counts of files. The names of one file, hard or symbolic, count once."""

    added: int
    changed: int
    moved: int
    removed: int
    unchanged: int
    extracted: int  # files whose content was decoded
    skipped: list[Skipped]
    damaged: list[Path]  # files of which only a part could be read
    offline: list[Path]
    refused_workers: dict[str, str] = field(default_factory=dict)  # of a cluster: why, by address
    ignored: dict[str, int] = field(default_factory=dict)  # not looked at, by suffix: ".doc" or ""


@dataclass(frozen=True)
class Merged:
    """Counts of the other libraries' files."""

    added: int
    changed: int  # the other library saw a later version at the same path
    known: int
    conflicts: int  # imported cells and training examples that disagree, where ours were kept
    incomplete: int  # files of the whole that lack a feature, which `index` will add
