"""Counts of the files that a search can't judge, for lack of a date, a place or a transcript."""

import json

from lookalike.indexes.transcripts import RECIPE_PREFIX
from lookalike.media.kinds import Kind
from lookalike.store.catalogue import Db, scalar
from lookalike.store.conditions import Condition, Fact

_LACKS: dict[Fact, str] = {
    "date": "taken IS NULL",
    "place": "latitude IS NULL AND location = '[]'",
    "position": "latitude IS NULL",
}


def lacking(fact: Fact) -> Condition:
    return Condition().also(_LACKS[fact])


def files_lacking(db: Db, fact: Fact, condition: Condition) -> int:
    """How many of the files that pass a condition lack a fact."""
    wanted = condition.also(_LACKS[fact])
    if not condition.clauses:  # so no item need be read
        return int(scalar(db, f"SELECT count(*) FROM file WHERE {wanted.sql}"))
    sql = f"""SELECT count(DISTINCT file.id) FROM file CROSS JOIN item USING (content)
              WHERE {wanted.sql}"""
    return int(scalar(db, sql, *wanted.parameters))


def untranscribed(db: Db, condition: Condition) -> int:
    """How many of the sounds and videos that pass a condition have not been transcribed."""
    sql = f"""SELECT count(*) FROM file AS heard WHERE content IN (
                  SELECT id FROM content WHERE kind IN (SELECT value FROM json_each(?))
                  AND NOT EXISTS (
                      SELECT 1 FROM extraction WHERE content = content.id
                      AND recipe IN (SELECT id FROM recipe WHERE key GLOB ?)))
              AND EXISTS (SELECT 1 FROM file CROSS JOIN item USING (content)
                          WHERE file.id = heard.id AND {condition.sql})"""
    kinds = json.dumps([Kind.AUDIO, Kind.VIDEO])
    return int(scalar(db, sql, kinds, f"{RECIPE_PREFIX}*", *condition.parameters))
