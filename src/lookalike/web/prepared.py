"""Archives that were asked for, each kept until the browser comes to fetch it."""

import secrets
import threading

from lookalike import Archive
from lookalike.web.problems import RefusalError

KEPT = 8


class Prepared:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[str, Archive]] = {}
        self._lock = threading.Lock()

    def add(self, name: str, content: Archive) -> str:
        """Keep a file's name and content, and give their id."""
        id_ = secrets.token_hex(16)
        with self._lock:
            self._kept = dict([*self._kept.items(), (id_, (name, content))][-KEPT:])
        return id_

    def get(self, id_: str) -> tuple[str, Archive]:
        if found := self._kept.get(id_):
            return found
        raise RefusalError("missing", "That download is no longer kept. Ask for it again.")
