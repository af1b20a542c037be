"""A library of any size, made in a moment: one real picture, and rows that borrow its facts."""

from contextlib import closing
from datetime import datetime, timedelta

from lookalike.store.catalogue import DATABASE, connect
from lookalike.store.files import State

SIZES = [(4000, 3000), (3000, 4000), (4000, 2250), (4000, 3000), (3000, 3000)]


def taken(number):
    return (datetime(2020, 1, 1) - timedelta(hours=2 * number)).isoformat()


def multiply(library, count):
    """Add offline files from `2.jpg` up to `count`, each older than the last, to a library of 1."""
    ids = range(2, count + 1)
    with closing(connect(library.path / DATABASE)) as db, db:
        db.execute("BEGIN")
        db.execute(
            "INSERT INTO root (id, path, volume, listed) VALUES (2, ?, '', 1)",
            (bytes(library.path.with_name("unplugged")),),
        )
        db.executemany(
            """INSERT INTO content (id, digest, size, kind, metadata, parts, cues)
               SELECT ?1, CAST(?1 AS BLOB), ?1, kind, metadata, 1, cues
               FROM content WHERE id = 1""",
            zip(ids),
        )
        db.executemany(
            """INSERT INTO file (id, root, path, size, mtime, ctime, inode, device, sidecars,
                                 content, taken, state)
               VALUES (?1, 2, ?2, ?1, 0, 0, ?1, 0, x'', ?1, ?3, ?4)""",
            ((n, b"%d.jpg" % n, taken(n), State.OFFLINE) for n in ids),
        )
        db.executemany(
            """INSERT INTO item (id, content, position, width, height, rough)
               VALUES (?1, ?1, 0, ?2, ?3, 0)""",
            ((n, *SIZES[n % len(SIZES)]) for n in ids),
        )
        db.executemany(
            "INSERT INTO thumbnail SELECT ?, data FROM thumbnail WHERE item = 1", zip(ids)
        )
