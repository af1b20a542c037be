"""Scoring by an embedding's cosines, re-ranked by the evidence of other features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats, Ids
from lookalike.features.base import TextFeature, VectorFeature
from lookalike.indexes.vectors import Vectors, unit_rows
from lookalike.search.examples import Example
from lookalike.search.fusion import NONE
from lookalike.search.hits import GOOD, Hit
from lookalike.search.rankings import Distances, Ranking, chance, estimated, in_order
from lookalike.search.scorers import reranking, sketches
from lookalike.search.scorers.base import (
    Candidates,
    Evidence,
    Opinion,
    Part,
    Placing,
    Request,
    Role,
    Scored,
    VectorScorer,
)
from lookalike.search.scorers.rocchio import Rocchio
from lookalike.search.searcher import Searcher

SAME_OBJECT = 0.9  # where a feature verifies matches, only those score above this
MOST_PROBES = 3  # examples that look for candidates on their own, beside their mean
AWAY = 0.5  # how far what is to be avoided turns a probe

E = TypeVar("E", bound=VectorFeature)
T = TypeVar("T", bound=TextFeature)


class EmbeddingScorer(VectorScorer[E]):
    role = Role.LEAD
    priority = 20

    def role_in(self, request: Request, part: Part) -> Role:
        return Role.JOIN if part.name == "sketch" else Role.LEAD

    def score(self, request: Request, part: Part) -> list[Scored]:
        if part.name == "sketch":
            return self._by_sketch(request)
        return [Scored(self._by_example(request))]

    def evidence(self, request: Request, items: Ids, cosines: Floats) -> Evidence:
        """Its own opinion of those of the leader's items that it has."""
        held = request.searcher.vectors(self.feature).items
        _, rows, held_rows = np.intersect1d(items, held, return_indices=True)
        support, own = np.zeros_like(cosines), np.full_like(cosines, np.nan)
        if not len(rows):
            return Evidence(chance(self.feature.example_odds(cosines)), support)
        rocchio = self._rocchio(request)
        positions = np.zeros(len(items), np.int64)
        own[rows], positions[rows] = rocchio.cosines[held_rows], held_rows

        def around(some: Ids) -> Floats:
            found = np.full((len(some), len(items)), np.nan, np.float32)
            found[:, rows] = rocchio.around(positions[some])[:, held_rows]
            return found

        def merits(verified: NDArray[np.bool_], support: Floats) -> Floats:
            is_verified, held_support = np.zeros(len(held), bool), np.zeros(len(held), np.float32)
            is_verified[held_rows], held_support[held_rows] = verified[rows], support[rows]
            merit = own.copy()
            merit[rows] = self._merits(rocchio, is_verified, held_support)[held_rows]
            return merit

        scores = chance(self.feature.example_odds(np.where(np.isnan(own), cosines, own)))
        return Evidence(scores, support, opinion=Opinion(self.feature, own, around, merits))

    def candidates(self, request: Request) -> list[Candidates]:
        vectors = request.searcher.vectors(self.feature)
        probes = self._probes(request) if len(vectors) else []
        return [partial(vectors.best, probe) for probe in probes]

    def first_pass(self, request: Request, part: Part) -> Ranking | None:
        searcher, feature, sketch = request.searcher, self.feature, request.query.sketch
        if not (sketch and len(vectors := searcher.vectors(feature))):
            return None
        values = sketch.values(searcher.db, feature, searcher.recipe(feature))
        cosines = sketches.estimates(feature, feature.space(vectors), values)
        return estimated(vectors.items, 1 - cosines)

    def measure(self, request: Request) -> tuple[Floats, Floats]:
        cosines = self._rocchio(request).cosines
        return np.maximum(1 - cosines, 0), chance(self.feature.example_odds(cosines))

    def between(self, vectors: Vectors, rows: Floats, count: int) -> Floats:
        directions = self.feature.space(vectors).directions(rows)
        return np.asarray(1 - directions[:count] @ directions.T)

    def directions(self, vectors: Vectors, sample_size: int) -> Callable[[Floats], Floats]:
        return self.feature.space(vectors).directions

    def placing(self, vectors: Vectors, sample: Floats) -> Placing:
        return Placing(self.feature.space(vectors).directions, sample.shape[1], faithful=True)

    def avoidance(self, request: Request, scores: Floats) -> Floats:
        return self._rocchio(request).avoidance(scores)

    def _by_example(self, request: Request) -> Ranking:
        """This embedding decides how many hits are good, and the evidence helps to order them."""
        searcher, feature = request.searcher, self.feature
        recipes = [searcher.recipe(f) for f in request.features if f.is_embedding]
        items = searcher.vectors(feature).items
        if not len(items):
            return Ranking(items, np.empty(0, np.float32), recipes=recipes)
        rocchio = self._rocchio(request)
        others = [other for other in request.scorers("like") if other.feature is not feature]
        seen = np.concatenate([NONE, *(o.examine(request, items, rocchio.cosines) for o in others)])
        if searcher.shortlist and len(seen):  # to an embedding, a small object is unlike its scene
            whole, best, typical = searcher.shortlist
            request = replace(request, searcher=whole.narrowed(np.union1d(best, seen), typical))
            items, rocchio = request.searcher.vectors(feature).items, self._rocchio(request)

        cosines, contrast = rocchio.cosines, rocchio.contrast()
        unmarked = chance(feature.example_odds(cosines))
        avoidance = rocchio.avoidance(unmarked)
        parts = {feature.name: unmarked * np.exp(-avoidance)}
        support, proofs = np.zeros(len(items), np.float32), []
        annotators: list[Callable[[Hit], Hit]] = []
        opinions = [Opinion(feature, cosines, rocchio.around, partial(self._merits, rocchio))]
        graphs = []
        for other in others:
            if evidence := other.evidence(request, items, cosines):
                parts[other.feature.name] = evidence.scores
                support += evidence.support
                recipes += evidence.recipes
                annotators += evidence.annotators
                if evidence.verified is not None:
                    proofs.append(evidence.verified)
                if evidence.opinion:
                    opinions.append(evidence.opinion)
                if evidence.links:
                    graphs.append(evidence.links)
        verified = np.any(proofs, axis=0) & (avoidance + contrast == 0)
        merit = reranking.agreed(request.query, opinions, verified, support, bool(proofs))
        for links in graphs:
            merit = reranking.over_graph(merit, verified, items, links)
        log_chances = -np.logaddexp(0, contrast - feature.example_odds(merit))
        chances = in_order(parts[feature.name], log_chances - avoidance)
        scores = _verified_first(chances, verified, merit) if proofs else chances
        return Ranking(items, scores, parts, recipes, annotators)

    def _merits(self, rocchio: Rocchio, verified: NDArray[np.bool_], support: Floats) -> Floats:
        if self.feature.is_imported:  # query expansion is tuned to our own embeddings
            return np.asarray(rocchio.cosines + support)
        return rocchio.refined(verified, support)

    def _by_sketch(self, request: Request) -> list[Scored]:
        searcher, feature, sketch = request.searcher, self.feature, request.query.sketch
        recipe, vectors = searcher.recipe(feature), searcher.vectors(feature)
        if not (sketch and len(vectors.items)):
            return []
        values = sketch.values(searcher.db, feature, recipe)
        cosines, factors = sketches.compare(feature, feature.space(vectors), values)
        distances = Distances(feature.name, [recipe], vectors.items, 1 - cosines, vectors.typical)
        return [Scored(distances.ranking, factors=factors)]

    def _rocchio(self, request: Request) -> Rocchio:
        searcher, query = request.searcher, request.query
        like, unlike = self._vectors(searcher, query.like), self._vectors(searcher, query.unlike)
        space = self.feature.space(searcher.vectors(self.feature))
        return Rocchio(space, like, unlike, [example.weight for example in query.like])

    def _vectors(self, searcher: Searcher, examples: Sequence[Example]) -> list[Floats]:
        recipe = searcher.recipe(self.feature)
        return [_mean(example.values(searcher.db, self.feature, recipe)) for example in examples]

    def _probes(self, request: Request) -> list[Floats]:
        """The directions along which the wanted parts of the query lie."""
        weighted = list(self._weighted_probes(request))
        wanted = [probe for probe, weight in weighted if weight > 0]
        avoided = [probe for probe, weight in weighted if weight < 0]
        if not wanted:
            return []
        if request.query.unlike:
            avoided.append(self._example_probes(request.searcher, request.query.unlike)[0])
        # What suits all may not be the best for any, and the best may all be what is to be avoided.
        together = np.mean(wanted, axis=0)
        probes = [*wanted, together] if len(wanted) > 1 else wanted
        return [*probes, together - AWAY * np.mean(avoided, axis=0)] if avoided else probes

    def _weighted_probes(self, request: Request) -> Iterator[tuple[Floats, float]]:
        query = request.query
        if query.like and (weight := query.weights.get("like", 1)):
            for probe in self._example_probes(request.searcher, query.like):
                yield probe, weight

    def _example_probes(self, searcher: Searcher, examples: Sequence[Example]) -> list[Floats]:
        """The examples' mean direction, and the vectors of the first few."""
        each = self._vectors(searcher, examples)
        directions = self.feature.space(searcher.vectors(self.feature)).directions(each)
        return [_mean(list(directions)), *each[:MOST_PROBES]]


