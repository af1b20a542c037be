"""Finding duplicates and clusters in the background."""

from collections.abc import Callable

from lookalike import Groups, Library
from lookalike.web.background import Job
from lookalike.web.responses import GroupingState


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
