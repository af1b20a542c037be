"""Media, in and out. The guard has checked the signature of each `/media` address."""

import io
import mimetypes
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from PIL.Image import Image
from starlette.concurrency import run_in_threadpool
from starlette.responses import FileResponse, JSONResponse
from starlette.types import Receive, Scope, Send

from lookalike import Hit, Kind, MediaWorker, Original, system
from lookalike.errors import UsageError
from lookalike.web import presenting, responses
from lookalike.web.access import Role, needs
from lookalike.web.context import Context, Shared, turn
from lookalike.web.media_jobs import STRETCH_SECONDS, Upload

THUMBNAIL_SIDE, LARGEST_SIDE = 320, 8192
WAVEFORM_SECONDS, LEVELS = 60, 1200
FIGURE_SECONDS = 20
CACHED = {"Cache-Control": "private, max-age=3600"}
BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

Seconds = Annotated[float | None, Query(ge=0, le=1e7, allow_inf_nan=False)]
Degrees = Annotated[float, Query(ge=-360, le=360, allow_inf_nan=False)]

router = APIRouter(tags=["Media"])
uploads = APIRouter(tags=["Uploads"])
signed = APIRouter(prefix="/media/{subject}", tags=["Media"], default_response_class=Response)


@uploads.post(
    "/uploads",
    openapi_extra=needs(Role.READER) | {"requestBody": {"required": True, "content": BINARY}},
)
async def add_upload(
    request: Request,
    context: Shared,
    name: Annotated[str, Query(max_length=255, description="With its suffix")] = "upload",
    content_length: Annotated[int, Header(include_in_schema=False)] = 0,
) -> responses.Upload:
    """Take a sketch, or a file of any kind as an example. A large one is made smaller."""
    received = await context.media_jobs.receive(name, request.stream(), content_length)
    return presenting.upload(context.keys, received)


@uploads.get("/uploads/{id}", openapi_extra=needs(Role.READER))
async def upload(id: str, context: Shared) -> responses.Upload:
    """An earlier upload, if it is still there."""
    return presenting.upload(context.keys, context.media_jobs.upload(id))


@signed.get("/thumbnail")
def thumbnail(subject: str, context: Shared) -> Response:
    """A small picture, also of a file that is offline."""
    if isinstance(found := _find(context, subject), Upload):
        if found.made.drawing:
            return Response(found.made.drawing, media_type="image/webp")
        return _jpeg(_of_upload(found, THUMBNAIL_SIDE, None), cached=False)
    return Response(context.library.thumbnail(found), headers=CACHED, media_type="image/webp")


@signed.get("/picture", dependencies=[turn("decoding")])
def picture(
    subject: str,
    context: Shared,
    side: Annotated[int, Query(ge=16, le=LARGEST_SIDE)] = 2048,
    at: Seconds = None,
) -> Response:
    """An upright sRGB JPEG, at most `side` pixels long. Of a file that is away, its thumbnail.

    So too of a sound, a model or a motion capture, which have addresses of their own.
    """
    found = _find(context, subject)
    kind = found.made.kind if isinstance(found, Upload) else found.kind
    if not kind.traits.has_pixels:
        return thumbnail(subject, context)
    if isinstance(found, Upload):
        return _jpeg(_of_upload(found, side, at), cached=False)
    if at is not None and found.time is not None:
        return _jpeg(context.library.original(found).picture(side, at=at), cached=True)
    image = context.library.picture(found, side)
    return _jpeg(image, cached=max(image.size) >= min(side, max(found.size)))


@signed.get("/original")
def original(subject: str, context: Shared) -> Response:
    """Video or sound as it is, with Range."""
    return _Playable(_original(context, _find(context, subject)))


