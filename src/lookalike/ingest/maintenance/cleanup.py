"""Dropping files that are gone, and repairing the catalogue and the segments."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lookalike import features
from lookalike.errors import LookalikeError
from lookalike.ingest import reattaching
from lookalike.store import contents, files, folders, rot, text_index
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.folders import Scope
from lookalike.store.lock import indexer_lock
from lookalike.store.segments import MOST_DEAD, Segments


@dataclass(frozen=True)
class Checked:
    rebuilt: int  # damaged or missing segments
    problems: list[str]  # damage to the catalogue itself, which can't be mended
    outdated: list[Path] = field(default_factory=list)  # altered in it, so `index` will read them


def drop_gone(db: Db, scopes: Iterable[Scope], verdicts: reattaching.EditVerdicts) -> int:
    """Delete the files that turned up nowhere else, and count them."""
    removed = set()
    for scope in scopes:
        removed |= {file.stamp.identity for file in files.delete_gone(db, scope) if file.content}
    reattaching.reattach(db, verdicts)
    contents.delete_orphans(db)
    for root in folders.roots(db):  # a folder that was moved leaves an empty root behind
        if not files.any_readable(db, root) and not os.path.isdir(root.path):
            folders.delete(db, Scope(root))
    return sum(not files.has_identity(db, identity) for identity in removed)


def refresh_segments(
    catalogue: Catalogue, segments: Segments, *, most_dead: float = MOST_DEAD, verify: bool = False
) -> int:
    """Repair and seal all segments, and count the damaged. Needs the indexer's lock."""
    with catalogue.reading() as db:
        specs = contents.specs(db)
    damaged = 0
    for recipe, spec in specs.items():
        layout = features.parse(spec).layout
        damaged += segments.repair(recipe, layout, most_dead=most_dead, verify=verify)
        segments.seal(recipe, layout)
    segments.sweep()
    return damaged


def finish_upgrade(catalogue: Catalogue, segments: Segments) -> None:
    """Rebuild the segments that an older format arranged otherwise, if it was just upgraded.

    If that fails, searches answer from the catalogue until `index` has done it.
    """
    if catalogue.was_upgraded:
        with suppress(LookalikeError), indexer_lock(catalogue):
            refresh_segments(catalogue, segments)


def check(catalogue: Catalogue, segments: Segments) -> Checked:
    """Verify the catalogue, drop what is altered and can be read again, and rebuild the caches."""
    with indexer_lock(catalogue):
        if problems := catalogue.problems():
            return Checked(0, problems)
        with catalogue.reading() as db:
            found = rot.find(db)
        with catalogue.writing() as db:
            outdated, problems = rot.mend(db, found)
            text_index.tidy(db, "rebuild")
        rebuilt = refresh_segments(catalogue, segments, most_dead=0, verify=True)
        return Checked(rebuilt, problems, outdated)
