"""Full-text search over names, folders, metadata, tags, imported columns and subtitles."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Literal, NamedTuple

from lookalike.errors import UsageError
from lookalike.media.metadata.record import Metadata
from lookalike.media.video.subtitles import Cue
from lookalike.store.catalogue import Db, Row, scalar
from lookalike.store.folding import fold, fold_name

TABLES = "words", "cue_words", "passage_words", "page_words"
LETTERS = "page_letters_trigrams"
EXACT, STEMS = "_exact", "_stems"  # end the names of each table's two indexes
TERM = re.compile(r'["“„«]([^"“”»]*)["“”»]|(\S+)')
PAUSE = 2.0  # seconds between subtitles across which a sentence may run
WEIGHTS = {
    "name": 2,
    "folders": 1,
    "caption": 2,
    "keywords": 3,
    "tags": 3,
    "cells": 2,
    "settings": 1,
}
WEIGHTED_SCORE = f"-bm25({{index}}, {', '.join(map(str, WEIGHTS.values()))})"


class Term(NamedTuple):
    """A word or a quoted phrase of a query."""

    tokens: str  # folded
    is_literal: bool  # quoted or a prefix, so that it is not stemmed
    is_prefix: bool


def write(
    db: Db,
    file: int,
    path: str,
    metadata: Metadata,
    place_words: str,
    tags: Iterable[str],
    cells: Mapping[str, str],
) -> None:
    """`path` starts at the name of the indexed folder."""
    *folders, name = path.split("/")
    keywords = *metadata.keywords, *metadata.people, *metadata.albums, *metadata.location
    # These are shared by many files, so they count as little as the camera's settings.
    minor = *_settings(metadata), metadata.creator, metadata.copyright, place_words
    texts = (
        fold_name(name),
        fold_name(" ".join(folders)),
        fold(metadata.caption),
        *(fold(" ".join(each)) for each in (keywords, tags, cells.values(), minor)),
    )
    db.execute("DELETE FROM words WHERE id = ?", (file,))
    insert(db, "words", file, dict(zip(WEIGHTS, texts, strict=True)))


def write_cues(db: Db, file: int, cues: Iterable[Cue]) -> None:
    db.execute("DELETE FROM cue WHERE file = ?", (file,))
    distinct = list(dict.fromkeys(cues))
    for cue, after in zip_longest(distinct, distinct[1:]):
        sql = "INSERT INTO cue (file, start, end, text) VALUES (?, ?, ?, ?) RETURNING id"
        id_ = scalar(db, sql, file, cue.start, cue.end, cue.text)
        follows = after and cue.start <= after.start < cue.end + PAUSE
        with_next = fold(f"{cue.text} {after.text}") if follows else ""
        insert(db, "cue_words", id_, {"text": fold(cue.text), "with_next": with_next})


def insert(db: Db, table: str, row: int, folded: Mapping[str, str]) -> None:
    """Add a row of folded texts, by column, to a table and its indexes."""
    for name in (table, table + EXACT, table + STEMS):
        sql = f"INSERT INTO {name} (rowid, {', '.join(folded)}) VALUES (?{', ?' * len(folded)})"
        db.execute(sql, (row, *folded.values()))


def search(db: Db, query: str) -> dict[int, float]:
    """BM25 scores of the files that have all the words, "quoted phrases" and prefixes*."""
    found = matches(db, "words", query, WEIGHTED_SCORE)
    return {file: sum(score for _, score in rows) for file, rows in found.items()}


def search_cues(db: Db, query: str) -> list[tuple[int, Cue, float]]:
    """File, subtitle and BM25 score, the best first. Words may run on into the next subtitle."""
    within, across = (
        matches(db, "cue_words", query, "-rank", column) for column in ("text", "with_next")
    )
    ids = [*within, *(id_ for id_ in across if id_ not in within and id_ + 1 not in within)]
    sql = """SELECT cue.id, cue.file, cue.start, cue.end, cue.text, next.end, next.text
             FROM json_each(?) CROSS JOIN cue ON cue.id = value
             LEFT JOIN cue AS next ON next.id = cue.id + 1"""
    found = []
    for id_, file, start, end, text, next_end, more in db.execute(sql, (json.dumps(ids),)):
        cue = Cue(start, end, text) if id_ in within else Cue(start, next_end, f"{text} {more}")
        found.append((file, cue, sum(score for _, score in within.get(id_) or across[id_])))
    return sorted(found, key=lambda match: (-match[2], *match[:2]))


def matches(db: Db, table: str, query: str, select: str, column: str = "") -> dict[int, list[Row]]:
    """By row that has all of a query: its id and `select`, from each index that was asked.

    Plain words are looked up among the stems, and the rest among the words as they are. BM25 is a
    sum over terms, so the two scores add up. In `select`, `{index}` stands for the index's name.
    """
    asked = {
        table + suffix: f"{column}: ({expression})" if column else expression
        for suffix, expression in _expressions(query).items()
    }
    found: dict[int, list[Row]] = {}
    for index in asked:
        values = select.format(index=index)
        sql = f"SELECT rowid, {values} FROM {index} WHERE {index} MATCH :{index}"
        for other in asked.keys() - {index}:  # the + keeps SQLite from matching anew for each row
            sql += f" AND +rowid IN (SELECT rowid FROM {other} WHERE {other} MATCH :{other})"
        for row in db.execute(sql, asked):
            found.setdefault(row[0], []).append(row)
    return found


def tidy(db: Db, command: Literal["rebuild", "optimize"]) -> None:
    for index in (*(table + suffix for table in TABLES for suffix in (EXACT, STEMS)), LETTERS):
        db.execute(f"INSERT INTO {index} ({index}) VALUES (?)", (command,))


def terms(query: str) -> list[Term]:
    found = (
        Term(fold(quoted or word), bool(quoted) or word.endswith("*"), word.endswith("*"))
        for quoted, word in TERM.findall(query)
    )
    return [term for term in found if any(map(str.isalnum, term.tokens))]


def _expressions(query: str) -> dict[str, str]:
    """A query in FTS5's syntax, by the suffix of the index that each part of it is for."""
    phrases: dict[str, list[str]] = {}
    for tokens, is_literal, is_prefix in terms(query):
        star = "*" if is_prefix else ""
        phrases.setdefault(EXACT if is_literal else STEMS, []).append(f'"{tokens}"{star}')
    if not phrases:
        raise UsageError(f"There are no letters or digits to search for in {query!r}.")
    return {suffix: " ".join(each) for suffix, each in phrases.items()}


def _settings(metadata: Metadata) -> Iterator[str]:
    """As photographers write them."""
    if metadata.exposure:
        yield f"{metadata.shutter}s"
    if metadata.aperture:
        yield f"f/{metadata.aperture:g}"
    if metadata.flash:
        yield "flash"
    if metadata.iso:
        yield f"ISO {metadata.iso}"
    if metadata.focal_length:
        yield f"{metadata.focal_length:g}mm"
