"""Spectral peaks, their inverted file and their matching, against planted and naive answers."""

import numpy as np
import pytest
from scipy import ndimage

from lookalike.descriptors import constellation as c
from lookalike.features.peaks import STORED, Peaks
from lookalike.indexes.postings import PeakLayout, Postings
from lookalike.matching.constellations import Constellation, best_offsets, least_evidence
from lookalike.media.audio.windows import windows
from tests.sounds import RATE, melody, silence, tone


def scattered(seed, ticks=1000, count=400):
    random, peaks = np.random.default_rng(seed), np.zeros(count, c.PEAK)
    peaks["tick"] = np.sort(random.integers(0, ticks, count))
    peaks["bin"] = random.integers(0, 250, count)
    return peaks


def test_peaks_are_where_the_pips_are():
    sound, pips = silence(3), [(25, 40), (45, 70), (50, 200), (100, 90)]
    for tick, bin_ in pips:
        pip = tone(0.1, (bin_ + c.LOWEST) * RATE / c.FRAME) * np.hanning(1600)
        sound[tick * c.STEP - 800 : tick * c.STEP + 800] += pip
    peaks = c.constellation(sound, 20)
    assert peaks[["tick", "bin"]].tolist() == pips
    rows, words = c.hashes(peaks)  # only the second is in the zone of another
    assert (rows.tolist(), words.tolist()) == ([0], [40 << 13 | 20 << 7 | 30 + 63])
    assert words[0] in c.probes(peaks)[1]


@pytest.mark.parametrize("pitch, harmonics", [(440, 1), (997, 3), (50, 30), (60, 30)])
def test_a_steady_sound_has_no_peaks_between_its_ends(pitch, harmonics):
    ticks = c.constellation(tone(4, pitch, harmonics=harmonics), 50)["tick"]
    assert not ((ticks > 20) & (ticks < 180)).any()


@pytest.mark.parametrize("length", [0, 1, 700, RATE])
def test_silence_of_any_length_has_none(length):
    assert len(c.constellation(np.zeros(length, np.float32), 20)) == 0


def test_spreading_is_a_maximum_filter():
    rows = np.random.default_rng(0).normal(size=(40, 3))
    for reach in (1, 5, 15, 50):
        expected = ndimage.maximum_filter1d(rows, 2 * reach + 1, axis=0, mode="nearest")
        assert np.array_equal(c._spread(np.maximum, rows, reach), expected)


def test_windows_have_the_peaks_of_one_pass_once_each():
    sound = melody(13)
    joined = np.concatenate(Peaks().extract(list(windows([sound]))))[["tick", "bin"]].tolist()
    whole = c.constellation(sound, STORED)[["tick", "bin"]].tolist()
    assert joined == sorted(set(joined)) and len(whole) > 150
    assert len(set(joined) ^ set(whole)) <= 0.02 * len(whole)


def test_postings_agree_with_a_scan():
    values = Peaks().extract(list(windows([np.tile(melody(5), 4)])))
    items = np.arange(len(values)) + 10
    parts = [PeakLayout().arrange(items[s], values[s]) for s in np.s_[:3, 3:3, 3:]]
    index, words = Postings(parts, np.array([11])), c.probes(values[2])[1]
    expected = {
        (query, item, int(value["tick"][row]))
        for item, value in zip(items, values, strict=True)
        for row, word in zip(*c.hashes(value), strict=True)
        for query in np.flatnonzero(words == word)
        if item != 11
    }
    assert set(zip(*index.find(words), strict=True)) == expected and len(expected) > 100
    only = set(zip(*index.find(words, np.array([11, 14])), strict=True))
    assert only == {found for found in expected if found[1] == 14}
    assert 0 < len(index.find(words, most=50).items) <= 50


def test_votes_that_straddle_two_ticks_count_together():
    groups = np.array([1, 1, 1, 1, 2, 2, 2, 3, 3])
    offsets = np.array([-1, 0, 0, -1, 7, 7, 7, 5, 9])
    best = best_offsets(groups, offsets, 10, 2)
    assert list(zip(groups[best], offsets[best], strict=True)) == [(1, -1), (2, 7)]


def test_a_run_ends_at_an_insert_and_chance_makes_none():
    stored, other = scattered(1), scattered(2)
    query = np.concatenate(
        [
            stored[stored["tick"] < 300],
            other[(other["tick"] >= 300) & (other["tick"] < 700)],
            stored[stored["tick"] >= 700],
        ]
    )
    stored["tick"] += 55
    least = least_evidence(1000)
    runs = Constellation(query).runs(stored, 55, least)
    assert np.allclose([run[:2] for run in runs], [(0, 300), (700, 1000)], atol=20)
    assert not any(Constellation(other).runs(stored, offset, least) for offset in range(100))
    assert least_evidence(1e9) > least
