"""The user's annotations: editing tags and columns, and exporting them with files' metadata."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import TextIO

from lookalike.errors import UsageError
from lookalike.ingest import table_import
from lookalike.ingest.names import file_at
from lookalike.media.metadata.record import Metadata
from lookalike.options import listed
from lookalike.paths import PathLike, as_paths, printable
from lookalike.search.hits import Hit
from lookalike.store import columns, folders, listings, tags, user_annotations
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.columns import FACT_HEADINGS, HIT_HEADINGS, PATH, TAGS
from lookalike.store.files import content_of, metadata_of, write_words
from lookalike.tables import tables

Files = PathLike | Hit | Iterable[PathLike | Hit]
LISTS = ("keywords", "people", "albums", "location")
GONE = " (gone)"  # after the path of a deleted file whose name another has taken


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
    if isinstance(given, Hit) and content_of(db, given.file):
        return given.file
    [path] = as_paths([given.path if isinstance(given, Hit) else given], resolve=False)
    if (file := file_at(db, path)) is None:
        if os.path.isdir(path):
            raise UsageError(f"{path} is a folder. Name the files in it.")
        raise UsageError(f"{path} is not in the library. `lookalike index` adds a folder.")
    return file


def export_table(catalogue: Catalogue, to: PathLike | TextIO, hits: Sequence[Hit] | None) -> int:
    """Write a table of the library's files, or of these hits, and count its rows."""
    with catalogue.reading() as db:
        rows = list(_of_library(db) if hits is None else _of_hits(db, hits))
    if isinstance(to, str | os.PathLike):
        tables.write_table(Path(to).expanduser(), rows)
    else:
        tables.write_csv(to, rows)
    return len(rows) - 1


def _of_library(db: Db) -> Iterator[list[str]]:
    """The header, then each file that can be searched or that the user has annotated."""
    imported = list(columns.names(db))
    yield [PATH, TAGS, *imported, *FACT_HEADINGS]
    paths = set()
    for root in folders.roots(db):
        for file, path, size, *sides in listings.files_by_path(db, root.id):
            own = _annotations(db, file, root.join(path), imported)
            paths.add(own[0])
            yield own + _metadata(metadata_of(db, file), sides, size)
    for unclaimed, last in user_annotations.unclaimed(db):
        name, cells = printable(last), columns.on(db, unclaimed)
        while name in paths:
            name += GONE
        paths.add(name)
        own = [name, tags.joined(tags.on(db, unclaimed)), *(cells.get(c, "") for c in imported)]
        yield own + [""] * len(FACT_HEADINGS)


def _of_hits(db: Db, hits: Sequence[Hit]) -> Iterator[list[str]]:
    imported = list(columns.names(db))
    yield [PATH, TAGS, *imported, *HIT_HEADINGS, *FACT_HEADINGS]
    for hit in hits:
        found = [_text(getattr(hit, name.partition(".")[2])) for name in HIT_HEADINGS]
        own = _annotations(db, hit.file, hit.path, imported)
        yield own + found + _metadata(hit.metadata, hit.pixels or (None, None), hit.bytes)


def _annotations(db: Db, file: int, path: Path, imported: list[str]) -> list[str]:
    cells = columns.of(db, file)
    return [printable(path), tags.joined(tags.of(db, file)), *(cells.get(c, "") for c in imported)]


def _metadata(metadata: Metadata, sides: Sequence[int | None], size: int) -> list[str]:
    latitude, longitude = metadata.place or (None, None)
    fields = asdict(metadata) | {
        "latitude": latitude,
        "longitude": longitude,
        **{name: "; ".join(getattr(metadata, name)) for name in LISTS},
        "width": sides[0],
        "height": sides[1],
        "bytes": size,
    }
    return [_text(fields[name.partition(".")[2]]) for name in FACT_HEADINGS]


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{round(value, 7):.12g}"
        case datetime():
            return value.isoformat(" ")
        case _:
            return str(value)
