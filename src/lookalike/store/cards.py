"""A card holds a file's tags and imported cells, and waits for the file if it goes away."""

from __future__ import annotations

import os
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


def pass_on(db: Db) -> list[int]:
    """Copy each waiting card to a file with its content, else in its place. Gives those files."""
    heirs = []
    sql = "SELECT id, digest, path FROM card WHERE file IS NULL AND NOT passed_on"
    for card, digest, path in db.execute(sql).fetchall():
        if heir := _copy_of(db, digest, path) or _file_at(db, path):
            for file in all_names(db, heir):
                _copy(db, card, file)
                heirs.append(file)
            db.execute("UPDATE card SET passed_on = 1 WHERE id = ?", (card,))
    return heirs


def waiting(db: Db) -> set[int]:
    return {card for (card,) in db.execute("SELECT id FROM card WHERE file IS NULL")}


def waiting_in(db: Db, folder: Path) -> set[int]:
    prefix = os.fsencode(folder).rstrip(b"/")
    sql = "SELECT id FROM card WHERE file IS NULL AND path > ? AND path < ?"
    return {card for (card,) in db.execute(sql, (prefix + b"/", prefix + b"0"))}


def erase(db: Db, cards: set[int]) -> None:
    db.executemany("DELETE FROM card WHERE id = ?", ((card,) for card in cards))
    if cards:
        db.execute("DELETE FROM heading WHERE id NOT IN (SELECT heading FROM cell)")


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
    return len(os.path.commonprefix([first[::-1], second[::-1]]))


def _copy(db: Db, card: int, file: int) -> None:
    """The file's own cells win."""
    both = of(db, file), card
    db.execute("INSERT OR IGNORE INTO tag SELECT ?, key, name FROM tag WHERE card = ?", both)
    db.execute("INSERT OR IGNORE INTO cell SELECT ?, heading, text FROM cell WHERE card = ?", both)
