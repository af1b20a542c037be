"""Work for other processes, and a private folder for it that goes when the server stops."""

from __future__ import annotations

import asyncio
import secrets
import tempfile
from collections import OrderedDict
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import anyio

from lookalike.browse.originals import Original
from lookalike.errors import UnreadableError
from lookalike.ingest.workers.pool import WorkerLostError, WorkerPool
from lookalike.store.files import Stamp
from lookalike.web.converting import Converted, convert_stretch, convert_upload
from lookalike.web.problems import RefusalError

T = TypeVar("T")
HasLeft = Callable[[], Awaitable[bool]]  # whether whoever asked has stopped waiting

UPLOAD_BYTES = 200_000_000
KEPT_UPLOADS, KEPT_BYTES = 500, 1 << 30
KEPT_STRETCHES = 16
MOST_WAITING = 8


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    made: Converted
    original: Original


class MediaJobs:
    """Until it is stopped, only the event loop changes it."""

    def __init__(self) -> None:
        # Scans pass over hidden folders, so not even indexing the folder around it takes these in.
        self._folder = tempfile.TemporaryDirectory(prefix=".lookalike-")
        self.folder = Path(self._folder.name).resolve()
        self._uploads: dict[str, Upload] = {}
        self._stretches: OrderedDict[object, Path] = OrderedDict()
        self._receiving, self._transcoding = _Bench("uploads"), _Bench("videos")
        self._drawing = _Bench("drawings")

    def stop(self) -> None:
        """End the workers. Their jobs are refused, and so are later ones."""
        for bench in (self._receiving, self._transcoding, self._drawing):
            bench.close()

    def close(self) -> None:
        self.stop()
        self._folder.cleanup()

    def upload(self, id_: str) -> Upload:
        if upload := self._uploads.get(id_):
            return upload
        raise RefusalError("missing", "That upload is gone, as uploads are not kept. Add it again.")

    def with_names(self, message: str) -> str:
        """A message that calls uploads what their sender did."""
        for upload in list(self._uploads.values()):
            message = message.replace(str(upload.made.path), upload.name)
        return message

    async def receive(self, name: str, chunks: AsyncIterable[bytes], stated: int) -> Upload:
        """`name` is only ever shown, but for its suffix, which may tell the kind."""
        _check_size(stated)
        source = self.folder / secrets.token_hex(16)
        try:
            async with self._receiving.place():
                async with await anyio.open_file(source, "xb") as file:
                    size = 0
                    async for chunk in chunks:
                        _check_size(size := size + len(chunk))
                        await file.write(chunk)
                made = await self._receiving.run(name, convert_upload, source, name)
        except BaseException:
            for leaving in self.folder.glob(f"{source.name}.*"):
                leaving.unlink()
            raise
        finally:
            source.unlink(missing_ok=True)
        original = Original(made.path, Stamp.of(made.path.stat()))
        upload = self._uploads[source.name] = Upload(source.name, name, made, original)
        while len(self._uploads) > KEPT_UPLOADS or self._upload_bytes() > KEPT_BYTES:
            self._uploads.pop(next(iter(self._uploads))).made.path.unlink()
        return upload

    async def draw(
        self, has_left: HasLeft, job: Callable[..., T], original: Original, *arguments: object
    ) -> T:
        async with self._drawing.turn(has_left):
            return await self._drawing.run(original.path.name, job, original, *arguments)

    async def stretch(
        self, original: Original, start: float, end: float, has_left: HasLeft
    ) -> Original:
        """A player asks for one stretch in several ranges, so the latest are kept."""
        key = original, start, end
        if key not in self._stretches:
            async with self._transcoding.turn(has_left):
                if key not in self._stretches:
                    self._stretches[key] = await self._transcode(*key)
        self._stretches.move_to_end(key)
        if len(self._stretches) > KEPT_STRETCHES:
            self._stretches.popitem(last=False)[1].unlink()
        return Original(path := self._stretches[key], Stamp.of(path.stat()))

    async def _transcode(self, original: Original, start: float, end: float) -> Path:
        target, name = self.folder / f"{secrets.token_hex(16)}.webm", original.path.name
        try:
            await self._transcoding.run(name, convert_stretch, original, start, end, target)
        except BaseException:
            target.unlink(missing_ok=True)
            raise
        return target

    def _upload_bytes(self) -> int:
        return sum(upload.original.stamp.size for upload in self._uploads.values())


class _Bench:
    """One worker process, started when first needed, and a short queue for it."""

    def __init__(self, things: str) -> None:
        self._things, self._waiting = things, 0
        self._pool, self._one_at_a_time = WorkerPool(1), asyncio.Lock()
        self._closed = False

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown()

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        if self._waiting >= MOST_WAITING:
            raise RefusalError("busy", f"Too many {self._things} are waiting. Try again soon.")
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1

    @asynccontextmanager
    async def turn(self, has_left: HasLeft) -> AsyncIterator[None]:
        async with self.place(), self._one_at_a_time:
            if await has_left():  # as when leafing through hits
                raise RefusalError("busy", "Nobody is waiting for this any more.")
            yield

    async def run(self, name: str, job: Callable[..., T], *arguments: object) -> T:
        try:
            return await asyncio.wrap_future(self._pool.submit(job, *arguments))
        except (UnreadableError, WorkerLostError) as error:
            raise UnreadableError(f"{name} can't be used: {str(error).rstrip('.')}.") from error
        except OSError as error:  # a part of it is missing, or the disk is full
            raise UnreadableError(f"{name} can't be used: {error.strerror or error}.") from error
        except Exception as error:
            if self._closed:
                raise RefusalError("busy", "The server is stopping.") from error
            raise


def _check_size(size: int) -> None:
    if size > UPLOAD_BYTES:
        raise RefusalError("too_large", f"An upload may be up to {UPLOAD_BYTES / 1e6:g} MB.")
