"""Indexing in the background."""

import threading
from collections.abc import Iterable

from lookalike import Library
from lookalike.errors import BusyError, LookalikeError
from lookalike.paths import PathLike
from lookalike.progress import Progress
from lookalike.web.background import Job
from lookalike.web.problems import RefusalError
from lookalike.web.responses import IndexingState

RETRY_SECONDS = 3  # while another process is indexing
MODEL_PATIENCE = 1  # seconds that a search waits for the models to be ready


class Indexing(Job):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self._folders: list[PathLike] = []  # named, and yet to be indexed to the end
        self._paused = self._prepared = False
        self._blocker: str | None = None
        self._settled = threading.Event()  # no model is on its way
        self._settled.set()

    @property
    def state(self) -> IndexingState:
        if not self._settled.is_set():
            return "preparing"
        if self._paused:
            return "paused"
        if self.is_running:
            return "waiting" if self._blocker else "indexing"
        return "failed" if self.error else "idle"

    @property
    def message(self) -> str | None:
        return self._blocker or self.error

    def start(self, folders: Iterable[PathLike] = ()) -> None:
        """Index these folders or, given none, refresh all that the library knows."""
        self._folders += folders
        self._paused = False
        if self._folders or self._library.folders():
            if not (self._prepared or self.is_running):
                self._settled.clear()
            self.request()

    def pause(self) -> None:
        self._paused = self.is_running or self._paused
        if self._settled.is_set():  # else searches need the models all the same
            self.stop()

    def check_models(self) -> None:
        """Refuse at once what would otherwise wait for a download."""
        if not self._settled.wait(MODEL_PATIENCE):
            step = self.progress.message if self.progress else "Preparing the models"
            raise RefusalError("preparing", f"{step}. Searching starts when that is done.")
        if self.error and not self._prepared:
            raise RefusalError("model", self.error)

    def _run(self) -> None:
        is_routine = not (self._prepared or self._folders)  # the refresh on starting
        try:
            self._library.prepare(self._set_progress)
            self._prepared = True
        except LookalikeError as error:
            self.error = str(error)  # before any waiting search looks
            raise
        finally:
            self._settled.set()
        if is_routine and self._library.read_only:
            return
        try:
            while not self._paused and not self._index():
                if self._stopping.wait(RETRY_SECONDS):
                    break
        finally:
            self._blocker = None

    def _index(self) -> bool:
        def report(progress: Progress) -> None:
            self._blocker = None
            self._set_progress(progress)

        folders = list(self._folders)
        try:
            self._library.index(folders, progress=report)
        except BusyError as error:
            self._blocker = str(error)
            return False
        del self._folders[: len(folders)]
        return True
