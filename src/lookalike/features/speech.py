"""What is said, and when: Whisper's transcript, for searching by words."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.indexes.transcripts import RECIPE_PREFIX, TranscriptLayout, encode
from lookalike.media.audio.windows import RATE, Window
from lookalike.media.kinds import Kind
from lookalike.media.video.subtitles import Cue
from lookalike.models.whisper import DEFAULT_MODEL, Whisper, is_installed

SECONDS_PER_MEGABYTE = 10  # of the model, for a batch: over thirty times what one core takes


@dataclass(frozen=True)
class Speech(Feature):
    model: str = ""  # a hub name or a folder; else the default
    language: str = ""  # a code such as de; else it is detected

    name: ClassVar[str] = "speech"
    kinds: ClassVar[tuple[str, ...]] = (Kind.AUDIO,)
    layout: ClassVar[TranscriptLayout] = TranscriptLayout()

    def prepare(self, notify: Callable[[str], None] | None) -> None:
        if not is_installed():
            return  # Searching needs no model. Indexing asks for the recipe, which says what to do.
        known = Whisper.open(self.model or DEFAULT_MODEL, notify).languages
        if self.language and self.language not in known:
            raise UsageError(
                f"The speech model has no language {self.language!r}. It has {', '.join(known)}."
            )

    @property
    def recipe(self) -> str:
        return f"{RECIPE_PREFIX}2/{self._whisper.identity}/{self.language}"

    @property
    def patience(self) -> float:
        """Seconds that a batch may take before its worker counts as stuck."""
        return SECONDS_PER_MEGABYTE * self._whisper.size / 1e6

    def extract(self, windows: Sequence[Window], threads: int = 0) -> list[Array]:
        """The words that start in each. The last also has those that the next batch begins with."""
        parts = [*(window.samples[: window.fresh] for window in windows[:-1]), windows[-1].samples]
        offsets = list(accumulate((len(part) / RATE for part in parts[:-1]), initial=0.0))
        heard: list[list[Cue]] = [[] for _ in windows]
        for word in self._whisper.transcribe(np.concatenate(parts), self.language, threads):
            row = bisect_right(offsets, word.start) - 1
            shift = windows[row].start - offsets[row]
            start, end = (round(time + shift, 2) for time in (word.start, word.end))
            heard[row].append(Cue(start, end, word.text))
        return [encode(words) for words in heard]

    @cached_property
    def _whisper(self) -> Whisper:
        return Whisper.open(self.model or DEFAULT_MODEL)
