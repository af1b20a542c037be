"""The kinds of media, and the readers of those that are not pictures.

Such a reader is a module with `read(file, path) -> Reading`. It gives pieces, each of which becomes
an item, and which the features of that kind describe.
"""

from __future__ import annotations

import importlib
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol, runtime_checkable

from lookalike.media import formats
from lookalike.media.metadata import Metadata
from lookalike.media.picture import Picture


class Piece(Protocol):
    @property
    def span(self) -> tuple[float, float] | None:
        """In seconds of playback, or None for a thing with no time. No two start together."""

    def picture(self, side: int) -> Picture:
        """What to show for it, at most this long."""


@runtime_checkable
class Solid(Protocol):
    def views(self, side: int) -> Sequence[Picture]:
        """From all round, for the features of pictures, whose values are then averaged."""


@dataclass
class Reading:
    """`duration` and `damaged` are final once the pieces have all been taken."""

    pieces: Generator[Piece, None, None]
    metadata: Metadata = field(default_factory=Metadata)
    duration: float | None = None
    damaged: bool = False


class Reader(NamedTuple):
    module: str  # imported when it is first needed
    suffixes: frozenset[str]


READERS = {
    "audio": Reader("audio", formats.AUDIO_SUFFIXES),
    "mesh": Reader("meshes", frozenset({".obj", ".ply", ".stl", ".off", ".gltf", ".glb"})),
    "mocap": Reader("bvh", frozenset({".bvh"})),
}
PICTURES = ("image", "video")
KINDS = (*PICTURES, *READERS)
SUFFIXES = frozenset().union(
    formats.STILL_SUFFIXES, formats.VIDEO_SUFFIXES, *(r.suffixes for r in READERS.values())
)


def kind_of(file: BinaryIO, name: str) -> str:
    """Decodes nothing, and rewinds the file."""
    suffix = Path(name).suffix.lower()
    if kind := next((kind for kind in READERS if suffix in READERS[kind].suffixes), None):
        return kind
    if not formats.is_video(file, name):
        return "image"
    from lookalike.media.video import is_only_sound

    only_sound = is_only_sound(file)
    file.seek(0)
    return "audio" if only_sound else "video"


def kinds_by_suffix(names: Iterable[str]) -> set[str]:
    """All that these files may turn out to be, or to have in them."""
    suffixes = {"." + name.rpartition(".")[2].lower() for name in names}
    kinds = {kind for kind, reader in READERS.items() if suffixes & reader.suffixes}
    others = suffixes.difference(*(reader.suffixes for reader in READERS.values()))
    return kinds.union(PICTURES, ["audio"]) if others else kinds


def read(kind: str, file: BinaryIO, path: Path) -> Reading:
    """The file must stay open while pieces are taken. Any failure is an `UnreadableError`.

    A video may be read as audio, and has no pieces if it has no sound.
    """
    module = importlib.import_module(f"lookalike.media.{READERS[kind].module}")
    file.seek(0)
    reading: Reading = module.read(file, path)
    return reading


def describes(kinds: Sequence[str], kind: str) -> bool:
    """Whether a feature of these kinds has anything to say of a file. A video may have sound."""
    return kind in kinds or (kind == "video" and "audio" in kinds)
