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
from lookalike.media.kinds import PICTURES

# Links from each content to those that it was verified against.
Graph = Mapping[int, Mapping[int, Link]]

CAMERA_SUFFIXES = {".jpg", ".jpeg", ".heic", ".heif", ".hif", ".mov", ".mp4", ".mts"}
LOSSLESS_SUFFIXES = {".wav", ".wave", ".bwf", ".w64", ".aif", ".aiff", ".aifc", ".flac", ".wv"}
SAME_LENGTH = 0.3  # seconds, as encoders pad
SAME_SCALE = 0.05  # in the logarithm


@dataclass(frozen=True)
class Copy:
    """A file as seen from the one to keep."""

    holding: Holding
    differences: tuple[str, ...]
    link: Link  # from the keeper


def choose(files: Sequence[Holding], graph: Graph) -> tuple[list[Copy], tuple[str, ...]]:
    """The files with the keeper first, and the reasons why it is."""
    longest = max(file.duration for file in files)
    merits = {file.id: _merits(file, graph, longest) for file in files}
    files = sorted(files, key=lambda file: (len(str(file.path)), file.path))
    keeper, *others = sorted(files, key=lambda file: [*merits[file.id].values()], reverse=True)
    best = merits[keeper.id]
    deciding = {
        next((n for n, m in merits[o.id].items() if m != best[n]), "the shortest path")
        for o in others
    }
    routes = _routes(keeper.content, graph)
    copies = [_copy(keeper, other, routes[other.content]) for other in others]
    return [Copy(keeper, (), Link(True)), *copies], tuple(
        sorted(deciding, key=[*best, "the shortest path"].index)
    )


def differences(keeper: Holding, other: Holding, link: Link) -> tuple[str, ...]:
    """Of `other`, to which the link leads. There is always one."""
    found = list(_picture_differences(keeper, other, link)) if other.hit.kind in PICTURES else []
    if other.hit.kind == "audio" and abs(other.duration - keeper.duration) > SAME_LENGTH:
        found.append("shorter" if other.duration < keeper.duration else "longer")
    if _format(other) != _format(keeper):
        found.append(f"converted to {_format(other)}")
    if other.hit.kind == "audio" and other.hit.metadata != keeper.hit.metadata:
        found.append("other tags")
    return tuple(found) or ("recompressed" if other.hit.kind in PICTURES else "saved again",)


def _picture_differences(keeper: Holding, other: Holding, link: Link) -> Iterator[str]:
    linear = np.diag(other.hit.size) @ link.array[:2, :2] / link.array[2, 2] / keeper.hit.size
    if np.linalg.det(linear) < 0:
        yield "mirrored"
    elif abs(math.atan2(linear[1, 0], linear[0, 0])) > math.radians(2):
        yield "turned"
    if abs(scale := _scale(keeper, other, link)) > SAME_SCALE:
        yield "smaller" if scale < 0 else "larger"
    if keeper.hit.start is not None:
        yield from ["differs in parts"] * ("picture" in link.surrounds)
    elif link.surrounds[0] == "picture":
        yield "cropped"
    if keeper.hit.start is None and link.surrounds[1] != "none":
        yield "bordered" if link.surrounds[1] == "plain" else "shows more"
    if link.grey[0] != link.grey[1]:
        yield "grey" if link.grey[1] else "in colour"
    elif link.toned:
        yield "toned"


def _merits(file: Holding, graph: Graph, longest: float) -> dict[str, float]:
    """In order of weight."""
    merits: dict[str, float] = {}
    if file.hit.kind in PICTURES:
        merits = _picture_merits(file, graph)
    elif file.hit.kind == "audio":
        merits = {
            "lossless": file.path.suffix.lower() in LOSSLESS_SUFFIXES,
            "longer": longest if longest - file.duration <= SAME_LENGTH else file.duration,
            "tagged": any(vars(file.hit.metadata).values()),
            "less compressed": file.stamp.size,
        }
    return merits | {
        "not offline": not file.hit.offline,
        "has a companion or a sidecar": bool(file.companions) or file.has_sidecar,
        "the oldest": -file.stamp.mtime,
    }


def _picture_merits(file: Holding, graph: Graph) -> dict[str, float]:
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
        return Copy(other, ("identical",), link)
    return Copy(other, differences(keeper, other, link), link)


def stands_in(keeper: Holding, other: Holding, link: Link) -> bool:
    """Whether `other` plainly holds nothing that `keeper` lacks. In any doubt, it may."""
    ours, theirs = keeper.hit.metadata, other.hit.metadata
    facts = zip(vars(ours).values(), vars(theirs).values(), strict=True)
    from_camera = bool(ours.camera or ours.taken)
    return (
        other.hit.kind == "image"  # of any other kind, only a part of what it holds was compared
        and link.surrounds[1] == "none"  # a border may hold a caption
        and _scale(keeper, other, link) <= SAME_SCALE
        and other.stamp.size <= keeper.stamp.size
        and all(fact == own for own, fact in facts if fact)
        and link.grey != (True, False)
        # Else it could be the original of a toned keeper, another exposure, or a collage's source.
        and (
            not link.toned
            or link.grey[1] > link.grey[0]
            or (from_camera and not theirs.taken and not theirs.camera)
        )
        and (
            link.surrounds[0] != "picture" or from_camera or keeper.stamp.mtime < other.stamp.mtime
        )
        and not other.hides_more()
    )


def taken_apart(first: Holding, second: Holding) -> bool:
    """Pictures that one camera took at different times are not copies, however alike."""
    a, b = first.hit.metadata, second.hit.metadata
    seconds = abs((a.taken - b.taken).total_seconds()) if a.taken and b.taken else 0
    # A corrected time zone moves a date by whole quarters of an hour.
    return bool(a.camera and a.camera == b.camera and seconds % 900)


def _scale(keeper: Holding, other: Holding, link: Link) -> float:
    """The logarithm of how much larger things are in `other`."""
    area = outlines.area(outlines.project(link.array, np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])))
    return math.log(max(area, 1e-9) * math.prod(other.hit.size) / math.prod(keeper.hit.size)) / 2


def _format(file: Holding) -> str:
    name = file.path.suffix[1:].upper()
    return {"JPG": "JPEG", "JFIF": "JPEG", "TIF": "TIFF"}.get(name, name)
