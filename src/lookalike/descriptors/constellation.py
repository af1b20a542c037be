"""Peaks of a spectrogram, and hashes of pairs of them (Wang, 2003)."""

import numpy as np

from lookalike.arrays import Array

FRAME, STEP = 1024, 320  # samples, at 16 kHz
TICKS = 50  # frames a second
LOWEST, BINS = 4, 256  # from 60 Hz to 4 kHz, which every codec and telephone keeps
APART = 5, 8  # ticks and bins within which a peak is the highest
FAINTEST = -85  # decibels from a full-scale tone
DEPTH = 50  # decibels below the loudest bin nearby, where a codec's own noise begins
RISE, RISE_TICKS = 8, 15  # decibels by which a peak's bin must vary, which a steady tone's doesn't
ZONE = 32, 63  # how much later in ticks, and how far off in bins, a partner may be
FAN = 3  # partners that are stored

# A partner is written as its distance from the peak, or 0 for none. Levels are in half decibels.
PEAK = np.dtype([("tick", "<u4"), ("bin", "u1"), ("level", "u1"), ("partners", "<u2", FAN)])
BIN_BITS, PARTNER_BITS = 7, 13


def constellation(samples: Array, density: int) -> Array:
    """The peaks of mono samples in order of time, up to about `density` a second.

    Each is paired with the highest in its zone, as those are the last to be lost in noise.
    """
    levels = _spectrogram(samples)
    nearby = _spread(np.maximum, levels, APART[0])
    highest = _spread(np.maximum, nearby.T, APART[1]).T
    floor = np.maximum(nearby.max(axis=1, keepdims=True) - DEPTH, FAINTEST)
    floor = np.maximum(floor, _spread(np.minimum, levels, RISE_TICKS) + RISE)
    ticks, bins = np.nonzero((levels == highest) & (levels > floor))
    # Most sound falls by 3 dB an octave or more, and the bass must not take every place.
    heights = levels[ticks, bins] + 10 * np.log10((bins + LOWEST) / LOWEST)
    rivals = (np.abs(ticks - ticks[:, None]) <= TICKS // 2) & (heights > heights[:, None])
    kept = rivals.sum(axis=1) < density

    peaks = np.zeros(kept.sum(), PEAK)
    peaks["tick"], peaks["bin"] = ticks[kept], bins[kept]
    peaks["level"] = (2 * (heights[kept] - FAINTEST)).clip(0, 255)
    anchors, others, partners = pairs(peaks)
    order = np.lexsort((-heights[kept][others], anchors))
    ranks = np.arange(len(anchors)) - np.searchsorted(anchors, anchors)
    best = ranks < FAN
    peaks["partners"][anchors[best], ranks[best]] = partners[order][best]
    return peaks


def pairs(peaks: Array) -> tuple[Array, Array, Array]:
    """Each peak with every one in its zone: the rows of both, and the second as a partner."""
    ticks, bins = peaks["tick"].astype(np.int64), peaks["bin"].astype(np.int64)
    anchors, others = ranges(*np.searchsorted(ticks, [ticks + 1, ticks + ZONE[0] + 1]))
    near = np.abs(bins[others] - bins[anchors]) <= ZONE[1]
    anchors, others = anchors[near], others[near]
    later, higher = ticks[others] - ticks[anchors], bins[others] - bins[anchors]
    return anchors, others, later << BIN_BITS | higher + ZONE[1]


def hashes(peaks: Array) -> tuple[Array, Array]:
    """For each stored pair, the row of its first peak, and a hash of both bins and their delay."""
    rows, slots = np.nonzero(peaks["partners"])
    return rows, _hash(peaks["bin"][rows], peaks["partners"][rows, slots])


def probes(peaks: Array) -> tuple[Array, Array]:
    """As `hashes`, for a query: every pair, and a tick either way, as its frames fall elsewhere."""
    rows, _, partners = pairs(peaks)
    slack = np.array([-1, 0, 1]) << BIN_BITS
    return rows.repeat(3), _hash(peaks["bin"][rows, None], partners[:, None] + slack).ravel()


def ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """For each number in some ranges: which range it is from, and the number itself."""
    lengths = stops - starts
    owners = np.arange(len(starts)).repeat(lengths)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(lengths))[owners]


def _hash(bins: Array, partners: Array) -> Array:
    return np.asarray(bins.astype(np.uint32) << PARTNER_BITS | partners.astype(np.uint32))


def _spectrogram(samples: Array) -> Array:
    """(ticks, BINS - LOWEST) decibels. Frame i is centred on sample i * STEP."""
    from scipy.fft import rfft  # several times as fast as NumPy's in single precision

    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, FRAME // 2), FRAME)[::STEP]
    taper = (np.hanning(FRAME) * 4 / FRAME).astype(np.float32)
    return np.asarray(20 * np.log10(np.abs(rfft(frames * taper)[:, LOWEST:BINS]) + 1e-7))


def _spread(extreme: np.ufunc, rows: Array, reach: int) -> Array:
    """The extreme of the rows within reach of each, by doubling."""
    rows, width = np.pad(rows, [(reach, reach), (0, 0)], "edge"), 1
    while step := min(width, 2 * reach + 1 - width):
        rows, width = extreme(rows[step:], rows[:-step]), width + step
    return rows
