"""Which files on one shelf are on another already."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from lookalike import timecode
from lookalike.grouping import holdings, keeping
from lookalike.grouping.comparing import Relations
from lookalike.grouping.corpus import Shelf
from lookalike.grouping.groups import Pairing
from lookalike.grouping.holdings import Holding
from lookalike.store import contents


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
            if other.stamp.identity != file.stamp.identity or other.hit.offline
        ]
        found = [pairing for pairing in found if similar or pairing.relation != "similar"]
        order = ("identical", "copy", "stretch", "similar")
        found.sort(key=lambda pairing: order.index(pairing.relation))
        if not found or found[0].relation == "similar":
            yield Pairing(file.path, "new")
        yield from found


def _pairing(file: Holding, other: Holding, relations: Relations, identical: bool) -> Pairing:
    pair = other.content, file.content
    if identical:
        return Pairing(file.path, "identical", other.path)
    if link := relations.links.get(pair):
        notes = (*keeping.differences(other, file, link),) or ("recompressed",)
        return (
            Pairing(file.path, "copy", other.path, notes)
            if link.is_copy
            else Pairing(file.path, "similar", other.path)
        )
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
