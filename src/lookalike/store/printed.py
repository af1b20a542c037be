"""Full-text search over the lines of text in pictures and on pages."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from lookalike.indexes.lines import RECIPE_PREFIX, decode
from lookalike.media.picture import Line
from lookalike.store import text_index
from lookalike.store.catalogue import Db, scalar
from lookalike.store.folding import fold

TRIGRAM = 3  # the fewest letters that the index of letters can find
MOST_CANDIDATES = 5000  # the newest pages that are checked for approximate matches

_RECIPES = f"SELECT id FROM recipe WHERE key GLOB '{RECIPE_PREFIX}*'"
# Of an item's values, the one that counts is that of the model last indexed with.
_CURRENT = f"""SELECT own.id FROM recipe CROSS JOIN value AS own ON own.recipe = recipe.id
               WHERE own.item = {{item}} AND key GLOB '{RECIPE_PREFIX}*'
               ORDER BY used DESC LIMIT 1"""
_IS_CURRENT = f"value.id = ({_CURRENT.format(item='value.item')})"


class Folded(NamedTuple):
    item: int
    lines: str  # folded, one on each line
    letters: str  # the same without spaces


def write_missing(db: Db, item: int) -> None:
    """Make searchable each value of an item that has lines and isn't yet."""
    sql = f"""SELECT id, data FROM value WHERE item = ? AND recipe IN ({_RECIPES})
              AND NOT EXISTS (SELECT 1 FROM page_words WHERE id = value.id)"""
    for value, data in db.execute(sql, (item,)).fetchall():
        if not (page := decode(data)).lines:
            continue
        folded = "\n".join(fold(line.text).replace("\n", " ") for line in page.lines)
        text_index.insert(db, "page_words", value, {"lines": folded})
        if page.recognised:
            for table in ("page_letters", text_index.LETTERS):
                sql = f"INSERT INTO {table} (rowid, letters) VALUES (?, ?)"
                db.execute(sql, (value, folded.replace(" ", "")))


def value_of(db: Db, item: int) -> bytes | None:
    sql = f"SELECT data FROM value WHERE id = ({_CURRENT.format(item='?')})"
    data: bytes | None = scalar(db, sql, item)
    return data


def lines_of(db: Db, item: int) -> list[Line]:
    return list(decode(value_of(db, item)).lines)


def page_count(db: Db) -> int:
    """How many pictures and pages have any text."""
    return int(scalar(db, "SELECT count(*) FROM page_words"))


def search(db: Db, query: str) -> dict[int, float]:
    """BM25 scores of the items that have all the words, "quoted phrases" and prefixes*."""
    matched = text_index.matches(db, "page_words", query, "-rank")
    return {
        item: sum(score for _, score in matched[value]) for value, item in _current(db, matched)
    }


def with_any(db: Db, forms: Collection[str]) -> set[int]:
    """The items that have one of these folded words as it is."""
    sql = "SELECT rowid FROM page_words_exact WHERE page_words_exact MATCH ?"
    rows = db.execute(sql, (" OR ".join(f'"{form}"' for form in sorted(forms)),))
    return {item for _, item in _current(db, (value for (value,) in rows))}


def with_pieces(db: Db, terms: Sequence[Iterable[Sequence[str]]]) -> Iterator[Folded]:
    """The recognised pages that have, for each term, all the pieces of one of its spellings.

    Pieces shorter than a trigram are passed over, so each spelling needs a longer one.
    """
    expression = " AND ".join(f"({' OR '.join(map(_all_pieces, term))})" for term in terms)
    index = text_index.LETTERS
    sql = f"""SELECT item, lines, page_letters.letters FROM {index}
              CROSS JOIN value ON value.id = {index}.rowid
              CROSS JOIN page_words ON page_words.id = value.id
              CROSS JOIN page_letters ON page_letters.id = value.id
              WHERE {index} MATCH ? AND {_IS_CURRENT}
              ORDER BY {index}.rowid DESC LIMIT {MOST_CANDIDATES}"""
    return (Folded(*row) for row in db.execute(sql, (expression,)).fetchall())


def _all_pieces(pieces: Sequence[str]) -> str:
    return "(" + " AND ".join(f'"{piece}"' for piece in pieces if len(piece) >= TRIGRAM) + ")"


def _current(db: Db, values: Iterable[int]) -> list[tuple[int, int]]:
    """Those of some values that count, each with its item."""
    sql = f"""SELECT value.id, item FROM json_each(?) AS asked
              CROSS JOIN value ON value.id = asked.value WHERE {_IS_CURRENT} ORDER BY item"""
    return db.execute(sql, (json.dumps(list(values)),)).fetchall()
