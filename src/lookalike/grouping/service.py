"""The steps of each grouping job, in order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lookalike.grouping import against, clusters, comparing, identities, sounds
from lookalike.grouping.comparing import Relations
from lookalike.grouping.corpus import Corpus, Shelf
from lookalike.grouping.duplicates import Duplicates
from lookalike.grouping.groups import COMPARED, SEEN, Groups, Pairing
from lookalike.grouping.links import Link
from lookalike.ingest.report import Progress
from lookalike.retrieval.locating.locator import Locator
from lookalike.store import contents
from lookalike.store.catalogue import Catalogue
from lookalike.store.coverage import Coverage, coverage
from lookalike.store.verdicts import Verdicts


@dataclass(frozen=True)
class Grouper:
    catalogue: Catalogue
    shelf: Shelf
    tell: Callable[[Progress], None]

    def duplicates(self, similar: bool) -> Groups:
        corpus = Corpus([self.shelf], comparing.SINGLE)
        relations = self._relations(corpus)
        self._add_other_kinds(corpus.shelves, relations)
        found = Duplicates(self.shelf, relations)
        groups = found.groups() + (found.similar() if similar else [])
        return Groups(
            groups,
            self._coverage(corpus, others=True),
            sorted(found.stretches(), key=lambda s: (s.paths, s.starts)),
            relations.unverified,
        )

    def extras(self, copies: bool, keep: Sequence[Path]) -> list[Path]:
        relations = (
            self._relations(Corpus([self.shelf], comparing.SINGLE)) if copies else Relations()
        )
        return Duplicates(self.shelf, relations).extras(copies, keep)

    def against(self, card: Shelf, similar: bool) -> list[Pairing]:
        corpus = Corpus([self.shelf, card], comparing.SINGLE)
        with Verdicts(None, comparing.METHOD) as verdicts:
            relations = comparing.compare(corpus, verdicts, self.tell)
        self._add_other_kinds(corpus.shelves, relations)
        return list(against.pairings(self.shelf, card, relations, similar))

    def clusters(self) -> Groups:
        corpus, sources = Corpus([self.shelf]), self.shelf.sources
        if not len(corpus):
            return Groups([], self._coverage(corpus))
        if not (feature := corpus.keypoints):
            raise sources.lacking("keypoints")
        locator = Locator(sources, feature, self.shelf.condition.items(sources.db))
        with Verdicts(self.catalogue, f"{clusters.METHOD} {feature.recipe}") as verdicts:
            groups = clusters.Clusters(corpus, locator, verdicts).find(self.tell)
        return Groups(groups, self._coverage(corpus))

    def _relations(self, corpus: Corpus) -> Relations:
        # A verdict reached without some feature must not outlive its arrival.
        method = " ".join([comparing.METHOD, *sorted(corpus.features.keys() & SEEN)])
        with Verdicts(self.catalogue, method) as verdicts:
            return comparing.compare(corpus, verdicts, self.tell)

    def _add_other_kinds(self, shelves: Sequence[Shelf], relations: Relations) -> None:
        sounds.compare(shelves, relations, self.tell)
        relations.links.update(dict.fromkeys(identities.equal(shelves), Link(True)))

    def _coverage(self, corpus: Corpus, others: bool = False) -> Coverage | None:
        held = set(contents.kinds(self.shelf.sources.db)) if others else set()
        used = (
            feature
            for name, feature in corpus.features.items()
            if (len(corpus) if name in SEEN else name in COMPARED and held & {*feature.kinds})
        )
        recipes = map(self.shelf.sources.recipe, used)
        return coverage(self.shelf.sources.db, self.shelf.condition.folders, recipes)
