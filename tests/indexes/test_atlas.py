from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from lookalike.indexes import atlas as module
from lookalike.indexes.arranging import in_line
from lookalike.indexes.atlas import Atlas
from lookalike.indexes.projection import DIMENSIONS, principal, scaling


def clusters(count, kinds=8):
    chance = np.random.default_rng(1)
    labels = chance.integers(kinds, size=count)
    points = 3 * chance.normal(size=(kinds, DIMENSIONS))[labels]
    return (points + chance.normal(size=points.shape)).astype(np.float32), labels


def level(atlas, number):
    places = product(range(atlas.columns << number), range(atlas.rows << number))
    return {place: cell for place in places if (cell := atlas.cell(number, *place))}


def test_projections_keep_the_distances_of_points_in_a_subspace():
    chance = np.random.default_rng(0)
    rows = (chance.normal(size=(60, 5)) @ chance.normal(size=(5, 90)) + 7).astype(np.float32)
    by_landmarks = scaling(cdist(rows[:12], rows[:12]))(cdist(rows, rows[:12]))
    for points in (principal(rows[:12])(rows), by_landmarks):
        assert pdist(points) == pytest.approx(pdist(rows), rel=1e-3)


@pytest.mark.parametrize("equal", [False, True])
@pytest.mark.parametrize(
    ("count", "shape"), [(1, (4, 3)), (3, (16, 9)), (97, (4, 3)), (301, (5, 4)), (2051, (2, 1))]
)
def test_each_cell_stands_for_exactly_the_points_under_it(monkeypatch, count, shape, equal):
    monkeypatch.setattr(module, "WHOLE_AT_ONCE", 100)
    points = clusters(count)[0] * (not equal)
    atlas = Atlas(count, points.__getitem__, shape)
    assert atlas.columns <= shape[0]
    assert atlas.rows <= shape[1]
    levels = [level(atlas, number) for number in range(atlas.levels)]
    assert sorted(levels[-1].values()) == [(point, 1) for point in range(count)]
    width = atlas.columns << atlas.levels - 1
    assert {y * width + x for x, y in levels[-1]} == set(range(count))  # no holes
    for shift, cells in enumerate(reversed(levels)):
        under = {}
        for (x, y), (point, _) in levels[-1].items():
            under.setdefault((x >> shift, y >> shift), []).append(point)
        assert cells.keys() == under.keys()
        assert all(p in under[at] and n == len(under[at]) for at, (p, n) in cells.items())


@pytest.mark.parametrize("at_once", [100, 4096])
def test_neighbours_are_alike_whatever_is_looked_at_first(monkeypatch, at_once):
    monkeypatch.setattr(module, "WHOLE_AT_ONCE", at_once)
    points, labels = clusters(1200)
    one, other = (Atlas(len(points), points.__getitem__, (6, 4)) for _ in range(2))
    last = one.levels - 1
    other.cell(last, 20, 20)
    cells = level(one, last)
    assert cells == level(other, last)
    grid = {place: labels[point] for place, (point, _) in cells.items()}
    pairs = [((x, y), near) for x, y in grid for near in ((x + 1, y), (x, y + 1)) if near in grid]
    assert np.mean([grid[a] == grid[b] for a, b in pairs]) > 0.8  # by chance, 0.125


def test_the_first_view_reads_only_a_sample():
    read = []

    def place(ids):
        read.extend(ids)
        return clusters(len(ids))[0]

    atlas = Atlas(10**6, place, (8, 5))
    assert sum(count for _, count in level(atlas, 0).values()) == 10**6
    assert len(read) < 1000


def test_a_line_keeps_clusters_whole():
    points, labels = clusters(90)
    order = in_line(points)
    assert sorted(order) == list(range(90))
    assert np.count_nonzero(np.diff(labels[order])) == 7
