import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lookalike.indexes.metric import Scan, rerank
from lookalike.matching.distances import NAMES, pairwise

ROWS = np.random.default_rng(0).dirichlet(np.ones(6), 400).astype(np.float32)


@pytest.mark.parametrize("name", NAMES)
def test_a_scan_gives_the_named_distance(name):
    scan, expected = Scan(ROWS, name), pairwise(name, ROWS[:5], ROWS)
    assert scan.distances(ROWS[0]) == pytest.approx(expected[0], abs=1e-4)
    assert scan.among(np.arange(5)) == pytest.approx(expected[:, :5], abs=1e-4)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("rows", [ROWS[:1], ROWS[:3], np.zeros((2, 6), np.float32)])
def test_tiny_and_blank_libraries_can_be_standardised(name, rows):
    assert np.isfinite(Scan(rows, name, standardise=True).distances(ROWS[9])).all()


@pytest.mark.parametrize(("name", "scipy_name"), [("l2", "seuclidean"), ("mahalanobis",) * 2])
def test_a_large_library_is_weighted_by_its_own_spread(name, scipy_name):
    rows = np.random.default_rng(1).normal(size=(2000, 3)) @ [[1, 1, 0], [0, 2, 0], [0, 1, 3]]
    found = Scan(rows, name, standardise=True).distances(rows[0])
    assert found == pytest.approx(cdist(rows[:1], rows, scipy_name)[0], rel=0.02, abs=1e-5)


def test_earth_movers_distance_is_exact_for_the_nearest():
    ground = cdist(*[np.random.default_rng(2).random((6, 2))] * 2)
    found = Scan(ROWS, "emd", ground=ground).distances(ROWS[0])
    nearest = np.argsort(found)[:20]
    assert found[nearest] == pytest.approx(
        pairwise("emd", ROWS[:1], ROWS[nearest], ground=ground)[0]
    )


def test_rows_off_the_shortlist_follow_it_in_their_own_order():
    found = rerank(np.float32([5, 1, 2, 4, 3]), lambda rows: 100 - rows, count=2)
    assert np.argsort(found).tolist() == [2, 1, 4, 3, 0]
