"""Decoding for an interface in another process, where a crash or a hang harms nothing else."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from lookalike.browse import clips, uploads
from lookalike.browse.originals import DRAWN_SIDE, Original
from lookalike.errors import UnreadableError
from lookalike.ingest.workers import watchdog
from lookalike.ingest.workers.pool import WorkerLostError, WorkerPool
from lookalike.media import limits
from lookalike.media.kinds import Kind, kind_of
from lookalike.search.hits import Hit

if TYPE_CHECKING:
    from lookalike.media.meshes import Model

Side = Literal["left", "right", "middle"]
Codec = Literal["vp8", "opus", "vorbis"]

TRANSCODING_SECONDS = 20  # of work, after which a chunk is cut short
SLOWEST_CUT = 20  # seconds of work for each second of a clip
FIGURE_RATE = 30
SIDES: tuple[Side, ...] = ("left", "right")
T = TypeVar("T")


class MediaWorker:
    """One worker process, started when first needed. A bad file raises `UnreadableError`."""

    LARGEST_VIEW = DRAWN_SIDE

    def __init__(self) -> None:
        self._pool = WorkerPool(1, niceness=0)  # somebody is waiting, so indexing gives way

    def close(self) -> None:
        self._pool.shutdown()

    async def convert(self, source: Path, name: str) -> uploads.Converted:
        """An untrusted file written anew beside itself. The suffix of `name` may give its kind."""
        return await self._run(name, uploads.convert, source, name)

    async def transcode(self, original: Original, start: float, end: float, target: Path) -> None:
        """Write a span of a video or a sound as WebM."""
        await self._run(original.path.name, _transcode, original, start, end, target)

    async def segment(self, original: Original, codec: Codec, start: int, end: float) -> bytes:
        """A span of the picture or the sound as WebM, which joins the next with no gap."""
        return await self._run(original.path.name, _segment, original, codec, start, end)

    async def cut(self, hit: Hit, handles: float, target: Path) -> None:
        """Write a hit's clip, as `cut_clips` does."""
        await self._run(hit.path.name, _cut, hit, handles, target)

    async def view(self, original: Original, azimuth: float, elevation: float, side: int) -> bytes:
        """A square JPEG of a 3D model."""
        return await self._run(original.path.name, _view, original, azimuth, elevation, side)

    async def figure(self, original: Original, start: float, end: float) -> Figure:
        """A span of motion capture as a stick figure."""
        return await self._run(original.path.name, _figure, original, start, end)

    async def _run(self, name: str, job: Callable[..., T], *arguments: object) -> T:
        import asyncio  # slow to load, and only a server needs it

        try:
            return await asyncio.wrap_future(self._pool.submit(job, *arguments))
        except (UnreadableError, WorkerLostError) as error:
            raise UnreadableError(f"{name} can't be used: {str(error).rstrip('.')}.") from error
        except OSError as error:  # a part of it is missing, or the disk is full
            raise UnreadableError(f"{name} can't be used: {error.strerror or error}.") from error


class Figure(NamedTuple):
    start: float
    rate: float  # frames a second
    parents: list[int]  # of each joint, or -1
    sides: list[Side]  # of the bone that leads to each joint
    head: int | None
    frames: list[list[list[float]]]  # each joint's x, y and z


def _transcode(original: Original, start: float, end: float, target: Path) -> None:
    from lookalike.media.video.webm import write_sound, write_webm

    with watchdog.watching(), original.open() as file:
        if kind_of(file, original.path.name) == Kind.AUDIO:
            write_sound(file, target, start, end)
        else:
            write_webm(file, original.path.name, target, start, end, TRANSCODING_SECONDS)


def _segment(original: Original, codec: Codec, start: int, end: float) -> bytes:
    from lookalike.media.video import segments

    with watchdog.watching(), original.open() as file:
        if codec == "vp8":
            return segments.picture_segment(file, original.path.name, start, end)
        return segments.sound_segment(file, start, end, codec)


def _cut(hit: Hit, handles: float, target: Path) -> None:
    start, end = clips.span_of(hit, handles)
    with watchdog.watching(), target.open("w+b") as file:
        watchdog.beat(extra_seconds=SLOWEST_CUT * min(max(end - start, 0), limits.HOURS * 3600))
        clips.cut(hit, handles, file)


def _view(original: Original, azimuth: float, elevation: float, side: int) -> bytes:
    with watchdog.watching(), original.open():
        image = _model(original).view(azimuth, side, elevation).image
    image.save(data := io.BytesIO(), "JPEG", quality=90)
    return data.getvalue()


def _figure(original: Original, start: float, end: float) -> Figure:
    from lookalike.media.mocap import stick_figures
    from lookalike.media.mocap.bvh_syntax import parse

    with watchdog.watching(), original.open() as file:
        take = parse(file)
        joints, parents = stick_figures.drawn(take)
        places = take.positions(take.times(start, end, FIGURE_RATE))[:, joints]
    pairs = (take.body.arms, take.body.legs) if take.body else ()
    tops = {limb.top: side for pair in pairs for limb, side in zip(pair, SIDES, strict=True)}
    sides: list[Side] = []
    for parent in parents:
        sides.append("middle" if parent < 0 else tops.get(joints[parent], sides[parent]))
    return Figure(
        start=start,
        rate=FIGURE_RATE,
        parents=parents,
        sides=sides,
        head=joints.index(take.body.head) if take.body and take.body.head in joints else None,
        frames=places.round(4).tolist(),
    )


@lru_cache(maxsize=1)  # a turntable asks for many views of one model
def _model(original: Original) -> Model:
    from lookalike.media import meshes

    with original.open() as file:
        return meshes.load(file, original.path)
