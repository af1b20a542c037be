"""The files of each person, and the size and cover of any set of files."""

import json
from collections import defaultdict
from collections.abc import Iterable

from lookalike.store.catalogue import Db, scalar
from lookalike.store.files import SEARCHABLE

# A video that is being read may have no item yet, and is then in no listing.
_LISTED = f"""FROM (SELECT value FROM json_each(?)) AS asked
              CROSS JOIN file ON file.id = asked.value
              WHERE {SEARCHABLE} AND EXISTS (SELECT 1 FROM item WHERE content = file.content)"""


def files_by_person(db: Db) -> dict[str, list[int]]:
    """The files that name each person."""
    sql = f"""SELECT people, json_group_array(id) FROM file
              WHERE people != '[]' AND {SEARCHABLE} GROUP BY people"""
    found: dict[str, list[int]] = defaultdict(list)
    for people, files in db.execute(sql):
        for name in json.loads(people):
            found[name] += json.loads(files)
    return dict(found)


def count(db: Db, files: Iterable[int]) -> int:
    """How many of these files a listing shows."""
    return int(scalar(db, f"SELECT count(*) {_LISTED}", json.dumps(list(files))))


def cover(db: Db, files: Iterable[int], *, portrait: bool = False) -> int | None:
    """The newest of the best rated files. For a `portrait`, the fewest people count first."""
    fewest = "json_array_length(people), " if portrait else ""
    sql = f"""SELECT file.id {_LISTED}
              ORDER BY {fewest}coalesce(rating, 0) DESC, taken DESC, file.id LIMIT 1"""
    found: int | None = scalar(db, sql, json.dumps(list(files)))
    return found
