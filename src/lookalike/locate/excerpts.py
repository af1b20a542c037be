"""The videos and recordings that a clip or a sound comes from, as hits."""

from collections.abc import Sequence
from dataclasses import replace

from lookalike.features.fingerprint import Fingerprint
from lookalike.features.peaks import Peaks
from lookalike.search import pages
from lookalike.search.examples import Example
from lookalike.search.excerpts import clips, sounds
from lookalike.search.excerpts.matches import Match
from lookalike.search.hits import Hits
from lookalike.search.searcher import Searcher
from lookalike.store.catalogue import Db
from lookalike.store.conditions import Condition
from lookalike.store.coverage import coverage
from lookalike.store.items import with_times


def locate_clip(
    searcher: Searcher, example: Example, condition: Condition, limit: int
) -> Hits | None:
    """The spans of videos that a clip matches, or None if too few of its frames show anything."""
    db, recipe = searcher.db, searcher.recipe(Fingerprint())
    matches = clips.find(searcher, example, with_times(condition).items(db), limit)
    return None if matches is None else _hits(db, matches, recipe, condition, limit)


def locate_sound(searcher: Searcher, example: Example, condition: Condition, limit: int) -> Hits:
    """The spans of recordings and sound tracks that have this very sound."""
    db = searcher.db
    if example.moved_from:  # the window at that time is stored, and so needs no decoding
        example = replace(example, found=example.item(db))
    excerpt = sounds.of_hit(searcher, example) or sounds.decoded(example)
    if searcher.is_empty or not len(excerpt.peaks):
        return Hits([], coverage(db, condition.folders, []))
    if Peaks.name not in searcher.names:
        raise searcher.lacking(Fingerprint.name)
    matches = sounds.find(searcher, excerpt, condition.items(db), limit)
    return _hits(db, matches, searcher.recipe(Peaks()), condition, limit)


def _hits(db: Db, matches: Sequence[Match], recipe: int, condition: Condition, limit: int) -> Hits:
    hits = [
        replace(match.timed(hit), explain={Fingerprint.name: match.score})
        for match in sorted(matches, key=lambda match: -match.score)
        for hit in pages.resolve(db, {match.item: match.score}, condition)
    ]
    best = Hits(pages.page(hits, limit), coverage(db, condition.folders, [recipe]))
    return best.out_of(sum(hit.good for hit in hits), exact=False)
