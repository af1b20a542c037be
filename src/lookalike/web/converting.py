"""Jobs for a worker process, where a decoder that crashes or hangs takes nothing else with it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from lookalike.errors import UnreadableError
from lookalike.ingest import watchdog
from lookalike.media.formats import is_video
from lookalike.media.picture import Resolution
from lookalike.retrieval.originals import Original

STILL_SIDE = 3072
STILL_MEMORY = 2 << 30
CLIP_SECONDS, CLIP_PATIENCE = 60, 90
STRETCH_SECONDS, STRETCH_PATIENCE = 30, 20


class Converted(NamedTuple):
    path: Path
    kind: str
    size: tuple[int, int]
    duration: float | None = None


def convert_upload(source: Path, name: str) -> Converted:
    """Write an upload anew beside itself, so that the server decodes only what we encoded."""
    from lookalike.media.stills import open_still
    from lookalike.media.video import open_video
    from lookalike.media.webm import write_webm

    with watchdog.watching(), source.open("rb") as file:
        if not is_video(file, name):
            target, resolution = source.with_suffix(".png"), Resolution(long=STILL_SIDE)
            with open_still(file, name) as still:
                if still.memory(resolution) > STILL_MEMORY:
                    raise UnreadableError("it has too many pixels for an upload")
                image = next(still.pictures(resolution)).image
            image.thumbnail((STILL_SIDE, STILL_SIDE))
            image.info.clear()
            image.save(target, compress_level=1)
            return Converted(target, "image", image.size)

        target = source.with_suffix(".webm")
        with open_video(file, name) as video:
            if (video.duration or 0) > CLIP_SECONDS + 1:
                raise UnreadableError(f"an uploaded clip may be up to {CLIP_SECONDS} s long")
        if not write_webm(file, name, target, 0, CLIP_SECONDS + 1, CLIP_PATIENCE):
            raise UnreadableError("it takes too long to decode; try a shorter clip")
        with target.open("rb") as written, open_video(written, target.name) as video:
            return Converted(target, "video", video.size, video.duration)


def convert_stretch(original: Original, start: float, end: float, target: Path) -> None:
    from lookalike.media.webm import write_webm

    with watchdog.watching(), original.open() as file:
        write_webm(file, original.path.name, target, start, end, STRETCH_PATIENCE)
