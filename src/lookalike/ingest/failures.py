"""Files whose reading failed for a cause that may pass, counted so that none slows every run."""

from collections.abc import Iterable

from lookalike.store.catalogue import Db, remember, setting
from lookalike.store.files import Stamp

MOST_RUNS = 3  # in a row that fail on a file, after which it waits for `--retry`


class Failures:
    """A file is known by its size and times, so one that changes starts afresh."""

    def __init__(self, db: Db, retry: bool) -> None:
        self._earlier: dict[str, tuple[int, str]] = setting(db, "failures") or {}
        self._now: dict[str, tuple[int, str]] = {}
        self._retry = retry

    def given_up(self, stamp: Stamp) -> str | None:
        """Why this file is not to be tried in this run, if so."""
        runs, why = self._earlier.get(_key(stamp), (0, ""))
        return why if runs >= MOST_RUNS and not self._retry else None

    def note(self, stamp: Stamp, why: str) -> str:
        """Count this run against a file. Gives the reason to show."""
        runs = 1 + self._earlier.get(_key(stamp), (0, ""))[0]
        self._now[_key(stamp)] = runs, why
        then = "it waits for a retry" if runs >= MOST_RUNS else "the next run tries again"
        return f"{why}; {then}"

    def save(self, db: Db, tried: Iterable[Stamp], whole_library: bool) -> None:
        """Forget the files that did not fail again."""
        others = {} if whole_library else dict(self._earlier)
        for stamp in tried if others else ():
            others.pop(_key(stamp), None)
        if self._earlier or self._now:
            remember(db, "failures", others | self._now)


def _key(stamp: Stamp) -> str:
    return " ".join(map(str, stamp.version))
