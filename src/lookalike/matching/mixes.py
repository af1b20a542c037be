"""Whether two sounds are one mix, so that only a codec and a change of volume lie between them.

A codec's error rises and falls with the sound, and it keeps the loudest parts of every moment.
What another mix adds does not, so it shows wherever the shared sound is weak, as music does between
the words of a voice. Sounds are (n,) mono samples at `RATE`, and powers are 1 at full scale.
"""

from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array

RATE = 16_000
FRAME, STEP = 512, 160  # samples: short enough to fit between two words
OFFSET_BINS = 2  # the lowest, which hold an offset from zero and no sound
KEPT = slice(2, 106)  # of the other bins, 125 Hz to 3.4 kHz: what codecs keep at their lowest rates
NEARBY = 9  # frames over which a codec spreads its error, and for which a note lasts

SILENT = 10 ** (-66 / 10)  # power
ROUNDING = 10 ** (-75 / 10)  # power that may be lost in 16 bits, or under a codec's threshold
FAINT = 10 ** (-48 / 10)  # share of the loud frames' power
SMEARED = 10 ** (-30 / 10)  # share of a frame's power that a codec may spread around it
ABOVE_HISS = 10  # times the median bin of the quietest frames, which white noise seldom reaches
LOUDER = 5  # times the power that the other has nearby, which no codec or downmix gives a bin
IN_STEP = 0.8  # squared correlation from which two frames differ only in volume
PROMINENT = 0.25  # share of a bin's power: more than a slip of phase leaves as residue
LEAST_RESIDUE, WORSE = 0.01, 6  # share of a frame's power; times that share in the loud frames

LEAST_COHERENCE = 0.3  # noise keeps 0.4 through Opus at 12 kbit/s
MOST_UNMATCHED = 0.15  # seconds


class Difference(NamedTuple):
    coherence: float  # of the waveforms: 1 if one is the other filtered, and near 0 if unrelated
    unmatched: float  # seconds in which one holds something that the other lacks


def is_silent(sound: Array) -> bool:
    frames = sound[: len(sound) // FRAME * FRAME].reshape(-1, FRAME)
    return bool((frames.var(axis=1, dtype=np.float64) < SILENT).all())


def position(part: Array, whole: Array) -> int:
    """The sample of `whole` at which `part` fits best, by partly whitened cross-correlation."""
    from scipy import fft

    size = fft.next_fast_len(len(whole), real=True)
    cross = fft.rfft(whole, size) * fft.rfft(part, size).conj()
    correlation = fft.irfft(cross / (np.sqrt(np.abs(cross)) + 1e-12), size)
    return int(np.abs(correlation[: len(whole) - len(part) + 1]).argmax())


def are_one(first: Array, second: Array, downmixed: bool = False) -> bool:
    """Whether two aligned sounds of one length, up to about ten seconds, are one mix.

    If one was `downmixed` from surround sound, its parts may be in another balance.
    """
    if is_silent(first) and is_silent(second):
        return True
    found = difference(first, second, downmixed)
    return found.coherence >= LEAST_COHERENCE and found.unmatched <= MOST_UNMATCHED


def difference(first: Array, second: Array, downmixed: bool = False) -> Difference:
    """How two aligned sounds differ. They have one length, which is at least `FRAME`."""
    ours, theirs = _spectra(first), _spectra(second)
    cross = (ours * theirs.conj()).sum(axis=0)
    coherence = np.abs(cross).sum() / np.sqrt(_power(ours).sum(0) * _power(theirs).sum(0)).sum()

    levels = np.array([_power(each[:, KEPT]).sum(axis=1) for each in (ours, theirs)])
    gain = np.exp(np.average(np.log(levels[0] / levels[1]), weights=np.sqrt(levels.prod(axis=0))))
    # The phase is fitted bin by bin, which takes up filters and a delay of part of a sample.
    theirs *= np.sqrt(gain) * np.exp(1j * np.angle(cross))
    missing, added = _unmatched(ours, theirs, ROUNDING * max(gain, 1))
    unmatched = missing if downmixed else missing | added
    return Difference(float(coherence), float(unmatched.sum() * STEP / RATE))


def _spectra(sound: Array) -> Array:
    """(frames, bins), scaled so that a frame's squares add up to its power."""
    from scipy import fft

    taper = np.hanning(FRAME)
    taper /= np.sqrt(np.square(taper).sum() * FRAME / 2)
    frames = np.lib.stride_tricks.sliding_window_view(sound, FRAME)[::STEP]
    return np.asarray(fft.rfft(frames * taper)[:, OFFSET_BINS:])


def _power(spectra: Array) -> Array:
    return np.asarray(np.square(np.abs(spectra)) + 1e-20)


def _unmatched(ours: Array, theirs: Array, least: float) -> tuple[Array, Array]:
    """Two masks of the frames in which spectra of one volume and phase differ beyond coding.

    In the first, most of one's power is missing from the other, which shows at any bit rate. In the
    second, their difference holds a note, and is a far larger share than it is of the loud frames.
    """
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    whole = np.maximum(_power(ours), _power(theirs)).sum(axis=1)
    ours, theirs = ours[:, KEPT], theirs[:, KEPT]
    own, other = _power(ours), _power(theirs)
    level = np.maximum(own, other).sum(axis=1)
    least = max(least, FAINT * np.percentile(level, 95))
    floor = np.maximum(SMEARED * maximum_filter1d(level, NEARBY), least)
    quiet, loud = level <= np.percentile(level, 5), level >= np.percentile(level, 80)
    hiss = ABOVE_HISS * max(np.median(own[quiet]), np.median(other[quiet]))

    # Each frame has a gain of its own, so that a fade or a compressor leaves no residue.
    shared = (ours * theirs.conj()).real.sum(axis=1)
    gains = (shared / other.sum(axis=1))[:, None]
    inverses = (shared / own.sum(axis=1))[:, None]
    residue = np.maximum(_power(ours - gains * theirs), _power(theirs - inverses * ours))

    lone = np.maximum(_lone(own, other, hiss), _lone(other, own, hiss))
    missing = (lone > floor) & ((gains * inverses).ravel() < IN_STEP)
    coding = np.percentile(residue[loud].sum(axis=1) / level[loud], 20)  # the best of them
    prominent = residue > np.maximum(2 * hiss, PROMINENT * np.maximum(own, other))
    notes = (minimum_filter1d(residue, NEARBY, axis=0) * prominent).sum(axis=1)
    added = notes > np.maximum(floor / LOUDER, max(LEAST_RESIDUE, WORSE * coding) * whole)
    return missing, added


def _lone(ours: Array, theirs: Array, hiss: float) -> Array:
    """Each frame's power in bins where the other sound has far less, if that is most of it."""
    from scipy.ndimage import maximum_filter

    lone = (ours * (ours > np.maximum(LOUDER * maximum_filter(theirs, 3), hiss))).sum(axis=1)
    return np.asarray(lone * (lone > 0.5 * ours.sum(axis=1)))
