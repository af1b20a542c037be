"""Sending a library's file as it is."""

from starlette.responses import FileResponse
from starlette.types import Receive, Scope, Send

from lookalike import Original, system


class OpenFileResponse(FileResponse):
    """Sends the very file that was opened and checked, whatever comes to be at its path.

    With a `name` it is to be saved, not shown. The header has that name percent-encoded.
    """

    def __init__(self, source: Original, media_type: str, name: str | None = None) -> None:
        self._file = source.open()
        super().__init__(system.path_of(self._file), media_type=media_type, filename=name)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file:
            await super().__call__(scope, receive, send)
