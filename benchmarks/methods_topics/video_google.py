"""The claims of Sivic and Zisserman (2003)."""

from functools import cache, partial

import numpy as np

from lookalike.indexes import bags
from lookalike.indexes.vectors import unit_rows
from lookalike.matching import homography

from .bench import compare
from .points import Bags, Collection
from .trees import TASKS, trained

STOPPED = 0.05  # the commonest share of the words
SHORTLIST = 40
OTHERS = 77  # pictures beside the landmarks' own, for the detectors that are slow
KINDS = [("dog",), ("harris",), ("mser",), ("harris", "mser"), ("dog", "mser"), ("dog", "harris")]


def weighting(bench):
    """tf-idf against plain counts, and stop lists."""
    for task in TASKS:
        collection = Collection.of(bench, task)
        for bagged in (Bags(collection), Bags(collection, trained(bench, 4096))):
            compare(f"{task}, {len(bagged.tree):,} words: mAP", _weightings(bagged))


def _weightings(bagged):
    frequencies, idf = bagged.index.frequencies, bagged.index.idf
    unstopped = np.log1p(len(bagged.words) / np.maximum(frequencies, 1))
    used = np.flatnonzero(frequencies)
    used = used[np.argsort(frequencies[used], kind="stable")]
    passed = np.zeros(len(idf))
    passed[used[: -round(STOPPED * len(used))]] = 1
    weights = {
        "tf-idf, with no stop list": unstopped,
        "plain counts": np.ones(len(idf)),
        "plain counts, with a stop list": passed,
        "tf-idf, with a stop list": unstopped * passed,
        f"scoring=tfidf, which stops {np.count_nonzero(idf == 0)} words": idf,
    }
    rows = {
        name: bagged.precisions(partial(bags.tfidf_cosine, idf=weight))
        for name, weight in weights.items()
    }
    return rows | {
        "scoring=voting": bagged.precisions(bags.normalised_votes),
        "scoring=signatures": bagged.by_signatures(),
    }


def consistency(bench):
    """The first of the tf-idf ranking, ranked again by their matches."""
    compare("buildings: mAP", _reranked(Bags(Collection.of(bench, "buildings"))))


def _reranked(bagged):
    collection = bagged.collection

    @cache
    def counted(row, inside):
        """(4, pictures): the tf-idf scores, and the shortlist's matches that pass each test."""
        inside = np.frombuffer(inside, bool)
        scores = bags.tfidf_cosine(bagged.counts, bagged.words[row][inside], bagged.index.idf)
        counts = np.zeros((4, len(scores)))
        for other in np.argsort(-scores)[:SHORTLIST]:
            counts[1:, other] = _matches(collection.points[row][inside], collection.points[other])
        return counts + scores

    names = "tf-idf", "all matches", "spatially consistent matches", "inliers of a homography"
    return {
        name: collection.precisions(lambda row, inside, n=n: counted(row, inside.tobytes())[n])
        for n, name in enumerate(names)
    }


def _matches(first, second):
    units = (unit_rows(points.descriptors.astype(np.float32)) for points in (first, second))
    ours, theirs = homography.distinctive_pairs(*units)
    frames = first.frames[ours], second.frames[theirs]
    fit = homography.fit(*frames)
    inliers = fit.inliers.sum() if fit else 0
    return len(ours), homography.neighbourhood_agrees(*frames).sum(), inliers


def detectors(bench):
    """Two kinds of region against one, with all the points of both, and with half of each."""
    choices = [(kinds, None) for kinds in KINDS] + [(k, 500) for k in KINDS if len(k) > 1]
    by_tfidf, by_signatures = {}, {}
    for kinds, each in choices:
        bagged = Bags(Collection.of(bench, "buildings", kinds, each, OTHERS))
        name = f"{'+'.join(kinds)}, {np.mean(list(map(len, bagged.words))):.0f} points"
        by_tfidf[name] = bagged.precisions(partial(bags.tfidf_cosine, idf=bagged.index.idf))
        by_signatures[name] = bagged.by_signatures()
    compare("buildings, tf-idf: mAP", by_tfidf)
    compare("buildings, signatures: mAP", by_signatures)
