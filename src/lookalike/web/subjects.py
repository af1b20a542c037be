"""What a `/media` address is about: a hit or an upload, its file, and a span of its time."""

from typing import Annotated

from fastapi import Query

from lookalike import Hit, Original
from lookalike.errors import UsageError
from lookalike.web.context import Context
from lookalike.web.media_jobs import Upload

Seconds = Annotated[float | None, Query(ge=0, le=1e7, allow_inf_nan=False)]


def find(context: Context, subject: str) -> Hit | Upload:
    file, dash, item = subject.partition("-")
    return context.hit(int(file), int(item)) if dash else context.media_jobs.upload(subject)


def original_of(context: Context, found: Hit | Upload) -> Original:
    return found.original if isinstance(found, Upload) else context.library.original(found)


def span(
    found: Hit | Upload, start: float | None, end: float | None, longest: float
) -> tuple[float, float]:
    """The span that was asked for, or else the hit's own, cut to `longest` seconds."""
    if start is None:
        start, usual_end = (found.start or 0, found.end) if isinstance(found, Hit) else (0, None)
        end = usual_end if end is None else end
    end = start + longest if end is None else min(end, start + longest)
    if end <= start:
        raise UsageError("A stretch must end after it starts.")
    return start, end
