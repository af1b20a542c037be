"""Scoring shots by how they move."""

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.errors import UsageError
from lookalike.features.base import with_vectors
from lookalike.features.motion import Motion
from lookalike.media.kinds import Kind
from lookalike.search.hits import GOOD
from lookalike.search.rankings import Ranking
from lookalike.search.scorers.base import Evidence, Part, Request, Role, Scored, Scorer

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
        """How like the first example each item moves; None if it is no clip. Stills get GOOD."""
        searcher, feature, example = request.searcher, self.feature, request.query.like[0]
        if example.kind(searcher.db) != Kind.VIDEO:
            return None
        recipe, vectors = searcher.recipe(feature), searcher.vectors(feature)
        scores = np.full(len(items), GOOD, np.float32)
        _, ours, rows = np.intersect1d(items, vectors.items, return_indices=True)
        if len(rows):
            wanted = np.median(np.array(example.values(searcher.db, feature, recipe), "f4"), axis=0)
            scores[ours] = feature.similarity(vectors.take(rows), wanted)
        return scores
