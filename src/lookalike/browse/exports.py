"""Files or hits as rows of text: path, tags, imported columns, and the file's own facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from lookalike.media.metadata.record import Metadata
from lookalike.paths import printable
from lookalike.search.filters.where import HEIGHT, WIDTH
from lookalike.search.hits import Hit
from lookalike.store import columns, files, folders, tags, user_annotations
from lookalike.store.catalogue import Db
from lookalike.store.columns import FACT_HEADINGS, HIT_HEADINGS, PATH, TAGS

GONE = " (gone)"  # after the path of a deleted file whose name another has taken


def of_library(db: Db) -> Iterator[list[str]]:
    """The header, then each file that can be searched or that the user has said something of."""
    imported = list(columns.names(db))
    yield [PATH, TAGS, *imported, *FACT_HEADINGS]
    first = "FROM item WHERE content = file.content ORDER BY position"
    sql = f"""SELECT id, path, size, (SELECT {WIDTH} {first}), (SELECT {HEIGHT} {first}) FROM file
              WHERE root = ? AND ({files.SEARCHABLE} OR id IN (SELECT file FROM card))
              ORDER BY path"""
    paths = set()
    for root in folders.roots(db):
        for file, path, size, *sides in db.execute(sql, (root.id,)):
            said = _said(db, file, root.join(path), imported)
            paths.add(said[0])
            yield said + _facts(files.facts(db, file), sides, size)
    for card, last in user_annotations.unclaimed(db):
        name, cells = printable(last), columns.on(db, card)
        while name in paths:
            name += GONE
        paths.add(name)
        said = [name, tags.joined(tags.on(db, card)), *(cells.get(c, "") for c in imported)]
        yield said + [""] * len(FACT_HEADINGS)


def of_hits(db: Db, hits: Sequence[Hit]) -> Iterator[list[str]]:
    imported = list(columns.names(db))
    yield [PATH, TAGS, *imported, *HIT_HEADINGS, *FACT_HEADINGS]
    for hit in hits:
        found = [_text(getattr(hit, name.partition(".")[2])) for name in HIT_HEADINGS]
        said = _said(db, hit.file, hit.path, imported)
        yield said + found + _facts(hit.metadata, hit.pixels or (None, None), hit.bytes)


def _said(db: Db, file: int, path: Path, imported: list[str]) -> list[str]:
    cells = columns.of(db, file)
    return [printable(path), tags.joined(tags.of(db, file)), *(cells.get(c, "") for c in imported)]


def _facts(metadata: Metadata, sides: Sequence[int | None], size: int) -> list[str]:
    latitude, longitude = metadata.place or (None, None)
    facts = asdict(metadata) | {
        "latitude": latitude,
        "longitude": longitude,
        "keywords": "; ".join(metadata.keywords),
        "width": sides[0],
        "height": sides[1],
        "bytes": size,
    }
    return [_text(facts[name.partition(".")[2]]) for name in FACT_HEADINGS]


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
