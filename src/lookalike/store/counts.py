"""How many files, items and values a library has."""

from collections.abc import Iterable

from lookalike.media.kinds import Kind
from lookalike.store import contents
from lookalike.store.catalogue import Db, scalar
from lookalike.store.files import SEARCHABLE, State
from lookalike.store.folders import INSIDE, Scope


def file_rows(db: Db) -> int:
    """The number of files, including those that can't be read or are gone."""
    return int(scalar(db, "SELECT count(*) FROM file"))


def readable_files(db: Db, scope: Scope) -> int:
    return int(scalar(db, f"SELECT count(content) FROM file WHERE {INSIDE}", *scope.bounds))


def searchable_files(db: Db, scope: Scope | None = None) -> int:
    """The number of files that a search can find, in a scope or in the whole library."""
    where, bounds = (INSIDE, scope.bounds) if scope else ("1", ())
    # All, less the few that are not, so that only indexes are read.
    sql = f"""SELECT (SELECT count(*) FROM file WHERE {where}) - count(*) FROM (
                  SELECT id FROM file WHERE content IS NULL AND +{where} UNION
                  SELECT id FROM file WHERE state > 0 AND state = {State.GONE:d} AND +{where})"""
    return int(scalar(db, sql, *bounds * 3))


def files_with_values(db: Db, recipe: int, searchable: int) -> int:
    """How many of the library's `searchable` files have a value from a recipe."""
    if not contents.has_values(db, recipe):
        return 0
    # Counting stills is what takes long, and they have a value from each of their features or none.
    valued = "EXISTS (SELECT 1 FROM item JOIN value ON item = item.id AND recipe = ?1 WHERE {})"
    having = valued.format("content = file.content")
    if not contents.all_have(db, recipe):
        return int(scalar(db, f"SELECT count(*) FROM file WHERE {SEARCHABLE} AND {having}", recipe))
    sql = f"""SELECT count(*), count(*) FILTER (WHERE {having}) FROM file WHERE {SEARCHABLE} AND
              content IN (SELECT id FROM content WHERE kind < ?2 OR kind > ?2)"""
    others, counted = db.execute(sql, (recipe, Kind.IMAGE)).fetchone()
    still = valued.format("content = (SELECT min(id) FROM content WHERE kind = ?2)")
    if scalar(db, f"SELECT {still}", recipe, Kind.IMAGE):
        counted += searchable - others
    return int(counted)


def files_lacking(db: Db, recipes: Iterable[int]) -> int:
    """The number of searchable files that one of these recipes has not been run on."""
    complete = " AND ".join(["1", *map(contents.has, recipes)])
    return int(scalar(db, f"SELECT count(*) FROM file WHERE {SEARCHABLE} AND NOT ({complete})"))


def items(db: Db) -> int:
    return int(scalar(db, "SELECT count(*) FROM item"))


def intra_only_videos(db: Db) -> int:
    """The number of videos that only a quick run has read."""
    return int(scalar(db, "SELECT count(*) FROM content WHERE rough"))
