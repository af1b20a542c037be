"""A stretch of any video as VP8 and Opus in WebM, which browsers play with no licensed codec."""

from __future__ import annotations

import time
from collections import deque
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from lookalike.errors import UnreadableError
from lookalike.media.containers import open_container, start_of
from lookalike.media.picture import Resolution
from lookalike.media.video import DEMUXERS, open_video

RESOLUTION = Resolution(long=854)
LEAST_GAP = 0.03  # seconds between frames, which halves 50 or 60 a second
TICK = Fraction(1, 1000)
SAMPLE_RATE = 48_000
QUICK = {"deadline": "realtime", "cpu-used": "-12", "crf": "12", "b": "4M", "g": "30"}


def write_webm(
    file: BinaryIO, name: str, target: Path, start: float, end: float, patience: float
) -> bool:
    """Upright, in sRGB, and timed from 0. False if it was cut short after `patience` seconds."""
    deadline, whole = time.monotonic() + patience, True
    with open_video(file, name) as video, av.open(target, "w", "webm") as output:
        frames = video.frames(start + LEAST_GAP, end, threads=2, lead=True)
        if not (first := next(frames, None)):
            raise UnreadableError(f"it has no frames from {start:g} to {end:g} s")
        stream = output.add_stream("libvpx", rate=30, options=QUICK)
        size = first.picture(RESOLUTION).image.size
        stream.width, stream.height = (max(2, side - side % 2) for side in size)
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", TICK
        sound, shown, until = _sound(file, output, start, end), -1.0, 0.0
        for frame in chain([first], frames):
            now = max(frame.time - start, 0)
            if now - shown >= LEAST_GAP:
                pixels = av.VideoFrame.from_ndarray(np.asarray(frame.picture(RESOLUTION).image))
                pixels.pts, pixels.time_base, shown = round(now / TICK), TICK, now
                output.mux(stream.encode(pixels))
            until = frame.time + frame.duration - start
            while sound and (sound[0].pts or 0) < until * SAMPLE_RATE:
                output.mux(sound.popleft())
            if time.monotonic() > deadline:
                whole = False
                break
        output.mux(stream.encode(None))
    return whole


def _sound(file: BinaryIO, output: OutputContainer, start: float, end: float) -> deque[Any]:
    """The packets of a new stream; none if there is no sound that can be decoded."""
    if (samples := _samples(file, start, end)) is None:
        return deque()
    stream = output.add_stream("libopus", rate=SAMPLE_RATE, options={"compression_level": "3"})
    frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "s16", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, 0, Fraction(1, SAMPLE_RATE)
    return deque([*stream.encode(frame), *stream.encode(None)])


def _samples(file: BinaryIO, start: float, end: float) -> NDArray[np.int16] | None:
    """(n, 2), from `start`."""
    pieces, begins = [], None
    with suppress(av.FFmpegError, ValueError), open_container(file, DEMUXERS) as container:
        if not container.streams.audio:
            return None
        origin, resampler = start_of(container), av.AudioResampler("s16", "stereo", SAMPLE_RATE)
        if start > 1:
            container.seek(round((origin + start - 1) * av.time_base))
        for frame in container.decode(audio=0):
            now = (frame.time or 0) - origin
            if now >= end:
                break
            begins = now if begins is None else begins
            pieces += [part.to_ndarray().reshape(-1, 2) for part in resampler.resample(frame)]
    if begins is None or not pieces:
        return None
    late = round((begins - start) * SAMPLE_RATE)
    samples = np.pad(np.concatenate(pieces), ((max(late, 0), 0), (0, 0)))[max(-late, 0) :]
    return samples[: round((end - start) * SAMPLE_RATE)].astype(np.int16) if len(samples) else None
