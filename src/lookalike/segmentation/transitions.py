"""Shot boundaries: cuts, fades and dissolves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from lookalike.segmentation.cuts import find_cuts
from lookalike.segmentation.glimpses import Footage, Pixels, Times
from lookalike.segmentation.gradual import find_dissolves, find_fades

CONTEXT = 3.0


@dataclass(frozen=True)
class Transition:
    start: float
    end: float
    kind: Literal["cut", "fade", "dissolve"]

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def find_transitions(times: Times, glimpses: Pixels) -> list[Transition]:
    if len(times) < 2:
        return []
    footage = Footage.measure(times, glimpses)
    fades = find_fades(footage)
    cuts = [(a, b) for a, b in find_cuts(footage) if not any(c <= a < d for c, d in fades)]
    dissolves = find_dissolves(footage, fades + cuts)
    found = [(a, b, "cut") for a, b in cuts] + [(a, b, "dissolve") for a, b in dissolves]
    found += [(a, b, "fade") for a, b in fades if a < b and a > 0 and b < len(times) - 1]
    transitions, done = [], 0
    for a, b, kind in sorted(found):
        transitions.append(Transition(float(times[max(a, done) + 1]), float(times[b]), kind))
        done = b
    return transitions
