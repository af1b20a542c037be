"""Editing the user's annotations: tags, and columns from tables."""

import os
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from lookalike.errors import UsageError
from lookalike.ingest import table_import
from lookalike.ingest.names import file_at
from lookalike.options import listed
from lookalike.paths import PathLike, as_paths
from lookalike.search.hits import Hit
from lookalike.store import columns, files, tags, user_annotations
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.files import write_words
from lookalike.tables import tables

Files = PathLike | Hit | Iterable[PathLike | Hit]


def tag(catalogue: Catalogue, files: Files, names: str | Sequence[str], remove: bool) -> int:
    """Add or remove tags under every name of each file, and count the files that changed."""
    given = [files] if isinstance(files, str | os.PathLike | Hit) else list(files)
    if not (spelled := [tags.spelling(name) for name in listed(names) or ()]):
        raise UsageError("Name at least one tag.")
    change = tags.remove if remove else tags.add
    changed = set()
    with catalogue.writing() as db:
        for file in [_file_id(db, each) for each in given]:
            rows = user_annotations.all_names(db, file)
            for row, name in product(rows, spelled):
                if change(db, user_annotations.of(db, row), name):
                    changed.add(min(rows))
            write_words(db, rows)
    catalogue.sync()
    return len(changed)


def import_table(
    catalogue: Catalogue,
    file: Path,
    key: str,
    folder: Path | None,
    sheet: str | None,
    encoding: str,
) -> table_import.Imported:
    table = tables.read_table(file, key, sheet, encoding)
    with catalogue.writing() as db:
        imported = table_import.join(db, table, folder)
    catalogue.sync()
    return imported


def remove_columns(db: Db, names: str | Sequence[str]) -> None:
    headings = {name: columns.find(db, name) for name in listed(names) or ()}
    for name, heading in headings.items():
        if heading is None:
            known = ", ".join(columns.names(db)) or "none"
            raise UsageError(f"There is no column {name!r}. Imported columns: {known}.")
        write_words(db, columns.remove(db, heading))


def _file_id(db: Db, given: PathLike | Hit) -> int:
    if isinstance(given, Hit) and files.content_of(db, given.file):
        return given.file
    [path] = as_paths([given.path if isinstance(given, Hit) else given], resolve=False)
    if (file := file_at(db, path)) is None:
        if os.path.isdir(path):
            raise UsageError(f"{path} is a folder. Name the files in it.")
        raise UsageError(f"{path} is not in the library. `lookalike index` adds a folder.")
    return file
