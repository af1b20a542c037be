import numpy as np
import pytest

from lookalike.errors import UsageError
from lookalike.features.base import MetricFeature, SketchMetric
from lookalike.features.shape import METHODS, Shape
from tests.pictures import picture
from tests.silhouettes import as_picture, blob, drawn, mask, painted

FEATURES = [
    *(Shape(method) for method in METHODS),
    Shape("art", compact=True),
    Shape("css", compact=True),
    Shape("chain", connectivity=4),
]
each_feature = pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: feature.recipe)


def values(feature, pixels):
    return np.array(feature.extract([as_picture(rgb) for rgb in pixels]), np.float32)


def blobs(feature):
    return feature.metric(values(feature, [painted(mask(blob(seed))) for seed in range(6)]))


@each_feature
def test_a_shape_is_found_turned_smaller_and_in_negative(feature):
    (query,) = values(feature, [255 - painted(mask(blob(2), radius=50, turn=2))])
    metric = blobs(feature)
    assert metric.distances(query).argmin() == 2
    assert metric.among(np.array([4, 0, 2])).argmin(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("method", ["contour", "css"])
def test_a_mirror_image_matches(method):
    (query,) = values(Shape(method), [painted(mask(blob(3).conj(), turn=4))])
    assert blobs(Shape(method)).distances(query).argmin() == 3


@each_feature
def test_any_picture_has_a_finite_value_and_distance(feature):
    noise = np.random.default_rng(0).integers(0, 256, (1024, 32, 3), np.uint8)
    dot, line = np.zeros((2, 40, 40, 3), np.uint8)
    dot[9, 9] = line[9, 3:30] = 255
    rows = values(feature, [noise[:1, :1], noise[:1], noise[:, :1], noise, 0 * noise, dot, line])
    metric = feature.metric(rows)
    assert np.isfinite(rows).all()
    assert np.isfinite([metric.distances(row) for row in rows]).all()
    assert np.isfinite(metric.among(np.arange(len(rows)))).all()
    assert feature.metric(rows[:1]).distances(rows[0]) == pytest.approx([0], abs=1e-2)


def test_a_drawn_outline_is_followed_but_not_a_painting():
    metric = blobs(Shape())
    assert isinstance(Shape(), MetricFeature)
    assert isinstance(metric, SketchMetric)
    assert metric.from_sketch(as_picture(drawn(blob(4), gap=5))).argmin() == 4
    assert metric.from_sketch(as_picture(np.asarray(picture(0)))) is None


def test_only_what_decides_the_values_is_in_the_recipe():
    assert len({feature.recipe for feature in FEATURES}) == len(FEATURES)
    assert Shape("art", distance="l2", weight=2, diffusion=False).recipe == Shape("art").recipe


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"method": "round"}, "skeleton"),
        ({"compact": True}, "art and css"),
        ({"connectivity": 6}, "4 or 8"),
        ({"distance": "l2"}, "elastic"),
        ({"method": "hu", "distance": "chi2"}, "mahalanobis"),
        ({"weight": -1}, "above 0"),
    ],
)
def test_bad_settings_are_refused_with_what_is_allowed(settings, hint):
    with pytest.raises(UsageError, match=hint):
        Shape(**settings)
