"""Finding duplicates and clusters, and moving spare files to the trash, in the background."""

import threading
from collections.abc import Callable, Collection
from pathlib import Path

from lookalike import Groups, Library, Spares, Trashed
from lookalike.web.background import Job
from lookalike.web.problems import RefusalError
from lookalike.web.responses import GroupingState


class Grouping(Job):
    def __init__(self, library: Library, find: Callable[..., Groups]) -> None:
        super().__init__()
        self._library, self._find = library, find
        self.groups: Groups | None = None
        self._seen: object = None
        self._changes = 0  # that the library's extent does not show

    @property
    def state(self) -> GroupingState:
        if self.is_running:
            return "running"
        return "failed" if self.error else "idle" if self.groups is None else "done"

    @property
    def is_stale(self) -> bool:
        return self.groups is not None and self._seen != self._library_state()

    def outdate(self) -> None:
        self._changes += 1

    def _library_state(self) -> object:
        # Copies are confirmed on the files themselves, so the answer changes with the drives.
        return self._library.extent(), self._library.offline_folders(), self._changes

    def _run(self) -> None:
        seen = self._library_state()
        self.groups, self._seen = self._find(progress=self._set_progress), seen


class Sparing(Job):
    """Lists what could go if all in one folder stays. `found` is that folder and its list."""

    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self._keep = Path()
        self.found: tuple[Path, Spares] | None = None

    def start(self, keep: Path) -> None:
        self._keep, self.found = keep, None
        self.request()

    def _run(self) -> None:
        keep = self._keep
        self.found = keep, self._library.spares(copies=True, keep=keep, progress=self._set_progress)


class Trashing(Job):
    """Moves one confirmed list at a time, and then tells the `groupings` that files have gone."""

    def __init__(self, library: Library, groupings: Collection[Grouping]) -> None:
        super().__init__()
        self._library, self._groupings = library, groupings
        self._starting = threading.Lock()
        self._confirmed = Spares()
        self.result: Trashed | None = None

    def start(self, confirmed: Spares) -> None:
        with self._starting:
            if self.is_running:
                raise RefusalError("busy", "Files are being moved to the trash already.")
            self._confirmed, self.result = confirmed, None
            self.request()

    def _run(self) -> None:
        try:
            self.result = self._library.trash(self._confirmed, progress=self._set_progress)
        finally:
            for grouping in self._groupings:
                grouping.outdate()
