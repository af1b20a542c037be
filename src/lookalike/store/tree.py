"""The folders that the catalogue's paths imply."""

from lookalike.store.catalogue import Db
from lookalike.store.files import SEARCHABLE
from lookalike.store.folders import INSIDE, Scope


def subfolders(db: Db, scope: Scope) -> list[tuple[bytes, int, bool]]:
    """Each folder directly in a scope: its name, its searchable files, and if any lies deeper."""
    sql = f"""SELECT substr(rest, 1, slash - 1), count(*),
                     max(instr(substr(rest, slash + 1), x'2f'))
              FROM (SELECT rest, instr(rest, x'2f') AS slash
                    FROM (SELECT substr(path, ?) AS rest FROM file WHERE {INSIDE} AND {SEARCHABLE}))
              WHERE slash GROUP BY 1"""
    rows = db.execute(sql, (len(scope.prefix) + 1, *scope.bounds))
    return [(name, files, bool(deeper)) for name, files, deeper in rows]
