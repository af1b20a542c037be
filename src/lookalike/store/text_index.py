"""Full-text search over names, folders, metadata, tags, imported columns and subtitles."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Literal

from lookalike.errors import UsageError
from lookalike.media.metadata.record import Metadata
from lookalike.media.video.subtitles import Cue
from lookalike.store.catalogue import Db, scalar

# Thai, Lao, kana, Han and Hangul don't part words with spaces, so each character is a token and
# a word is a phrase of them.
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
DIGITS = re.compile(r"\d+")
INNER_CAPITAL = re.compile("(?<=[a-z])(?=[A-Z])")
TERM = re.compile(r'"([^"]*)"|(\S+)')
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
RANK = f"bm25(words, {', '.join(map(str, WEIGHTS.values()))})"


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
        _with_parts(name),
        _with_parts(" ".join(folders)),
        metadata.caption,
        *map(" ".join, (keywords, tags, cells.values(), minor)),
    )
    sql = f"REPLACE INTO words (rowid, {', '.join(WEIGHTS)}) VALUES (?{', ?' * len(WEIGHTS)})"
    db.execute(sql, (file, *map(spaced, texts)))


def write_cues(db: Db, file: int, cues: Iterable[Cue]) -> None:
    db.execute("DELETE FROM cue WHERE file = ?", (file,))
    distinct = list(dict.fromkeys(cues))
    for cue, after in zip_longest(distinct, distinct[1:]):
        sql = "INSERT INTO cue (file, start, end, text) VALUES (?, ?, ?, ?) RETURNING id"
        id_ = scalar(db, sql, file, cue.start, cue.end, cue.text)
        follows = after and cue.start <= after.start < cue.end + PAUSE
        texts = spaced(cue.text), spaced(f"{cue.text} {after.text}") if follows else ""
        db.execute("INSERT INTO cue_words (rowid, text, with_next) VALUES (?, ?, ?)", (id_, *texts))


def search(db: Db, query: str) -> dict[int, float]:
    """BM25 scores of the files that have all the words, "quoted phrases" and prefixes*."""
    sql = f"SELECT rowid, -{RANK} FROM words WHERE words MATCH ?"
    return dict(db.execute(sql, (expression(query),)))


def search_cues(db: Db, query: str) -> list[tuple[int, Cue, float]]:
    """File, subtitle and BM25 score, the best first. Words may run on into the next subtitle."""
    sql = """SELECT cue.id, cue.file, -rank, cue.start, cue.end, cue.text, next.end, next.text
             FROM cue_words JOIN cue ON cue.id = cue_words.rowid
             LEFT JOIN cue AS next ON next.id = cue.id + 1 WHERE cue_words MATCH ?"""
    found = {
        id_: (file, Cue(start, end, text), score)
        for id_, file, score, start, end, text, *_ in db.execute(
            sql, (f"text: ({expression(query)})",)
        )
    }
    across = [
        (file, Cue(start, end, f"{text} {more}"), score)
        for id_, file, score, start, _, text, end, more in db.execute(
            sql, (f"with_next: ({expression(query)})",)
        )
        if id_ not in found and id_ + 1 not in found
    ]
    return sorted([*found.values(), *across], key=lambda match: (-match[2], *match[:2]))


def tidy(db: Db, command: Literal["rebuild", "optimize"]) -> None:
    for table in ("words", "cue_words", "passage_words"):
        db.execute(f"INSERT INTO {table} ({table}) VALUES (?)", (command,))


def expression(query: str) -> str:
    phrases = [
        '"' + spaced(phrase or word).replace('"', " ") + ('"*' if word.endswith("*") else '"')
        for phrase, word in TERM.findall(query)
        if any(character.isalnum() for character in phrase + word)
    ]
    if not phrases:
        raise UsageError(f"There are no letters or digits to search for in {query!r}.")
    return " ".join(phrases)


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


def _with_parts(name: str) -> str:
    """BeachDay is found whole, and as beach or day."""
    parts = INNER_CAPITAL.sub(" ", name)
    return name if parts == name else f"{name} {parts}"


def spaced(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).replace("\0", " ")
    return DIGITS.sub(r" \g<0> ", UNSPACED.sub(r" \g<0> ", text))
