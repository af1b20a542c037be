"""Long jobs, each on a thread of its own, which report progress and stop at the next report."""

import logging
import threading
from collections.abc import Callable, Iterable

from lookalike import Groups, Library
from lookalike.errors import BusyError, LookalikeError
from lookalike.paths import PathLike
from lookalike.progress import Progress
from lookalike.web.problems import RefusalError
from lookalike.web.responses import GroupingState, IndexingState

RETRY_SECONDS = 3  # while another process is indexing
MODEL_PATIENCE = 1  # seconds that a search waits for the models to be ready


class _Stopped(BaseException):
    """Interrupts a job as Ctrl-C would, which indexing and grouping survive without loss."""


class Job:
    """Work on a background thread. Asked to start while it runs, it runs once more afterwards."""

    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.error: str | None = None
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._wanted = False
        self._stopping = threading.Event()

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    def request(self) -> None:
        with self._lock:
            self._wanted, self.error = True, None
            if not self._thread:
                self._stopping.clear()
                self._thread = threading.Thread(target=self._loop, daemon=True)
                self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._wanted = False
            self._stopping.set()

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the job to end, and return whether it has."""
        if thread := self._thread:
            thread.join(seconds)
        return not self.is_running

    def _run(self) -> None:
        raise NotImplementedError

    def _set_progress(self, progress: Progress) -> None:
        if self._stopping.is_set():
            raise _Stopped
        self.progress = progress

    def _loop(self) -> None:
        while self._take_turn():
            try:
                self._run()
            except _Stopped:
                pass
            except LookalikeError as error:
                self.error = str(error)
            except Exception as error:
                logging.getLogger(__name__).exception("A job failed")
                self.error = f"Something went wrong: {error!r}. The server's terminal has more."

    def _take_turn(self) -> bool:
        with self._lock:
            self.progress = None
            if wanted := self._wanted:
                self._wanted, self.error = False, None
                self._stopping.clear()
            else:
                self._thread = None
            return wanted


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


class Grouping(Job):
    def __init__(self, library: Library, find: Callable[..., Groups]) -> None:
        super().__init__()
        self._library, self._find = library, find
        self.groups: Groups | None = None
        self._extent: object = None

    @property
    def state(self) -> GroupingState:
        if self.is_running:
            return "running"
        return "failed" if self.error else "idle" if self.groups is None else "done"

    @property
    def is_stale(self) -> bool:
        return self.groups is not None and self._extent != self._library.extent()

    def _run(self) -> None:
        extent = self._library.extent()
        self.groups, self._extent = self._find(progress=self._set_progress), extent
