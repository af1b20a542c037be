"""A card holds a file's tags and imported cells, and waits for the file if it goes away."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from lookalike.store.catalogue import Db, scalar

OTHER_NAMES = """SELECT other.id FROM file JOIN file AS other INDEXED BY file_inode
                 USING (inode, device, content) WHERE file.id = ? AND other.id != file.id"""


def of(db: Db, file: int) -> int:
    """A file's card, which is made if need be."""
    if (card := _held_by(db, file)) is None:
        card = scalar(db, "INSERT INTO card (file) VALUES (?) RETURNING id", file)
        update(db, file)
    return card


def all_names(db: Db, file: int) -> list[int]:
    """This row, and those of links to the same file."""
    return [file, *(other for (other,) in db.execute(OTHER_NAMES, (file,)))]


def update(db: Db, file: int) -> None:
    """Note where a file is and what it holds. While it is unreadable, its last digest stands."""
    if _held_by(db, file):
        sql = "UPDATE card SET digest = coalesce(?, digest), path = ? WHERE file = ?"
        db.execute(sql, (*_whereabouts(db, file), file))


def claim(db: Db, file: int) -> None:
    """Give a file that has no card the one that waits for it, or a copy of its other name's."""
    if _held_by(db, file) or not scalar(db, "SELECT 1 FROM card LIMIT 1"):
        return
    digest, path = _whereabouts(db, file)
    sql = """SELECT id, path FROM card WHERE digest = ? AND file IS NULL
             AND (path = ? OR NOT passed_on) ORDER BY id DESC"""
    linked = scalar(db, f"SELECT id FROM card WHERE file IN ({OTHER_NAMES})", file)
    if linked:
        _copy(db, linked, file)
    elif waiting := db.execute(sql, (digest, path)).fetchall():
        card, _ = max(waiting, key=lambda row: _shared_ending(row[1], path))
        db.execute("UPDATE card SET file = ?, passed_on = 0 WHERE id = ?", (file, card))


def let_go(db: Db, file: int, *, keep_copy: bool) -> None:
    """Free a row's card for its file, which is now elsewhere and may have a copy of it already."""
    if (card := _held_by(db, file)) is None:
        return
    db.execute("UPDATE card SET file = NULL WHERE id = ?", (card,))
    if keep_copy:
        _copy(db, card, file)
    if others := all_names(db, file)[1:]:
        for other in others:
            _copy(db, card, other)
        db.execute("DELETE FROM card WHERE id = ?", (card,))


@contextmanager
def passing_on(db: Db) -> Iterator[list[int]]:
    """Around the deletion of files. The list then has the files that inherited a card.

    A waiting card is copied to a file with the same content or, failing that, to one that has
    just taken its file's place.
    """
    heirs: list[int] = []
    earlier = waiting(db)
    yield heirs
    sql = "SELECT id, digest, path FROM card WHERE file IS NULL AND NOT passed_on"
    for card, digest, path in db.execute(sql).fetchall():
        if heir := _copy_of(db, digest, path) or (card not in earlier and _file_at(db, path)):
            for file in all_names(db, heir):
                _copy(db, card, file)
                heirs.append(file)
            db.execute("UPDATE card SET passed_on = 1 WHERE id = ?", (card,))


def waiting(db: Db) -> set[int]:
    return {card for (card,) in db.execute("SELECT id FROM card WHERE file IS NULL")}


def unclaimed(db: Db) -> list[tuple[int, Path]]:
    """The cards that wait, have something on them, and that no file has a copy of; and where."""
    sql = """SELECT id, path FROM card WHERE file IS NULL AND NOT passed_on
             AND id IN (SELECT card FROM tag UNION SELECT card FROM cell) ORDER BY path, id"""
    return [(card, Path(os.fsdecode(path))) for card, path in db.execute(sql)]


def waiting_in(db: Db, folder: Path) -> dict[int, bytes]:
    """The cards of files that left a folder, and their paths below it."""
    prefix = os.path.join(os.fsencode(folder), b"")
    sql = "SELECT id, path FROM card WHERE file IS NULL AND path > ? AND path < ?"
    rows = db.execute(sql, (prefix, prefix[:-1] + b"0"))
    return {card: path.removeprefix(prefix) for card, path in rows}


def move_waiting(db: Db, old: Path, new: Path) -> None:
    for card, path in waiting_in(db, old).items():
        moved = os.path.join(os.fsencode(new), path)
        db.execute("UPDATE card SET path = ? WHERE id = ?", (moved, card))


def erase(db: Db, cards: Iterable[int], digests: Iterable[bytes]) -> set[bytes]:
    """Delete these cards, and those that wait for these digests. Gives the cards' digests."""
    sql = "DELETE FROM card WHERE id = ? RETURNING digest"
    erased = {scalar(db, sql, card) for card in cards}
    db.executemany("DELETE FROM card WHERE digest = ? AND file IS NULL", zip(digests))
    db.execute("DELETE FROM heading WHERE NOT EXISTS (SELECT 1 FROM cell WHERE heading = id)")
    return erased


def _held_by(db: Db, file: int) -> int | None:
    card: int | None = scalar(db, "SELECT id FROM card WHERE file = ?", file)
    return card


def _whereabouts(db: Db, file: int) -> tuple[bytes | None, bytes]:
    sql = """SELECT digest, root.path, file.path FROM file JOIN root ON root.id = file.root
             LEFT JOIN content ON content.id = file.content WHERE file.id = ?"""
    digest, root, path = db.execute(sql, (file,)).fetchone()
    return digest, os.path.join(root, path)


def _copy_of(db: Db, digest: bytes, path: bytes) -> int | None:
    sql = """SELECT file.id FROM file JOIN content ON content.id = file.content
             WHERE digest = ? ORDER BY file.id DESC"""
    copies: list[int] = [file for (file,) in db.execute(sql, (digest,))]
    return max(copies, key=lambda f: _shared_ending(_whereabouts(db, f)[1], path), default=None)


def _file_at(db: Db, path: bytes) -> int | None:
    for root, folder in db.execute("SELECT id, path FROM root ORDER BY id DESC").fetchall():
        if path.startswith(prefix := os.path.join(folder, b"")):
            sql = "SELECT id FROM file WHERE root = ? AND path = ? AND state = 0"
            if file := scalar(db, sql, root, path.removeprefix(prefix)):
                return int(file)
    return None


def _shared_ending(first: bytes, second: bytes) -> int:
    """Of equal files, the one with the same name and folders is likeliest to be the same."""
    pairs = zip(reversed(first.split(b"/")), reversed(second.split(b"/")), strict=False)
    return len([*takewhile(lambda pair: pair[0] == pair[1], pairs)])


def _copy(db: Db, card: int, file: int) -> None:
    """The file's own cells win."""
    both = of(db, file), card
    db.execute("INSERT OR IGNORE INTO tag SELECT ?, key, name FROM tag WHERE card = ?", both)
    db.execute("INSERT OR IGNORE INTO cell SELECT ?, heading, text FROM cell WHERE card = ?", both)
