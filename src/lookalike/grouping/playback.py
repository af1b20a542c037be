"""Comparing two sounds or videos on their files, once stored features have aligned them."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np

from lookalike.arrays import Array
from lookalike.errors import UnreadableError
from lookalike.grouping.corpus import UnreachableError, unchanged_paths
from lookalike.grouping.links import Shared
from lookalike.matching import envelopes, mixes
from lookalike.matching.envelopes import Envelope
from lookalike.media.audio import sounds
from lookalike.media.audio.sounds import RATE
from lookalike.media.containers import open_container
from lookalike.media.picture import Resolution
from lookalike.media.video.videos import Video, open_video
from lookalike.store.catalogue import Db

CHUNK = 8.0  # seconds of sound that are compared at a time
EDGE = RATE // 10  # samples at each end of a sound, where encoders pad and fade
MOMENTS, LEAST_CHANGED = 6, 2  # at which pictures are compared, and must differ
AROUND = 0.25  # seconds either side of a moment that make its envelope


class Source(NamedTuple):
    path: Path
    file: BinaryIO


@contextmanager
def opened(db: Db, content: int) -> Iterator[Source]:
    """Any file that still holds a content. A failure to read it is an `UnreachableError`."""
    if (path := next(unchanged_paths(db, content), None)) is None:
        raise UnreachableError
    try:
        with path.open("rb") as file:
            yield Source(path, file)
    except (OSError, UnreadableError, av.FFmpegError) as error:
        raise UnreachableError from error


def is_audible(source: Source) -> bool:
    """Whether it has a sound track that is not silent throughout."""
    with closing(_blocks(source)) as blocks:
        return not all(mixes.is_silent(samples) for _, samples in blocks)


def same_sound(first: Source, second: Source, shared: Sequence[Shared], slack: float) -> bool:
    """Whether they are one mix all through the shared spans, whose offsets may be `slack` out."""
    downmixed = _is_surround(first) != _is_surround(second)
    with closing(_Track(first)) as ours, closing(_Track(second)) as theirs:
        return all(_same_mix(ours, theirs, span, slack, downmixed) for span in sorted(shared))


def same_pictures(first: Source, second: Source, shared: Sequence[Shared]) -> bool:
    """Whether, at moments spread over the shared spans, neither shows what the other lacks."""
    ours, theirs = (open_video(source.file, source.path.name) for source in (first, second))
    ends = np.cumsum([span.end - span.start for span in shared])
    changed = 0
    for elapsed in (np.arange(MOMENTS) + 0.5) / MOMENTS * ends[-1]:
        number = int(np.searchsorted(ends, elapsed))
        time = shared[number].end - (ends[number] - elapsed)
        own, other = _envelope(ours, time), _envelope(theirs, time + shared[number].offset)
        changed += bool(own and other and envelopes.change(own, other) > 1)
        if changed == LEAST_CHANGED:
            return False
    return True


def _is_surround(source: Source) -> bool:
    with open_container(source.file, sounds.DEMUXERS) as container:
        return any(each.codec_context and each.channels > 2 for each in container.streams.audio)


def _blocks(source: Source) -> Generator[tuple[int, Array], None, None]:
    """Its sound in order, as the number of a first sample and the samples from there."""
    with closing(sounds.read(source.file, source.path).pieces) as windows:
        for window in windows:
            assert isinstance(window, sounds.Window)
            yield round(window.start * RATE), window.samples[: window.fresh]


class _Track:
    """A file's sound, decoded as far as it is asked for. Going back starts it again."""

    def __init__(self, source: Source) -> None:
        self._source, self._blocks = source, _blocks(source)
        self._held: list[tuple[int, Array]] = []
        self._asked, self._reached = -math.inf, 0

    def read(self, start: int, stop: int) -> Array:
        """The samples in a range. Where the file has no sound, they are NaN."""
        if start < self._asked:
            self.close()
            self._blocks, self._held, self._reached = _blocks(self._source), [], 0
        self._asked = start
        self._held = [(at, part) for at, part in self._held if at + len(part) > start]
        while self._reached < stop and (block := next(self._blocks, None)):
            self._reached = block[0] + len(block[1])
            if self._reached > start:
                self._held.append(block)
        sound = np.full(stop - start, np.nan, np.float32)
        for at, part in self._held:
            if (low := max(at, start)) < (high := min(at + len(part), stop)):
                sound[low - start : high - start] = part[low - at : high - at]
        return sound

    def close(self) -> None:
        self._blocks.close()


def _same_mix(ours: _Track, theirs: _Track, span: Shared, slack: float, downmixed: bool) -> bool:
    """Each chunk is aligned by itself, as clocks drift and dropped packets move what follows."""
    from scipy.ndimage import maximum_filter1d

    offset, reach = round(span.offset * RATE), round(slack * RATE)
    times = np.linspace(span.start, span.end, math.ceil((span.end - span.start) / CHUNK) + 1)
    at = reach
    for start, stop in pairwise(np.rint(times * RATE).astype(int).tolist()):
        own = ours.read(start, stop)
        wider = theirs.read(start + offset - reach, stop + offset + reach)
        if not mixes.is_silent(np.nan_to_num(own)):
            at = mixes.position(np.nan_to_num(own), np.nan_to_num(wider))
        both = np.array([own, wider[at : at + len(own)]])
        # One may start a little later or end sooner. A longer lack of sound is a difference.
        lacking = np.isnan(both).any(axis=0)
        excused = lacking & (lacking.sum() <= reach)
        both[:, maximum_filter1d(excused, 2 * EDGE, mode="constant", cval=True)] = 0
        own, other = np.nan_to_num(both)
        if not mixes.are_one(own, other, downmixed):
            return False
    return True


def _envelope(video: Video, time: float) -> Envelope | None:
    resolution = Resolution(long=envelopes.SIDE)
    frames = video.frames(max(time - AROUND, 0), time + AROUND, lead=True)
    greys = [np.asarray(frame.picture(resolution).image.convert("L")) for frame in frames]
    return Envelope.of(greys.pop(len(greys) // 2), greys) if greys else None
