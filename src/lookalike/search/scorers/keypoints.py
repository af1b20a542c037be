"""Scoring by keypoints: votes of visual words, and geometric re-ranking."""

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.errors import UsageError
from lookalike.features.keypoints import Keypoints
from lookalike.geometry import Box
from lookalike.search.examples import Example
from lookalike.search.fusion import NONE
from lookalike.search.geometric.locator import PATIENCE, Locator
from lookalike.search.geometric.verification import outlined
from lookalike.search.geometric.views import Subject, View
from lookalike.search.hits import GOOD, Hit, confidence
from lookalike.search.rankings import Ranking
from lookalike.search.scorers.base import (
    Evidence,
    Part,
    Request,
    Role,
    Scored,
    Scorer,
)
from lookalike.search.searcher import Searcher

INLIER_WEIGHT, LEAST_STRENGTH = 0.1, 0.5
VOTE_WEIGHT = 0.08
CHANCE_RANK = 20  # whose score in the inverted file is taken for what chance gives
MOST_EXAMPLES = 3  # to verify; with more, the user is describing a kind of thing
HINTS = 8  # of the leader's best, which are verified whatever their visual words say


class KeypointsScorer(Scorer[Keypoints]):
    role = Role.LEAD
    priority = 30
    has_own_index = True

    def score(self, request: Request, part: Part) -> list[Scored]:
        if request.query.unlike:
            raise UsageError("Examples to avoid need a feature other than keypoints.")
        matches = Matches(request, self.feature, request.query.like, NONE)
        items, votes = matches.votes()
        strengths = matches.strengths(items)
        scores = np.where(strengths >= 1, confidence(strengths), 0.99 * GOOD * votes)
        parts = {self.feature.name: scores}
        return [Scored(Ranking(items, scores, parts, [matches.recipe], [matches.outlined]))]

    def examine(self, request: Request, items: Ids, cosines: Floats) -> Ids:
        if request.allowed is not None:
            passes = np.isin(items, request.allowed)
            items, cosines = items[passes], cosines[passes]
        hints = items[np.argsort(-cosines, kind="stable")[:HINTS]]
        self._matches = Matches(request, self.feature, request.query.like[:MOST_EXAMPLES], hints)
        return self._matches.checked

    def evidence(self, request: Request, items: Ids, cosines: Floats) -> Evidence:
        matches = self._matches
        strengths = matches.strengths(items)
        support = request.query.weight(self.feature) * matches.support(items)
        return Evidence(
            confidence(strengths), support, strengths >= 1, [matches.recipe], [matches.outlined]
        )


class Matches:
    """The first pass of `locate` for each example, which also checks the items in `hints`."""

    def __init__(
        self, request: Request, feature: Keypoints, examples: Sequence[Example], hints: Ids
    ) -> None:
        searcher, allowed, limit = request.searcher, request.allowed, request.limit
        self._locator = locator = Locator(searcher, feature, allowed)
        self.recipe = locator.recipe
        self._rankings = []
        for example in examples:
            view, region = self._view(searcher, feature, example)
            self._rankings.append(locator.sweep(view, region, limit, PATIENCE))
            for item in hints.tolist():
                locator.check(view, region, item)

    @property
    def checked(self) -> Ids:
        return np.array(list(self._locator.evidence), np.int64)

    def strengths(self, items: Ids) -> Floats:
        """Each item's geometric evidence, from 0. It is verified from 1."""
        strengths = np.zeros(len(items), np.float32)
        evidence = self._locator.evidence
        for row in np.flatnonzero(np.isin(items, list(evidence))):
            strengths[row] = self._locator.strength(evidence[int(items[row])])
        return strengths

    def support(self, items: Ids) -> Floats:
        """What even unverified evidence adds to each item's cosine: a scene is seldom one plane."""
        support = INLIER_WEIGHT * np.log(np.maximum(self.strengths(items) / LEAST_STRENGTH, 1))
        voted, votes = self.votes()
        if len(votes) > CHANCE_RANK:
            _, rows, places = np.intersect1d(items, voted, assume_unique=True, return_indices=True)
            by_chance = np.partition(votes, -CHANCE_RANK - 1)[-CHANCE_RANK - 1]
            support[rows] += VOTE_WEIGHT * np.log(np.maximum(votes[places] / by_chance, 1))
        return np.asarray(support, np.float32)

    def votes(self) -> tuple[Ids, Floats]:
        """The items that share visual words with an example, and their scores from 0 to 1."""
        scores = np.max([row / row.max(initial=1e-9) for row in self._rankings], axis=0)
        order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        items, best = np.unique(self._locator.items[order], return_index=True)
        return items, scores[order[best]]

    def outlined(self, hit: Hit) -> Hit:
        evidence = self._locator.evidence.get(hit.item)
        verified = evidence and self._locator.strength(evidence) >= 1
        return outlined(hit, evidence) if evidence and verified else hit

    def _view(self, searcher: Searcher, feature: Keypoints, example: Example) -> tuple[View, Box]:
        item = example.item(searcher.db)
        if item and (stored := self._locator.stored_view(item)):
            return stored
        subject = Subject(example, feature)
        return subject.plain, subject.region
