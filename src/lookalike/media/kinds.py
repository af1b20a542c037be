"""The kinds of media, and the readers of those that are not pictures.

Such a reader is a module with `read(file, path) -> Reading`. It gives pieces, each of which becomes
an item, and which the features of that kind describe.
"""

import importlib
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO, Protocol, Self, cast, runtime_checkable

from lookalike.media import formats
from lookalike.media.metadata.record import Metadata
from lookalike.media.picture import Picture


class Piece(Protocol):
    """What becomes one item: a window of sound or of motion, or a whole 3D model."""

    @property
    def span(self) -> tuple[float, float] | None:
        """Its start and end in seconds, or None if it has no time. No two start together."""

    def picture(self, side: int) -> Picture:
        """What to show for it, at most this long."""


@runtime_checkable
class Solid(Protocol):
    def views(self, side: int) -> Sequence[Picture]:
        """Pictures from all round, for the features of pictures, whose values are averaged."""


@dataclass
class Reading:
    """A file as it is read. `duration` and `damaged` are final once all pieces are taken."""

    pieces: Generator[Piece, None, None]
    metadata: Metadata = field(default_factory=Metadata)
    duration: float | None = None
    damaged: bool = False


@dataclass(frozen=True)
class Traits:
    """All that code outside a kind's reader and features needs to know of it."""

    label: str  # for one file
    plural: str
    symbol: str  # the page's icon
    suffixes: frozenset[str]
    feature: str  # the name of the feature that usually compares examples of it
    reader: str | None = None  # its module in `media`; stills and videos are read in their own ways
    viewer: str = "picture"  # how the page shows it; or "video", "sound", "turntable" or "figure"
    has_pixels: bool = False  # of its own, and not only a drawing that stands for it
    is_visible: bool = False  # text and sketches can describe it
    is_windowed: bool = False  # its items are overlapping windows of time


class Kind(StrEnum):
    """A kind of media. It is equal to its name, which the catalogue and the interfaces use."""

    traits: Traits

    IMAGE = (
        "image",
        Traits(
            "Picture",
            "pictures",
            "image",
            formats.STILL_SUFFIXES,
            "semantic",
            has_pixels=True,
            is_visible=True,
        ),
    )
    VIDEO = (
        "video",
        Traits(
            "Video",
            "videos",
            "play",
            formats.VIDEO_SUFFIXES,
            "semantic",
            viewer="video",
            has_pixels=True,
            is_visible=True,
        ),
    )
    AUDIO = (
        "audio",
        Traits(
            "Sound",
            "sounds",
            "sound",
            formats.AUDIO_SUFFIXES,
            "sound",
            "audio.sounds",
            viewer="sound",
            is_windowed=True,
        ),
    )
    MESH = (
        "mesh",
        Traits(
            "3D model",
            "3D models",
            "cube",
            formats.MESH_SUFFIXES,
            "mesh",
            "meshes",
            viewer="turntable",
            is_visible=True,
        ),
    )
    MOCAP = (
        "mocap",
        Traits(
            "Motion capture",
            "motion capture",
            "figure",
            frozenset({".bvh"}),
            "motion",
            "mocap.bvh",
            viewer="figure",
            is_windowed=True,
        ),
    )

    def __new__(cls, name: str, traits: Traits | None = None) -> Self:
        kind = str.__new__(cls, name)
        kind._value_ = name
        kind.traits = cast(Traits, traits)
        return kind

    def __repr__(self) -> str:
        return repr(self.value)


READERS = {kind: kind.traits for kind in Kind if kind.traits.reader}
PICTURES = tuple(kind for kind in Kind if kind.traits.has_pixels)
KINDS = tuple(Kind)
SUFFIXES = frozenset[str]().union(*(kind.traits.suffixes for kind in Kind))


def kind_of(file: BinaryIO, name: str) -> Kind:
    """The kind of an open file. It decodes nothing, and rewinds the file."""
    suffix = Path(name).suffix.lower()
    if kind := next((kind for kind in READERS if suffix in READERS[kind].suffixes), None):
        return kind
    if not formats.is_video(file, name):
        return Kind.IMAGE
    from lookalike.media.video.videos import is_only_sound

    only_sound = is_only_sound(file)
    file.seek(0)
    return Kind.AUDIO if only_sound else Kind.VIDEO


def kinds_by_suffix(names: Iterable[str]) -> set[Kind]:
    """The kinds that files with these names may turn out to be, or to have in them."""
    suffixes = {"." + name.rpartition(".")[2].lower() for name in names}
    kinds = {kind for kind, reader in READERS.items() if suffixes & reader.suffixes}
    others = suffixes.difference(*(reader.suffixes for reader in READERS.values()))
    return kinds.union(PICTURES, [Kind.AUDIO]) if others else kinds


def read(kind: str, file: BinaryIO, path: Path) -> Reading:
    """Read a file, which must stay open while pieces are taken, or raise `UnreadableError`.

    A video may be read as audio, and has no pieces if it has no sound.
    """
    module = importlib.import_module(f"lookalike.media.{Kind(kind).traits.reader}")
    file.seek(0)
    reading: Reading = module.read(file, path)
    return reading


def describes(kinds: Sequence[str], kind: str) -> bool:
    """Whether a feature of these kinds has anything to say of a file. A video may have sound."""
    return kind in kinds or (kind == Kind.VIDEO and Kind.AUDIO in kinds)
