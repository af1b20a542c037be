"""Which files of a folder, such as a camera's card, are in the library already."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lookalike import timecode
from lookalike.grouping import best_copy, file_records, safe_to_delete
from lookalike.grouping.corpus import Subset
from lookalike.grouping.file_records import FileRecord
from lookalike.grouping.groups import Pairing
from lookalike.grouping.links import Link, Relations, Shared
from lookalike.ingest import names
from lookalike.store import apart, columns, contents, tags
from lookalike.store.catalogue import Db

ORDER = ("identical", "copy", "version", "unconfirmed", "stretch", "similar")


def pairings(
    archive: Subset, card: Subset, relations: Relations, similar: bool
) -> Iterator[Pairing]:
    """For each file on the card, in order of path, its relations with the closest first."""
    db = archive.searcher.db
    digests = contents.digests(card.searcher.db)
    related = defaultdict(list)
    for ours, digest in digests.items():
        if equal := contents.find(db, digest):
            related[ours].append(equal)
    for theirs, ours in (*relations.links, *relations.stretches):
        related[ours].append(theirs)
    known = file_records.by_content(
        archive, {theirs for some in related.values() for theirs in some}
    )
    files = [
        _as_annotated(db, file)
        for some in file_records.by_content(card, digests).values()
        for file in some
    ]

    def link_of(keeper: FileRecord, file: FileRecord) -> Link | None:
        if keeper.id in file.apart_from:
            return None
        if keeper.digest == file.digest:
            return Link(True)
        link = relations.links.get((keeper.content, file.content))
        is_copy = link and link.is_copy and not best_copy.taken_apart(file, keeper)
        return link if is_copy else None

    def compare(keeper: FileRecord, file: FileRecord) -> Link | None:
        link = link_of(keeper, file)
        is_lesser = link and (
            keeper.digest == file.digest or best_copy.is_better(keeper, file, link)
        )
        return link if is_lesser else None

    archived = [file for some in known.values() for file in some]
    by_path = {file.path: file for file in (*archived, *files)}
    rule = safe_to_delete.Rule(by_path, compare)
    model_parts = file_records.model_parts(db) | file_records.model_parts(card.searcher.db)

    def objection(file: FileRecord, keeper: FileRecord) -> str | None:
        return safe_to_delete.set_tie(file, by_path, (), model_parts) or rule.objection(
            file, keeper
        )

    # A link that leads into the card is no copy: what it shows would go with the card.
    on_card = {os.path.realpath(file.path) for file in files}
    links_in = {file for file in archived if os.path.realpath(file.path) in on_card}
    reported: set[Path] = set()
    for file in sorted(files, key=lambda file: file.path):
        matches = [
            (_pairing(file, other, link_of(other, file), relations, objection), other)
            for content in dict.fromkeys(related[file.content])
            for other in known[content]
            if other.stamp.identity != file.stamp.identity and other not in links_in
        ]
        matches = [match for match in matches if similar or match[0].relation != "similar"]
        matches.sort(key=lambda match: (not match[0].spare, ORDER.index(match[0].relation)))
        if not matches:
            yield Pairing(file.path, "new")
        elif matches[0][0].relation == "similar":  # still new: the library lacks this very picture
            yield Pairing(file.path, "new", matches[0][1].path, ("similar",))
        yield from (pairing for pairing, _ in matches)
        if matches and matches[0][0].spare:
            for sidecar in sorted({*safe_to_delete.sidecars_in(file.file_set)} - reported):
                reported.add(sidecar)
                equal_sidecar = rule.stand_in(sidecar, matches[0][1])
                yield Pairing(sidecar, "identical", equal_sidecar, spare=True)


def _as_annotated(db: Db, file: FileRecord) -> FileRecord:
    """A file on the card with what the user has said of it, if it is in the library too."""
    if (row := names.file_at(db, file.path)) is None:
        return file
    hit = replace(file.hit, tags=tags.of(db, row), columns=columns.of(db, row))
    return replace(file, hit=hit, apart_from=frozenset(apart.others(db, row)))


def _pairing(
    file: FileRecord,
    other: FileRecord,
    link: Link | None,
    relations: Relations,
    objection: Callable[[FileRecord, FileRecord], str | None],
) -> Pairing:
    stretches = relations.stretches.get((other.content, file.content), [])
    if not link and not stretches:
        return Pairing(file.path, "similar", other.path)
    # People wipe a card on this answer, so the library's file must be there now, as it was.
    if not other.is_intact:
        return Pairing(file.path, "unconfirmed", other.path, ("that is offline, or has changed",))
    if not link:
        return Pairing(file.path, "stretch", other.path, tuple(map(_times, stretches)))
    withheld = objection(file, other)
    if file.digest == other.digest:
        return Pairing(file.path, "identical", other.path, (), not withheld, withheld)
    relation, notes = "version" if withheld else "copy", best_copy.differences(other, file, link)
    return Pairing(file.path, relation, other.path, notes, not withheld, withheld)


def _times(shared: Shared) -> str:
    start, end = max(shared.start + shared.offset, 0), shared.end + shared.offset
    return "{} to {} is at {}".format(*map(timecode.write, (start, end, max(shared.start, 0))))


def one_for_each_file(every: Iterable[Pairing]) -> list[Pairing]:
    """Each file's closest pairing, holding the rest as its `others`."""
    by_path = defaultdict(list)
    for pairing in every:
        by_path[pairing.path].append(pairing)
    ordered = (sorted(some, key=lambda pairing: not pairing.spare) for some in by_path.values())
    return [replace(first, others=tuple(others)) for first, *others in ordered]


def unexamined(folder: Path, seen: Collection[Path]) -> Iterator[Pairing]:
    """Every other file in a folder, so that none is taken for archived by its silence."""
    for parent, _, files in os.walk(folder):
        for path in sorted(Path(parent, name) for name in files):
            if path not in seen:
                yield Pairing(path, "skipped", None, ("not examined",))
