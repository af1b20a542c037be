"""Verdicts on chosen pairs of stills."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np

from lookalike.grouping import stills
from lookalike.grouping.corpus import Corpus, UnreachableError
from lookalike.grouping.links import Link
from lookalike.store.verdicts import Verdicts


class StillJudge:
    """Gives the link between two stills of a corpus, by content id, and saves the verdict."""

    def __init__(self, corpus: Corpus, verdicts: Verdicts) -> None:
        self._corpus, self._verdicts = corpus, verdicts
        rows = np.flatnonzero(np.isnan(corpus.times))
        self._rows = dict(zip(corpus.contents[rows].tolist(), rows.tolist(), strict=True))

    def __call__(self, first: int, second: int) -> Link | None:
        if first not in self._rows or second not in self._rows:
            return None
        if first > second:
            link = self(second, first)
            return link and link.reversed()
        rows = self._rows[first], self._rows[second]
        items = int(self._corpus.items[rows[0]]), int(self._corpus.items[rows[1]])
        if items not in self._verdicts.known:
            try:
                link = stills.judge(self._corpus, *rows)
            except UnreachableError:
                return None
            self._verdicts.add(*items, link and asdict(link))
        value = self._verdicts.known[items]
        return Link.load(value) if value else None
