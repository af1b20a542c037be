import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist

from lookalike.errors import UsageError
from lookalike.features.base import MetricFeature
from lookalike.features.texture import METHODS, Texture
from lookalike.media.picture import Picture
from tests.pictures import picture


def values(feature, images):
    return np.float32(feature.extract([Picture(image, image.size) for image in images]))


def material(blur, seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(96, 96)), blur)
    return Image.fromarray(np.uint8(120 + seed + 20 * noise / noise.std()))


@pytest.mark.parametrize("method", [*METHODS, Texture.method])
def test_samples_of_a_material_are_nearest_each_other(method):
    feature, blurs = Texture(method), [0, 1, (0, 2)]
    rows = values(feature, [material(blurs[seed // 2], seed) for seed in range(6)])
    metric = feature.metric(rows)
    among = metric.among(np.arange(6))
    assert among.argsort(axis=1)[:, 1].tolist() == [1, 0, 3, 2, 5, 4]
    assert metric.distances(rows[2]) == pytest.approx(among[2], abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_any_picture_has_a_finite_value(method):
    feature = Texture(method)
    images = [picture(0, size) for size in [(1, 1), (2, 3), (32, 1024), (900, 1)]]
    rows = values(feature, [*images, Image.new("RGB", (50, 50), "white")])
    assert np.isfinite(rows).all()
    assert np.isfinite(feature.metric(rows[:1]).distances(rows[-1])).all()


def test_values_are_compared_as_they_are_unless_standardised():
    feature = Texture(distance="minkowski", p=3, standardise=False)
    rows = values(feature, map(picture, range(3)))
    expected = cdist(rows[:1], rows, "minkowski", p=3)[0]
    assert feature.metric(rows).distances(rows[0]) == pytest.approx(expected, abs=1e-5)


def test_the_recipe_names_only_what_decides_the_values():
    assert isinstance(Texture(), MetricFeature)
    assert Texture("lbp", distance="chi2", weight=2, directions=4).recipe == Texture("lbp").recipe
    assert Texture("gabor+lbp").recipe == Texture("lbp+gabor").recipe
    others = [Texture(octaves=2), Texture(side=64), Texture("gabor"), Texture("gabor", 3, 4)]
    assert len({feature.recipe for feature in [Texture(), *others]}) == 5


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"method": "lbp+"}, "cooccurrence"),
        ({"octaves": 0}, "1 to 6"),
        ({"weight": float("nan")}, "above 0"),
        ({"method": "lbp", "distance": "emd"}, "chi2"),
        ({"method": "gabor", "distance": "chi2"}, "angle"),
    ],
)
def test_bad_settings_are_refused_with_good_ones(settings, advice):
    with pytest.raises(UsageError, match=advice):
        Texture(**settings)
