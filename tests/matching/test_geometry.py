import cv2
import numpy as np
import pytest

from lookalike.geometry import Box
from lookalike.matching import homography, outlines
from lookalike.matching.homography import distinctive_pairs

TRUE = np.array([[0.7, -0.3, 200], [0.25, 0.8, 30], [4e-4, 1e-4, 1]])


def frames(chance, count):
    return chance.uniform([0, 0, 2, 0], [500, 400, 12, 2 * np.pi], (count, 4)).astype(np.float32)


def planted(seed, inliers, outliers):
    chance = np.random.default_rng(seed)
    first, second = frames(chance, inliers + outliers), frames(chance, inliers + outliers)
    true = chance.permutation(len(first)) < inliers
    moved = cv2.perspectiveTransform(first[None, true, :2], TRUE)[0]
    second[true, :2] = moved + chance.normal(0, 0.5, moved.shape)
    second[true, 2:] = first[true, 2:] * [0.7, 1] + [0, 0.3]
    return first, second, true


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_homography_among_outliers(seed):
    first, second, true = planted(seed, 50, 200)
    fit = homography.fit(first, second)
    assert (fit.inliers & true).sum() >= 47 and not (fit.inliers & ~true).any()
    corners = outlines.corners(Box(0, 0, 500, 400))
    assert outlines.project(fit.homography, corners) == pytest.approx(
        outlines.project(TRUE, corners), abs=4
    )


@pytest.mark.parametrize("seed", range(5))
def test_neighbourhoods_keep_mostly_true_matches(seed):
    first, second, true = planted(seed, 60, 60)
    kept = homography.neighbourhood_agrees(first, second)
    assert (kept & true).sum() > 40 and (kept & ~true).sum() < 3


def test_chance_flips_and_collapses_fit_nothing():
    first, second, _ = planted(0, 0, 300)
    flipped, collapsed = first * np.float32([-1, 1, 1, 1]), first * np.float32([1, 0.01, 1, 1])
    for other in (second, flipped, collapsed):
        fit = homography.fit(first, other)
        assert fit is None or fit.inliers.sum() < 8


@pytest.mark.parametrize("seed", range(30))
def test_outlines_are_convex_and_right_even_across_the_horizon(seed):
    chance, box = np.random.default_rng(seed), Box(0, 0, 100, 100)
    matrix = np.eye(3) + chance.normal(0, [[0.4, 0.4, 30], [0.4, 0.4, 30], [0.02, 0.02, 0]])
    outline = outlines.project_into(matrix, outlines.corners(box), box)
    probes = chance.uniform(0, 100, (4000, 2))
    back = np.c_[probes, np.ones(4000)] @ np.linalg.inv(matrix).T
    inside = ((back[:, :2] >= 0) & (back[:, :2] <= 100 * back[:, 2:])).all(axis=1)
    assert outlines.area(outline) / 100**2 == pytest.approx(inside.mean(), abs=0.03)
    if len(outline):
        assert (outlines.contains(outline, probes) == inside).all()


def test_pairs_are_one_to_one_and_unambiguous():
    axes = np.eye(4, dtype=np.float32)
    near = np.float32([0.96, 0.28, 0, 0])
    first = np.array([near, axes[0], (axes[1] + axes[2]) / np.sqrt(2), axes[3]], np.float32)
    assert [rows.tolist() for rows in distinctive_pairs(first, axes)] == [[1, 3], [0, 3]]
