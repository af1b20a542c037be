import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lookalike.indexes.diffusion import diffuse


def two_lines():
    """Parallel lines of 40 points, nearer to each other than their ends are."""
    along = np.random.default_rng(0).uniform(0, 0.5, 80) + np.arange(80) % 40
    points = np.stack([along, np.arange(80) // 40 * 18], axis=1)
    return cdist(points, points).astype(np.float32)


def test_diffusion_follows_the_line_that_the_query_is_on():
    among = two_lines()
    before, after = (d.argsort()[:36] < 40 for d in (among[0], diffuse(among[0], among)))
    assert after.mean() > before.mean() + 0.1


def test_neither_scale_matters():
    among = two_lines()
    assert np.array_equal(diffuse(among[3], among), diffuse(among[3] * 2**20, among / 2**20))


def test_an_exact_match_stays_first_even_if_it_is_an_outlier():
    among = two_lines()
    to_query = among[0] + 1
    to_query[79] = 0
    assert diffuse(to_query, among).argmin() == 79


@pytest.mark.parametrize("count", [1, 2, 3, 250])
def test_any_number_of_identical_rows_tie(count):
    distances = diffuse(np.zeros(count, np.float32), np.zeros((count, count), np.float32))
    assert distances.tolist() == [0] * count


def test_a_few_rows_keep_a_clear_order():
    points = np.float32([[1], [2], [4], [20], [21]])
    order = diffuse(points[:, 0], cdist(points, points)).argsort()
    assert order[:3].tolist() == [0, 1, 2]
