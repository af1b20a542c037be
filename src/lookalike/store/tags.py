"""The user's own tags, which may be nested: animal/dog."""

import re
import unicodedata
from collections.abc import Iterable

from lookalike.errors import UsageError
from lookalike.store.catalogue import Db, scalar

LONGEST = 200
LISTED = re.compile(r' *"([^"]*)"|([^,;\n]+)')


def spelling(name: str) -> str:
    """A name as it is shown: in the user's capitals, without stray spaces."""
    parts = [" ".join(part.split()) for part in unicodedata.normalize("NFC", name).split("/")]
    if any(c == '"' or unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise UsageError(f"The name {name!r} has a double quote or a control character.")
    if not all(parts):
        raise UsageError(f"The name {name!r} is empty, or has an empty part between slashes.")
    if len(spelled := "/".join(parts)) > LONGEST:
        raise UsageError(f"A name may have up to {LONGEST} characters, not {len(spelled)}.")
    return spelled


def normal(name: str) -> str:
    """A name as it is matched."""
    return unicodedata.normalize("NFC", spelling(name).casefold())


def names(db: Db) -> dict[str, int]:
    """Each tag as it is shown, and how many files have that very tag."""
    sql = """SELECT min(tag.name), count(DISTINCT device || ':' || inode || ':' || card.digest)
             FROM tag JOIN card ON card.id = tag.card JOIN file ON file.id = card.file
             GROUP BY tag.key ORDER BY tag.key"""
    return dict(db.execute(sql))


def of(db: Db, file: int) -> tuple[str, ...]:
    sql = "SELECT name FROM tag JOIN card ON card.id = tag.card WHERE file = ? ORDER BY key"
    return tuple(name for (name,) in db.execute(sql, (file,)))


def on(db: Db, annotation: int) -> list[str]:
    sql = "SELECT name FROM tag WHERE card = ? ORDER BY key"
    return [name for (name,) in db.execute(sql, (annotation,))]


def add(db: Db, annotation: int, name: str) -> bool:
    """Add a tag, and return whether it is new there. A tag keeps its first capitals."""
    key = normal(name)
    shown = scalar(db, "SELECT name FROM tag WHERE key = ?", key) or spelling(name)
    sql = "INSERT OR IGNORE INTO tag VALUES (?, ?, ?)"
    return db.execute(sql, (annotation, key, shown)).rowcount > 0


def remove(db: Db, annotation: int, name: str) -> bool:
    """Remove a tag, and return whether it was there. Those below it stay."""
    sql = "DELETE FROM tag WHERE card = ? AND key = ?"
    return db.execute(sql, (annotation, normal(name))).rowcount > 0


def uses(db: Db, name: str, *, below: bool = False) -> list[tuple[int, int | None, str]]:
    """Each annotation that has a tag or one `below` it, with its file and that tag as shown."""
    sql = """SELECT card.id, file, name FROM tag JOIN card ON card.id = tag.card
             WHERE key = ?1 OR (?2 AND key > ?1 || '/' AND key < ?1 || '0')"""
    return db.execute(sql, (normal(name), below)).fetchall()


def exists(db: Db, name: str) -> bool:
    """Whether any file of the library has this very tag."""
    sql = "SELECT 1 FROM tag JOIN card ON card.id = tag.card WHERE key = ? AND file IS NOT NULL"
    return bool(scalar(db, sql, normal(name)))


def joined(tags: Iterable[str]) -> str:
    """Tags as one cell of a table."""
    return "; ".join(f'"{tag}"' if re.search("[,;]", tag) else tag for tag in tags)


def split(cell: str) -> list[str]:
    """The tags between commas, semicolons or line ends. Double quotes keep one whole."""
    parts = (quoted or bare for quoted, bare in LISTED.findall(cell))
    return [spelling(part.strip()) for part in parts if part.strip()]
