import numpy as np
import pytest
from scipy import ndimage, signal
from skimage.feature import local_binary_pattern
from skimage.filters import gabor_kernel

from lookalike.descriptors import texture
from lookalike.descriptors import texture_patterns as patterns


def grain(seed, size=(129, 129), blur=0.8):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=size), blur)
    return np.float32(128 + 20 * noise / noise.std())


def wave(length, angle, amplitude=40):
    y, x = np.mgrid[:128, :192]
    phase = 2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / length
    return np.float32(128 + amplitude * np.sin(phase))


def test_sign_patterns_are_those_of_scikit_image():
    grey = grain(0).astype(np.uint8)
    codes, kinds, arcs = (
        local_binary_pattern(grey, 8, 1, method)[1:-1, 1:-1].astype(int).ravel()
        for method in ("default", "uniform", "nri_uniform")
    )
    assert np.mean(patterns.patterns(np.float32(grey))[0].ravel() == codes) > 0.998
    counts = patterns.pattern_counts(np.float32(grey), 1)
    expected = pytest.approx(np.bincount(kinds) / kinds.size, abs=1e-3)
    assert patterns.uniform_histograms(counts)[0] == expected
    assert patterns.completed_histogram(counts).sum(axis=1) == expected
    expected = pytest.approx(np.sort(np.bincount(arcs)) / arcs.size, abs=1e-3)
    assert np.sort(patterns.oriented_histogram(counts)) == expected


def test_size_patterns_mark_the_neighbours_across_a_step():
    grey = np.zeros((9, 8), np.float32)
    grey[:, 4:] = 100
    assert patterns.patterns(grey)[1][3].tolist() == [0, 0, 0b10000011, 0b00111000, 0, 0]


@pytest.mark.parametrize("change", [np.rot90, np.fliplr, lambda grey: grey / 2 + 30])
@pytest.mark.parametrize("histogram", [patterns.uniform_histograms, patterns.completed_histogram])
def test_patterns_ignore_quarter_turns_mirrors_gain_and_offset(histogram, change):
    grey = grain(1, blur=(0.5, 2))
    before, after = (histogram(patterns.pattern_counts(g)) for g in (grey, change(grey).copy()))
    assert after == pytest.approx(before, abs=2e-3)


@pytest.mark.parametrize("sigmas", [texture.CIRCULAR, texture.ELLIPTIC])
def test_gabor_energies_are_those_of_convolution(sigmas):
    grey = grain(2, (256, 256)) + np.tile(wave(6, np.pi / 4)[:, :128], (2, 2)) / 4
    energies = texture.gabor_energies(grey, 3, 4, sigmas)
    for scale, direction in np.ndindex(3, 4):
        length = 3 * 2 ** (scale / 2)
        along, aside = np.multiply(sigmas, length)
        kernel = gabor_kernel(
            1 / length, direction * np.pi / 4, sigma_x=along, sigma_y=aside, n_stds=5
        )
        response = signal.fftconvolve(grey - grey.mean(), kernel, "valid")
        assert energies[scale, direction] == pytest.approx(np.std(response), rel=0.2)


def test_a_wave_excites_its_own_filter_by_half_its_amplitude():
    energies = texture.gabor_energies(wave(6, 3 * np.pi / 8))
    assert np.unravel_index(energies.argmax(), energies.shape) == (2, 3)
    assert energies.max() == pytest.approx(20, rel=0.05)


def test_fourier_energies_share_out_the_variance():
    energies = texture.fourier_energies(wave(5, np.pi / 4))
    assert energies[2, 2] == pytest.approx(40 / np.sqrt(2), rel=0.01)
    assert np.linalg.norm(texture.fourier_energies(grain(3))) == pytest.approx(20, rel=0.05)


@pytest.mark.parametrize("energies", [texture.gabor_energies, texture.fourier_energies])
def test_energies_follow_gain_and_turns_but_not_offset(energies):
    grey = grain(4, (128, 128)) + wave(7, 0.4)[:, :128]
    turned = np.roll(energies(np.rot90(grey) / 2 + 9), 4, axis=1)
    assert turned == pytest.approx(energies(grey) / 2, rel=0.02)


def test_cooccurrence_of_stripes():
    stripes = np.tile(np.float32([100, 140]), (16, 8))  # a deviation each way: levels 4 and 11
    statistics = texture.cooccurrence_statistics(stripes, 2)
    assert statistics[0, 0] == pytest.approx([49, 7, 1 / 50, np.sqrt(0.5), -1, np.log(2)])
    assert statistics[0, 2, 0] == statistics[1, 0, 0] == 0
    assert texture.cooccurrence_statistics(stripes / 2 + 5, 2) == pytest.approx(statistics)
