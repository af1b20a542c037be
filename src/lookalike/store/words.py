"""Full-text search over names, folders, captions, keywords and subtitles."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

from lookalike.errors import UsageError
from lookalike.media.subtitles import Cue
from lookalike.store.catalogue import Db, scalar
from lookalike.store.folders import Root

# Thai, Lao, kana, Han and Hangul don't part words with spaces, so each character is a token and
# a word is a phrase of them.
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
DIGITS = re.compile(r"\d+")
INNER_CAPITAL = re.compile("(?<=[a-z])(?=[A-Z])")
TERM = re.compile(r'"([^"]*)"|(\S+)')
RANK = "bm25(words, 2, 1, 2, 3)"  # weights of name, folders, caption and keywords


def write(
    db: Db, file: int, root: Root, path: bytes, caption: str, keywords: Sequence[str]
) -> None:
    *folders, name = (root.path.name, *os.fsdecode(path).split("/"))
    texts = (_with_parts(name), _with_parts(" ".join(folders)), caption, " ".join(keywords))
    db.execute(
        "REPLACE INTO words (rowid, name, folders, caption, keywords) VALUES (?, ?, ?, ?, ?)",
        (file, *map(_spaced, texts)),
    )


def write_cues(db: Db, file: int, cues: Iterable[Cue]) -> None:
    db.execute("DELETE FROM cue WHERE file = ?", (file,))
    for cue in dict.fromkeys(cues):
        sql = "INSERT INTO cue (file, start, end, text) VALUES (?, ?, ?, ?) RETURNING id"
        id_ = scalar(db, sql, file, cue.start, cue.end, cue.text)
        db.execute("INSERT INTO cue_words (rowid, text) VALUES (?, ?)", (id_, _spaced(cue.text)))


def search(db: Db, query: str) -> dict[int, float]:
    """BM25 scores of the files that have all the words, "quoted phrases" and prefixes*."""
    sql = f"SELECT rowid, -{RANK} FROM words WHERE words MATCH ?"
    return dict(db.execute(sql, (_expression(query),)))


def search_cues(db: Db, query: str) -> list[tuple[int, Cue, float]]:
    """File, subtitle and BM25 score, the best first."""
    sql = """SELECT file, start, end, cue.text, -rank
             FROM cue_words JOIN cue ON id = cue_words.rowid
             WHERE cue_words MATCH ? ORDER BY rank, file, start"""
    return [
        (file, Cue(*cue), score) for file, *cue, score in db.execute(sql, (_expression(query),))
    ]


def tidy(db: Db, command: Literal["rebuild", "optimize"]) -> None:
    for table in ("words", "cue_words"):
        db.execute(f"INSERT INTO {table} ({table}) VALUES (?)", (command,))


def _expression(query: str) -> str:
    phrases = [
        '"' + _spaced(phrase or word).replace('"', " ") + '"' + "*" * word.endswith("*")
        for phrase, word in TERM.findall(query)
        if any(character.isalnum() for character in phrase + word)
    ]
    if not phrases:
        raise UsageError(f"There are no letters or digits to search for in {query!r}.")
    return " ".join(phrases)


def _with_parts(name: str) -> str:
    """BeachDay is found whole, and as beach or day."""
    parts = INNER_CAPITAL.sub(" ", name)
    return name if parts == name else f"{name} {parts}"


def _spaced(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).replace("\0", " ")
    return DIGITS.sub(r" \g<0> ", UNSPACED.sub(r" \g<0> ", text))
