"""What the user says of their files: tags, and columns from tables."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from lookalike.browse import exports
from lookalike.errors import UsageError
from lookalike.ingest import table_import
from lookalike.ingest.names import file_at
from lookalike.library.base import Base, listed
from lookalike.paths import PathLike, as_paths
from lookalike.search.hits import Hit
from lookalike.store import columns, tags, user_annotations
from lookalike.store.catalogue import Db, scalar
from lookalike.store.files import write_words
from lookalike.tables import tables


class Cataloguing(Base):
    def tag(
        self,
        files: PathLike | Hit | Iterable[PathLike | Hit],
        names: str | Sequence[str],
        *,
        remove: bool = False,
    ) -> int:
        """Add tags to files or remove them, and count the files that changed. All or nothing."""
        given = [files] if isinstance(files, str | os.PathLike | Hit) else list(files)
        if not (spelled := [tags.spelling(name) for name in listed(names) or ()]):
            raise UsageError("Name at least one tag.")
        change, changed = tags.remove if remove else tags.add, set()
        with self._catalogue.writing() as db:
            for first in [_file(db, each) for each in given]:
                rows = user_annotations.all_names(db, first)
                for row in rows:
                    changed |= {
                        min(rows) for n in spelled if change(db, user_annotations.of(db, row), n)
                    }
                write_words(db, rows)
        self._catalogue.sync()
        return len(changed)

    def tags(self) -> dict[str, int]:
        """How many files have each tag."""
        with self._catalogue.reading() as db:
            return tags.names(db)

    def import_metadata(
        self,
        file: PathLike,
        key: str,
        *,
        folder: PathLike | None = None,
        sheet: str | None = None,
        encoding: str = "utf-8",
    ) -> table_import.Imported:
        """Join a CSV or XLSX table to files, whose paths, names or stems are in the column `key`.

        Given a `folder`, only its files are matched, and relative paths start there. Cells replace
        those imported before, and a column named tags adds tags.
        """
        [path] = as_paths([file], resolve=False)
        inside = None if folder is None else as_paths([folder], resolve=False)[0]
        table = tables.read_table(path, key, sheet, encoding)
        with self._catalogue.writing() as db:
            imported = table_import.join(db, table, inside)
        self._catalogue.sync()
        return imported

    def columns(self) -> dict[str, int]:
        """The imported columns, and how many files have a value in each."""
        with self._catalogue.reading() as db:
            return columns.names(db)

    def remove_columns(self, names: str | Sequence[str]) -> None:
        with self._catalogue.writing() as db:
            headings = {name: columns.find(db, name) for name in listed(names) or ()}
            for name, heading in headings.items():
                if heading is None:
                    known = ", ".join(columns.names(db)) or "none"
                    raise UsageError(f"There is no column {name!r}. Imported columns: {known}.")
                write_words(db, columns.remove(db, heading))

    def export_metadata(self, to: PathLike | TextIO, hits: Sequence[Hit] | None = None) -> int:
        """Write a row for each file, or for each of these hits, and count them.

        `to` is a text stream, which gets CSV, or the name of a new .csv or .xlsx file.
        """
        with self._catalogue.reading() as db:
            rows = list(exports.of_library(db) if hits is None else exports.of_hits(db, hits))
        if isinstance(to, str | os.PathLike):
            tables.write_table(Path(to).expanduser(), rows)
        else:
            tables.write_csv(to, rows)
        return len(rows) - 1


def _file(db: Db, given: PathLike | Hit) -> int:
    if isinstance(given, Hit) and scalar(db, "SELECT content FROM file WHERE id = ?", given.file):
        return given.file
    [path] = as_paths([given.path if isinstance(given, Hit) else given], resolve=False)
    if (file := file_at(db, path)) is None:
        if os.path.isdir(path):
            raise UsageError(f"{path} is a folder. Name the files in it.")
        raise UsageError(f"{path} is not in the library. `lookalike index` adds a folder.")
    return file
