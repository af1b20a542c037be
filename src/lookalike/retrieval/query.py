"""What a search asks for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lookalike.errors import UsageError
from lookalike.retrieval.examples import Example


@dataclass(frozen=True)
class Query:
    text: str | None = None
    like: Sequence[Example] = ()
    unlike: Sequence[Example] = ()
    words: str | None = None
    features: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.text is not None and not self.text.strip():
            raise UsageError("The text to search for is empty.")
        if self.unlike and not self.by_content:
            raise UsageError("Examples to avoid need text, or an example to look for, beside them.")

    @property
    def by_content(self) -> bool:
        return bool(self.text or self.like)
