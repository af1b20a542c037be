"""Long jobs, each on a thread of its own, which report progress and stop at the next report."""

import logging
import threading

from lookalike.errors import LookalikeError
from lookalike.progress import Progress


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
