"""Changes that read no media: tidying, checking, forgetting and relinking.

The caller holds the indexer's lock.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lookalike import features, system
from lookalike.errors import UsageError
from lookalike.ingest import disks, following
from lookalike.ingest.maintenance import forgetting
from lookalike.store import contents, counts, files, folders, text_index, user_annotations
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.files import Stamp
from lookalike.store.folders import Choices, Scope
from lookalike.store.segments import MOST_DEAD, Segments


@dataclass(frozen=True)
class Checked:
    rebuilt: int  # damaged or missing segments
    problems: list[str]  # damage to the catalogue itself, which can't be mended


def drop_gone(db: Db, scopes: Iterable[Scope], verdicts: following.EditVerdicts) -> int:
    """Delete the files that turned up nowhere else, and count them."""
    removed = set()
    for scope in scopes:
        removed |= {file.stamp.identity for file in files.delete_gone(db, scope) if file.content}
    following.settle(db, verdicts)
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


def forget(catalogue: Catalogue, segments: Segments, folder: Path, only_offline: bool) -> int:
    with catalogue.writing() as db:
        following.settle(db)  # in case a run was interrupted
        scopes = folders.scopes(db, [folder])
        left: set[int] = set()  # the cards of files that were once in the folder
        if only_offline:
            scopes = [scope for scope in scopes if not disks.is_mounted(db, scope.root)]
        else:
            left.update(
                *(user_annotations.waiting_in(db, path) for path in folders.spellings(folder))
            )
        if not left and not any(
            not s.prefix or os.path.isdir(folder) or folders.has_files(db, s) for s in scopes
        ):
            nothing = "nothing offline" if only_offline else "nothing"
            raise UsageError(f"The library has {nothing} in {folder}.")
        count = sum(counts.readable_files(db, scope) for scope in scopes)
        elsewhere = user_annotations.waiting(db) - left
        for scope in scopes:
            folders.delete(db, scope)
        if not only_offline:
            for spelling in folders.spellings(folder):
                for path in folders.choices(db):
                    if path.is_relative_to(spelling):
                        folders.choose(db, path, Choices())
                # Or the next refresh of a folder around it would bring it back.
                folders.choose(
                    db, spelling, Choices(forgotten=bool(folders.scopes_in(db, spelling)))
                )
        forgetting.erase(db, user_annotations.waiting(db) - elsewhere, catalogue.folder)
        text_index.tidy(db, "optimize")
    refresh_segments(catalogue, segments, most_dead=0)
    catalogue.shrink()
    return count


def relink(db: Db, old: Path, new: Path) -> int:
    """Point what was in one folder to another, and count the files that are found there."""
    scopes = [scope for scope in folders.scopes_in(db, old) if folders.has_files(db, scope)]
    if not scopes:
        raise UsageError(f"The library has nothing in {old}. `lookalike status` lists its folders.")
    if not os.path.isdir(new):
        raise UsageError(f"There is no folder {new}.")
    moves = [(scope, new / scope.path.relative_to(old)) for scope in scopes]
    moves = [(scope, to) for scope, to in moves if disks.holds_same_files(db, scope, to)]
    if not moves:
        raise UsageError(f"Most of the files that were in {old} are not in {new}.")
    folders.move_choices(db, old, new)
    user_annotations.move_waiting(db, old, new)
    found = sum(_move(db, scope, to) for scope, to in moves)
    following.settle(db)  # the new place may have been indexed and tagged already
    return found


def _move(db: Db, scope: Scope, to: Path) -> int:
    # A root of its own first, which then merges with any that is around or inside the new place.
    root = replace(folders.add_root(db, to, system.volume_id(to)), listed=scope.root.listed)
    folders.update_root(db, root)
    disks.rehome(db, scope, Scope(root))
    found = 0
    for file in files.in_root(db, root):
        with suppress(OSError):
            stamp = Stamp.of(root.join(file.path).stat())
            if stamp[:2] == file.stamp[:2] and file.stamp.ctime != files.UNTRUSTED:
                files.restamp(db, file.id, stamp)
            found += file.content is not None
    disks.claim(db, to)
    return found
