"""A task's pictures as points and as bags of visual words, with no library."""

import random
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from lookalike.descriptors.sift import Points
from lookalike.features.keypoints import INDEX_PATHS, Keypoints
from lookalike.indexes.points import MOST_WORDS, POINT
from lookalike.indexes.vocabulary import Vocabulary
from lookalike.indexes.votes import Voters

from .bench import Bench, by_score, picture

GENERIC = Keypoints().tree


def detected(bench, paths, detector="dog"):
    """Each picture's points, best first, with the scale at which they were found."""
    feature = Keypoints(detectors=detector)

    def detect(path):
        grey = feature.grey(whole := picture(path, feature))
        return feature.detect(grey), grey.shape[1] / whole.size[0]

    return [bench.kept(f"{detector}/{p.parent.name}/{p.name}", partial(detect, p)) for p in paths]


@dataclass(frozen=True)
class Collection:
    bench: Bench
    paths: list
    points: list
    scales: list
    queries: list

    @classmethod
    def of(cls, bench, task, detectors=("dog",), each=None, others=None):
        """The pictures of a task, with `each` points of every detector, or all of them.

        Given a number of `others`, only so many of the pictures that answer no query are drawn.
        """
        paths, queries = bench.files(task), bench.task(task)["queries"]
        if others is not None:
            needed = {bench.data / name for q in queries for name in (q["like"], *q["relevant"])}
            rest = [path for path in paths if path not in needed]
            paths = sorted([*needed, *random.Random(0).sample(rest, others)])
        found = [detected(bench, paths, detector) for detector in detectors]
        points = [Points.joined([p[:each] for p, _ in kinds]) for kinds in zip(*found, strict=True)]
        scales = [scale for _, scale in found[0]]
        return cls(bench, paths, points, scales, queries)

    def row(self, name):
        return self.paths.index(self.bench.data / name)

    def asked(self, query):
        """The row of a query's picture, and which of its points are in the query's box."""
        row = self.row(query["like"])
        box = np.multiply(query.get("box") or (0, 0, np.inf, np.inf), self.scales[row])
        offsets = self.points[row].frames[:, :2] - box[:2]
        return row, ((offsets >= 0) & (offsets <= box[2:])).all(axis=1)

    def precisions(self, score):
        """Each query's average precision, where `score(row, inside)` scores every picture."""
        return [
            self.bench.precision_of(query, by_score(self.paths, score(*self.asked(query))))
            for query in self.queries
        ]


@dataclass(frozen=True)
class Bags:
    """A collection in one vocabulary, searched by some number of best paths."""

    collection: Collection
    tree: Vocabulary = GENERIC
    paths: int = INDEX_PATHS

    @cached_property
    def words(self):
        return [self.tree.lookup(p.descriptors, self.paths)[1] for p in self.collection.points]

    @cached_property
    def voters(self):
        values = [np.zeros(len(words), POINT) for words in self.words]
        for value, words, points in zip(values, self.words, self.collection.points, strict=True):
            value["word"] = words
            value["signature"] = self.tree.signatures(points.descriptors, words)
        return Voters(values)

    @cached_property
    def counts(self):
        """(pictures, words), with a row for a blank picture too."""
        rows = np.repeat(np.arange(len(self.words)), [len(words) for words in self.words])
        entries = np.ones(len(rows), np.float32), (rows, np.concatenate(self.words))
        return sparse.csr_array(entries, shape=(len(self.words), MOST_WORDS))

    def precisions(self, score):
        """Each query's average precision, where `score(counts, words)` scores every picture."""
        return self.collection.precisions(
            lambda row, inside: score(self.counts, self.words[row][inside])
        )

    def by_signatures(self):
        """Each query's average precision under the default scoring, with one word a point."""
        idf = self.voters.own_idf()

        def score(row, inside):
            descriptors = self.collection.points[row].descriptors[inside]
            words = self.words[row][inside]
            return self.voters.score(words, self.tree.signatures(descriptors, words), idf)

        return self.collection.precisions(score)
