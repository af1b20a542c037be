"""Dropping files that are gone, and repairing segments."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from lookalike import features
from lookalike.ingest import reattaching
from lookalike.store import contents, files, folders, text_index
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.folders import Scope
from lookalike.store.lock import indexer_lock
from lookalike.store.segments import MOST_DEAD, Segments


@dataclass(frozen=True)
class Checked:
    rebuilt: int  # damaged or missing segments
    problems: list[str]  # damage to the catalogue itself, which can't be mended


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


def check(catalogue: Catalogue, segments: Segments) -> Checked:
    """Verify the catalogue, rebuild the caches, and compare the values with their copy in those."""
    with indexer_lock(catalogue):
        if problems := catalogue.problems():
            return Checked(0, problems)
        with catalogue.writing() as db:
            text_index.tidy(db, "rebuild")
            specs = contents.specs(db)
        rebuilt = refresh_segments(catalogue, segments, most_dead=0, verify=True)
        altered = [
            f"a value of the feature {spec} is not what was stored"
            for recipe, spec in specs.items()
            if segments.contradict(recipe, features.parse(spec).layout)
        ]
        return Checked(rebuilt, altered)
