"""Dropping files that are gone, and repairing segments. The caller holds the indexer's lock."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from lookalike import features
from lookalike.ingest import reattaching
from lookalike.store import contents, files, folders, text_index
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.folders import Scope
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
    if problems := catalogue.problems():
        return Checked(0, problems)
    with catalogue.writing() as db:
        text_index.tidy(db, "rebuild")
    return Checked(refresh_segments(catalogue, segments, most_dead=0, verify=True), [])
