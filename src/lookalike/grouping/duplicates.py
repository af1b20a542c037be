"""From verified links to groups of files, and to the files that could go."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path

from lookalike.geometry import Box
from lookalike.grouping import holdings, keeping
from lookalike.grouping.comparing import Pair, Relations
from lookalike.grouping.corpus import Shelf
from lookalike.grouping.groups import Group, Stretch
from lookalike.grouping.holdings import Holding
from lookalike.grouping.keeping import Copy
from lookalike.grouping.links import Link
from lookalike.grouping.sets import Sets
from lookalike.matching import outlines
from lookalike.store import apart

ONE_PART = 0.3  # share of the smaller of two parts of a picture that must overlap the other
REFERRING = {".gltf", ".obj"}  # the same bytes may be another model, by the files beside them


class Duplicates:
    def __init__(self, shelf: Shelf, relations: Relations) -> None:
        related = {content for pair in (*relations.links, *relations.stretches) for content in pair}
        self._files = holdings.holdings(shelf, related.union(holdings.repeated(shelf)))
        self._relations, self._apart = relations, apart.kept_apart(shelf.sources.db)
        self._by_id = {file.id: file for files in self._files.values() for file in files}
        self._sets = Sets([*self._apart, *self._retakes()])
        self._graph: defaultdict[int, dict[int, Link]] = defaultdict(dict)
        for first, *rest in filter(None, self._files.values()):
            for file in rest:
                # The user may have set the first apart from some of the others.
                any(
                    self._sets.join(file.id, other.id)
                    for other in (first, *rest)
                    if other is not file
                )
        copies = {pair: link for pair, link in relations.links.items() if self._is_copy(pair, link)}
        for pair, link in copies.items():
            if link.is_whole:
                self._join(pair, link)
        for pair, link in self._parts(copies):
            self._join(pair, link)
        self._chosen = [
            keeping.choose([self._by_id[id_] for id_ in ids], self._graph)
            for ids in self._sets.groups()
        ]

    def groups(self) -> list[Group]:
        """The most wasteful first. A RAW with only its own JPEG is no group."""
        groups = []
        for copies, reasons in self._chosen:
            files = [copy.holding for copy in copies]
            if all(file.path in files[0].companions for file in files[1:]):
                continue
            groups.append(
                Group(
                    "identical" if len({file.content for file in files}) == 1 else "copies",
                    [file.path for file in files],
                    [copy.holding.member(copy.differences) for copy in copies],
                    reasons,
                    sum(file.stamp.size for file in files[1:] if not file.companions),
                )
            )
        return sorted(groups, key=lambda group: (-group.spare_bytes, group.paths))

    def similar(self) -> list[Group]:
        """Bursts and retakes. A group of copies takes part through its keeper."""
        keepers = {
            copy.holding.id: copies[0].holding.id for copies, _ in self._chosen for copy in copies
        }
        sets = Sets((keepers.get(a, a), keepers.get(b, b)) for a, b in self._apart)
        for first, second in self._relations.links:
            for ours, theirs in product(
                self._files.get(first, [])[:1], self._files.get(second, [])[:1]
            ):
                sets.join(keepers.get(ours.id, ours.id), keepers.get(theirs.id, theirs.id))
        groups = (
            sorted((self._by_id[id_] for id_ in ids), key=lambda f: f.path) for ids in sets.groups()
        )
        return [
            Group("similar", [f.path for f in files], [f.member() for f in files])
            for files in groups
        ]

    def stretches(self) -> Iterator[Stretch]:
        for (first, second), shared in self._relations.stretches.items():
            for a, b, (start, end, offset) in product(
                self._files[first], self._files[second], shared
            ):
                starts, ends = (max(start, 0), max(start + offset, 0)), (end, end + offset)
                medium = "sound" if "audio" in (a.hit.kind, b.hit.kind) else "footage"
                yield Stretch((a.path, b.path), starts, ends, medium=medium)

    def extras(self, copies_too: bool, protected: Sequence[Path]) -> list[Path]:
        """Files that could go, each checked just now along with the file that makes it spare."""
        extras = []
        for copies, _ in self._chosen:
            # What must stay anyway comes first, so that it is what stands in for its equals.
            stays = {c.holding.id: not _may_go(c.holding, protected) for c in copies}
            kept: dict[int, Holding] = {}
            for copy in sorted(copies, key=lambda copy: not stays[copy.holding.id]):
                file = copy.holding
                if not stays[file.id] and _is_spare(copy, kept, copies[0].holding, copies_too):
                    extras.append(file.path)
                elif file.is_unchanged():
                    kept.setdefault(file.content, file)
        return sorted(extras)

    def _is_copy(self, pair: Pair, link: Link) -> bool:
        return link.is_copy and all(self._files.get(content) for content in pair)

    def _retakes(self) -> Iterator[Pair]:
        """Files that their dates set apart, even where a copy with none resembles both."""
        linked = Sets()
        for pair, link in self._relations.links.items():
            if link.is_copy:
                linked.join(*pair)
        for contents in linked.groups():
            dated = [f for c in contents for f in self._files.get(c, []) if f.hit.metadata.taken]
            if len({file.hit.metadata.taken for file in dated}) > 1:
                pairs = combinations(dated, 2)
                yield from (
                    (a.id, b.id)
                    for a, b in pairs
                    if keeping.taken_apart(a, b) and a.content != b.content
                )

    def _join(self, pair: Pair, link: Link) -> None:
        first, second = pair
        ours, theirs = ({self._sets.leader(f.id) for f in self._files[content]} for content in pair)
        if any([self._sets.join(a, b) for a, b in product(ours, theirs)]):  # noqa: C419
            self._graph[first][second], self._graph[second][first] = link, link.reversed()

    def _parts(self, copies: dict[Pair, Link]) -> Iterator[tuple[Pair, Link]]:
        """Links from a part to a picture that has more, unless that picture is a collage.

        It is one if different things are parts of it in different places. And a part joins only one
        picture, so that collages which share it stay apart.
        """

        def leader(content: int) -> int:
            return self._sets.leader(self._files[content][0].id)

        inward = [
            (pair, link) if link.surrounds[1] == "picture" else (pair[::-1], link.reversed())
            for pair, link in copies.items()
            if not link.is_whole
        ]
        places = defaultdict(list)
        for (part, whole), link in inward:
            places[leader(whole)].append((leader(part), outlines.bounds(link.footprint())))
        collages = {
            whole
            for whole, parts in places.items()
            if any(
                a != b and _apart(here, there) for (a, here), (b, there) in combinations(parts, 2)
            )
        }
        allowed = [(leader(p[0]), p, link) for p, link in inward if leader(p[1]) not in collages]
        placed = set()
        for part, (first, second), link in sorted(
            allowed, key=lambda each: -outlines.area(each[2].footprint())
        ):
            if part not in placed or leader(first) == leader(second):
                placed.add(part)
                yield (first, second), link


def _apart(first: Box, second: Box) -> bool:
    shared = Box(first.x - second.x, first.y - second.y, *first[2:]).clipped(second[2:])
    return shared.width * shared.height < ONE_PART * min(
        box.width * box.height for box in (first, second)
    )


def _may_go(file: Holding, protected: Sequence[Path]) -> bool:
    """Deleting a name of a file that has others frees nothing, and may break a link."""
    if file.companions or file.has_sidecar or file.names > 1 or not file.is_unchanged():
        return False
    if file.path.suffix.lower() in REFERRING:
        return False
    real = file.path.resolve()
    alone = real == file.path and file.path.stat().st_nlink == 1
    return alone and not any(real.is_relative_to(folder) for folder in protected)


def _is_spare(copy: Copy, kept: dict[int, Holding], keeper: Holding, copies_too: bool) -> bool:
    stand_in = kept.get(copy.holding.content)
    if not stand_in and copies_too and keeping.stands_in(keeper, copy.holding, copy.link):
        stand_in = kept.get(keeper.content)
    # One file may be indexed under two mount points, with different device numbers.
    return stand_in is not None and not stand_in.path.samefile(copy.holding.path)
