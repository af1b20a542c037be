import cv2
import numpy as np
import pytest
from scipy import stats

from lookalike.descriptors import color_spaces as spaces
from lookalike.descriptors.color_histograms import blocks, correlogram, histogram, moments
from lookalike.descriptors.color_palettes import color_layout, dominant_colors
from tests.pictures import poster

RGB = np.asarray(poster(0, (96, 64)))
UNIT = np.random.default_rng(0).random((20, 30, 3), np.float32) ** 2


def test_spaces_agree_with_opencv():
    values = np.float32(RGB) / 255
    assert abs(spaces.lab(RGB) - cv2.cvtColor(values, cv2.COLOR_RGB2Lab)).max() < 0.6
    yuv = cv2.cvtColor(values, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]]
    assert abs(spaces.channels(RGB, "yuv") - yuv).max() < 1e-3
    assert abs(spaces.channels(RGB, "grey") - yuv[..., :1]).max() < 1e-3


def test_oklab_has_the_published_primaries():
    expected = [[0.2249, 0.1258], [-0.2339, 0.1795], [-0.0325, -0.3115], [0, 0]]
    found = spaces.oklab(255 * np.vstack([np.eye(3), np.ones(3)]))[:, 1:] / 300
    assert found == pytest.approx(np.array(expected), abs=2e-4)


@pytest.mark.parametrize("space", ["rgb", "yuv", "hsv", "lab"])
def test_a_colour_is_near_the_middle_of_its_bin(space):
    pixel, bins = np.uint8([[[180, 120, 60]]]), (48, 40, 32)
    fullest = histogram(spaces.channels(pixel, space), bins, fuzzy=False).argmax()
    assert np.linalg.norm(spaces.bin_colors(space, bins)[fullest] - spaces.lab(pixel)) < 6


@pytest.mark.parametrize(
    ("correction", "relit"),
    [
        ("gain", lambda rgb: rgb * 0.5 + 40),
        ("equalise", lambda rgb: rgb * 0.7 + 20),
        ("color", lambda rgb: rgb * [1, 0.8, 0.6] * np.linspace(0.5, 1, 96)[:, None]),
    ],
)
def test_a_correction_undoes_its_change_of_light(correction, relit):
    correct = spaces.CORRECTIONS[correction]
    assert abs(correct(relit(RGB)) - correct(RGB)).mean() < 1.5


def test_equalised_greys_are_flat():
    greys = np.repeat(np.rint(UNIT[..., :1] * 255), 3, axis=2)
    assert stats.kstest(spaces.equalised(greys)[..., 0].ravel() / 255, "uniform").statistic < 0.04


def test_histogram_agrees_with_numpy():
    expected, _ = np.histogramdd(UNIT.reshape(-1, 3), (5, 3, 2), [(0, 1)] * 3)
    assert histogram(UNIT, (5, 3, 2), fuzzy=False) == pytest.approx(expected.ravel() / 600)


def test_fuzzy_bins_share_a_pixel_and_only_hue_wraps():
    assert histogram(np.array([[[0.1875]]]), (4,), True).tolist() == [0.75, 0.25, 0, 0]
    assert histogram(np.zeros((1, 1, 1)), (4,), True).tolist() == [1, 0, 0, 0]
    assert histogram(np.zeros((1, 1, 2)), (3, 2), True, hue=True).tolist() == [0.5, 0, 0, 0, 0.5, 0]


def test_correlogram_tells_apart_what_a_histogram_cannot():
    board = (np.indices((8, 8)).sum(axis=0) % 2)[..., None]
    halves = (np.indices((8, 8))[0] // 4)[..., None]
    assert correlogram(board, (2,), (1, 2)).tolist() == [[0, 0], [1, 1]]
    # A half has 52 pairs of neighbours, each seen from both ends, and 8 across the border.
    assert correlogram(halves, (2,), (1,))[0] == pytest.approx([104 / 112] * 2)


@pytest.mark.parametrize(
    "describe",
    [lambda x: histogram(x, (4, 4, 4), True), lambda x: correlogram(x, (3, 3, 3)), moments],
)
def test_turning_and_mirroring_change_nothing(describe):
    assert describe(np.rot90(UNIT)[::-1]) == pytest.approx(describe(UNIT), abs=1e-5)


def test_moments_agree_with_scipy():
    values = UNIT.reshape(-1, 3)
    expected = [*values.mean(axis=0), *values.std(axis=0), *np.cbrt(stats.moment(values, 3))]
    assert moments(UNIT, mixed=False) == pytest.approx(expected, abs=1e-5)
    roots = moments(UNIT, order=2)[3:]
    covariances = np.cov(values.T, bias=True)[np.triu_indices(3)]
    assert roots * abs(roots) == pytest.approx(covariances, abs=1e-6)


def test_spatial_moments_say_which_side_is_bright():
    ramp = np.tile(np.linspace(0, 1, 200), (10, 1))[..., None]
    expected = [0.5, 12**-0.5, -(12**-0.5), 0]
    assert moments(1 - ramp, order=2, spatial=True) == pytest.approx(expected, abs=0.01)


def test_grids_are_columns_by_rows():
    shapes = [block.shape[:2] for block in blocks(RGB[:60], [(2, 2), (1, 3), (1, 1)])]
    assert shapes == [(30, 48)] * 4 + [(20, 96)] * 3 + [(60, 96)]


def test_dominant_colours_of_fine_stripes_are_not_mixed():
    colors = np.uint8([[0, 0, 128], [255, 215, 0], [200, 0, 0]])
    found = dominant_colors(np.tile(colors[[0, 1, 0, 2, 0, 1]], (96, 16, 1)), 5)
    assert found[:3, :3] == pytest.approx(spaces.oklab(colors), abs=0.01)
    assert found[:, 3] == pytest.approx([1 / 2, 1 / 3, 1 / 6, 0, 0], abs=0.04)


def test_layout_has_each_cells_mean():
    means = RGB.reshape(4, 16, 4, 24, 3).mean(axis=(1, 3))
    assert color_layout(RGB, 4) == pytest.approx(spaces.oklab(means), abs=0.01)
