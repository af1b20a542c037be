"""Scoring by keypoints: votes of visual words, and geometric re-ranking."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.errors import UsageError
from lookalike.features.keypoints import Keypoints
from lookalike.indexes import match_graph
from lookalike.indexes.points import POINT
from lookalike.search.examples import Example, items_of
from lookalike.search.fusion import NONE
from lookalike.search.geometric.locator import NEGLIGIBLE, PATIENCE, Locator
from lookalike.search.geometric.verification import outlined
from lookalike.search.geometric.views import Subject
from lookalike.search.hits import GOOD, Hit, confidence
from lookalike.search.rankings import Ranking
from lookalike.search.scorers.base import Evidence, Part, Request, Role, Scored, Scorer
from lookalike.store import contents

INLIER_WEIGHT = 0.1
VOTE_WEIGHT = 0.08
LINK_WEIGHT = 0.25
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
        self._match(request, request.query.like, NONE)
        items, votes = self._votes()
        strengths = self._strengths(items)
        scores = np.where(strengths >= 1, confidence(strengths), 0.99 * GOOD * votes)
        parts = {self.feature.name: scores}
        return [Scored(Ranking(items, scores, parts, [self._locator.recipe], [self._outlined]))]

    def examine(self, request: Request, items: Ids, cosines: Floats) -> Ids:
        if request.allowed is not None:
            passes = np.isin(items, request.allowed)
            items, cosines = items[passes], cosines[passes]
        hints = items[np.argsort(-cosines, kind="stable")[:HINTS]]
        self._match(request, request.query.like[:MOST_EXAMPLES], hints)
        return np.array(list(self._locator.evidence), np.int64)

    def evidence(self, request: Request, items: Ids, cosines: Floats) -> Evidence:
        strengths = self._strengths(items)
        support = request.query.weight(self.feature) * self._support(items, strengths)
        # With no other view verified, the example may stand for a kind, of which links say nothing.
        views = np.setdiff1d(
            items[strengths >= 1], items_of(request.searcher.db, request.query.like)
        )
        is_linked = self.feature.expansion and len(views)
        return Evidence(
            confidence(strengths),
            support,
            strengths >= 1,
            [self._locator.recipe],
            [self._outlined],
            links=partial(self._links, request) if is_linked else None,
        )

    def _links(self, request: Request, items: Ids) -> Floats:
        db, recipe = request.searcher.db, self._locator.recipe
        stored = (contents.value(db, item, recipe) or b"" for item in items.tolist())
        strengths = match_graph.links([np.frombuffer(data, POINT) for data in stored])
        return np.asarray(LINK_WEIGHT * request.query.weight(self.feature) * strengths)

    def _match(self, request: Request, examples: Sequence[Example], hints: Ids) -> None:
        """Run the first pass of `locate` for each example, and check the items in `hints` too."""
        self._locator = locator = Locator(request.searcher, self.feature, request.allowed)
        self._rankings = []
        for example in examples:
            item = example.item(request.searcher.db)
            if item and (stored := locator.stored_view(item)):
                view, target = stored
            else:
                subject = Subject(example, self.feature)
                view, target = subject.plain, subject.target
            self._rankings.append(locator.sweep(view, target, request.limit, PATIENCE))
            for hint in hints.tolist():
                locator.check(view, target, hint)

    def _strengths(self, items: Ids) -> Floats:
        """Each item's geometric evidence, from 0. It is verified from 1."""
        strengths = np.zeros(len(items), np.float32)
        evidence = self._locator.evidence
        for row in np.flatnonzero(np.isin(items, list(evidence))):
            strengths[row] = self._locator.strength(evidence[int(items[row])])
        return strengths

    def _support(self, items: Ids, strengths: Floats) -> Floats:
        """What even unverified evidence adds to each item's cosine: a scene is seldom one plane."""
        support = INLIER_WEIGHT * np.log(np.maximum(strengths / NEGLIGIBLE, 1))
        voted, votes = self._votes()
        if len(votes) > CHANCE_RANK:
            _, rows, places = np.intersect1d(items, voted, assume_unique=True, return_indices=True)
            by_chance = np.partition(votes, -CHANCE_RANK - 1)[-CHANCE_RANK - 1]
            support[rows] += VOTE_WEIGHT * np.log(np.maximum(votes[places] / by_chance, 1))
        return np.asarray(support, np.float32)

    def _votes(self) -> tuple[Ids, Floats]:
        """The items that share visual words with an example, and their scores from 0 to 1."""
        scores = np.max([row / row.max(initial=1e-9) for row in self._rankings], axis=0)
        order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        items, best = np.unique(self._locator.items[order], return_index=True)
        return items, scores[order[best]]

    def _outlined(self, hit: Hit) -> Hit:
        evidence = self._locator.evidence.get(hit.item)
        return (
            outlined(hit, evidence) if evidence and self._locator.strength(evidence) >= 1 else hit
        )
