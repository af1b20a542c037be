"""Full-text search over what is said. A transcript is its content's, and so every copy's."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from lookalike.indexes.transcripts import RECIPE_PREFIX, decode, encode, joined
from lookalike.media.video.subtitles import Cue
from lookalike.store.catalogue import Db, scalar
from lookalike.store.folding import fold
from lookalike.store.text_index import PAUSE, insert, matches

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
            lines = "\n".join(word.text.replace("\n", " ") for word in passage)
            insert(db, "passage_words", id_, {"lines": fold(lines)})


def read(db: Db, content: int, recipe: int) -> list[Cue]:
    """A content's transcript, with a cue for each word."""
    sql = """SELECT time, data FROM item CROSS JOIN value ON value.item = item.id AND recipe = ?
             WHERE content = ? ORDER BY position"""
    return joined((time, decode(data)) for time, data in db.execute(sql, (recipe, content)))


def search(db: Db, query: str) -> list[tuple[int, Cue, float]]:
    """File, what is said from the match on, and BM25 score, the best first.

    Of a content's transcripts, the one that counts is that of the model last indexed with.
    """
    select = f"-rank, highlight({{index}}, 0, '{OPEN}', '{CLOSE}')"
    matched = matches(db, "passage_words", query, select)
    sql = """SELECT file.id, passage.id, passage.words
             FROM json_each(?) AS matched CROSS JOIN passage ON passage.id = matched.value
             CROSS JOIN file USING (content)
             WHERE passage.recipe = (
                 SELECT recipe FROM extraction JOIN recipe ON recipe.id = recipe
                 WHERE extraction.content = passage.content AND recipe.key GLOB ?
                 ORDER BY used DESC)"""
    rows = db.execute(sql, (json.dumps(list(matched)), f"{RECIPE_PREFIX}*"))
    scored = [(file, sum(row[1] for row in matched[id_]), words, id_) for file, id_, words in rows]
    found = {}  # by time, as passages overlap
    for file, score, words, id_ in sorted(scored):
        cue = _match(decode(words), (marked for _, _, marked in matched[id_]))
        found[file, cue.start] = file, cue, score
    return sorted(found.values(), key=lambda match: (-match[2], *match[:2]))


def _passages(words: Sequence[Cue]) -> Iterator[Sequence[Cue]]:
    """Overlapping runs of words, of which none crosses a long pause."""
    pauses = [i for i in range(1, len(words)) if words[i].start > words[i - 1].end + PAUSE]
    for first, stop in pairwise([0, *pauses, len(words)] if words else []):
        for start in range(first, max(stop - STRIDE, first + 1), STRIDE):
            yield words[start : min(start + 2 * STRIDE, stop)]


def _match(words: Sequence[Cue], highlights: Iterable[str]) -> Cue:
    """The cue at the longest run of matching words, so that a stray "the" sets no time."""
    marked = {line for highlight in highlights for line in _marked_lines(highlight)}
    runs = [list(run) for hit, run in groupby(range(len(words)), marked.__contains__) if hit]
    run = max(runs, key=lambda run: sum(len(words[i].text) for i in run))
    shown = words[max(run[0] - CONTEXT, 0) : run[-1] + 1 + CONTEXT]
    return Cue(words[run[0]].start, shown[-1].end, "".join(w.text for w in shown).strip())


def _marked_lines(highlight: str) -> Iterator[int]:
    depth = 0
    for number, line in enumerate(highlight.split("\n")):  # a phrase is marked as a whole
        if depth > 0 or OPEN in line:
            yield number
        depth += line.count(OPEN) - line.count(CLOSE)
