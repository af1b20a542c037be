"""The steps of each grouping job, in order."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lookalike.errors import LibraryError
from lookalike.grouping import (
    against,
    clusters,
    comparing,
    confirming,
    holdings,
    identities,
    sounds,
)
from lookalike.grouping.corpus import Corpus, Shelf
from lookalike.grouping.duplicates import Duplicates, Judge
from lookalike.grouping.groups import COMPARED, SEEN, Group, Groups, Pairing
from lookalike.grouping.judging import StillJudge
from lookalike.grouping.links import Link
from lookalike.grouping.relations import Relations
from lookalike.ingest import names
from lookalike.ingest.report import Progress
from lookalike.retrieval.locating.locator import Locator
from lookalike.store import contents, files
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
        with (
            self._verdicts(corpus) as verdicts,
            Verdicts(self.catalogue, confirming.METHOD) as confirmed,
        ):
            relations = comparing.compare(corpus, verdicts, self.tell, confirmed)
            self._add_other_kinds(corpus.shelves, relations, confirmed)
            found = self._duplicates(relations, StillJudge(corpus, verdicts))
            groups = found.groups() + (found.similar() if similar else [])
        return Groups(
            groups,
            self._coverage(corpus, others=True),
            sorted(found.stretches(), key=lambda s: (s.paths, s.starts)),
            relations.unverified + len(found.changed),
        )

    def extras(self, copies: bool, keep: Sequence[Path]) -> list[Path]:
        if copies:
            stills = replace(self.shelf, condition=self.shelf.condition.of_kinds(["image"]))
            corpus = Corpus([stills], comparing.SINGLE)  # of other kinds, only identical files go
            with self._verdicts(corpus) as verdicts:
                relations = comparing.compare(corpus, verdicts, self.tell)
                judge = StillJudge(corpus, verdicts)
                groups = self._duplicates(relations, judge).groups(keep)
        else:
            groups = self._duplicates(Relations(), lambda *_: None).groups(keep)
        return sorted(path for group in groups for path in group.spare_paths)

    def spare_now(self, group: Group) -> list[Path]:
        """Of a group's spare paths, those that the rule still gives."""
        db = self.shelf.sources.db
        sets_in = functools.cache(holdings.file_sets)
        paths = {p for path in group.paths for p in sets_in(path.parent).get(path, [path])}
        rows = filter(None, (names.file_at(db, path) for path in paths))
        shelf = replace(self.shelf, condition=self.shelf.condition.among("file.id", rows))
        still_spare = set(replace(self, shelf=shelf).extras(copies=True, keep=()))
        return [path for path in group.spare_paths if path in still_spare]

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

    def _verdicts(self, corpus: Corpus) -> Verdicts:
        # A verdict reached without some feature must not outlive its arrival.
        method = " ".join([comparing.METHOD, *sorted(corpus.features.keys() & SEEN)])
        return Verdicts(self.catalogue, method)

    def _duplicates(self, relations: Relations, judge: Judge) -> Duplicates:
        found = Duplicates(self.shelf, relations, judge, self.tell)
        if found.changed:  # perhaps at the same size and time, which no scan would notice
            with suppress(LibraryError), self.catalogue.writing() as db:  # it may be read-only
                files.mark_changed(db, [file.hit.file for file in found.changed])
        return found

    def _add_other_kinds(
        self, shelves: Sequence[Shelf], relations: Relations, confirmed: Verdicts | None = None
    ) -> None:
        sounds.compare(shelves, relations, self.tell, confirmed)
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
