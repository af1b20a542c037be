"""Erasing what the user said of a forgotten folder's files, except those that live elsewhere."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lookalike.ingest import disks, exclusions, following
from lookalike.ingest.scan import scan
from lookalike.media.digests import content_digest
from lookalike.store import (
    apart,
    columns,
    contents,
    files,
    folders,
    training_examples,
    user_annotations,
)
from lookalike.store.catalogue import Db
from lookalike.store.folders import Scope


def erase(db: Db, forgotten: set[int], library: Path) -> None:
    """Delete these cards, once copies have had their tags, and the contents that no file has."""
    digests = contents.delete_orphans(db)
    following.settle(db)
    forgotten = forgotten & user_annotations.waiting(db)
    spared = _send_to_unread_files(db, forgotten, library)
    choices = folders.choices(db)
    for card in user_annotations.passed_to(db, forgotten - spared.keys()):
        # These are of files that were moved here, unless their own folder is only out of sight.
        path = Path(os.fsdecode(card.seen.path))
        if os.path.isdir(path.parent) and not exclusions.is_left_out(choices, path):
            forgotten.add(card.id)
    for id_ in forgotten - spared.keys():
        card = user_annotations.get(db, id_)
        if card.heir:
            apart.copy(db, card.id, card.heir)
        if card.seen.digest:
            digests.add(card.seen.digest)
        user_annotations.delete(db, card.id)
    training_examples.erase(db, digests - set(spared.values()))
    columns.remove_empty(db)


def _send_to_unread_files(db: Db, forgotten: set[int], library: Path) -> dict[int, bytes]:
    """Make cards wait for files that the next scan will find. Gives their digests, by card."""
    every = (user_annotations.get(db, id_) for id_ in forgotten)
    homeless = [card for card in every if not files.with_digest(db, card.seen.digest)]
    sizes = {card.seen.size for card in homeless}
    found: dict[bytes | None, list[bytes]] = {}
    for path, size in _unread(db, library) if homeless else ():
        if size in sizes:
            with suppress(OSError):
                found.setdefault(content_digest(path), []).append(os.fsencode(path))
    sent = {}
    for card in homeless:
        if (digest := card.seen.digest) and digest in found:
            _, place = max((following.shared_ending(p, card.seen.path), p) for p in found[digest])
            user_annotations.set_path(db, card.id, place)
            sent[card.id] = digest
    return sent


def _unread(db: Db, library: Path) -> Iterator[tuple[Path, int]]:
    """The paths and sizes of the files that are new or changed in the library's mounted folders."""
    for root in folders.roots(db):
        if disks.is_mounted(db, root):
            rows = set(scan(Scope(root), folders.choices(db), library).rows)
            rows.difference_update(files.listing(db, Scope(root)))
            yield from ((root.join(row[0]), row[1]) for row in rows)
