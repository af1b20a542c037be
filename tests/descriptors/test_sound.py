"""Descriptors of sound against signals whose properties are planted."""

import numpy as np
import pytest

from lookalike.descriptors import sound
from lookalike.descriptors.sound import Spectrogram
from lookalike.features.sound import Sound
from lookalike.media.audio.windows import RATE, Window
from tests.sounds import beats, melody, noise, silence, tone


def value(samples):
    [described] = Sound().extract([Window(0, samples.astype(np.float32), len(samples))])
    return described.astype(np.float32)


@pytest.mark.parametrize("samples", [melody(5), beats(5), tone(5), noise(0.02)])
@pytest.mark.parametrize("gain", [0.01, 30_000])
def test_loudness_does_not_count(samples, gain):
    np.testing.assert_allclose(value(gain * samples), value(samples), atol=0.05)


def test_silence_around_a_sound_does_not_count():
    bark = noise(0.4) * np.hanning(round(0.4 * RATE))
    padded = np.concatenate([silence(1), bark, silence(3)])
    np.testing.assert_allclose(value(padded), value(bark), atol=0.05)


def test_silence_has_no_value_but_the_least_sound_has():
    dither = np.random.default_rng(0).integers(-1, 2, RATE) / 32768
    assert [len(value(each)) for each in (silence(5), silence(1) + 0.3, dither)] == [0, 0, 0]
    for brief in (np.array([0.5, -0.5]), tone(0.02), np.r_[0.9, silence(5)[1:]]):
        assert np.isfinite(value(brief)).sum() == len(value(melody(1))) == 99


def test_the_first_cepstrum_is_the_tilt():
    dull, bright = (Spectrogram.of(noise(1, band=band)) for band in [(50, 900), (3000, 7000)])
    assert sound.cepstral_statistics(dull)[0] > 0 > sound.cepstral_statistics(bright)[0]


def test_tonality_tells_notes_from_noise():
    note, hiss = (
        sound.tonality(Spectrogram.of(x))
        for x in (tone(2, 220, harmonics=30), noise(2, band=(0, 8000)))
    )
    # Noise's spectrum is exponentially distributed, so its log flatness is minus Euler's constant.
    assert np.exp(hiss[4]) - 0.05 == pytest.approx(np.euler_gamma, abs=0.03)
    assert (note[1:6] > hiss[1:6] + 0.5).all()
    assert (note[13:] > 0.9).all()
    assert (abs(hiss[13:]) < 0.2).all()


@pytest.mark.parametrize(("band", "rate"), list(enumerate([1, 2, 4, 8, 16])))
def test_modulation_peaks_at_the_rate_of_a_tremolo(band, rate):
    trembling = noise(5) * (1 + 0.8 * tone(5, rate) / 0.5)
    assert (sound.modulation_spectrum(Spectrogram.of(trembling)).argmax(axis=0) == band).all()


@pytest.mark.parametrize(("band", "per_second"), [(1, 10), (3, 2), (4, 1)])
def test_pulse_starts_at_the_period_of_a_beat(band, per_second):
    strengths = sound.pulse(Spectrogram.of(beats(5, per_second)))
    assert np.flatnonzero(strengths > 0.5)[0] == band
    assert all(sound.pulse(Spectrogram.of(x)).max() < 0.25 for x in (noise(5), tone(5)))


def test_dynamics_tell_a_blow_from_a_swell():
    blows, swells = (sound.dynamics(Spectrogram.of(x)) for x in (beats(5), beats(5)[::-1]))
    assert blows[5] > 1 > -1 > swells[5]
    assert blows[2] < 0.2 < 0.8 < sound.dynamics(Spectrogram.of(noise(5)))[2]
