import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy

from lookalike.descriptors import sift
from lookalike.features.keypoints import GENERIC, Keypoints
from lookalike.indexes.vocabulary import Vocabulary, information_gain, informative, train
from tests.pictures import poster


@pytest.fixture(scope="module")
def descriptors():
    greys = (np.asarray(poster(seed).convert("L")) for seed in range(5))
    return np.concatenate([sift.difference_of_gaussians(grey, 600).descriptors for grey in greys])


@pytest.mark.parametrize("by_size", [False, True])
def test_more_paths_approach_the_exact_nearest_words(descriptors, by_size, tmp_path):
    train(descriptors, words=100, branching=4, by_size=by_size).save(tmp_path / "tree.npz")
    tree = Vocabulary.load(tmp_path / "tree.npz")
    exact = np.argsort(cdist(descriptors, tree.centres[tree.leaves]), axis=1, kind="stable")
    right = [np.mean(tree.lookup(descriptors, paths)[1] == exact[:, 0]) for paths in (1, 3, 100)]
    assert len(tree) == 100 and 0.4 < right[0] < right[1] < right[2] == 1
    rows, words = tree.lookup(descriptors[:2], paths=100, words=3)
    assert (rows.tolist(), words.tolist()) == ([0, 0, 0, 1, 1, 1], exact[:2, :3].ravel().tolist())


@pytest.mark.parametrize("by_size", [False, True])
def test_words_are_shared_out_when_there_are_too_few_to_fill_a_level(descriptors, by_size):
    tree = train(descriptors, words=100, branching=50, by_size=by_size)
    uses = np.bincount(tree.lookup(descriptors, 2)[1], minlength=len(tree))
    assert len(tree) == 100 and np.sort(uses)[:50].sum() > 0.25 * len(descriptors)


def test_splitting_the_largest_uses_words_more_evenly(descriptors):
    trees = (train(descriptors, 100, 4, by_size=by_size) for by_size in (False, True))
    regular, largest = (entropy(np.bincount(tree.lookup(descriptors, 1)[1])) for tree in trees)
    assert largest > regular


def test_the_generic_tree_and_its_signatures(descriptors):
    tree = Keypoints().tree
    assert GENERIC.stat().st_size < 10e6 and tree.digest in GENERIC.name and len(tree) == 65_536
    _, words = tree.lookup(descriptors, 2)
    decoded = tree.decode(words, tree.signatures(descriptors, words))
    by_word = np.mean((descriptors.astype(float) - tree.centres[tree.leaves[words]]) ** 2)
    assert np.mean((descriptors - decoded) ** 2) < 0.5 * by_word


def test_each_place_keeps_the_words_that_only_it_has():
    words, pictures = np.array([0, 1, 1, 0, 2, 0, 0, 2]), np.arange(8) // 2
    assert informative(words, pictures, pictures // 2, keep=0.5).tolist() == [1, 2, 4, 7]


def test_information_gain_by_hand():
    # Word 0 marks place 0, word 1 is everywhere, and word 2 is in one picture of place 1.
    words, pictures = np.array([0, 0, 1, 0, 1, 1, 2, 1]), np.array([0, 0, 0, 1, 1, 2, 2, 3])
    partial = 1 - 0.75 * entropy([1, 2], base=2)
    expected = [1, 1, 0, 1, 0, 0, partial, 0]
    assert information_gain(words, pictures, pictures // 2) == pytest.approx(expected, abs=1e-6)


def test_mirrored_points_are_those_of_the_mirrored_picture():
    grey = np.asarray(poster(1).convert("L"))
    ours = sift.mirrored(sift.difference_of_gaussians(grey, 300), grey.shape[1])
    true = sift.difference_of_gaussians(grey[:, ::-1].copy(), 300)
    nearest = cdist(ours.descriptors, true.descriptors).argmin(axis=1)
    assert np.median(np.abs(ours.frames - true.frames[nearest]), axis=0).max() < 0.3
