import numpy as np
import pytest
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression, Ridge

from lookalike.matching import fusion, ridge


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_rules(rng):
    scores, weights = rng.random((3, 50)), np.array([2, 1, 0.5])
    assert fusion.weighted_sum(scores, weights) == pytest.approx(np.average(scores, 0, weights))
    assert fusion.product(scores, weights) == pytest.approx(gmean(scores, weights=weights[:, None]))
    assert fusion.minimum(scores, np.ones(3)) == pytest.approx(scores.min(axis=0))


def test_the_regression_is_scikit_learns(rng):
    rows = rng.normal(size=(200, 3))
    truth, trust = rows @ (1, 2, 0) + rng.normal(size=200) > 0, rng.random(200)
    theirs = LogisticRegression(tol=1e-8).fit(rows, truth, trust).coef_[0]
    assert fusion._logistic(rows, truth, trust, np.zeros(3)) == pytest.approx(theirs, abs=0.01)


def test_a_scoring_that_agrees_with_none_loses_weight(rng):
    truth = rng.normal(size=400)
    scores = 1 / (1 + np.exp(-np.array([truth, truth, -truth]) - rng.normal(0, 0.3, (3, 400))))
    merit, weights = fusion.learned(scores, np.ones(3), np.empty(0, int))
    assert weights[2] < weights[:2].min() and np.corrcoef(merit, truth)[0, 1] > 0.9


@pytest.mark.parametrize("rule", [fusion.weighted_sum, fusion.product, fusion.minimum])
@pytest.mark.parametrize("agreement", [0, 0.8])
def test_what_lacks_a_score_is_as_often_near_the_top_as_the_rest(rng, rule, agreement):
    shared = agreement**0.5 * rng.normal(size=4000)
    scores = 1 / (1 + np.exp(2 - shared - (1 - agreement) ** 0.5 * rng.normal(size=(2, 4000))))
    scores[1, ::2] = np.nan
    best = np.argsort(-rule(fusion.filled(scores, np.ones(2)), np.ones(2)))[:400]
    assert 0.35 < np.mean(best % 2 == 0) < 0.65


def test_leaving_one_out_is_what_training_without_it_gives(rng):
    rows = rng.normal(size=(9, 6)) + np.outer(np.arange(9) < 5, np.ones(6))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    model, truth = ridge.train(rows[:5], rows[5:], rows[:0]), np.arange(9) < 5
    theirs = [
        Ridge(ridge.RIDGE, fit_intercept=False)
        .fit(np.delete(rows, row, 0), np.delete(truth, row))
        .predict(rows[[row]])[0]
        for row in range(9)
    ]
    assert np.corrcoef(model.held_out, theirs)[0, 1] == pytest.approx(1)


def test_a_kind_that_is_most_of_the_rows_is_still_found(rng):
    belongs = np.arange(200) < 160
    rows = rng.normal(size=(200, 64)) + np.outer(belongs, np.full(64, 0.8))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    model = ridge.train(rows[:5], rows[:0], rows[5:])
    found = rows @ model.direction + model.offset > 0
    assert found[belongs].mean() > 0.85 and found[~belongs].mean() < 0.1
