"""Teaching a library concepts."""

from __future__ import annotations

import numpy as np

from lookalike.errors import UsageError
from lookalike.library.base import Base
from lookalike.library.searching import Examples, liked_and_unliked
from lookalike.retrieval import pages
from lookalike.retrieval.filtering.filters import Condition
from lookalike.retrieval.hits import GOOD
from lookalike.retrieval.scoring import concepts
from lookalike.retrieval.scoring.concepts import Concept
from lookalike.store import marks, tags
from lookalike.store.catalogue import Db

SUGGESTIONS = 10


class Teaching(Base):
    def learn(
        self, name: str, like: Examples | None = None, unlike: Examples | None = None
    ) -> Concept:
        """Add examples to a concept, and say how well it is known. With none, only say that."""
        name, (wanted, unwanted) = tags.normal(name), liked_and_unliked(like, unlike)
        with self._sources() as sources:
            if sources.is_empty:
                raise UsageError("The library is empty. Index a folder, then teach it.")
            liked = [concepts.mark(sources, example, True) for example in wanted]
            unliked = [concepts.mark(sources, example, False) for example in unwanted]
        for example, mark in zip(unwanted, unliked, strict=True):
            if any(mark.subject == other.subject for other in liked):
                raise UsageError(f"{example.path} is both liked and unliked.")
        if liked or unliked:
            with self._catalogue.writing() as db:
                for mark in (*liked, *unliked):
                    marks.save(db, name, mark)
                _check_taught(db, name)
            self._catalogue.sync()
        return self._described(name)

    def _described(self, name: str) -> Concept:
        with self._sources() as sources:
            _check_taught(sources.db, name)
            learned, ranking = concepts.trained(sources, name), concepts.ranking(sources, name)
            unmarked = ~np.isin(ranking.items, list(marks.items(sources.db, name)))
            doubt = 1 - np.abs(2 * ranking.scores[unmarked] - 1)
            unsure = pages.best(
                sources.db, ranking.items[unmarked], doubt, Condition(), SUGGESTIONS
            )
            return Concept(
                name,
                *marks.counts(sources.db)[name],
                learned.precision,
                learned.recall,
                int(np.count_nonzero(ranking.scores >= GOOD)),
                [ranking.rescored(hit) for hit in unsure],
            )

    def unlearn(self, name: str) -> None:
        """Forget a concept and its examples. Those below it stay."""
        with self._catalogue.writing() as db:
            if not marks.delete(db, tags.normal(name)):
                raise UsageError(f"There is no concept {name!r}.")

    def concepts(self) -> dict[str, tuple[int, int]]:
        """Each concept, with its numbers of liked and unliked examples."""
        with self._catalogue.reading() as db:
            return marks.counts(db)


def _check_taught(db: Db, name: str) -> None:
    liked, _ = marks.counts(db).get(name, (0, 0))
    if not liked:
        raise UsageError(f"The concept {name!r} needs an example that is like it.")
