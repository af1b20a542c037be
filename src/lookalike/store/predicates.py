"""The named conditions that filters are made of."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from lookalike.earth import boxes_around, kilometres
from lookalike.media.kinds import Kind
from lookalike.store import folders, tags
from lookalike.store.catalogue import Db
from lookalike.store.conditions import Condition
from lookalike.store.contents import FIRST_WINDOW
from lookalike.tables.tables import folded

_DRAWN = ", ".join(f"'{kind}'" for kind in Kind if not kind.traits.has_pixels)
# Of an item's own pixels. A video's sound has the video's, and what is drawn for show has none.
WIDTH, HEIGHT = (
    f"""CASE WHEN item.position >= {FIRST_WINDOW} THEN (
                 SELECT {side} FROM item AS frame
                 WHERE frame.content = item.content AND frame.position < {FIRST_WINDOW})
             WHEN item.content NOT IN (SELECT id FROM content WHERE kind IN ({_DRAWN}))
             THEN item.{side}
        END"""
    for side in ("width", "height")
)
# The metadata that can be compared, by the names that users write.
FIELDS = {
    "taken": "file.taken",
    "camera": "file.camera",
    "caption": "file.caption",
    "taken_from": "file.taken_from",
    "person": "file.people",
    "album": "file.albums",
    "location": "file.location",
    "creator": "file.creator",
    "copyright": "file.copyright",
    "rating": "file.rating",
    "flash": "file.flash",
    "exposure": "file.exposure",
    "aperture": "file.aperture",
    "iso": "file.iso",
    "focal_length": "file.focal_length",
    "latitude": "file.latitude",
    "longitude": "file.longitude",
    "width": WIDTH,
    "height": HEIGHT,
    "duration": "(SELECT duration FROM content WHERE id = file.content)",
    "bytes": "file.size",
}
TEXT_FIELDS = ("camera", "caption", "taken_from", "creator", "copyright")
LIST_FIELDS = ("person", "album", "location")  # each a JSON array of texts
# From each to the next by the index, where DISTINCT would read every row.
_CAMERAS = """WITH RECURSIVE seen (name) AS (
                  SELECT '' UNION ALL
                  SELECT (SELECT min(camera) FROM file WHERE camera > name) FROM seen
                  WHERE name NOT NULL
              ) SELECT name FROM seen"""


def _where(clause: str, *parameters: object) -> Condition:
    return Condition().also(clause, *parameters)


def all_of(conditions: Sequence[Condition]) -> Condition:
    """The condition that each of these holds."""
    return Condition(
        tuple(clause for each in conditions for clause in each.clauses),
        tuple(value for each in conditions for value in each.parameters),
        tuple(folder for each in conditions for folder in each.folders),
        tuple(notice for each in conditions for notice in each.notices),
        within=min((c.within for c in conditions if c.within is not None), key=len, default=None),
    )


def any_of(conditions: Sequence[Condition]) -> Condition:
    """The condition that at least one of these holds. None may be empty."""
    clause = " OR ".join(" AND ".join(each.clauses) for each in conditions)
    joined = all_of(conditions)
    needs = {each.needs for each in conditions}
    either = _where(clause, *joined.parameters).noting(*joined.notices)
    return replace(either, needs=needs.pop() if len(needs) == 1 else None)


def negated(condition: Condition) -> Condition:
    """The opposite. It holds where the condition can't be decided, as on missing metadata."""
    clause = " AND ".join(condition.clauses)
    operand = clause if len(condition.clauses) == 1 else f"({clause})"
    return _where(f"{operand} IS NOT TRUE", *condition.parameters).noting(*condition.notices)


def in_folders(db: Db, paths: Sequence[Path]) -> Condition:
    """Files in any of these folders, or anywhere if there are none."""
    if not paths:
        return Condition()
    inside, bounds = folders.inside_any(folders.scopes(db, paths))
    return replace(_where(inside, *bounds), folders=tuple(paths))


def taken_from(moment: str) -> Condition:
    return Condition(needs="date").also("taken >= ?", moment)


def taken_before(moment: str) -> Condition:
    return Condition(needs="date").also("taken < ?", moment)


def taken_during(start: date, end: date) -> Condition:
    """From the start of one day to the start of another."""
    return taken_from(start.isoformat()).also("taken < ?", end.isoformat())


def taken_yearly(month: int, day: int | None) -> Condition:
    """In a month, or on a day of it, in any year."""
    start = f"{month:02}-{day:02}" if day else f"{month:02}"
    return Condition(needs="date").also("substr(taken, 6, ?) = ?", len(start), start)


