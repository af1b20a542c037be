"""Conditions on items and their files, and the items that pass them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from lookalike.arrays import Ids
from lookalike.store import folders
from lookalike.store.catalogue import Db, scalar
from lookalike.store.files import SEARCHABLE
from lookalike.store.folders import Scope

JOINED = "item JOIN file USING (content)"

Fact = Literal["date", "place", "position"]


@dataclass(frozen=True)
class Condition:
    """A test of an item and its file, as SQL over JOINED. With no clauses, all pass."""

    clauses: tuple[str, ...] = ()
    parameters: tuple[object, ...] = ()
    folders: tuple[Path, ...] = ()  # that it is limited to
    notices: tuple[str, ...] = ()  # sentences for the user on how it was read, or what it missed
    needs: Fact | None = None  # what a file must have for it to be judged
    within: Ids | None = field(default=None, compare=False)  # ascending; no other item passes

    @property
    def sql(self) -> str:
        return " AND ".join((SEARCHABLE, *self.clauses))

    def also(self, clause: str, *parameters: object) -> Condition:
        clauses = (*self.clauses, f"({clause})")
        return replace(self, clauses=clauses, parameters=self.parameters + parameters)

    @property
    def notice(self) -> str | None:
        return " ".join(dict.fromkeys(self.notices)) or None

    def noting(self, *notices: str) -> Condition:
        return replace(self, notices=self.notices + notices)

    def among(self, column: str, ids: Iterable[int | str]) -> Condition:
        return self.also(f"{column} IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def of_contents(self, contents: Iterable[int]) -> Condition:
        return self.among("file.content", contents)

    def of_files(self, files: Iterable[int]) -> Condition:
        return self.among("file.id", files)

    def of_items(self, items: Iterable[int]) -> Condition:
        return self.among("item.id", items)

    def of_many_items(self, items: Ids) -> Condition:
        """As `of_items`, for ascending ones. A list would be parsed again by every statement."""
        mask = np.zeros(items.max(initial=0) + 1, np.uint8)
        mask[items] = 1
        masked = self.also("substr(?, item.id + 1, 1) IS x'01'", mask.tobytes())
        return replace(masked, within=items)

    def of_kinds(self, kinds: Sequence[str]) -> Condition:
        return self.among("(SELECT kind FROM content WHERE id = file.content)", kinds)

    def outside(self, scopes: Sequence[Scope]) -> Condition:
        inside, bounds = folders.inside_any(scopes)
        return self.also(f"NOT ({inside})", *bounds)

    def first_items(self) -> Condition:
        """The condition for only the first passing item of each file, which stands for it."""
        first = f"SELECT min(position) FROM item WHERE content = file.content AND {self.sql}"
        return self.also(f"position = ({first})", *self.parameters)

    def holds_for_any(self, db: Db) -> bool:
        sql = f"SELECT 1 FROM file CROSS JOIN item USING (content) WHERE {self.sql} LIMIT 1"
        return bool(scalar(db, sql, *self.parameters))

    def newest_files(self, db: Db, count: int) -> list[int]:
        """Some files that pass, the latest taken first. It reads no more of them than it must."""
        sql = f"""SELECT DISTINCT file.id FROM file CROSS JOIN item USING (content)
                  WHERE {self.sql} ORDER BY taken DESC, mtime DESC LIMIT ?"""
        return [file for (file,) in db.execute(sql, (*self.parameters, count))]

    def items(self, db: Db) -> Ids | None:
        """The items that pass, ascending, or None for all."""
        return self.all_items(db) if self.clauses else None

    def all_items(self, db: Db) -> Ids:
        """The items that pass, ascending."""
        sql = f"SELECT json_group_array(item.id) FROM {JOINED} WHERE {self.sql}"
        return _ids(db, sql, self.parameters)

    def passing(self, db: Db, items: Ids) -> Ids:
        """Of a few items, those that pass. CROSS JOIN makes SQLite start from them."""
        sql = f"""SELECT json_group_array(item.id) FROM (SELECT value FROM json_each(?)) AS asked
                  CROSS JOIN item ON item.id = asked.value
                  CROSS JOIN file INDEXED BY file_content USING (content) WHERE {self.sql}"""
        return _ids(db, sql, (json.dumps(items.tolist()), *self.parameters))


def _ids(db: Db, sql: str, parameters: Sequence[object]) -> Ids:
    return np.unique(np.array(json.loads(scalar(db, sql, *parameters)), np.int64))
