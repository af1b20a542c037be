"""Answers that are kept between requests, each within a bound."""

import secrets
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from lookalike import Hit, Hits, Map, Stack
from lookalike.web.problems import RefusalError
from lookalike.web.requests import DEEPEST

T = TypeVar("T")

KEPT_SEARCHES = 16
KEPT_MAPS = 2  # a map of a million items takes 200 MB once it has been zoomed into
QUICK_SECONDS, REST = 0.2, 10


class Searches:
    """The hits of the latest searches, so that pages neither repeat nor skip as a library grows."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[Hits, bool]] = {}  # each with whether it is all there are

    def page(
        self, query: str, offset: int, limit: int, search: Callable[[int], Hits], *, anew: bool
    ) -> tuple[Hits, bool]:
        """Some hits, and whether there are more. With `anew`, what was kept is dropped first."""
        end = min(offset + limit, DEEPEST)
        earlier = None if anew else self._kept.get(query)
        hits, is_all = earlier or (Hits(), False)
        if len(hits) <= end and not is_all:
            depth = min(max(end + 1, 3 * len(hits)), DEEPEST)
            deeper, seen = search(depth), set(map(_identity, hits))
            new = [hit for hit in deeper if _identity(hit) not in seen]
            hits = deeper.holding([*hits, *new][:DEEPEST])
            is_all = len(deeper) < depth or depth == DEEPEST
        with self._lock:
            self._kept.pop(query, None)
            self._kept[query] = hits, is_all
            if len(self._kept) > KEPT_SEARCHES:
                del self._kept[next(iter(self._kept))]
        return hits.holding(hits[offset:end]), len(hits) > end


class Maps:
    """The maps that were looked at last, so that none changes while it is explored."""

    def __init__(self) -> None:
        self._maps: dict[str, Map] = {}
        self._lock = threading.Lock()

    def add(self, made: Map) -> str:
        name = secrets.token_hex(8)
        with self._lock:
            self._maps = dict([*self._maps.items(), (name, made)][-KEPT_MAPS:])
        return name

    def get(self, name: str) -> Map:
        with self._lock:
            if name not in self._maps:
                raise RefusalError("missing", "That map is no longer kept. Make it again.")
            found = self._maps[name] = self._maps.pop(name)
        return found


class Throttled(Generic[T]):
    """A polled value that is cached, so that making it takes at most a tenth of the time."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._lock, self._due = make, threading.Lock(), 0.0

    def get(self) -> T:
        with self._lock:
            if (began := time.monotonic()) >= self._due:
                cpu = time.thread_time()
                self._value = self._make()
                cost = time.thread_time() - cpu
                self._due = began + REST * cost if cost > QUICK_SECONDS else 0
            return self._value


def _identity(hit: Hit) -> object:
    """A key that is equal for hits on one shot, as a deeper search may find a better frame."""
    return hit.key if isinstance(hit, Stack) else (hit.file, hit.page, hit.start)
