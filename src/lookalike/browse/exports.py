"""Files or hits as rows of text: path, tags, imported columns, and the file's own metadata."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TextIO

from lookalike.media.metadata.record import Metadata
from lookalike.paths import PathLike, printable
from lookalike.search.hits import Hit
from lookalike.store import columns, files, folders, listings, tags, user_annotations
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.columns import FACT_HEADINGS, HIT_HEADINGS, PATH, TAGS
from lookalike.tables import tables

GONE = " (gone)"  # after the path of a deleted file whose name another has taken


def write(catalogue: Catalogue, to: PathLike | TextIO, hits: Sequence[Hit] | None) -> int:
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
            yield own + _metadata(files.metadata_of(db, file), sides, size)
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
        "keywords": "; ".join(metadata.keywords),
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
