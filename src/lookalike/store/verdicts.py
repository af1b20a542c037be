"""A cache of what comparing pairs of items gave."""

import json
import time
from typing import Any, Self

from lookalike.store.catalogue import Catalogue

SAVE_SECONDS = 2


class Verdicts:
    """One method's verdicts on pairs of items, as JSON values. They are saved as they come.

    With no catalogue, or a read-only one, new verdicts are only remembered.
    """

    def __init__(self, catalogue: Catalogue | None, method: str) -> None:
        self._catalogue = None if catalogue and catalogue.read_only else catalogue
        self._method = method
        self._unsaved: list[tuple[str, str, int, int]] = []
        self._saved_at = time.monotonic()
        self.known: dict[tuple[int, int], Any] = {}
        if catalogue:
            with catalogue.reading() as db:
                sql = "SELECT first, second, value FROM verdict WHERE method = ?"
                rows = db.execute(sql, (method,))
                self.known = {(first, second): json.loads(value) for first, second, value in rows}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._catalogue and self._unsaved:
            self._save(self._catalogue)

    def add(self, first: int, second: int, value: object) -> None:
        self.known[first, second] = value
        if self._catalogue:
            self._unsaved.append((self._method, json.dumps(value), first, second))
            if time.monotonic() - self._saved_at > SAVE_SECONDS:
                self._save(self._catalogue)

    def _save(self, catalogue: Catalogue) -> None:
        # The items may have been deleted meanwhile.
        sql = """REPLACE INTO verdict (method, value, first, second)
                 SELECT ?, ?, a.id, b.id FROM item a, item b WHERE a.id = ? AND b.id = ?"""
        with catalogue.writing() as db:
            db.executemany(sql, self._unsaved)
        self._unsaved, self._saved_at = [], time.monotonic()
