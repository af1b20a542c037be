import numpy as np
import pytest
from PIL import Image

from lookalike.errors import UsageError
from lookalike.features.aggregate import METHODS, Aggregate
from lookalike.features.base import MetricFeature
from lookalike.media.picture import Picture
from tests.pictures import picture, poster


def values(feature, images):
    return np.array(feature.extract([Picture(image, image.size) for image in images]))


@pytest.fixture(scope="module")
def posters():
    return [poster(seed, (160, 120)) for seed in range(3)]


@pytest.mark.parametrize("method", METHODS)
def test_a_turned_picture_is_found_and_a_blank_is_not(method, posters):
    feature = Aggregate(method=method)
    rows = values(feature, [*posters, Image.new("RGB", (50, 50), "white")])
    assert rows.dtype == feature.layout.dtype and rows[0].nbytes < 17_000
    (query,) = values(feature, [posters[1].rotate(90, expand=True)]).astype(np.float32)
    assert feature.metric(rows.astype(np.float32)).distances(query).argmin() == 1
    plain = Aggregate(method=method, distance="l2", standardise=False)
    assert plain.metric(rows.astype(np.float32)).distances(query).argmax() == 3


@pytest.mark.parametrize("method", METHODS)
def test_odd_pictures_have_finite_values_and_distances(method):
    feature = Aggregate(method=method)
    rows = values(feature, [picture(0, (1, 1)), picture(1, (32, 1024))]).astype(np.float32)
    assert np.isfinite(rows).all()
    for count in (1, 2):
        assert np.isfinite(feature.metric(rows[:count]).distances(rows[1])).all()


def test_only_the_method_decides_the_recipe():
    assert isinstance(Aggregate(), MetricFeature)
    assert Aggregate(distance="l1", weight=2, diffusion=True).recipe == Aggregate().recipe
    assert len({Aggregate(method=method).recipe for method in METHODS}) == len(METHODS)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"method": "sum"}, "vlad"),
        ({"method": "vlad", "distance": "chi2"}, "angle"),
        ({"method": "fisher", "distance": "mahalanobis"}, "l2"),
        ({"method": "bow", "distance": "emd"}, "hellinger"),
        ({"p": 0.0}, "above 0"),
        ({"weight": float("nan")}, "above 0"),
    ],
)
def test_bad_settings_are_refused(settings, remedy):
    with pytest.raises(UsageError, match=remedy):
        Aggregate(**settings)
