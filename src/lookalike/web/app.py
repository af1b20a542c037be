"""The routes and the page, put together behind the guard."""

import json
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lookalike import Filters, Kind, SearchOptions
from lookalike.errors import LookalikeError
from lookalike.options import declared
from lookalike.web import problems, responses
from lookalike.web.access import check_role
from lookalike.web.context import Context
from lookalike.web.guard import Guard, Hosts
from lookalike.web.routes import (
    cataloguing,
    downloads,
    folders,
    grouping,
    media,
    places,
    playback,
    searching,
    sharing,
    space,
    status,
)

STATIC = Path(__file__).with_name("static")
JSON_BYTES = 1 << 20
OPTION_FIELDS = ("label", "help", "example", "choices", "suggests", "repeatable", "of_example")
KIND_FIELDS = ("label", "symbol", "has_pixels", "viewer")


def create_app(context: Context, hosts: Hosts) -> ASGIApp:
    app = FastAPI(
        title="Lookalike",
        version=version("lookalike"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # those pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        responses={"default": {"model": responses.Problem, "description": "An error"}},
        generate_unique_id_function=lambda route: route.name,
        # Whatever the environment says, queries are never recorded or exported.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.context = context

    # HTTPBearer is only for the description, as the guard checks the token.
    bearer = [Depends(HTTPBearer(auto_error=False)), Depends(check_role)]
    json_routes = APIRouter(max_body_size=JSON_BYTES)
    for module in (
        searching,
        cataloguing,
        downloads,
        grouping,
        space,
        places,
        media,
        playback,
        status,
        folders,
        sharing,
    ):
        json_routes.include_router(module.router)
    json_routes.include_router(searching.maps)
    app.include_router(json_routes, prefix="/api", dependencies=bearer)
    app.include_router(media.uploads, prefix="/api", dependencies=bearer)
    for signed in (media.signed, playback.signed, downloads.signed):
        app.include_router(signed, prefix="/api")

    @app.get("/static/js/declarations.js", include_in_schema=False)
    async def script() -> Response:
        return Response(_declarations(), media_type="text/javascript")

    app.mount("/static", StaticFiles(directory=STATIC, check_dir=False))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    async def explain(_: Request, error: Exception) -> Response:
        code, message = problems.explained(error)
        return problems.response(code, context.media_jobs.with_names(message))

    for kind in (LookalikeError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, explain)
    return Guard(app, context.keys, hosts)


def _declarations() -> str:
    """The filters, options and kinds as JavaScript. It tells of no library, so needs no token."""
    tables = {
        "FILTERS": _table(declared(Filters), OPTION_FIELDS),
        "OPTIONS": _table(
            {n: o for n, o in declared(SearchOptions).items() if o.served}, OPTION_FIELDS
        ),
        "KINDS": _table({kind: kind.traits for kind in Kind}, KIND_FIELDS),
    }
    return "".join(f"export const {name} = {json.dumps(t)};\n" for name, t in tables.items())


def _table(records: dict[str, object], fields: tuple[str, ...]) -> dict[str, object]:
    return {
        name: {field: getattr(record, field) for field in fields}
        for name, record in records.items()
    }
