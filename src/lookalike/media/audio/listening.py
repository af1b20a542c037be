"""A span of sound, reached by seeking, to be played or drawn."""

from contextlib import suppress
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from lookalike.media.audio.sounds import DEMUXERS
from lookalike.media.containers import open_container, start_of

RATE = 48_000
RUN_UP = 1  # seconds decoded before the start, so that the decoder has settled


def stereo(file: BinaryIO, start: float, end: float) -> NDArray[np.int16]:
    """(n, 2) samples from `start`. They stop short where there is no more that can be decoded."""
    samples, filled = np.zeros((round((end - start) * RATE), 2), np.int16), 0
    with suppress(av.FFmpegError, ValueError), open_container(file, DEMUXERS) as container:
        if (stream := container.streams.best("audio")) is None:
            return samples[:0]
        origin, resampler = start_of(container), av.AudioResampler("s16", "stereo", RATE)
        if start > RUN_UP:
            container.seek(round((origin + start - RUN_UP) * av.time_base))
        place = None
        for frame in container.decode(streams=stream.index):
            assert isinstance(frame, av.AudioFrame)
            if place is None:
                place = round(((frame.time or 0) - origin - start) * RATE)
            for part in resampler.resample(frame):
                first, last = max(place, 0), min(place + part.samples, len(samples))
                if first < last:
                    block = part.to_ndarray().reshape(-1, 2)
                    samples[first:last], filled = block[first - place : last - place], last
                place += part.samples
            if place >= len(samples):
                break
    return samples[:filled]


def levels(file: BinaryIO, start: float, end: float, count: int) -> NDArray[np.float64]:
    """The loudest sample, from 0 to 1, in each of `count` equal parts of a span."""
    samples = stereo(file, start, end)
    edges = np.rint(np.linspace(0, (end - start) * RATE, count + 1)[1:-1]).astype(int)
    parts = np.split(samples, edges)
    return np.array([np.abs(part / 2**15).max(initial=0) for part in parts])
