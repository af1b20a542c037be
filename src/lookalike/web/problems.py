"""Errors as responses, each with a code for programs and a message for people."""

import re

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from lookalike import errors
from lookalike.web.responses import Code

SURROGATES = re.compile("[\ud800-\udfff]")
STATUS: dict[Code, int] = {
    "usage": 400,
    "token": 401,
    "forbidden": 403,
    "missing": 404,
    "library": 409,
    "too_large": 413,
    "unreadable": 422,
    "busy": 429,
    "preparing": 503,
    "model": 503,
}
CODES: dict[type[Exception], Code] = {
    errors.UnreadableError: "unreadable",
    errors.ModelError: "model",
    errors.BusyError: "busy",
    errors.LibraryError: "library",
}

# The library's messages give a terminal's remedy. These are the page's, by what each replaces.
REMEDIES = {
    r"Add (?:it|that) with `lookalike index --features \+\w+`": (
        "It can be turned on under Features, on the Library page"
    ),
    r"Add (?:it|that) with `lookalike index`": "Indexing adds it: see the Library page",
    r"extract it anew with `lookalike index`": "press Look for changes on the Library page",
    r"`lookalike index` adds a folder": "Folders are added on the Library page",
    r"`lookalike check` rebuilds it": "Look for changes, on the Library page, rebuilds it",
    r"`--retry` tries again": "it waits for Try these again",
    r"or --words for names": "or choose the last line under the search bar for names",
    r"Say which frame the box is in: --at": "Open it, and draw the box on a frame",
    r"`search --like` finds": "A search by example finds",
    r"Search with --kind video": "Filter the search to videos",
    r"such as `duplicates`": "such as finding duplicates",
}


class RefusalError(errors.LookalikeError):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


def text(value: object) -> str:
    """A value as text that JSON can hold, with U+FFFD for bytes that are not UTF-8."""
    return SURROGATES.sub("\ufffd", str(value))


def for_page(message: str) -> str:
    """A message of the library's, naming the page's controls in place of commands and options."""
    for command, control in REMEDIES.items():
        message = re.sub(command, control, message)
    return text(message)


def explained(error: Exception) -> tuple[Code, str]:
    match error:
        case RefusalError():
            return error.code, str(error)
        case RequestValidationError():
            first = error.errors()[0]
            return "usage", f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
        case HTTPException():
            by_status = (code for code, status in STATUS.items() if status == error.status_code)
            return next(by_status, "usage"), f"{error.detail}."
    return next((c for kind, c in CODES.items() if isinstance(error, kind)), "usage"), str(error)


def response(code: Code, message: str) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if code == "token" else None
    return JSONResponse({"code": code, "message": for_page(message)}, STATUS[code], headers)
