import cv2
import numpy as np
import pytest
from scipy import integrate
from skimage import measure

from lookalike.descriptors import contour, contour_css, shape_regions
from lookalike.descriptors.contour_chains import chain_code, shape_number, turn_histogram
from lookalike.descriptors.shape_bits import pack, unpack
from lookalike.descriptors.silhouette import silhouette
from tests.silhouettes import blob, drawn, flower, mask, painted


def cropped(region):
    left, top, width, height = cv2.boundingRect(region)
    return np.pad(region[top : top + height, left : left + width], 1)


@pytest.mark.parametrize(
    ("ink", "ground"),
    [((0, 0, 0), (255, 255, 255)), ((255, 255, 255), (0, 0, 0)), ((200, 60, 60), (60, 130, 60))],
)
def test_a_silhouette_is_found_on_any_ground_and_keeps_its_holes(ink, ground):
    region = mask(blob(1)) - mask(blob(2), radius=12)
    noise = np.random.default_rng(0).normal(0, 3, (256, 256, 3))
    rgb = np.clip(painted(region, ink, ground) + noise, 0, 255).astype(np.uint8)
    rgb[5, 5] = ink
    assert np.array_equal(silhouette(rgb), cropped(region))


def test_a_shape_may_take_most_of_the_border():
    cross = np.ones((100, 100), np.uint8)
    cross[:15, :15] = cross[:15, -15:] = cross[-15:, :15] = cross[-15:, -15:] = 0
    assert np.array_equal(silhouette(painted(cross)), cropped(cross))


def test_pale_parts_belong_to_the_object():
    region = mask(blob(1))
    rgb = painted(region, ink=(225, 225, 225))
    rgb[:128][region[:128] > 0] = 0
    assert silhouette(rgb).sum() / region.sum() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("gap", [0, 6])
def test_an_outline_is_filled(gap):
    assert silhouette(drawn(blob(1), gap)).sum() / mask(blob(1)).sum() == pytest.approx(1, abs=0.02)


def summary(region):
    return contour.split(contour.summary_and_points(region).astype(np.float32))[0]


@pytest.mark.parametrize(
    "describe", [shape_regions.art, shape_regions.hu, shape_regions.skeleton, summary]
)
def test_descriptors_ignore_size_rotation_and_reflection(describe):
    value = describe(mask(blob(0)))
    same = describe(mask(blob(0).conj(), radius=45, turn=1))
    others = [np.abs(describe(mask(blob(seed))) - value).sum() for seed in range(1, 9)]
    assert np.abs(same - value).sum() < 0.5 * np.median(others)


def test_art_of_a_disc_is_its_integral():
    magnitudes = np.append(1, shape_regions.art(mask(flower(0, 0), radius=100))).reshape(3, 12)
    for order in (1, 2):
        integral = integrate.quad(lambda r, n: 4 * r * np.cos(np.pi * n * r), 0, 1, (order,))[0]
        assert magnitudes[order, 0] == pytest.approx(abs(integral), abs=0.06)
    assert magnitudes[:, 1:].max() < 0.01


def test_art_finds_the_order_of_symmetry():
    assert shape_regions.art(mask(flower(5)))[:11].argmax() + 1 == 5


def test_art_is_quantised_to_140_bits():
    levels = np.arange(16)
    assert sum(shape_regions.ART_BITS) == 140
    assert np.array_equal(shape_regions.quantise_art(shape_regions.restore_art(levels)), levels)
    assert shape_regions.quantise_art(np.array([0, 5.0])).tolist() == [0, 15]


def test_hu_agrees_with_scikit_image():
    region = mask(blob(3))
    expected = measure.moments_hu(measure.moments_normalized(measure.moments_central(region)))
    powers = np.abs(shape_regions.hu(region)) ** shape_regions.HU_DEGREES
    assert powers == pytest.approx(np.abs(expected), rel=1e-4)


def test_the_skeleton_of_a_bar_has_ends_and_that_of_a_cross_forks():
    bar = np.pad(np.ones((9, 101), np.uint8), ((47, 47), (1, 1)))
    assert shape_regions.skeleton(bar)[36:42].any()
    assert not shape_regions.skeleton(bar)[42:].any()
    assert shape_regions.skeleton(bar | bar.T)[42] > 0


def test_shape_number_of_a_worked_example():
    code = np.array([int(digit) for digit in "70016665533222"])
    for same in (code, np.roll(code, 5), (code + 3) % 8):
        assert "".join(map(str, shape_number(same))) == "00510150070607"


def test_chain_codes_of_three_pixels():
    corner = np.pad(np.uint8([[1, 0], [1, 1]]), 1)
    assert chain_code(corner, 8).tolist() == [6, 0, 3]
    assert chain_code(corner, 4).tolist() == [3, 3, 0, 0, 1, 2, 1, 2]


@pytest.mark.parametrize("connectivity", [4, 8])
def test_chain_codes_close_and_ignore_rotation(connectivity):
    region = mask(blob(4))
    code, turned = (chain_code(m, connectivity) for m in (region, np.rot90(region).copy()))
    steps = np.exp(2j * np.pi * code / connectivity)
    assert np.rint(steps).sum() == 0
    assert np.array_equal(shape_number(code, connectivity), shape_number(turned, connectivity))
    value, same, other = (
        turn_histogram(m, connectivity) for m in (region, mask(blob(4), 40, 2), mask(flower(2)))
    )
    assert np.abs(value - same).sum() < np.abs(value - other).sum()


@pytest.mark.parametrize("petals", [3, 5])
def test_curvature_scale_space_has_a_peak_for_each_concavity(petals):
    _, heights, places = np.split(contour_css.curvature_scale_space(mask(flower(petals))), [4, 14])
    assert np.count_nonzero(heights) == petals
    assert np.sort(places[:petals]) == pytest.approx(np.arange(petals) / petals, abs=0.02)


def test_a_disc_is_circular_and_has_no_peaks():
    values = contour_css.curvature_scale_space(mask(flower(0, 0), radius=100))
    assert values == pytest.approx([1, 0, 1, 0] + [0] * 20, abs=0.02)


def test_curvature_scale_space_survives_112_bits():
    values = contour_css.curvature_scale_space(mask(blob(5)))
    levels = contour_css.quantise_css(values)
    words = pack(levels, contour_css.CSS_BITS).astype(np.float16)
    assert sum(contour_css.CSS_BITS) == 112
    assert np.array_equal(unpack(words[None], contour_css.CSS_BITS)[0], levels)
    assert contour_css.restore_css(levels[None])[0] == pytest.approx(values, abs=0.04)


def test_views_ignore_rotation_and_are_mirrored_by_reordering():
    curve = contour.outline(mask(blob(6)), contour.POINTS)
    plain, mirrored = contour.both_ways(contour.views(curve))
    assert contour.views(curve * np.exp(2j)) == pytest.approx(plain, abs=1e-5)
    assert contour.views(curve[::-1].conj()) == pytest.approx(mirrored, abs=1e-5)
