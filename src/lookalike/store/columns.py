"""Imported columns. A cell is kept as the text that the table showed."""

import json

from lookalike.media.metadata.record import SETTINGS
from lookalike.store.catalogue import Db, scalar
from lookalike.tables.tables import folded

# An export's own headings, which no imported column has.
PATH, TAGS = "path", "tags"
HIT_HEADINGS = tuple(
    f"hit.{name}" for name in ("score", "good", "page", "start", "end", "time", "box", "text")
)
_METADATA = ("taken", "latitude", "longitude", "camera", "caption", "keywords", *SETTINGS)
_CATALOGUED = ("taken_from", "people", "rating", "albums", "creator", "copyright", "location")
FACT_HEADINGS = tuple(
    f"file.{name}" for name in (*_METADATA, "width", "height", "bytes", *_CATALOGUED)
)


def find(db: Db, name: str) -> int | None:
    heading: int | None = scalar(db, "SELECT id FROM heading WHERE key = ?", folded(name))
    return heading


def add(db: Db, name: str) -> int:
    sql = "INSERT INTO heading (key, name) VALUES (?, ?) RETURNING id"
    heading: int = find(db, name) or scalar(db, sql, folded(name), name)
    return heading


def remove(db: Db, heading: int) -> list[int]:
    """Delete a column, and give the files that had a value in it."""
    sql = "SELECT file FROM cell JOIN card ON card.id = cell.card WHERE heading = ? AND file"
    files = [file for (file,) in db.execute(sql, (heading,))]
    db.execute("DELETE FROM heading WHERE id = ?", (heading,))
    return files


def remove_empty(db: Db) -> None:
    db.execute("DELETE FROM heading WHERE NOT EXISTS (SELECT 1 FROM cell WHERE heading = id)")


def names(db: Db) -> dict[str, int]:
    """The columns in the order of import, and how many files have a value in each."""
    sql = """SELECT name, count(DISTINCT device || ':' || inode || ':' || card.digest) FROM heading
             LEFT JOIN cell ON cell.heading = heading.id LEFT JOIN card ON card.id = cell.card
             LEFT JOIN file ON file.id = card.file GROUP BY heading.id"""
    return dict(db.execute(sql))


def of(db: Db, file: int) -> dict[str, str]:
    sql = """SELECT name, text FROM card JOIN cell ON cell.card = card.id
             JOIN heading ON heading.id = cell.heading WHERE file = ? ORDER BY heading.id"""
    return dict(db.execute(sql, (file,)))


def on(db: Db, annotation: int) -> dict[str, str]:
    sql = "SELECT name, text FROM cell JOIN heading ON heading.id = cell.heading WHERE card = ?"
    return dict(db.execute(sql, (annotation,)))


def write(db: Db, annotation: int, heading: int, text: str) -> None:
    if text:
        db.execute("REPLACE INTO cell VALUES (?, ?, ?)", (annotation, heading, text))
    else:
        db.execute("DELETE FROM cell WHERE card = ? AND heading = ?", (annotation, heading))


def texts(db: Db, heading: int) -> list[str]:
    sql = """SELECT DISTINCT text FROM cell JOIN card ON card.id = cell.card
             WHERE heading = ? AND file ORDER BY text"""
    return [text for (text,) in db.execute(sql, (heading,))]


def count_among(db: Db, heading: int, texts: list[str]) -> int:
    """How many files have one of these texts in a column."""
    sql = """SELECT count(*) FROM cell JOIN card ON card.id = cell.card
             WHERE heading = ? AND file AND text IN (SELECT value FROM json_each(?))"""
    count: int = scalar(db, sql, heading, json.dumps(texts))
    return count
