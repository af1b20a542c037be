"""Files by their positions, and by the names of their places."""

import json
from collections.abc import Iterable, Iterator, Sequence

from lookalike.earth import boxes_around, kilometres
from lookalike.store.catalogue import Db
from lookalike.store.files import SEARCHABLE


def files_by_location(db: Db) -> dict[tuple[str, ...], list[int]]:
    """The files of each place, whose names run from town to country."""
    sql = f"""SELECT location, json_group_array(id) FROM file
              WHERE location != '[]' AND {SEARCHABLE} GROUP BY location"""
    return {tuple(json.loads(names)): json.loads(files) for names, files in db.execute(sql)}


def positions(db: Db, boxes: Iterable[Sequence[float]]) -> Iterator[tuple[int, float, float]]:
    """Id, latitude and longitude of the files in boxes, given as south, north, west and east."""
    sql = f"""SELECT id, latitude, longitude FROM place CROSS JOIN file USING (id)
              WHERE north >= ? AND south <= ? AND east >= ? AND west <= ? AND {SEARCHABLE}"""
    for box in boxes:
        yield from db.execute(sql, box).fetchall()


def within(db: Db, latitude: float, longitude: float, km: float) -> set[int]:
    """The files that were taken in a circle."""
    around = positions(db, boxes_around(latitude, longitude, km))
    return {
        file for file, north, east in around if kilometres(latitude, longitude, north, east) <= km
    }


def without_position(db: Db, files: Iterable[int]) -> set[int]:
    sql = "SELECT id FROM file WHERE id IN (SELECT value FROM json_each(?)) AND latitude IS NULL"
    return {file for (file,) in db.execute(sql, (json.dumps(list(files)),))}
