"""How a long job reports its progress."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """What is going on and, where that can be counted, how far it is."""

    message: str
    done: float = 0
    total: int = 0


ProgressCallback = Callable[[Progress], None]
