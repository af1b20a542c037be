"""A library of any size, made in a moment: one real picture, and rows that borrow its facts."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

from lookalike.store.catalogue import DATABASE

SIZES = [(4000, 3000), (3000, 4000), (4000, 2250), (4000, 3000), (3000, 3000)]


def multiply(library, count, hours_apart=2):
    """Add offline files `2.jpg` up to `count`, each older than the last, to a library of one."""
    ids = range(2, count + 1)
    times = [datetime(2020, 1, 1) - timedelta(hours=hours_apart * n) for n in ids]
    with closing(sqlite3.connect(library.path / DATABASE)) as db, db:
        db.executemany(
            """INSERT INTO content (id, digest, size, kind, metadata, parts, cues)
               SELECT ?1, CAST(?1 AS BLOB), ?1, kind, json_set(metadata, '$.taken', ?2), 1, cues
               FROM content WHERE id = 1""",
            [(n, time.isoformat()) for n, time in zip(ids, times, strict=True)],
        )
        db.executemany(
            """INSERT INTO file (id, root, path, size, mtime, ctime, inode, device, sidecars,
                                 content, taken) VALUES (?1, 1, ?2, ?1, 0, 0, ?1, 0, x'', ?1, ?3)""",
            [(n, b"%d.jpg" % n, time.isoformat()) for n, time in zip(ids, times, strict=True)],
        )
        db.executemany(
            """INSERT INTO item (id, content, position, width, height, rough)
               VALUES (?1, ?1, 0, ?2, ?3, 0)""",
            [(n, *SIZES[n % len(SIZES)]) for n in ids],
        )
