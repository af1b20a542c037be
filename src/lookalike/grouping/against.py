"""Which files on one shelf are on another already."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from lookalike import timecode
from lookalike.grouping import holdings, keeping
from lookalike.grouping.comparing import Relations
from lookalike.grouping.corpus import Shelf
from lookalike.grouping.groups import Pairing
from lookalike.grouping.holdings import Holding
from lookalike.store import contents

ORDER = ("identical", "copy", "version", "unconfirmed", "stretch", "similar")


def pairings(archive: Shelf, card: Shelf, relations: Relations, similar: bool) -> Iterator[Pairing]:
    """For each file on the card, in order of path, its relations with the closest first."""
    digests = dict(card.sources.db.execute("SELECT id, digest FROM content"))
    equal = {ours: contents.find(archive.sources.db, digest) for ours, digest in digests.items()}
    related = defaultdict(list)
    for theirs, ours in (*relations.links, *relations.stretches):
        related[ours].append(theirs)
    wanted = {
        *filter(None, equal.values()),
        *(theirs for some in related.values() for theirs in some),
    }
    known = holdings.holdings(archive, wanted)
    files = [file for some in holdings.holdings(card, digests).values() for file in some]
    for file in sorted(files, key=lambda file: file.path):
        found = [
            _pairing(file, other, relations, other.content == equal[file.content])
            for content in dict.fromkeys([equal[file.content] or 0, *related[file.content]])
            for other in known.get(content, [])
            if other.stamp.identity != file.stamp.identity
        ]
        found = [pairing for pairing in found if similar or pairing.relation != "similar"]
        found.sort(key=lambda pairing: ORDER.index(pairing.relation))
        if not found or found[0].relation == "similar":
            yield Pairing(file.path, "new")
        yield from found


def _pairing(file: Holding, other: Holding, relations: Relations, identical: bool) -> Pairing:
    pair = other.content, file.content
    link = relations.links.get(pair)
    if link and not identical and (not link.is_copy or keeping.taken_apart(file, other)):
        return Pairing(file.path, "similar", other.path)
    # People wipe a card on this answer, so the library's file must be there now, as it was.
    if not other.is_unchanged():
        return Pairing(file.path, "unconfirmed", other.path, ("that is offline, or has changed",))
    if identical:
        return Pairing(file.path, "identical", other.path)
    if link:
        notes = keeping.differences(other, file, link)
        relation = "copy" if keeping.stands_in(other, file, link) else "version"
        return Pairing(file.path, relation, other.path, notes)
    times = (
        " ".join(
            [
                timecode.write(max(s.start + s.offset, 0)),
                "to",
                timecode.write(s.end + s.offset),
                "is at",
                timecode.write(max(s.start, 0)),
            ]
        )
        for s in relations.stretches[pair]
    )
    return Pairing(file.path, "stretch", other.path, tuple(times))


def unexamined(folder: Path, seen: Collection[Path]) -> Iterator[Pairing]:
    """Every other file in a folder, so that none is taken for archived by its silence."""
    for parent, _, names in os.walk(folder):
        for path in sorted(Path(parent, name) for name in names):
            if path not in seen:
                yield Pairing(path, "skipped", None, ("not examined",))
