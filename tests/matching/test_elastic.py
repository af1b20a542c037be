import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from lookalike.matching.curvature import peak_distances
from lookalike.matching.elastic import REPEAT_COST, SLACK, elastic, rigid

POINTS = 32
TURN = 2 * np.pi * np.arange(POINTS) / POINTS


def cycle(places):
    return np.stack([np.sin(places), np.cos(places), np.sin(3 * places + 1)], 1, dtype=np.float32)


def shortest_warp(first, second):
    gaps, slack = np.abs(first[:, None] - second).sum(axis=2), round(SLACK * POINTS)
    graph = np.zeros((POINTS,) * 4)
    for i, j in np.ndindex(gaps.shape):
        for down, across, price in ((1, 1, 0), (1, 0, REPEAT_COST), (0, 1, REPEAT_COST)):
            if i >= down and j >= across and abs(i - j) <= slack:
                graph[i - down, j - across, i, j] = gaps[i, j] + price + 1e-7
    return (gaps[0, 0] + dijkstra(graph.reshape(POINTS**2, -1), indices=0)[-1]) / POINTS


def test_elastic_cost_is_that_of_the_shortest_path():
    first, second = cycle(TURN), cycle(TURN + 0.3 * np.sin(TURN))
    (cost,) = elastic(first[None], second[None])
    assert cost == pytest.approx(shortest_warp(first, second), rel=1e-3)
    assert cost < 0.6 * np.abs(first - second).sum(axis=1).mean()


def test_elastic_tries_every_start_and_form():
    forms = np.stack([cycle(TURN), cycle(-TURN)])
    assert elastic(forms, np.roll(forms, 11, axis=1)) == pytest.approx([0, 0], abs=1e-5)


def test_rigid_is_the_least_distance_over_all_starts():
    cycles = np.stack([cycle(TURN), cycle(TURN + 1), 2 * cycle(-TURN)])
    expected = [
        [min(np.linalg.norm(a - np.roll(b, n, axis=0)) for n in range(POINTS)) for b in cycles]
        for a in cycles
    ]
    assert rigid(cycles[None]) == pytest.approx(np.divide(expected, np.sqrt(POINTS)), abs=0.05)


def test_peaks_cost_their_differences_and_lone_peaks_their_height():
    query = np.float32([[[0.8, 0.4, 0], [0, 0.3, 0]]])
    rows = np.float32([[[0.8, 0.4, 0], [0, 0.7, 0]], [[0.7, 0.4, 0.2], [0, 0.3, 0.6]]])
    assert peak_distances(query, rows)[0] == pytest.approx([0, 0.3], abs=1e-6)
