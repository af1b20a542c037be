"""Media, in and out. The guard has checked the signature of each `/media` address."""

import io
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from PIL.Image import Image
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse

from lookalike import Kind, MediaWorker, Presence
from lookalike.errors import UsageError
from lookalike.web import presenting, requests, responses
from lookalike.web.access import Role, needs
from lookalike.web.context import Shared, turn
from lookalike.web.media_jobs import Upload
from lookalike.web.open_files import OpenFileResponse
from lookalike.web.problems import text
from lookalike.web.subjects import Seconds, find, original_of, span

THUMBNAIL_SIDE, LARGEST_SIDE = 320, 8192
FIGURE_SECONDS = 20
CACHED = {"Cache-Control": "private, max-age=3600"}
BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

Index = Annotated[int, Query(ge=0)]
Degrees = Annotated[float, Query(ge=-360, le=360, allow_inf_nan=False)]

router = APIRouter(tags=["Media"])
uploads = APIRouter(tags=["Uploads"])
signed = APIRouter(prefix="/media/{subject}", tags=["Media"], default_response_class=Response)


class Standing(BaseModel):
    presence: Presence


@router.get("/files/{file}/items/{item}/presence", openapi_extra=needs(Role.READER))
def presence(file: requests.Id, item: requests.Id, context: Shared) -> Standing:
    """Whether a hit's file is there just now. One that was only touched is."""
    return Standing(presence=context.library.presence([context.hit(file, item)])[0])


@router.post("/show-in-folder", status_code=204, openapi_extra=needs(Role.LOCAL_OWNER))
def show_in_folder(asked: requests.Ref, context: Shared) -> None:
    """Open the file manager of the server's machine at a hit's file."""
    context.library.show_in_folder(context.hit(asked.file, asked.item))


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
    if isinstance(found := find(context, subject), Upload):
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
    found = find(context, subject)
    kind = found.made.kind if isinstance(found, Upload) else found.kind
    if not kind.traits.has_pixels:
        return thumbnail(subject, context)
    if isinstance(found, Upload):
        return _jpeg(_of_upload(found, side, at), cached=False)
    if at is not None and found.time is not None:
        return _jpeg(context.library.original(found).picture(side, at=at), cached=True)
    image = context.library.picture(found, side)
    return _jpeg(image, cached=max(image.size) >= min(side, max(found.size)))


@signed.get("/tile", dependencies=[turn("decoding")])
def tile(subject: str, context: Shared, level: Index, column: Index, row: Index) -> Response:
    """A square of 512 pixels from a still that has been halved `level` times. Level 0 is PNG."""
    if isinstance(found := find(context, subject), Upload):
        raise UsageError("An upload has no tiles.")
    image = context.library.tile(found, level, column, row)
    if level:
        return _jpeg(image, cached=True)
    image.save(data := io.BytesIO(), "PNG", compress_level=1)  # so that 100% adds no artefacts
    return Response(data.getvalue(), headers=CACHED, media_type="image/png")


@signed.get("/download")
def download(subject: str, context: Shared) -> Response:
    """The file as it is, to be saved under its own name."""
    source = original_of(context, find(context, subject))
    return OpenFileResponse(source, "application/octet-stream", text(source.path.name))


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
    source = await run_in_threadpool(lambda: original_of(context, find(context, subject)))
    seen = await context.media_jobs.draw(
        request.is_disconnected, MediaWorker.view, source, azimuth, elevation, side
    )
    return Response(seen, headers=CACHED, media_type="image/jpeg")


@signed.get("/figure", response_class=JSONResponse)
async def figure(
    subject: str, request: Request, context: Shared, start: Seconds = None, end: Seconds = None
) -> responses.Figure:
    """Up to 20 s of motion capture as a stick figure; by default, the hit's span."""
    found = await run_in_threadpool(find, context, subject)
    start, end = span(found, start, end, FIGURE_SECONDS)
    source = await run_in_threadpool(original_of, context, found)
    drawn = await context.media_jobs.draw(
        request.is_disconnected, MediaWorker.figure, source, start, end
    )
    return responses.Figure.model_validate(drawn._asdict())


def _of_upload(found: Upload, side: int, at: float | None) -> Image:
    return found.original.picture(side, at=(at or 0) if found.made.kind == Kind.VIDEO else None)


def _jpeg(image: Image, cached: bool) -> Response:
    image.save(data := io.BytesIO(), "JPEG", quality=90, subsampling=0, comment="")
    return Response(data.getvalue(), headers=CACHED if cached else None, media_type="image/jpeg")
