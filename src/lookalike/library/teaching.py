"""Teaching a library concepts."""

from __future__ import annotations

import numpy as np

from lookalike.errors import UsageError
from lookalike.library.base import Base
from lookalike.library.searching import Examples, liked_and_unliked
from lookalike.search import concepts, pages
from lookalike.search.concepts import Concept
from lookalike.search.hits import GOOD
from lookalike.store import tags, training_examples
from lookalike.store.catalogue import Db
from lookalike.store.conditions import Condition

SUGGESTIONS = 10


class Teaching(Base):
    def learn(
        self, name: str, like: Examples | None = None, unlike: Examples | None = None
    ) -> Concept:
        """Add examples to a concept, and say how well it is known. With none, only say that."""
        name, (wanted, unwanted) = tags.normal(name), liked_and_unliked(like, unlike)
        with self._searcher() as searcher:
            if searcher.is_empty:
                raise UsageError("The library is empty. Index a folder, then teach it.")
            liked = [concepts.mark(searcher, example, True) for example in wanted]
            unliked = [concepts.mark(searcher, example, False) for example in unwanted]
        for example, mark in zip(unwanted, unliked, strict=True):
            if any(mark.subject == other.subject for other in liked):
                raise UsageError(f"{example.path} is both liked and unliked.")
        if liked or unliked:
            with self._catalogue.writing() as db:
                for mark in (*liked, *unliked):
                    training_examples.save(db, name, mark)
                _check_taught(db, name)
            self._catalogue.sync()
        return self._described(name)

    def _described(self, name: str) -> Concept:
        with self._searcher() as searcher:
            _check_taught(searcher.db, name)
            learned, ranking = concepts.trained(searcher, name), concepts.ranking(searcher, name)
            unmarked = ~np.isin(ranking.items, list(training_examples.items(searcher.db, name)))
            doubt = 1 - np.abs(2 * ranking.scores[unmarked] - 1)
            unsure = pages.best(
                searcher.db, ranking.items[unmarked], doubt, Condition(), SUGGESTIONS
            )
            return Concept(
                name,
                *training_examples.counts(searcher.db)[name],
                learned.precision,
                learned.recall,
                int(np.count_nonzero(ranking.scores >= GOOD)),
                [ranking.rescored(hit) for hit in unsure],
            )

    def unlearn(self, name: str) -> None:
        """Forget a concept and its examples. Those below it stay."""
        with self._catalogue.writing() as db:
            if not training_examples.delete(db, tags.normal(name)):
                raise UsageError(f"There is no concept {name!r}.")

    def concepts(self) -> dict[str, tuple[int, int]]:
        """Each concept, with its numbers of liked and unliked examples."""
        with self._catalogue.reading() as db:
            return training_examples.counts(db)


def _check_taught(db: Db, name: str) -> None:
    liked, _ = training_examples.counts(db).get(name, (0, 0))
    if not liked:
        raise UsageError(f"The concept {name!r} needs an example that is like it.")