def taken_near(db: Db, latitude: float, longitude: float, radius_km: float) -> Condition:
    db.create_function("kilometres", 4, kilometres, deterministic=True)
    boxes = " UNION ALL ".join(
        f"SELECT id FROM place WHERE north >= {south} AND south <= {north} "
        f"AND east >= {west} AND west <= {east}"
        for south, north, west, east in boxes_around(latitude, longitude, radius_km)
    )
    inside = "CASE WHEN latitude NOT NULL THEN kilometres(latitude, longitude, ?, ?) <= ? END"
    return _where(f"file.id IN ({boxes}) AND {inside}", latitude, longitude, radius_km)


def taken_with(db: Db, words: str) -> Condition:
    """Files whose camera's make and model contain each of the words, in any case."""
    wanted = words.casefold().split()
    cameras = [name for (name,) in db.execute(_CAMERAS) if name]
    named = [name for name in cameras if all(word in name.casefold() for word in wanted)]
    return Condition().among("camera", named)


def people(db: Db) -> list[str]:
    """Everyone who is named in any file."""
    sql = """SELECT DISTINCT value
             FROM (SELECT DISTINCT people FROM file WHERE people != '[]'), json_each(people)"""
    return [name for (name,) in db.execute(sql)]


def showing(names: Iterable[str]) -> Condition:
    """Files that name any of these people."""
    clause = """file.id IN (
                    SELECT named.id FROM file AS named, json_each(named.people) AS person
                    WHERE named.people != '[]'
                    AND person.value IN (SELECT value FROM json_each(?)))"""
    return _where(clause, json.dumps(list(names)))


def rated_at_least(stars: float) -> Condition:
    """A file without a rating has no stars, which is more than a reject has."""
    return _where("coalesce(file.rating, 0) >= ?", stars)


def sides_at_least(long: float, short: float) -> Condition:
    sides = f"{WIDTH}, {HEIGHT}"
    return _where(f"max({sides}) >= ? AND min({sides}) >= ?", float(long), float(short))


def tagged(name: str) -> Condition:
    """Files with this tag or any below it."""
    key = tags.normal(name)
    clause = """file.id IN (SELECT card.file FROM tag JOIN card ON card.id = tag.card
                WHERE (tag.key = ? OR (tag.key > ? AND tag.key < ?)) AND card.file IS NOT NULL)"""
    return _where(clause, key, f"{key}/", f"{key}0")  # "0" is the character after "/"


def cell_among(heading: int, texts: Iterable[str]) -> Condition:
    """Files whose cell in an imported column is one of these."""
    clause = """file.id IN (SELECT card.file FROM cell JOIN card ON card.id = cell.card
                WHERE card.file AND heading = ? AND text IN (SELECT value FROM json_each(?)))"""
    return _where(clause, heading, json.dumps(list(texts)))


def video_items(*, sound: bool) -> Condition:
    """The windows of videos' sound, or else their key frames."""
    video = "file.content IN (SELECT id FROM content WHERE kind = ?)"
    return _where(f"{video} AND (item.until NOT NULL) = ?", Kind.VIDEO, sound)


# Below, `field` is a key of FIELDS, and `sign` is one of = != < <= > >=.


def is_missing(field: str) -> Condition:
    return _where(f"{FIELDS[field]} IS NULL")


def compare_text(db: Db, field: str, sign: str, text: str) -> Condition:
    """A comparison with folded text. The sign may also be ~, for "contains"."""
    db.create_function("folded", 1, folded, deterministic=True)
    column = f"folded({FIELDS[field]})"
    return _where(f"instr({column}, ?)" if sign == "~" else f"{column} {sign} ?", text)


def compare_list(db: Db, field: str, sign: str, text: str) -> Condition:
    """Whether any of a field's texts passes `compare_text`. With != none may be equal."""
    if sign == "!=":
        return negated(compare_list(db, field, "=", text))
    if sign == "=" and not text:
        return _where(f"{FIELDS[field]} = '[]'")
    db.create_function("folded", 1, folded, deterministic=True)
    test = "instr(folded(value), ?)" if sign == "~" else f"folded(value) {sign} ?"
    return _where(f"EXISTS (SELECT 1 FROM json_each({FIELDS[field]}) WHERE {test})", text)


def compare_start(field: str, sign: str, start: str) -> Condition:
    """A comparison with as many of the field's first characters as `start` has."""
    return _where(f"substr({FIELDS[field]}, 1, ?) {sign} ?", len(start), start)


def compare_number(field: str, sign: str, number: float, slack: float = 0) -> Condition:
    """A comparison in which all within `slack` of the number count as equal to it."""
    column = FIELDS[field]
    return _where(f"({column} > ?) - ({column} < ?) {sign} 0", number + slack, number - slack)
