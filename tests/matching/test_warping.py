from itertools import pairwise, product

import numpy as np

from lookalike.matching.warping import MOST_STEP, warp


def test_paths_agree_with_trying_them_all():
    rng = np.random.default_rng(0)
    query, *sequences = (rng.normal(size=(n, 3)).astype("f4") for n in (4, 7, 2, 5))
    for sequence, paths in zip(sequences, warp(query, sequences, 0.1), strict=True):
        slid = sequence + np.linspace(-0.5, 0.5, 201)[:, None, None] * np.gradient(sequence, axis=0)
        costs = np.linalg.norm(query[:, None, None] - slid, axis=3).min(axis=1)
        best = [(np.inf, 0)] * len(sequence)
        for path in product(range(len(sequence)), repeat=len(query)):
            steps = [after - before for before, after in pairwise(path)]
            if all(0 <= step <= MOST_STEP for step in steps):
                total = costs[range(len(query)), path].sum() + sum(0.1 * abs(s - 1) for s in steps)
                best[path[-1]] = min(best[path[-1]], (total / len(query), path[0]))
        np.testing.assert_allclose(paths.costs, [cost for cost, _ in best], atol=1e-3)
        assert paths.starts.tolist() == [start for _, start in best]
