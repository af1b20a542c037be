"""A checksum of each row that would be a wrong answer if the disk altered it.

Triggers keep them, so no writer need know. SQLite's own checks cover the columns that an index
repeats, and a scan corrects the files' stamps.
"""

import sqlite3
import zlib
from typing import Any, NamedTuple


class Guard(NamedTuple):
    """Columns under one checksum. An update must set all of them, or it would vouch for rot."""

    table: str
    key: str  # its columns
    columns: str

    @property
    def number(self) -> int:
        return GUARDS.index(self)

    def key_of(self, row: str) -> str:
        """SQL for a row's key in the table `checksum`. The + lets SQLite look it up by index."""
        return "+" + " || ' ' || ".join(f"{row}.{name}" for name in self.key.split())

    def sum_of(self, row: str) -> str:
        """SQL for a row's checksum. Text goes as bytes, since rot may leave it no UTF-8."""
        names = (f"{row}.{name}" for name in self.columns.split())
        values = (f"iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})" for name in names)
        return f"checksum({', '.join(values)})"


# They are a part of format 2, and numbered by their order.
GUARDS = (
    Guard("tag", "card key", "name"),
    Guard("heading", "id", "name"),
    Guard("cell", "card heading", "text"),
    Guard("card", "id", "path"),
    Guard("mark", "id", "wanted thumbnail"),
    Guard("mark_value", "mark recipe", "data"),
    Guard("root", "id", "path"),
    Guard("folder", "path", "choices"),
    Guard(
        "file",
        "id",
        """latitude longitude caption keywords exposure aperture flash iso focal_length taken_from
           people rating albums creator copyright location place_words""",
    ),
    Guard("words", "id", "name folders caption keywords tags cells settings"),
    Guard("cue", "id", "start end text"),
    Guard("content", "id", "metadata"),
    Guard("content", "id", "duration"),
    Guard("content", "id", "cues"),
    Guard("item", "id", "width height page time until crop"),
    Guard("thumbnail", "item", "data"),
    Guard("value", "id", "data"),
    Guard("page_words", "id", "lines"),
    Guard("verdict", "first second method", "value"),
)
TAGS, CELLS = GUARDS[0], GUARDS[2]


def checksum(*values: bytes | float | None) -> int:
    """The SQL function of that name. A whole number counts alike as an integer and as a real."""
    total = 0
    for value in values:
        if not isinstance(value, bytes):
            value = b"\1" if value is None else (value + 0.0).hex().encode()
        total = zlib.crc32(b"\0", zlib.crc32(value, total))
    return total


def definitions() -> str:
    """SQL that makes the table of checksums, fills it, and has it kept."""
    sql = """CREATE TABLE checksum (
                 guard INTEGER NOT NULL, key NOT NULL, sum INTEGER NOT NULL,
                 PRIMARY KEY (guard, key)
             ) WITHOUT ROWID;"""
    for number, guard in enumerate(GUARDS):
        table, name = guard.table, f"{guard.table}_checksum_{number}"
        write = f"""INSERT INTO checksum
                    VALUES ({number}, {guard.key_of("new")}, {guard.sum_of("new")})
                    ON CONFLICT DO UPDATE SET sum = excluded.sum"""
        erase = f"DELETE FROM checksum WHERE guard = {number} AND key = {guard.key_of('old')}"
        watched = ", ".join(f"{guard.key} {guard.columns}".split())
        sql += f"""
            INSERT INTO checksum
            SELECT {number}, {guard.key_of(table)}, {guard.sum_of(table)} FROM {table};
            CREATE TRIGGER {name}_added AFTER INSERT ON {table} BEGIN {write}; END;
            CREATE TRIGGER {name}_changed AFTER UPDATE OF {watched} ON {table} BEGIN
                {erase}; {write};
            END;
            CREATE TRIGGER {name}_deleted AFTER DELETE ON {table} BEGIN {erase}; END;"""
    return sql


def altered(db: sqlite3.Connection, table: str, select: str) -> list[Any]:
    """`select` of each row of a table that is not what was stored. The row is named `own`."""
    return [
        row
        for guard in GUARDS
        if guard.table == table
        for row in db.execute(
            f"""SELECT {select} FROM {table} AS own WHERE {guard.sum_of("own")} IS NOT (
                    SELECT sum FROM checksum
                    WHERE guard = {guard.number} AND checksum.key = {guard.key_of("own")})"""
        )
    ]


def carry_over(db: sqlite3.Connection, guard: Guard, old: str, new: str) -> None:
    """Give a row that was just copied the checksum of its source, so that rot in it still shows."""
    sql = """UPDATE checksum
             SET sum = coalesce((SELECT sum FROM checksum WHERE guard = ?1 AND key = ?2), -1)
             WHERE guard = ?1 AND key = ?3"""
    db.execute(sql, (guard.number, old, new))
