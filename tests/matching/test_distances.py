import cv2
import numpy as np
import pytest
from scipy import optimize, stats
from scipy.spatial.distance import cdist

from lookalike.errors import UsageError
from lookalike.matching.distances import FOR_VECTORS, NAMES, check, pairwise

chance = np.random.default_rng(0)
HISTOGRAMS = chance.dirichlet(np.ones(8), 9).astype(np.float32)
QUERIES, ROWS = HISTOGRAMS[:3], HISTOGRAMS[3:]
WEIGHTS = chance.uniform(0.1, 2, 8)
PLACES = chance.normal(size=(8, 3))
MATRIX = PLACES @ PLACES.T + np.eye(8)


def each(distance, queries=QUERIES, rows=ROWS):
    return np.array([[distance(x, y) for y in rows] for x in queries])


@pytest.mark.parametrize(
    ("name", "ours", "scipy_name", "theirs"),
    [
        ("l1", {}, "cityblock", {}),
        ("l2", {}, "euclidean", {}),
        ("l2", {"weights": WEIGHTS}, "euclidean", {"w": WEIGHTS}),
        ("minkowski", {"p": 0.5}, "minkowski", {"p": 0.5}),
        ("minkowski", {"p": 3, "weights": WEIGHTS}, "minkowski", {"p": 3, "w": WEIGHTS}),
        ("minkowski", {"p": np.inf}, "chebyshev", {}),
        ("correlation", {}, "correlation", {}),
        ("mahalanobis", {"covariance": MATRIX}, "mahalanobis", {"VI": np.linalg.inv(MATRIX)}),
        ("quadratic", {"similarity": MATRIX}, "mahalanobis", {"VI": MATRIX}),
    ],
)
@pytest.mark.parametrize("queries", [QUERIES, QUERIES[:1]])
def test_distances_agree_with_scipy(name, ours, scipy_name, theirs, queries):
    expected = cdist(queries, ROWS, scipy_name, **theirs)
    assert pairwise(name, queries, ROWS, **ours) == pytest.approx(expected, rel=1e-4)


def test_angle_is_the_arc_cosine():
    expected = np.arccos(1 - cdist(QUERIES, ROWS - 0.2, "cosine"))
    assert pairwise("angle", QUERIES, ROWS - 0.2) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "parameters", "opencv"),
    [
        ("chi2", {}, lambda x, y: cv2.compareHist(x, y, cv2.HISTCMP_CHISQR_ALT) / 2),
        ("chi2", {"symmetric": False}, lambda x, y: cv2.compareHist(y, x, cv2.HISTCMP_CHISQR)),
        ("hellinger", {}, lambda x, y: cv2.compareHist(x, y, cv2.HISTCMP_HELLINGER)),
        (
            "intersection",
            {},
            lambda x, y: 1 - cv2.compareHist(x, y, cv2.HISTCMP_INTERSECT) / x.sum(),
        ),
    ],
)
def test_histogram_distances_agree_with_opencv_where_bins_are_empty(name, parameters, opencv):
    queries, rows = QUERIES * (QUERIES > 0.05), ROWS * (ROWS > 0.05)
    expected = each(opencv, queries, rows)
    assert pairwise(name, queries, rows, **parameters) == pytest.approx(expected, rel=1e-4)


def test_kullback_leibler_is_relative_entropy():
    found = pairwise("kl", QUERIES, ROWS, smoothing=0)
    assert found == pytest.approx(each(stats.entropy), rel=1e-4)


def test_earth_movers_distance_on_a_line():
    expected = each(lambda x, y: stats.wasserstein_distance(range(8), range(8), x, y))
    assert pairwise("emd", QUERIES, ROWS) == pytest.approx(expected, rel=1e-4)


def test_earth_movers_distance_solves_the_linear_programme():
    ground = cdist(PLACES, PLACES)
    sums = np.vstack([np.kron(np.eye(8), np.ones(8)), np.kron(np.ones(8), np.eye(8))])[:-1]
    expected = each(
        lambda x, y: optimize.linprog(ground.ravel(), A_eq=sums, b_eq=[*x, *y[:-1]]).fun
    )
    assert pairwise("emd", QUERIES, ROWS, ground=ground) == pytest.approx(expected, rel=1e-3)


def test_rows_beyond_one_block():
    rows = np.random.default_rng(1).random((300, 500))
    assert pairwise("l1", rows[:2], rows) == pytest.approx(cdist(rows[:2], rows, "cityblock"), 1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_a_row_is_at_no_distance_from_itself_and_empty_rows_are_finite(name):
    rows = np.vstack([ROWS, np.zeros(8), np.eye(8)[0]])
    found = pairwise(name, rows, rows)
    assert np.isfinite(found).all() and (found >= 0).all()
    assert found.diagonal() == pytest.approx(0, abs=1e-5)


def test_a_refusal_names_the_distances_that_suit():
    with pytest.raises(UsageError, match=r"makes no sense.*l1, l2"):
        check("chi2", FOR_VECTORS)
    with pytest.raises(UsageError, match="doesn't exist"):
        pairwise("crow", QUERIES, ROWS)
    with pytest.raises(UsageError, match="above 0"):
        pairwise("minkowski", QUERIES, ROWS, p=0)
