"""Scoring shots by how they move."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, partial, reduce
from importlib import import_module
from statistics import fmean
from typing import ClassVar, Generic, NamedTuple, TypeVar, Any, cast

import numpy as np
from numpy.typing import NDArray

from lookalike import palette
from lookalike.arrays import Array, Floats, Ids
from lookalike.errors import UsageError
from lookalike.features import USUAL_FOR
from lookalike.features.base import Feature, Metric, MetricFeature, PaletteMetric, SketchMetric, TextFeature, VectorFeature, Vectorial, with_vectors
from lookalike.indexes.metric import points, roots, spread
from lookalike.indexes.vectors import Vectors, unit_rows
from lookalike.media.kinds import Kind
from lookalike.media.picture import Resolution
from lookalike.search.examples import Example, items_of
from lookalike.search.fusion import NONE, fuse, without
from lookalike.search.hits import GOOD, Hit, confidence
from lookalike.search.query import PARTS, Query
from lookalike.search.rankings import Distances, Ranking, calibrated, chance, in_order
from lookalike.search.searcher import Searcher
from lookalike.search.scorers.base import Candidates, Evidence, Part, Placing, Request, Role, Scored, Scorer, VectorScorer, pooled, scorer_of, vector_scorer_of
from lookalike.features.motion import Motion

SUPPORT = 0.1  # added to a cosine for each unit of score above GOOD


class MotionScorer(Scorer[Motion]):
    priority = 40

    def role_in(self, request: Request, part: Part) -> Role:
        is_led = any(scorer.role is Role.LEAD for scorer in request.scorers(part.name))
        is_joint = request.query.fusion == "early" and with_vectors(request.features)
        return Role.RERANK if is_led or is_joint else Role.FALLBACK

    def score(self, request: Request, part: Part) -> list[Scored]:
        recipe = request.searcher.recipe(self.feature)
        items = request.searcher.vectors(self.feature).items
        if (scores := self._scores(request, items)) is None:
            raise UsageError("Searching by motion needs a video as the example.")
        return [Scored(Ranking(items, scores, {self.feature.name: scores}, [recipe]))]

    def evidence(self, request: Request, items: Ids, cosines: Floats) -> Evidence | None:
        if (scores := self._scores(request, items)) is None:
            return None
        return Evidence(scores, request.query.weight(self.feature) * SUPPORT * (scores - GOOD))

    def _scores(self, request: Request, items: Ids) -> Floats | None:
        """How like the first example each item moves, or None if that is no clip. Stills get GOOD."""
        searcher, feature, example = request.searcher, self.feature, request.query.like[0]
        if example.kind(searcher.db) != Kind.VIDEO:
            return None
        recipe, vectors = searcher.recipe(feature), searcher.vectors(feature)
        scores = np.full(len(items), GOOD, np.float32)
        _, ours, rows = np.intersect1d(items, vectors.items, return_indices=True)
        if len(rows):
            wanted = np.median(np.array(example.values(searcher.db, feature, recipe), "f4"), axis=0)
            scores[ours] = feature.likeness(vectors.take(rows), wanted)
        return scores
