import numpy as np
import pytest
from scipy import ndimage

from lookalike.descriptors import edges
from tests.pictures import poster

GREY = np.float32(poster(0, (96, 96)).convert("L"))


def described(plane):
    return edges.block_orientations(edges.orientation_field(plane))


@pytest.mark.parametrize(
    ("degrees", "shares"), [(40, {2: 1}), (90, {4: 0.5, 5: 0.5}), (175, {8: 0.25, 0: 0.75})]
)
def test_a_slope_is_shared_between_the_nearest_orientations(degrees, shares):
    y, x = np.mgrid[:32, :32]
    slope = np.float32(x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)))
    middle = edges.orientation_field(slope)[16, 16]
    assert middle / middle.sum() == pytest.approx([shares.get(n, 0) for n in range(9)], abs=1e-3)


def test_strengths_are_those_of_scipy():
    smooth = ndimage.gaussian_filter(GREY, edges.BLUR, mode="mirror")
    expected = np.hypot(*(ndimage.sobel(smooth, axis, mode="mirror") for axis in (0, 1)))
    found = edges.orientation_field(GREY).sum(axis=-1)
    assert found == pytest.approx(expected / expected.sum(), abs=1e-6)


@pytest.mark.parametrize("change", [lambda grey: 255 - grey, lambda grey: grey / 3 + 50])
def test_blocks_ignore_polarity_gain_and_offset(change):
    assert np.linalg.norm(described(GREY)) == pytest.approx(1)
    assert described(change(GREY)) == pytest.approx(described(GREY), abs=1e-3)


def test_a_thumbnail_holds_the_means_of_blocks():
    means = GREY.reshape(4, 24, 8, 12).mean(axis=(1, 3))
    assert edges.thumbnail(GREY, 4, 8) == pytest.approx(means, abs=1e-3)


def test_only_an_object_on_a_plain_ground_has_an_extent():
    pixels = np.full((60, 80, 3), (200, 40, 40), np.uint8)
    assert edges.figure(pixels) is None
    pixels[10:30, 5:70, 2] = 90
    assert edges.figure(pixels) == np.s_[10:30, 5:70]
    assert edges.figure(np.asarray(poster(1))) is None


def test_distortion_is_euclidean_but_forgives_parts_that_move_apart():
    drawn, moved = np.zeros((2, 96, 96), np.float32)
    drawn[10:86, [18, 77]] = moved[10:86, [12, 83]] = 1
    shifted, pictures = edges.views(drawn, (8, 8), 9, crop=False)[0], described(moved)[None]
    rigid = np.linalg.norm(shifted[0] - pictures)
    assert edges.distortion(shifted[:1], pictures) == pytest.approx([rigid], rel=0.1)
    assert edges.distortion(shifted, pictures) < rigid / 2
