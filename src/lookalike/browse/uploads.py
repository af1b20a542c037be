"""Turning an untrusted file into one that is safe to search by. It runs in a `MediaWorker`."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from lookalike.errors import UnreadableError
from lookalike.ingest.workers import watchdog
from lookalike.media import kinds
from lookalike.media.kinds import Kind
from lookalike.media.picture import THUMBNAIL, Resolution, thumbnail

STILL_SIDE = 3072
STILL_MEMORY = 2 << 30
CLIP_SECONDS, CLIP_TIMEOUT = 60, 90
SOUND_SECONDS = 120  # of a longer upload, the start that is kept


class Converted(NamedTuple):
    path: Path
    kind: Kind
    size: tuple[int, int]
    duration: float | None = None
    drawing: bytes | None = None  # a thumbnail of what is not a picture


def convert(source: Path, name: str) -> Converted:
    """Write an upload anew beside itself, so that the server decodes only what we encoded."""
    with watchdog.watching(), source.open("rb") as file:
        return CONVERTERS.get(kinds.kind_of(file, name), _as_it_is)(file, name, source)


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
    return Converted(target, Kind.IMAGE, image.size)


def _clip(file: BinaryIO, name: str, source: Path) -> Converted:
    from lookalike.media.video.videos import open_video
    from lookalike.media.video.webm import write_webm

    target = source.with_suffix(".webm")
    with open_video(file, name) as video:
        if (video.duration or 0) > CLIP_SECONDS + 1:
            raise UnreadableError(f"an uploaded clip may be up to {CLIP_SECONDS} s long")
    if not write_webm(file, name, target, 0, CLIP_SECONDS + 1, CLIP_TIMEOUT):
        raise UnreadableError("it takes too long to decode; try a shorter clip")
    with target.open("rb") as written, open_video(written, target.name) as video:
        return Converted(target, Kind.VIDEO, video.size, video.duration)


def _sound(file: BinaryIO, name: str, source: Path) -> Converted:
    """A WAV file of the very samples that the features read."""
    from scipy.io import wavfile

    from lookalike.media.audio.sounds import RATE, WINDOW, Window

    target, end = source.with_suffix(".wav"), 0
    samples = np.zeros(SOUND_SECONDS * RATE + WINDOW + 1, np.float32)
    with closing(kinds.read(Kind.AUDIO, file, source).pieces) as pieces:
        windows = cast("Iterator[Window]", pieces)
        for window in takewhile(lambda each: each.start < SOUND_SECONDS, windows):
            start = round(window.start * RATE)
            end = start + len(window.samples)
            samples[start:end] = window.samples
    if not (end := min(end, SOUND_SECONDS * RATE)):
        raise UnreadableError(f"it has no sound in its first {SOUND_SECONDS} s")
    wavfile.write(target, RATE, samples[:end])
    return _drawn(target, Kind.AUDIO, Window(0, samples[:end], end), end / RATE)


def _model(file: BinaryIO, name: str, source: Path) -> Converted:
    """One GLB file, in which Y is up."""
    import trimesh

    from lookalike.media import meshes
    from lookalike.media.mesh import upright

    # glTF can name files beside itself, so it is said to lie in a folder that doesn't exist.
    model = meshes.load(file, source.with_suffix(".alone") / f"model{Path(name).suffix}")
    target, surface = source.with_suffix(".glb"), model.surface
    turn = trimesh.geometry.align_vectors(model.up, upright.Y)[:3, :3]  # type: ignore[no-untyped-call]
    trimesh.Trimesh(surface.vertices @ turn.T, surface.faces, process=False).export(target)
    return _drawn(target, Kind.MESH, model)


def _as_it_is(file: BinaryIO, name: str, source: Path) -> Converted:
    """A plain copy, once the kind's reader has passed it."""
    kind, target = kinds.kind_of(file, name), source.with_suffix(Path(name).suffix.lower())
    reading = kinds.read(kind, file, source)
    with closing(reading.pieces) as pieces:
        if (first := next(pieces, None)) is None:
            raise UnreadableError("there is nothing in it")
        shutil.copyfile(source, target)
        return _drawn(target, kind, first, reading.duration)


def _drawn(path: Path, kind: Kind, piece: kinds.Piece, duration: float | None = None) -> Converted:
    picture = piece.picture(THUMBNAIL.long)
    return Converted(path, kind, picture.size, duration, thumbnail(picture))


CONVERTERS = {Kind.IMAGE: _still, Kind.VIDEO: _clip, Kind.AUDIO: _sound, Kind.MESH: _model}
