import numpy as np
import pytest

from lookalike.matching import mixes
from tests.sounds import RATE, melody, noise, read_sound, silence, speech, tone, under, write_sound

VOICE = speech(6)


def coded(tmp_path, sound, suffix, bit_rate):
    """Encoded, decoded and aligned again, less its ends."""
    _, windows = read_sound(write_sound(tmp_path / f"a{suffix}", sound, bit_rate=bit_rate))
    decoded = np.concatenate([window.samples[: window.fresh] for window in windows])
    part = sound[RATE // 2 : -RATE // 2]
    return part, decoded[mixes.position(part, decoded) :][: len(part)]


@pytest.mark.parametrize(
    "suffix, bit_rate", [(".mp3", 16_000), (".m4a", 24_000), (".opus", 16_000)]
)
def test_a_codec_at_a_low_rate_keeps_a_mix(tmp_path, suffix, bit_rate):
    for sound in (VOICE, under(VOICE, melody(6), 20), noise(6), tone(6)):
        assert mixes.are_one(*coded(tmp_path, sound, suffix, bit_rate))


@pytest.mark.parametrize("decibels", [15, 25])
def test_quiet_music_under_a_voice_makes_another_mix(tmp_path, decibels):
    first, second = (under(VOICE, melody(6, seed), decibels) for seed in (1, 2))
    assert not mixes.are_one(first, second)
    assert not mixes.are_one(VOICE, second) and not mixes.are_one(second, VOICE)
    assert not mixes.are_one(*(coded(tmp_path, each, ".mp3", 32_000)[1] for each in (first, VOICE)))


def test_volume_polarity_and_a_fade_do_not_matter():
    fade = np.minimum(np.linspace(3, 0, len(VOICE)), 1)
    for gain in (0.05, -1, fade):
        assert mixes.are_one(VOICE, gain * VOICE)


def test_sounds_without_peaks_are_told_apart():
    sounds = noise(3, 1), noise(3, 2), tone(3), tone(3, 450), silence(3)
    table = [[mixes.are_one(first, second) for second in sounds] for first in sounds]
    assert np.array_equal(table, np.eye(len(sounds)))


def test_a_planted_position_is_found():
    whole = melody(4)
    assert mixes.position(0.3 * whole[12_345:40_000], whole + 0.1 * noise(4)) == 12_345
