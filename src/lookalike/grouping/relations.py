"""What comparing contents has found."""

from __future__ import annotations

from dataclasses import dataclass, field

from lookalike.grouping.films import Shared
from lookalike.grouping.links import Link

Pair = tuple[int, int]


@dataclass
class Relations:
    """By pairs of content ids. With two subsets, the first is of the first subset."""

    links: dict[Pair, Link] = field(default_factory=dict)
    stretches: dict[Pair, list[Shared]] = field(default_factory=dict)  # of what are not copies
    unverified: int = 0  # likely copies whose files can't be read now
    distinct: set[Pair] = field(default_factory=set)  # never in one group, whatever links them
