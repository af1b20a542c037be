"""Conditions on a file's facts. They apply before ranking is cut, so a rare one fills the page."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import TypedDict

from lookalike.earth import boxes_around, kilometres
from lookalike.errors import UsageError
from lookalike.media.kinds import KINDS
from lookalike.paths import PathLike, as_paths
from lookalike.search.filters import labels, where
from lookalike.search.searcher import Searcher
from lookalike.store import folders
from lookalike.store.catalogue import Db
from lookalike.store.conditions import Condition

# From each to the next by the index, where DISTINCT would read every row.
CAMERAS = """WITH RECURSIVE seen (name) AS (
                 SELECT '' UNION ALL
                 SELECT (SELECT min(camera) FROM file WHERE camera > name) FROM seen
                 WHERE name NOT NULL
             ) SELECT name FROM seen"""


class Filters(TypedDict, total=False):
    folder: PathLike | Sequence[PathLike] | None
    kind: str | None
    after: str | date | None  # taken at or after the start of this year, month, day or moment
    before: str | date | None  # taken before its start
    near: tuple[float, float, float] | None  # latitude, longitude, kilometres
    camera: str | None  # words of the make and model
    min_size: int | tuple[int, int] | None  # pixels of the long side, or of both in either order
    tag: str | None  # names of tags and concepts, with AND, OR, NOT and brackets
    concept: str | None  # the same; a search with nothing else to rank by ranks by this
    where: str | None  # comparisons on facts and imported columns


def condition_of(searcher: Searcher, filters: Filters) -> Condition:
    db = searcher.db
    if unknown := filters.keys() - Filters.__annotations__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    result = Condition()
    if given := as_paths(filters.get("folder"), resolve=False):
        inside, bounds = folders.inside_any(folders.scopes(db, given))
        result = replace(result.also(inside, *bounds), folders=tuple(given))
    if (kind := filters.get("kind")) is not None:
        if kind not in KINDS:
            raise UsageError(f"There is no kind {kind!r}. The kinds are: {', '.join(KINDS)}.")
        result = result.of_kinds([kind])
    if (after := filters.get("after")) is not None:
        result = result.also("taken >= ?", _moment(after))
    if (before := filters.get("before")) is not None:
        result = result.also("taken < ?", _moment(before))
    if (near := filters.get("near")) is not None:
        result = _near(db, result, near)
    if (camera := filters.get("camera")) is not None:
        words = camera.casefold().split()
        cameras = [name for (name,) in db.execute(CAMERAS) if name]
        named = [name for name in cameras if all(word in name.casefold() for word in words)]
        result = result.also("camera IN (SELECT value FROM json_each(?))", json.dumps(named))
    if (size := filters.get("min_size")) is not None:
        long, short = (max(size), min(size)) if isinstance(size, Sequence) else (size, 0)
        sides = f"{where.WIDTH}, {where.HEIGHT}"
        clause = f"max({sides}) >= ? AND min({sides}) >= ?"
        result = result.also(clause, float(long), float(short))
    for labelled in (filters.get("tag"), filters.get("concept")):
        if labelled is not None:
            clause, parameters = labels.clause(searcher, labelled)
            result = result.also(clause, *parameters)
    if (compared := filters.get("where")) is not None:
        clause, parameters = where.clause(db, compared)
        result = result.also(clause, *parameters)
    return result


def _near(db: Db, result: Condition, near: Sequence[float]) -> Condition:
    if len(near) != 3 or not (abs(near[0]) <= 90 and abs(near[1]) <= 180 and near[2] >= 0):
        raise UsageError(
            "A place is a latitude (-90 to 90), a longitude (-180 to 180) and a radius in km."
        )
    latitude, longitude, radius = map(float, near)
    db.create_function("kilometres", 4, kilometres, deterministic=True)
    boxes = " UNION ALL ".join(
        f"SELECT id FROM place WHERE north >= {south} AND south <= {north} "
        f"AND east >= {west} AND west <= {east}"
        for south, north, west, east in boxes_around(latitude, longitude, radius)
    )
    inside = "CASE WHEN latitude NOT NULL THEN kilometres(latitude, longitude, ?, ?) <= ? END"
    clause = f"file.id IN ({boxes}) AND {inside}"
    return result.also(clause, latitude, longitude, radius)


def _moment(given: str | date) -> str:
    """As the catalogue writes it: local clock time, which is all that a camera records."""
    if isinstance(given, date):
        moment = given if isinstance(given, datetime) else datetime.combine(given, time())
    else:
        text = str(given).strip()
        if re.fullmatch(r"\d{4}(-\d\d)?", text):
            text = f"{text}-01-01"[:10]
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise UsageError(
                f"{given!r} is not a date. Write 2021, 2021-06, 2021-06-30 or 2021-06-30T14:00."
            ) from None
    return moment.replace(tzinfo=None).isoformat()
