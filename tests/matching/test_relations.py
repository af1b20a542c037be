from itertools import permutations

import numpy as np
import pytest

from lookalike.descriptors import places
from lookalike.matching.bindings import BATCH, MISPLACED, Candidates, Link, best_bindings
from lookalike.matching.relations import RELATIONS

MIRRORED = {"left of": "right of", "right of": "left of"}


def boxes(*shares):
    return places.of_boxes(np.array(shares, np.float32), (100, 100))


def holding(first, second):
    return {name for name, grade in RELATIONS.items() if grade(first, second)[0] >= 0.5}


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ((0.0, 0.45, 0.1, 0.1), {"left of"}),
        ((0.9, 0.45, 0.1, 0.1), {"right of"}),
        ((0.45, 0.0, 0.1, 0.1), {"above"}),
        ((0.45, 0.9, 0.1, 0.1), {"below"}),
        ((0.0, 0.0, 0.1, 0.1), {"left of", "above"}),
        ((0.25, 0.0, 0.1, 0.1), {"above"}),
        ((0.2, 0.45, 0.1, 0.1), {"left of", "near"}),
        ((0.25, 0.45, 0.1, 0.1), {"left of", "near", "adjacent to"}),
        ((0.36, 0.45, 0.1, 0.1), {"within", "near"}),
        ((0.2, 0.2, 0.6, 0.6), {"near"}),
        ((0.5, 0.5, 0, 0), {"near"}),
    ],
)
def test_boxes_around_a_central_one(box, expected):
    assert holding(boxes(box), boxes((0.35, 0.35, 0.3, 0.3))) == expected


def test_a_region_counts_by_its_shape_not_its_box():
    y, x = np.indices((64, 64))
    corner, ring = (x < 8) | (y >= 56), np.hypot(x - 32, y - 32) > 12
    spot = places.of_mask((abs(x - 32) < 6) & (abs(y - 32) < 6))[None]
    assert not holding(spot, places.of_mask(corner)[None]) & {"within", "adjacent to"}
    assert "within" in holding(spot, places.of_mask(ring)[None])


def test_mirroring_swaps_left_and_right_exactly():
    rng = np.random.default_rng(0)
    masks = np.zeros((300, 40, 50), bool)
    for mask in masks:
        for y, x, height, width in rng.integers((0, 0, 1, 1), (40, 50, 30, 30), (2, 4)):
            mask[y : y + height, x : x + width] = True
    plain, flipped = (np.array([*map(places.of_mask, m)]) for m in (masks, masks[:, :, ::-1]))
    first, second = rng.integers(0, 300, (2, 5000))
    for name, grade in RELATIONS.items():
        grades = grade(plain[first], plain[second])
        mirror = RELATIONS[MIRRORED.get(name, name)](flipped[first], flipped[second])
        assert np.array_equal(grades, mirror), name
        assert pytest.approx(grades.min(), abs=0.01) == 0 and 0.9 < grades.max() <= 1


def test_bindings_agree_with_trying_them_all():
    rng = np.random.default_rng(1)
    pictures = np.repeat(np.arange(BATCH - 30, BATCH + 30), rng.integers(0, 7, 60))
    things = boxes(*rng.uniform(0, (0.8, 0.8, 0.3, 0.3), (len(pictures), 4)))
    suits, rows = rng.uniform(0.3, 1, (3, len(pictures))), np.arange(len(pictures))
    links = [Link(0, "left of", 1), Link(2, "near", 1)]
    terms = [Candidates(things, rows, pictures, each) for each in suits]
    scores, subjects = best_bindings(terms, links, BATCH + 30)

    def worst(binding):
        grades = [RELATIONS[r](things[[binding[a]]], things[[binding[b]]])[0] for a, r, b in links]
        return min(*suits[range(3), binding], max(min(grades), MISPLACED))

    for picture in range(BATCH - 31, BATCH + 30):
        tried = {binding: worst(binding) for binding in permutations(rows[pictures == picture], 3)}
        best = max(tried.values(), default=0)
        if best >= 0.5:
            assert scores[picture] == pytest.approx(best)
            assert any(b[0] == subjects[picture] and s == best for b, s in tried.items())
        else:
            assert scores[picture] <= best + 1e-6 and (subjects[picture] >= 0) == bool(tried)
    assert 10 < np.count_nonzero(scores >= 0.5) < 50