class TextEmbeddingScorer(EmbeddingScorer[T]):
    """An embedding scorer that answers text too."""

    priority = 10

    def score(self, request: Request, part: Part) -> list[Scored]:
        if part.name != "text":
            return super().score(request, part)
        recipe = request.searcher.recipe(self.feature)
        vectors = request.searcher.vectors(self.feature)
        scores = np.empty(0, np.float32)
        if len(vectors.items):
            scores = chance(self.text_odds(request.searcher, part.text))
        return [Scored(Ranking(vectors.items, scores, {"text": scores}, [recipe]))]

    def text_odds(self, searcher: Searcher, text: str) -> Floats:
        """The log-odds that each item is a good match."""
        return self.feature.text_odds(searcher.vectors(self.feature), text)

    def measure(self, request: Request) -> tuple[Floats, Floats]:
        if not request.query.phrases:
            return super().measure(request)
        [text], vectors = request.query.phrases, request.searcher.vectors(self.feature)
        cosines = vectors.dot(self.feature.text_vector(text)[None])[0]
        return 1 - cosines, chance(self.text_odds(request.searcher, text))

    def _weighted_probes(self, request: Request) -> Iterator[tuple[Floats, float]]:
        for phrase, own_weight in request.query.phrases.items():
            if weight := own_weight * request.query.weights.get("text", 1):
                yield self.feature.text_vector(phrase), weight
        yield from super()._weighted_probes(request)


def _mean(vectors: Sequence[Array]) -> Floats:
    mean: Floats = unit_rows(np.array(vectors, np.float32).mean(axis=0, keepdims=True))[0]
    return mean


def _verified_first(chances: Floats, verified: NDArray[np.bool_], merit: Floats) -> Floats:
    kind = np.minimum(chances, GOOD + (chances - GOOD) * (SAME_OBJECT - GOOD) / (1 - GOOD))
    same = SAME_OBJECT + (1 - SAME_OBJECT) * np.tanh(np.maximum(merit, 0))
    return np.where(verified, same, kind).astype(np.float32)
