import numpy as np
import pytest
from PIL import Image, ImageColor
from skimage.draw import ellipse
from sklearn.metrics import adjusted_rand_score

from lookalike.descriptors import color_wheel, places
from lookalike.descriptors.blobworld import blobs
from lookalike.descriptors.mixtures import memberships
from lookalike.features.regions import Regions
from lookalike.geometry import Box
from lookalike.media.picture import Picture
from tests.pictures import picture


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_the_mixture_finds_how_many_clusters_there_are(count):
    rng = np.random.default_rng(count)
    truth = rng.integers(0, count, 1500)
    points = rng.normal(0, 40, (count, 3))[truth] + rng.normal(0, (2, 3, 4), (1500, 3))
    posteriors = memberships(points, 6, len(points))
    assert len(posteriors) == count
    assert adjusted_rand_score(truth, posteriors.argmax(axis=0)) > 0.98


def test_a_planted_ellipse_is_measured():
    rgb = np.full((144, 192, 3), (20, 120, 40), np.uint8)
    rgb[ellipse(70, 80, 20, 50, rotation=-0.5)] = (200, 30, 30)
    ground, spot = blobs(rgb)
    assert spot.ellipse == pytest.approx([50 / 192, 20 / 192, 0.5], abs=0.02)
    assert spot.mask.mean() == pytest.approx(np.pi * 1000 / 144 / 192, rel=0.12)
    assert (ground.colors[0] == (20, 120, 40)).all() and (spot.colors[0] == (200, 30, 30)).all()


def test_texture_alone_parts_regions():
    rgb = np.full((144, 192, 3), 128, np.uint8)
    rgb[:, :96] = np.where(np.arange(144) // 2 % 2, 60, 196)[:, None, None]
    stripes, flat = sorted(blobs(rgb)[:2], key=lambda blob: -blob.texture[0])
    assert stripes.mask[:, :44].mean() > 0.85 and flat.mask[:, 54:].all()
    assert stripes.texture[1] > 0.9 * stripes.texture[0] > 10 * flat.texture[0]
    assert sorted(stripes.colors[:, 0]) == [60, 196]


def test_a_mirror_image_has_the_mirrored_regions():
    rgb = np.asarray(picture(3, (192, 128)))
    for blob, other in zip(blobs(rgb), blobs(rgb[:, ::-1]), strict=True):
        assert (blob.mask != other.mask[:, ::-1]).mean() < 0.005


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (5, 900), (200, 150)])
def test_a_blank_of_any_shape_is_one_region(size):
    ((region,),) = Regions().extract([Picture(Image.new("RGB", size, "white"), size)])
    assert region["area"] == 1 and region["colors"][0].tolist() == [100, 0, 0]
    assert places.in_pixels(region["box"], Box(7, 9, *size)) == pytest.approx((7, 9, *size))


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        ((110, 160, 225), "blue"),
        ((30, 60, 130), "blue"),
        ((95, 130, 55), "green"),
        ((170, 35, 40), "red"),
        ((235, 215, 70), "yellow"),
        ((240, 130, 30), "orange"),
        ((232, 230, 226), "white"),
        ((120, 124, 126), "gray"),
        ((22, 20, 22), "black"),
    ],
)
def test_everyday_shades_answer_to_their_names(rgb, name):
    names = ["blue", "green", "red", "yellow", "orange", "white", "gray", "black"]
    position = color_wheel.position(rgb)
    grades = {n: color_wheel.similarity(position, ImageColor.getrgb(n)) for n in names}
    assert [n for n in names if grades[n] >= 0.5] == [name]
