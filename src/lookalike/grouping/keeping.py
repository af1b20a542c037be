"""Which of some copies to keep, and how the others differ from it."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.grouping.holdings import Holding
from lookalike.grouping.links import Link
from lookalike.matching import outlines
from lookalike.media.formats import RAW_SUFFIXES

# Links from each content to those that it was verified against.
Graph = Mapping[int, Mapping[int, Link]]

CAMERA_SUFFIXES = {".jpg", ".jpeg", ".heic", ".heif", ".hif", ".mov", ".mp4", ".mts"}
SAME_SCALE = 0.05  # in the logarithm


@dataclass(frozen=True)
class Copy:
    """A file as seen from the one to keep."""

    holding: Holding
    differences: tuple[str, ...]
    has_more: bool  # than the keeper: of the picture, of detail in it, or of metadata


def choose(files: Sequence[Holding], graph: Graph) -> tuple[list[Copy], tuple[str, ...]]:
    """The files with the keeper first, and the reasons why it is."""
    merits = {file.id: _merits(file, graph) for file in files}
    files = sorted(files, key=lambda file: (len(str(file.path)), file.path))
    keeper, *others = sorted(files, key=lambda file: [*merits[file.id].values()], reverse=True)
    best = merits[keeper.id]
    deciding = {
        next((n for n, m in merits[o.id].items() if m != best[n]), "the shortest path")
        for o in others
    }
    routes = _routes(keeper.content, graph)
    copies = [_copy(keeper, other, routes[other.content]) for other in others]
    return [Copy(keeper, (), False), *copies], tuple(
        sorted(deciding, key=[*best, "the shortest path"].index)
    )


def differences(keeper: Holding, other: Holding, link: Link) -> Iterator[str]:
    """Of `other`, to which the link leads."""
    linear = np.diag(other.hit.size) @ link.array[:2, :2] / link.array[2, 2] / keeper.hit.size
    if np.linalg.det(linear) < 0:
        yield "mirrored"
    elif abs(math.atan2(linear[1, 0], linear[0, 0])) > math.radians(2):
        yield "turned"
    if abs(scale := _scale(keeper, other, link)) > SAME_SCALE:
        yield "smaller" if scale < 0 else "larger"
    is_video = keeper.hit.start is not None
    if link.surrounds[0] == "picture":
        yield "trimmed" if is_video else "cropped"
    if link.surrounds[1] != "none":
        yield "bordered" if link.surrounds[1] == "plain" else "longer" if is_video else "shows more"
    if link.grey[0] != link.grey[1]:
        yield "grey" if link.grey[1] else "in colour"
    elif link.toned:
        yield "toned"
    if _format(other) != _format(keeper):
        yield f"converted to {_format(other)}"


def _merits(file: Holding, graph: Graph) -> dict[str, float]:
    """In order of weight."""
    links, facts = graph.get(file.content, {}).values(), file.hit.metadata
    suffix = file.path.suffix.lower()
    return {
        "uncropped": not any(link.surrounds[1] == "picture" != link.surrounds[0] for link in links),
        "no border": not any(link.surrounds[0] == "plain" != link.surrounds[1] for link in links),
        "in colour": not any(link.grey == (True, False) for link in links),
        "camera RAW": suffix in RAW_SUFFIXES,
        "more pixels": math.prod(file.hit.size),
        "has metadata": sum(map(bool, vars(facts).values())),
        "the original format": suffix in CAMERA_SUFFIXES,
        "less compressed": file.stamp.size,
        "not offline": not file.hit.offline,
        "has a companion or a sidecar": bool(file.companions) or file.has_sidecar,
        "the oldest": -file.stamp.mtime,
    }


def _routes(start: int, graph: Graph) -> dict[int, Link]:
    """A link from one content to each that it is joined to, through as few crops as can be."""
    routes: dict[int, Link] = {}
    queue = deque([(start, Link(True))])
    while queue:
        content, before = queue.popleft()
        if routes.setdefault(content, before) is not before:
            continue
        for other, link in graph.get(content, {}).items():
            if other not in routes:
                route = link if content == start else before.then(link)
                (queue.appendleft if link.is_whole else queue.append)((other, route))
    return routes


def _copy(keeper: Holding, other: Holding, link: Link) -> Copy:
    if other.content == keeper.content:
        return Copy(other, ("identical",), False)
    has_more = link.surrounds[1] == "picture" or _scale(keeper, other, link) > SAME_SCALE
    facts = zip(vars(keeper.hit.metadata).values(), vars(other.hit.metadata).values(), strict=True)
    has_more |= link.grey == (True, False) or any(
        theirs and theirs != ours for ours, theirs in facts
    )
    return Copy(other, tuple(differences(keeper, other, link)) or ("recompressed",), has_more)


def _scale(keeper: Holding, other: Holding, link: Link) -> float:
    """The logarithm of how much larger things are in `other`."""
    area = outlines.area(outlines.project(link.array, np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])))
    return math.log(max(area, 1e-9) * math.prod(other.hit.size) / math.prod(keeper.hit.size)) / 2


def _format(file: Holding) -> str:
    name = file.path.suffix[1:].upper()
    return {"JPG": "JPEG", "JFIF": "JPEG", "TIF": "TIFF"}.get(name, name)
