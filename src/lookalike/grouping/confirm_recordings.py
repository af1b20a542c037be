"""Confirming that two sounds or videos are copies, by decoding both files where they align."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, compress, product
from typing import NamedTuple

import numpy as np

from lookalike.grouping import playback
from lookalike.grouping.corpus import Subset, UnreachableError
from lookalike.grouping.links import Link, Pair, Relations, Shared
from lookalike.grouping.union_find import UnionFind
from lookalike.media.kinds import Kind
from lookalike.progress import Progress, ProgressCallback
from lookalike.store import contents, files, videos
from lookalike.store.catalogue import Db
from lookalike.store.verdicts import Verdicts

METHOD = "playback/1"
SLACK, MOST_SLACK = 1.0, 15.0  # seconds by which the offset of two sounds may be out
SAME_OFFSET = 0.1


class Likely(NamedTuple):
    """Two contents whose stored features agree: their link if they are copies, and where."""

    link: Link
    shared: list[Shared]


class Verdict(NamedTuple):
    same: bool  # in pictures, and in sound if both have some
    audible: Sequence[bool]


def confirm(
    subsets: Sequence[Subset],
    likely: Mapping[Pair, Likely],
    found: Relations,
    verdicts: Verdicts | None,
    progress: ProgressCallback,
) -> None:
    """Add each pair to what was found: as copies, or else as sharing its stretches.

    Verdicts are kept under the first item of each content.
    """
    dbs = subsets[0].searcher.db, subsets[-1].searcher.db
    verdicts = verdicts or Verdicts(None, METHOD)
    keys = {
        pair: (contents.items_of(dbs[0], pair[0])[0], contents.items_of(dbs[1], pair[1])[0])
        for pair in likely
    }
    # With two subsets, ids mean different contents on each side, and nothing is grouped.
    grouping = len(subsets) == 1
    linked, alike, audible = UnionFind(), UnionFind(), set[int]()
    # The largest first, as a poor copy may pass for each of two files that differ.
    order = sorted(likely, key=lambda pair: (-min(map(files.size_of, dbs, pair)), pair))
    for done, pair in enumerate(order, 1):
        link, shared = likely[pair]
        if keys[pair] not in verdicts.known and grouping and alike.together(*pair):
            found.links[pair] = link  # among many copies, each needs only one confirmed link
            continue
        try:
            if keys[pair] not in verdicts.known:
                verdicts.add(*keys[pair], _judge(dbs, pair, shared))
        except UnreachableError:
            found.unverified += 1
            found.stretches[pair] = shared
            continue
        finally:
            progress(Progress("Confirming copies", done, len(likely)))
        verdict = Verdict(*verdicts.known[keys[pair]])
        if not verdict.same:
            found.stretches[pair] = shared
            found.distinct.add(pair)
            continue
        found.links[pair] = link
        linked.join(*pair)
        audible.update(compress(pair, verdict.audible))
        if verdict.audible[0] == verdict.audible[1]:
            alike.join(*pair)
    if grouping:
        found.distinct.update(_joined_by_mute_copies(linked, alike, audible))


def _joined_by_mute_copies(
    linked: UnionFind, alike: UnionFind, audible: set[int]
) -> Iterator[Pair]:
    """Videos with sound that are linked, but not by any chain of videos with the same sound."""
    for group in linked.groups():
        by_sound = defaultdict(list)
        for content in sorted(audible.intersection(group)):
            by_sound[alike.leader(content)].append(content)
        for ours, theirs in combinations(by_sound.values(), 2):
            yield from product(ours, theirs)


def _judge(dbs: tuple[Db, Db], pair: Pair, shared: list[Shared]) -> Verdict:
    lengths = videos.duration_of(dbs[0], pair[0]), videos.duration_of(dbs[1], pair[1])
    with playback.opened(dbs[0], pair[0]) as ours, playback.opened(dbs[1], pair[1]) as theirs:
        if contents.kind_of(dbs[0], pair[0]) == Kind.AUDIO:
            if np.ptp([span.offset for span in shared]) < SAME_OFFSET:
                shared = [_overlap(shared[0].offset, lengths)]
            return Verdict(playback.same_sound(ours, theirs, shared, SLACK), (True, True))
        audible = playback.is_audible(ours), playback.is_audible(theirs)
        ways = _alignments(shared, lengths)
        slack = min(SLACK + abs(lengths[0] - lengths[1]), MOST_SLACK)
        same = not all(audible) or any(playback.same_sound(ours, theirs, w, slack) for w in ways)
        same = same and any(playback.same_pictures(ours, theirs, way) for way in ways)
        return Verdict(same, audible)


def _alignments(shared: list[Shared], lengths: tuple[float, float]) -> list[list[Shared]]:
    """As found; and with their starts or their ends together, as a still scene fits anywhere."""
    ways = [shared]
    for offset in (0, lengths[1] - lengths[0]):
        if all(any(abs(span.offset - offset) >= SAME_OFFSET for span in way) for way in ways):
            ways.append([_overlap(offset, lengths)])
    return ways


def _overlap(offset: float, lengths: tuple[float, float]) -> Shared:
    return Shared(max(-offset, 0), min(lengths[0], lengths[1] - offset), offset)
