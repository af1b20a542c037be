"""Files by their positions, and by the names of their places."""

import json
from collections.abc import Iterable, Iterator, Sequence

from lookalike.earth import boxes_around, kilometres
from lookalike.store.catalogue import Db, scalar
from lookalike.store.conditions import Condition
from lookalike.store.files import SEARCHABLE


def files_by_location(db: Db) -> dict[tuple[str, ...], list[int]]:
    """The files of each place, whose names run from town to country."""
    sql = f"""SELECT location, json_group_array(id) FROM file
              WHERE location != '[]' AND {SEARCHABLE} GROUP BY location"""
    return {tuple(json.loads(names)): json.loads(files) for names, files in db.execute(sql)}


def positions(
    db: Db, boxes: Iterable[Sequence[float]], name: str = ""
) -> Iterator[tuple[int, float, float]]:
    """Id, latitude and longitude of the files in boxes, given as south, north, west and east.

    Files whose places have been named, but not with this `name`, are left out.
    """
    sql = f"""SELECT id, latitude, longitude FROM place CROSS JOIN file USING (id)
              WHERE north >= ? AND south <= ? AND east >= ? AND west <= ? AND {SEARCHABLE}
              AND (location = '[]' OR instr(location, ?) OR instr(place_words, ?))"""
    for box in boxes:
        yield from db.execute(sql, (*box, json.dumps(name)[1:-1], name)).fetchall()


def geotagged(db: Db, condition: Condition) -> list[tuple[int, float, float]]:
    """Id, latitude and longitude of each passing file that has a position, newest first."""
    sql = f"""SELECT id, latitude, longitude {_passing(condition)} AND latitude NOT NULL
              ORDER BY taken DESC, mtime DESC, id DESC"""
    return db.execute(sql, condition.parameters).fetchall()


def count_not_geotagged(db: Db, condition: Condition) -> int:
    sql = f"SELECT count(*) {_passing(condition)} AND latitude IS NULL"
    return int(scalar(db, sql, *condition.parameters))


def _passing(condition: Condition) -> str:
    passes = f"SELECT 1 FROM item WHERE item.content = file.content AND {condition.sql}"
    return f"FROM file WHERE EXISTS ({passes})"


def within(db: Db, latitude: float, longitude: float, km: float) -> set[int]:
    """The files that were taken in a circle."""
    around = positions(db, boxes_around(latitude, longitude, km))
    return {
        file for file, north, east in around if kilometres(latitude, longitude, north, east) <= km
    }


def without_position(db: Db, files: Iterable[int]) -> set[int]:
    sql = "SELECT id FROM file WHERE id IN (SELECT value FROM json_each(?)) AND latitude IS NULL"
    return {file for (file,) in db.execute(sql, (json.dumps(list(files)),))}
