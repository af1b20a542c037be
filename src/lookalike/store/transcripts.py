"""Full-text search over what is said. A transcript is its content's, and so every copy's."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from lookalike.indexes.transcripts import RECIPE_PREFIX, decode, encode, joined
from lookalike.media.video.subtitles import Cue
from lookalike.store.catalogue import Db, scalar
from lookalike.store.text_index import PAUSE, expression, spaced

STRIDE = 20  # words. A passage is two strides, so any phrase of this length is whole in one.
CONTEXT = 6  # words shown on either side of a match
OPEN, CLOSE = "\x02", "\x03"


def write_missing(db: Db, content: int) -> None:
    """Make searchable each finished transcript of a content that isn't yet."""
    sql = """SELECT recipe FROM recipe CROSS JOIN extraction ON recipe = id AND content = ?1
             WHERE key GLOB ?2 AND id NOT IN (SELECT recipe FROM passage WHERE content = ?1)"""
    for (recipe,) in db.execute(sql, (content, f"{RECIPE_PREFIX}*")).fetchall():
        for passage in _passages(read(db, content, recipe)):
            sql = "INSERT INTO passage (content, recipe, words) VALUES (?, ?, ?) RETURNING id"
            id_ = scalar(db, sql, content, recipe, encode(passage).tobytes())
            lines = "\n".join(" ".join(spaced(word.text).split()) for word in passage)
            db.execute("INSERT INTO passage_words (rowid, lines) VALUES (?, ?)", (id_, lines))


def read(db: Db, content: int, recipe: int) -> list[Cue]:
    """A content's transcript, with a cue for each word."""
    sql = """SELECT time, data FROM item CROSS JOIN value ON value.item = item.id AND recipe = ?
             WHERE content = ? ORDER BY position"""
    return joined((time, decode(data)) for time, data in db.execute(sql, (recipe, content)))


def search(db: Db, query: str) -> list[tuple[int, Cue, float]]:
    """File, what is said from the match on, and BM25 score, the best first.

    Of a content's transcripts, the one that counts is that of the model last indexed with.
    """
    sql = """SELECT file.id, -rank, passage.words, highlight(passage_words, 0, ?, ?)
             FROM passage_words CROSS JOIN passage ON passage.id = passage_words.rowid
             CROSS JOIN file USING (content)
             WHERE passage_words MATCH ? AND passage.recipe = (
                 SELECT recipe FROM extraction JOIN recipe ON recipe.id = recipe
                 WHERE extraction.content = passage.content AND key GLOB ? ORDER BY used DESC)"""
    rows = db.execute(sql, (OPEN, CLOSE, expression(query), f"{RECIPE_PREFIX}*"))
    found = {}  # by time, as passages overlap
    for file, score, words, marked in sorted(rows):
        cue = _match(decode(words), marked)
        found[file, cue.start] = file, cue, score
    return sorted(found.values(), key=lambda match: (-match[2], *match[:2]))


def _passages(words: Sequence[Cue]) -> Iterator[Sequence[Cue]]:
    """Overlapping runs of words, of which none crosses a long pause."""
    pauses = [i for i in range(1, len(words)) if words[i].start > words[i - 1].end + PAUSE]
    for first, stop in pairwise([0, *pauses, len(words)] if words else []):
        for start in range(first, max(stop - STRIDE, first + 1), STRIDE):
            yield words[start : min(start + 2 * STRIDE, stop)]


def _match(words: Sequence[Cue], marked: str) -> Cue:
    """The cue at the longest run of matching words, so that a stray "the" sets no time."""
    matches, depth = [], 0
    for line in marked.split("\n"):  # a phrase is marked as a whole
        matches.append(depth > 0 or OPEN in line)
        depth += line.count(OPEN) - line.count(CLOSE)
    runs = [list(run) for hit, run in groupby(range(len(words)), matches.__getitem__) if hit]
    run = max(runs, key=lambda run: sum(len(words[i].text) for i in run))
    shown = words[max(run[0] - CONTEXT, 0) : run[-1] + 1 + CONTEXT]
    return Cue(words[run[0]].start, shown[-1].end, "".join(w.text for w in shown).strip())
