"""A span of video or sound as VP8 and Opus in WebM, which browsers play with no licence."""

import time
from collections import deque
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from lookalike.errors import UnreadableError
from lookalike.media.audio.listening import RATE as SAMPLE_RATE
from lookalike.media.audio.listening import stereo
from lookalike.media.picture import Resolution
from lookalike.media.video.videos import Frame, open_video

RESOLUTION = Resolution(long=854)
LEAST_GAP = 0.03  # seconds between frames, which halves 50 or 60 a second
TICK = Fraction(1, 1000)
QUICK = {"deadline": "realtime", "cpu-used": "-12", "crf": "12", "b": "4M"}


def write_webm(
    file: BinaryIO, name: str, target: Path, start: float, end: float, patience: float
) -> bool:
    """Upright, in sRGB, and timed from 0. False if it was cut short after `patience` seconds."""
    deadline, whole = time.monotonic() + patience, True
    with open_video(file, name) as video, av.open(target, "w", "webm") as output:
        frames = video.frames(start + LEAST_GAP, end, threads=2, lead=True)
        if not (first := next(frames, None)):
            raise UnreadableError(f"it has no frames from {start:g} to {end:g} s")
        stream = add_picture(output, first, 30)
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


def write_sound(file: BinaryIO, target: Path, start: float, end: float) -> None:
    """Timed from 0."""
    with av.open(target, "w", "webm") as output:
        if not (packets := _sound(file, output, start, end)):
            raise UnreadableError(f"it has no sound from {start:g} to {end:g} s")
        output.mux(list(packets))


def add_picture(output: OutputContainer, first: Frame, rate: int) -> av.VideoStream:
    """A stream for frames like this one, with a key frame each second."""
    stream = output.add_stream("libvpx", rate=rate, options=QUICK | {"g": str(rate)})
    size = first.picture(RESOLUTION).image.size
    encoder = stream.codec_context
    encoder.width, encoder.height = (max(2, side - side % 2) for side in size)
    encoder.pix_fmt, encoder.time_base = "yuv420p", TICK
    encoder.thread_count = 1  # more would spin on busy cores, 17 times slower
    return stream


def add_sound(output: OutputContainer) -> av.AudioStream:
    return output.add_stream("libopus", rate=SAMPLE_RATE, options={"compression_level": "3"})


def sound_packets(stream: av.AudioStream, samples: NDArray[np.int16], first: int) -> list[Any]:
    """All the packets of some stereo samples. `first` is the number of the first sample."""
    frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "s16", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, first, Fraction(1, SAMPLE_RATE)
    return [*stream.encode(frame), *stream.encode(None)]


def _sound(file: BinaryIO, output: OutputContainer, start: float, end: float) -> deque[Any]:
    """The packets of a new stream; none if there is no sound that can be decoded."""
    if not len(samples := stereo(file, start, end)):
        return deque()
    return deque(sound_packets(add_sound(output), samples, 0))
