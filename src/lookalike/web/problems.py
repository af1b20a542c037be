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

# Only the remedy for a missing feature differs by interface, as a terminal needs its settings.
FEATURE_REMEDY = (
    r"(?<=\. )(?:Add it|Add that|Use those, or extract it anew) "
    r"with `lookalike index( --features [^`]+)?`\."
)
TURN_ON = "It can be turned on under Features, on the Library page."
INDEX = "Indexing adds it: see the Library page."


class RefusalError(errors.LookalikeError):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


def text(value: object) -> str:
    """A value as text that JSON can hold, with U+FFFD for bytes that are not UTF-8."""
    return SURROGATES.sub("\ufffd", str(value))


def for_page(notice: str) -> str:
    """A search's notice, with the page's remedy for each missing feature."""
    return text(re.sub(FEATURE_REMEDY, _page_remedy, notice))


def _page_remedy(found: re.Match[str]) -> str:
    return TURN_ON if found[1] else INDEX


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
    # A remedy ends its message. Any earlier likeness is in the words that a user gave.
    said = text(re.sub(FEATURE_REMEDY + "$", _page_remedy, message))
    return JSONResponse({"code": code, "message": said}, STATUS[code], headers)
