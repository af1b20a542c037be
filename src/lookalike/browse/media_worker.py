"""Decoding for an interface in another process, where a crash or a hang harms nothing else."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from lookalike.browse import previews, uploads
from lookalike.browse.originals import DRAWN_SIDE, Original
from lookalike.errors import UnreadableError
from lookalike.ingest.workers.pool import WorkerLostError, WorkerPool

T = TypeVar("T")


class MediaWorker:
    """One worker process, started when first needed. A bad file raises `UnreadableError`."""

    LARGEST_VIEW = DRAWN_SIDE

    def __init__(self) -> None:
        self._pool = WorkerPool(1)

    def close(self) -> None:
        self._pool.shutdown()

    async def convert(self, source: Path, name: str) -> uploads.Converted:
        """An untrusted file written anew beside itself. The suffix of `name` may give its kind."""
        return await self._run(name, uploads.convert, source, name)

    async def transcode(self, original: Original, start: float, end: float, target: Path) -> None:
        """Write a span of a video or a sound as WebM."""
        await self._run(original.path.name, previews.transcode, original, start, end, target)

    async def view(self, original: Original, azimuth: float, elevation: float, side: int) -> bytes:
        """A square JPEG of a 3D model."""
        return await self._run(
            original.path.name, previews.view, original, azimuth, elevation, side
        )

    async def figure(self, original: Original, start: float, end: float) -> previews.Figure:
        """A span of motion capture as a stick figure."""
        return await self._run(original.path.name, previews.figure, original, start, end)

    async def _run(self, name: str, job: Callable[..., T], *arguments: object) -> T:
        import asyncio  # slow to load, and only a server needs it

        try:
            return await asyncio.wrap_future(self._pool.submit(job, *arguments))
        except (UnreadableError, WorkerLostError) as error:
            raise UnreadableError(f"{name} can't be used: {str(error).rstrip('.')}.") from error
        except OSError as error:  # a part of it is missing, or the disk is full
            raise UnreadableError(f"{name} can't be used: {error.strerror or error}.") from error
