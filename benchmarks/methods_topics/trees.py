"""The claims of Nistér and Stewénius (2006), and the N best paths of Schindler et al. (2007)."""

from functools import partial

import numpy as np

from lookalike.indexes import bags, vocabulary
from lookalike.ingest.maintenance.vocabulary import DESCRIPTORS_A_WORD, Training

from .bench import compare
from .points import GENERIC, Bags, Collection, detected

TASKS = ("buildings", "scenes")
BRANCHING = 16
SIZES = (256, 4096, 65536)
PATHS = (1, 2, 4, 8)
SAMPLE = 1000  # descriptors whose nearest word is found by comparing all


def trained(bench, words):
    """A tree of half the unlabelled photos, from which the generic one was made too."""

    def train():
        found = detected(bench, bench.files("photos")[::2])
        descriptors = np.concatenate([points.descriptors for points, _ in found])
        return vocabulary.train(descriptors, words, BRANCHING)

    return bench.kept(f"tree-{words}", train)


def by_levels(bagged, levels):
    """Average precisions under the L1 score of the words and their nearest ancestors."""
    ancestors = [bagged.tree.ancestors(height) for height in range(levels)]
    return bagged.precisions(partial(bags.hierarchical_l1, ancestors=ancestors))


def tree(bench):
    """The number of words, and scoring the leaves alone against scoring their ancestors too."""
    trees = [trained(bench, words) for words in SIZES]
    for task in TASKS:
        collection = Collection.of(bench, task)
        *smaller, deep = (Bags(collection, each) for each in trees)
        rows = {f"{len(b.tree):,} words": by_levels(b, 1) for b in (*smaller, deep)}
        compare(f"{task}, flat scoring: mAP", rows)
        rows = {f"levels: {n}": by_levels(deep, n) for n in (1, 2, 3)}
        compare(f"{task}, {len(deep.tree):,} words, {BRANCHING} branches: mAP", rows)
        generic = Bags(collection)
        rows = {f"levels: {n}": by_levels(generic, n) for n in (1, 2)}
        compare(f"{task}, the generic tree: mAP", rows)


def training(bench):
    """The generic vocabulary against those that `vocabulary train` fits to the collection."""
    collection = Collection.of(bench, "buildings")
    descriptors = np.concatenate([points.descriptors for points in collection.points])
    words, bagged = len(descriptors) // DESCRIPTORS_A_WORD, {"generic": Bags(collection)}
    for split, by_size in (("regular", False), ("largest", True)):
        own = vocabulary.train(descriptors, words, Training.branching, by_size=by_size)
        bagged[f"{len(own):,} words, --split {split}"] = Bags(collection, own)
    compare("buildings, flat scoring: mAP", {n: by_levels(b, 1) for n, b in bagged.items()})
    compare("buildings, signatures: mAP", {n: b.by_signatures() for n, b in bagged.items()})


def paths(bench):
    """N best paths against one: how often the nearest word is found, and what that is worth."""
    collection = Collection.of(bench, "buildings")
    descriptors = np.concatenate([points.descriptors for points in collection.points])
    sample = np.random.default_rng(0).choice(descriptors, SAMPLE, replace=False)
    for name, each in (("generic", GENERIC), (f"{BRANCHING} branches", trained(bench, SIZES[-1]))):
        centres = each.centres[each.leaves].astype(np.float32)
        distances = np.square(centres).sum(axis=1) - 2 * sample.astype(np.float32) @ centres.T
        nearest = distances.argmin(axis=1)
        found = {f"paths: {n}": each.lookup(sample, n)[1] == nearest for n in PATHS}
        compare(f"{name}: share of points given their nearest word", found)
        rows = {
            f"paths: {n}": Bags(collection, each, n).precisions(bags.normalised_votes)
            for n in PATHS
        }
        compare(f"{name}, buildings, normalised votes: mAP", rows)
