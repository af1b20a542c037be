"""What a worker does with one file. It knows nothing of the catalogue."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lookalike.errors import UnreadableError, reason
from lookalike.features.base import Feature
from lookalike.ingest import watchdog
from lookalike.media.formats import UNSUPPORTED
from lookalike.media.picture import Picture, Resolution
from lookalike.store.contents import Content, Item
from lookalike.store.files import Stamp

if TYPE_CHECKING:
    from lookalike.media.stills import Still

THUMBNAIL = Resolution(long=256)
IN_MEMORY_BYTES = 128 << 20  # a larger file is hashed, then decoded from the system's cache


@dataclass(frozen=True)
class Job:
    path: Path
    features: Mapping[int, Feature]  # by recipe; with none, the file is only hashed
    memory: int  # bytes that decoding may take


@dataclass(frozen=True)
class Read:
    stamp: Stamp
    digest: bytes
    content: Content | None


@dataclass(frozen=True)
class Refused:
    """The bytes are at fault, so there is no use in trying again until they change."""

    reason: str


@dataclass(frozen=True)
class Blocked:
    """The system is at fault, and may not be next time."""

    reason: str


@dataclass(frozen=True)
class NeedsMemory:
    memory: int


Outcome = Read | Refused | Blocked | NeedsMemory


def run(job: Job) -> Outcome:
    if name := UNSUPPORTED.get(job.path.suffix.lower()):
        return Refused(f"{name} is not supported")
    try:
        with job.path.open("rb") as file, watchdog.watching():
            stamp = Stamp.of(os.fstat(file.fileno()))
            watchdog.beat(stamp.size)
            outcome = _read(job, file, stamp)
            if Stamp.of(os.fstat(file.fileno())).version != stamp.version:
                return Blocked("changed while it was being read")
            return outcome
    except OSError as error:
        return Blocked(reason(error))


def _read(job: Job, file: io.BufferedReader, stamp: Stamp) -> Outcome:
    from lookalike.media.stills import open_still

    if not job.features:
        return Read(stamp, hashlib.file_digest(file, "sha256").digest(), None)
    source = io.BytesIO(file.read()) if stamp.size <= IN_MEMORY_BYTES else file
    digest = hashlib.file_digest(source, "sha256").digest()
    source.seek(0)
    resolution = THUMBNAIL
    for feature in job.features.values():
        resolution |= feature.resolution
    try:
        with open_still(source, job.path.name) as still:
            if (memory := still.memory(resolution)) > job.memory:
                return NeedsMemory(memory)
            return Read(stamp, digest, _describe(still, resolution, job.features))
    except UnreadableError as error:
        return Refused(str(error))


def _describe(still: Still, resolution: Resolution, features: Mapping[int, Feature]) -> Content:
    items = []
    for picture in still.pictures(resolution):
        values = {r: f.extract([picture], threads=1)[0].tobytes() for r, f in features.items()}
        items.append(Item(picture.size, picture.page, _thumbnail(picture), values))
        watchdog.beat()
    return Content("image", still.metadata(), items)


def _thumbnail(picture: Picture) -> bytes:
    image, buffer = picture.image.copy(), io.BytesIO()
    image.thumbnail((THUMBNAIL.long, THUMBNAIL.long))
    image.save(buffer, "WEBP", quality=65, method=1, icc_profile=b"", exif=b"", xmp=b"")
    return buffer.getvalue()
