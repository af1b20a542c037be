"""Jobs for a worker process, where a decoder that crashes or hangs takes nothing else with it."""

from __future__ import annotations

import shutil
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

import numpy as np

from lookalike.browse.originals import Original
from lookalike.errors import UnreadableError
from lookalike.ingest.workers import watchdog
from lookalike.media import kinds
from lookalike.media.picture import THUMBNAIL, Resolution, thumbnail

if TYPE_CHECKING:
    from collections.abc import Iterator

STILL_SIDE = 3072
STILL_MEMORY = 2 << 30
CLIP_SECONDS, CLIP_PATIENCE = 60, 90
SOUND_SECONDS = 120  # of a longer upload, the start that is kept
STRETCH_SECONDS, STRETCH_PATIENCE = 30, 20


class Converted(NamedTuple):
    path: Path
    kind: str
    size: tuple[int, int]
    duration: float | None = None
    drawing: bytes | None = None  # a thumbnail of what is not a picture


def convert_upload(source: Path, name: str) -> Converted:
    """Write an upload anew beside itself, so that the server decodes only what we encoded."""
    with watchdog.watching(), source.open("rb") as file:
        return CONVERTERS[kinds.kind_of(file, name)](file, name, source)


def convert_stretch(original: Original, start: float, end: float, target: Path) -> None:
    from lookalike.media.video.webm import write_sound, write_webm

    with watchdog.watching(), original.open() as file:
        if kinds.kind_of(file, original.path.name) == "audio":
            write_sound(file, target, start, end)
        else:
            write_webm(file, original.path.name, target, start, end, STRETCH_PATIENCE)


def _still(file: BinaryIO, name: str, source: Path) -> Converted:
    from lookalike.media.image.stills import open_still

    target, resolution = source.with_suffix(".png"), Resolution(long=STILL_SIDE)
    with open_still(file, name) as still:
        if still.memory(resolution) > STILL_MEMORY:
            raise UnreadableError("it has too many pixels for an upload")
        image = next(still.pictures(resolution)).image
    image.thumbnail((STILL_SIDE, STILL_SIDE))
    image.info.clear()
    image.save(target, compress_level=1)
    return Converted(target, "image", image.size)


def _clip(file: BinaryIO, name: str, source: Path) -> Converted:
    from lookalike.media.video.videos import open_video
    from lookalike.media.video.webm import write_webm

    target = source.with_suffix(".webm")
    with open_video(file, name) as video:
        if (video.duration or 0) > CLIP_SECONDS + 1:
            raise UnreadableError(f"an uploaded clip may be up to {CLIP_SECONDS} s long")
    if not write_webm(file, name, target, 0, CLIP_SECONDS + 1, CLIP_PATIENCE):
        raise UnreadableError("it takes too long to decode; try a shorter clip")
    with target.open("rb") as written, open_video(written, target.name) as video:
        return Converted(target, "video", video.size, video.duration)


def _sound(file: BinaryIO, name: str, source: Path) -> Converted:
    """As the very samples that the features read."""
    from scipy.io import wavfile

    from lookalike.media.audio.sounds import RATE, WINDOW, Window

    target, end = source.with_suffix(".wav"), 0
    samples = np.zeros(SOUND_SECONDS * RATE + WINDOW + 1, np.float32)
    with closing(kinds.read("audio", file, source).pieces) as pieces:
        windows = cast("Iterator[Window]", pieces)
        for window in takewhile(lambda each: each.start < SOUND_SECONDS, windows):
            start = round(window.start * RATE)
            end = start + len(window.samples)
            samples[start:end] = window.samples
    if not (end := min(end, SOUND_SECONDS * RATE)):
        raise UnreadableError(f"it has no sound in its first {SOUND_SECONDS} s")
    wavfile.write(target, RATE, samples[:end])
    return _drawn(target, "audio", Window(0, samples[:end], end), end / RATE)


def _model(file: BinaryIO, name: str, source: Path) -> Converted:
    """As one GLB file, in which Y is up."""
    import trimesh

    from lookalike.media import meshes
    from lookalike.media.mesh import upright

    # glTF can name files beside itself, so it is said to lie in a folder that doesn't exist.
    model = meshes.load(file, source.with_suffix(".alone") / f"model{Path(name).suffix}")
    target, surface = source.with_suffix(".glb"), model.surface
    turn = trimesh.geometry.align_vectors(model.up, upright.Y)[:3, :3]  # type: ignore[no-untyped-call]
    trimesh.Trimesh(surface.vertices @ turn.T, surface.faces, process=False).export(target)
    return _drawn(target, "mesh", model)


def _take(file: BinaryIO, name: str, source: Path) -> Converted:
    """Our own parser has passed it, and it is only text, so it is kept as it is."""
    reading, target = kinds.read("mocap", file, source), source.with_suffix(".bvh")
    shutil.copyfile(source, target)
    return _drawn(target, "mocap", next(reading.pieces), reading.duration)


def _drawn(path: Path, kind: str, piece: kinds.Piece, duration: float | None = None) -> Converted:
    picture = piece.picture(THUMBNAIL.long)
    return Converted(path, kind, picture.size, duration, thumbnail(picture))


CONVERTERS = {"image": _still, "video": _clip, "audio": _sound, "mesh": _model, "mocap": _take}