@signed.get("/stretch")
async def stretch(
    subject: str, request: Request, context: Shared, start: Seconds = None, end: Seconds = None
) -> Response:
    """Up to 30 s as WebM, timed from 0; by default, the hit's shot. A slow one is cut short."""
    found = await run_in_threadpool(_find, context, subject)
    start, end = _span(found, start, end, STRETCH_SECONDS)
    source = await run_in_threadpool(_original, context, found)
    (await run_in_threadpool(source.open)).close()  # a kept chunk goes with its file
    return _Playable(await context.media_jobs.chunk(source, start, end, request.is_disconnected))


@signed.get("/waveform", dependencies=[turn("decoding")], response_class=JSONResponse)
def waveform(
    subject: str, context: Shared, start: Seconds = None, end: Seconds = None
) -> responses.Waveform:
    """How loud up to 60 s of sound is, moment by moment; by default, the hit's span."""
    found = _find(context, subject)
    start, end = _span(found, start, end, WAVEFORM_SECONDS)
    loudness = _original(context, found).levels(start, end, LEVELS)
    return responses.Waveform(start=start, end=end, levels=loudness.round(5).tolist())


@signed.get("/view")
async def view(
    subject: str,
    request: Request,
    context: Shared,
    azimuth: Degrees = 35,
    elevation: Degrees = 20,
    side: Annotated[int, Query(ge=16, le=MediaWorker.LARGEST_VIEW)] = 512,
) -> Response:
    """A square JPEG of a 3D model on a turntable, at one scale for every azimuth."""
    source = await run_in_threadpool(lambda: _original(context, _find(context, subject)))
    seen = await context.media_jobs.draw(
        request.is_disconnected, MediaWorker.view, source, azimuth, elevation, side
    )
    return Response(seen, headers=CACHED, media_type="image/jpeg")


@signed.get("/figure", response_class=JSONResponse)
async def figure(
    subject: str, request: Request, context: Shared, start: Seconds = None, end: Seconds = None
) -> responses.Figure:
    """Up to 20 s of motion capture as a stick figure; by default, the hit's span."""
    found = await run_in_threadpool(_find, context, subject)
    start, end = _span(found, start, end, FIGURE_SECONDS)
    source = await run_in_threadpool(_original, context, found)
    drawn = await context.media_jobs.draw(
        request.is_disconnected, MediaWorker.figure, source, start, end
    )
    return responses.Figure.model_validate(drawn._asdict())


class _Playable(FileResponse):
    """Sends the very file that was opened and checked, whatever comes to be at its path."""

    def __init__(self, source: Original) -> None:
        self._file = source.open()
        guess = mimetypes.guess_type(f"file{source.path.suffix}")[0] or ""
        kind = guess if guess.startswith(("video/", "audio/")) else "application/octet-stream"
        super().__init__(system.path_of(self._file), media_type=kind)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file:
            await super().__call__(scope, receive, send)


def _find(context: Context, subject: str) -> Hit | Upload:
    file, dash, item = subject.partition("-")
    return context.hit(int(file), int(item)) if dash else context.media_jobs.upload(subject)


def _span(
    found: Hit | Upload, start: float | None, end: float | None, longest: float
) -> tuple[float, float]:
    if start is None:
        start, usual_end = (found.start or 0, found.end) if isinstance(found, Hit) else (0, None)
        end = usual_end if end is None else end
    end = start + longest if end is None else min(end, start + longest)
    if end <= start:
        raise UsageError("A stretch must end after it starts.")
    return start, end


def _original(context: Context, found: Hit | Upload) -> Original:
    return found.original if isinstance(found, Upload) else context.library.original(found)


def _of_upload(found: Upload, side: int, at: float | None) -> Image:
    return found.original.picture(side, at=(at or 0) if found.made.kind == Kind.VIDEO else None)


def _jpeg(image: Image, cached: bool) -> Response:
    image.save(data := io.BytesIO(), "JPEG", quality=90, subsampling=0, comment="")
    return Response(data.getvalue(), headers=CACHED if cached else None, media_type="image/jpeg")
