"""Joint positions as poses that don't depend on place, heading or build.

Positions are (frames, joints, 3) with Y up. A figure with no heading faces +Z.
"""

import numpy as np

from lookalike.arrays import Doubles
from lookalike.media.mocap.joints import Body

POINTS = 13  # a head, and three joints of each limb
# The standard build, in lengths of a leg.
TRUNK, NECK, SHOULDER, HIP = 0.6, 0.2, 0.2, 0.11
ARM, LEG = (0.34, 0.3), (0.5, 0.5)


def standard_body(positions: Doubles, body: Body) -> Doubles:
    """(frames, POINTS, 3) from the pelvis, with each bone's direction but a standard length."""
    arms, legs = positions[:, body.arms], positions[:, body.legs]  # (frames, side, joint, 3)
    chest, pelvis = arms[:, :, 0].mean(axis=1), legs[:, :, 0].mean(axis=1)
    top = TRUNK * _unit(chest - pelvis)
    points = [top + NECK * _unit(positions[:, body.head] - chest)]
    for limbs, base, width, lengths in ((arms, top, SHOULDER, ARM), (legs, 0, HIP, LEG)):
        for side in (0, 1):
            limb = limbs[:, side]
            points.append(base + width * _unit(limb[:, 0] - limbs[:, 1 - side, 0]))
            for bone, length in enumerate(lengths):
                points.append(points[-1] + length * _unit(limb[:, bone + 1] - limb[:, bone]))
    return np.stack(points, axis=1)


def body_path(positions: Doubles, body: Body) -> tuple[Doubles, Doubles]:
    """The pelvis, in lengths of a leg, and the heading, from the hips and shoulders."""
    arms, legs = positions[:, body.arms], positions[:, body.legs]
    leg = np.median(np.linalg.norm(np.diff(legs, axis=2), axis=3).sum(axis=2))
    left = _unit(legs[:, 0, 0] - legs[:, 1, 0]) + _unit(arms[:, 0, 0] - arms[:, 1, 0])
    return legs[:, :, 0].mean(axis=1) / max(leg, 1e-9), np.arctan2(-left[:, 2], left[:, 0])


def outermost(parents: list[int]) -> list[int]:
    """POINTS joints of any skeleton: each is the most bones away from those before it."""
    count = len(parents)
    apart = np.zeros((count, count), np.int32)
    for joint, parent in enumerate(parents):
        apart[joint, :joint] = apart[:joint, joint] = apart[max(parent, 0), :joint] + 1
    chosen = [0]
    for _ in range(POINTS):
        chosen.append(int(apart[chosen].min(axis=0).argmax()))
    return chosen[1:]


def twist(turns: Doubles) -> Doubles:
    """How far (frames, 3, 3) rotations turn about Y, whatever they do besides."""
    return np.arctan2(turns[:, 0, 2] - turns[:, 2, 0], turns[:, 0, 0] + turns[:, 2, 2])


def unturned(points: Doubles, headings: Doubles) -> Doubles:
    """Points as they would be if each frame's heading were 0."""
    cos, sin = np.cos(headings)[:, None], np.sin(headings)[:, None]
    x, y, z = points.transpose(2, 0, 1)
    return np.stack([cos * x - sin * z, y, sin * x + cos * z], axis=2)


def travel(path: Doubles, headings: Doubles, rate: float) -> Doubles:
    """(frames, 4) a second: the way made to the left, up and ahead, and the radians turned."""
    if len(path) < 2:
        return np.zeros((len(path), 4))
    steps = unturned(np.gradient(path, axis=0)[:, None], headings)[:, 0]
    return rate * np.column_stack([steps, np.gradient(np.unwrap(headings))])


def _unit(vectors: Doubles) -> Doubles:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))
