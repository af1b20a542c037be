"""Contents, their items, and the items' values under each recipe."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from lookalike.media.metadata import Metadata
from lookalike.store.catalogue import Db, scalar
from lookalike.store.folders import INSIDE, Scope


@dataclass(frozen=True)
class Item:
    """One thing that can be a hit: a still, or a page."""

    size: tuple[int, int]
    page: int | None
    thumbnail: bytes
    values: dict[int, bytes]  # by recipe


@dataclass(frozen=True)
class Content:
    kind: str
    metadata: Metadata
    items: Sequence[Item]


def add_recipe(db: Db, key: str, spec: str) -> int:
    sql = """INSERT INTO recipe (key, spec, used)
             VALUES (?, ?, (SELECT 1 + coalesce(max(used), 0) FROM recipe))
             ON CONFLICT (key) DO UPDATE SET spec = excluded.spec, used = excluded.used
             RETURNING id"""
    recipe: int = scalar(db, sql, key, spec)
    return recipe


def recipe_id(db: Db, key: str) -> int | None:
    recipe: int | None = scalar(db, "SELECT id FROM recipe WHERE key = ?", key)
    return recipe


def specs(db: Db) -> dict[int, str]:
    """The feature behind each recipe, the most recently indexed last."""
    return dict(db.execute("SELECT id, spec FROM recipe ORDER BY used"))


def find(db: Db, digest: bytes) -> int | None:
    content: int | None = scalar(db, "SELECT id FROM content WHERE digest = ?", digest)
    return content


def digest_of(db: Db, content: int) -> bytes:
    digest: bytes = scalar(db, "SELECT digest FROM content WHERE id = ?", content)
    return digest


def has_size(db: Db, size: int) -> bool:
    return bool(scalar(db, "SELECT 1 FROM content WHERE size = ?", size))


def recipes_of(db: Db, content: int | None) -> set[int]:
    rows = db.execute("SELECT recipe FROM extraction WHERE content = ?", (content,))
    return {recipe for (recipe,) in rows}


def has(recipe: int) -> str:
    """SQL that holds for a file whose content has been extracted by this recipe."""
    return f"EXISTS (SELECT 1 FROM extraction WHERE recipe = {recipe} AND content = file.content)"


def all_have(db: Db, recipe: int) -> bool:
    sql = "SELECT (SELECT count(*) FROM content) = count(*) FROM extraction WHERE recipe = ?"
    return bool(scalar(db, sql, recipe))


def paths_lacking(db: Db, scope: Scope, recipe: int) -> set[bytes]:
    if all_have(db, recipe):
        return set()
    sql = f"SELECT path FROM file WHERE {INSIDE} AND content IS NOT NULL AND NOT {has(recipe)}"
    return {path for (path,) in db.execute(sql, scope.bounds)}


def save(db: Db, digest: bytes, size: int, content: Content, recipes: Iterable[int]) -> int:
    """Store a content, or add to a stored one what it lacks."""
    metadata = json.dumps(asdict(content.metadata), default=datetime.isoformat)
    sql = "INSERT INTO content (digest, size, kind, metadata) VALUES (?, ?, ?, ?) RETURNING id"
    id_: int = find(db, digest) or scalar(db, sql, digest, size, content.kind, metadata)
    for position, item in enumerate(content.items):
        item_id = _item_id(db, id_, position, item)
        db.executemany(
            "INSERT OR IGNORE INTO value (item, recipe, data) VALUES (?, ?, ?)",
            ((item_id, recipe, data) for recipe, data in item.values.items()),
        )
    db.executemany("INSERT OR IGNORE INTO extraction VALUES (?, ?)", ((r, id_) for r in recipes))
    return id_


def _item_id(db: Db, content: int, position: int, item: Item) -> int:
    id_: int | None = item_at(db, content, position)
    if id_ is None:
        sql = """INSERT INTO item (content, position, width, height, page)
                 VALUES (?, ?, ?, ?, ?) RETURNING id"""
        id_ = int(scalar(db, sql, content, position, *item.size, item.page))
        db.execute("INSERT INTO thumbnail VALUES (?, ?)", (id_, item.thumbnail))
    return id_


def item_at(db: Db, content: int | None, position: int) -> int | None:
    sql = "SELECT id FROM item WHERE content = ? AND position = ?"
    item: int | None = scalar(db, sql, content, position)
    return item


def size_of(db: Db, item: int) -> tuple[int, int]:
    width, height = db.execute("SELECT width, height FROM item WHERE id = ?", (item,)).fetchone()
    return width, height


def thumbnail(db: Db, item: int | None) -> bytes | None:
    data: bytes | None = scalar(db, "SELECT data FROM thumbnail WHERE item = ?", item)
    return data


def value(db: Db, item: int | None, recipe: int) -> bytes | None:
    sql = "SELECT data FROM value WHERE item = ? AND recipe = ?"
    data: bytes | None = scalar(db, sql, item, recipe)
    return data


def metadata_of(db: Db, content: int) -> Metadata:
    fields = json.loads(scalar(db, "SELECT metadata FROM content WHERE id = ?", content))
    return Metadata(
        fields["taken"] and datetime.fromisoformat(fields["taken"]),
        fields["place"] and tuple(fields["place"]),
        fields["camera"],
        fields["caption"],
        tuple(fields["keywords"]),
    )


def delete_orphans(db: Db) -> None:
    db.execute("""DELETE FROM content WHERE id IN released
                  AND NOT EXISTS (SELECT 1 FROM file WHERE content = content.id)""")
    db.execute("DELETE FROM released")
