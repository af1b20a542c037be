"""Jobs for a worker process: what the viewer shows of a 3D model or a motion capture."""

from __future__ import annotations

import io
from functools import lru_cache
from typing import TYPE_CHECKING

from lookalike.browse.originals import Original
from lookalike.ingest.workers import watchdog
from lookalike.web.responses import Figure, Side

if TYPE_CHECKING:
    from lookalike.media.meshes import Model

FIGURE_SECONDS, FIGURE_RATE = 20, 30
SIDES: tuple[Side, ...] = ("left", "right")


def view(original: Original, azimuth: float, elevation: float, side: int) -> bytes:
    """As a JPEG."""
    with watchdog.watching(), original.open():
        image = _model(original).view(azimuth, side, elevation).image
    image.save(data := io.BytesIO(), "JPEG", quality=90)
    return data.getvalue()


def figure(original: Original, start: float, end: float) -> Figure:
    from lookalike.media.mocap import stick_figures
    from lookalike.media.mocap.bvh_syntax import parse

    with watchdog.watching(), original.open() as file:
        take = parse(file)
        joints, parents = stick_figures.drawn(take)
        places = take.positions(take.times(start, end, FIGURE_RATE))[:, joints]
    pairs = (take.body.arms, take.body.legs) if take.body else ()
    tops = {limb.top: side for pair in pairs for limb, side in zip(pair, SIDES, strict=True)}
    sides: list[Side] = []
    for parent in parents:
        sides.append("middle" if parent < 0 else tops.get(joints[parent], sides[parent]))
    return Figure(
        start=start,
        rate=FIGURE_RATE,
        parents=parents,
        sides=sides,
        head=joints.index(take.body.head) if take.body and take.body.head in joints else None,
        frames=places.round(4).tolist(),
    )


@lru_cache(maxsize=1)  # a turntable asks for many views of one model
def _model(original: Original) -> Model:
    from lookalike.media import meshes

    with original.open() as file:
        return meshes.load(file, original.path)
