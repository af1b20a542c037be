"""What a search asks for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lookalike import palette
from lookalike.errors import UsageError
from lookalike.retrieval.examples import Example


@dataclass(frozen=True)
class Query:
    text: str | None = None
    like: Sequence[Example] = ()
    unlike: Sequence[Example] = ()
    words: str | None = None
    features: Sequence[str] | None = None
    sketch: Example | None = None
    color: str | None = None

    def __post_init__(self) -> None:
        if self.text is not None and not self.text.strip():
            raise UsageError("The text to search for is empty.")
        if self.color is not None:
            palette.parse(self.color)
        if self.unlike and not (self.text or self.like):
            raise UsageError("Examples to avoid need text, or an example to look for, beside them.")

    @property
    def by_content(self) -> bool:
        return bool(self.text or self.like or self.sketch or self.color)
