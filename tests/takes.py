"""Synthetic motion capture, as BVH."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

# Seconds -> for some joints, degrees about X, Y and Z; and for "travel", a shift of the hips.
Movement = Callable[[float], Mapping[str, tuple[float, float, float]]]

# A joint's parent and offset, in centimetres. The figure faces +Z, with its arms down.
HUMAN = {
    "Hips": ("", (0, 0, 0)),
    "Spine": ("Hips", (0, 25, 0)),
    "Neck": ("Spine", (0, 28, 0)),
    "Head": ("Neck", (0, 10, 0)),
    **{
        side + name: (parent if parent in ("Hips", "Spine") else side + parent, (sign * x, y, 0))
        for side, sign in (("Left", 1), ("Right", -1))
        for name, parent, x, y in (
            ("Shoulder", "Spine", 4, 22),
            ("Arm", "Shoulder", 14, 0),
            ("ForeArm", "Arm", 2, -28),
            ("Hand", "ForeArm", 0, -25),
            ("UpLeg", "Hips", 9, -4),
            ("Leg", "UpLeg", 0, -43),
            ("Foot", "Leg", 0, -41),
        )
    },
}
NAMELESS = {name: f"bone{number}" for number, name in enumerate(HUMAN)}  # maps to no body


def walk(t):
    swing = np.sin(2 * np.pi * t)
    return {
        "travel": (0, 0, 120 * t),
        "LeftUpLeg": (25 * swing, 0, 0),
        "RightUpLeg": (-25 * swing, 0, 0),
        "LeftLeg": (20 + 20 * swing, 0, 0),
        "RightLeg": (20 - 20 * swing, 0, 0),
        "LeftArm": (-20 * swing, 0, 0),
        "RightArm": (20 * swing, 0, 0),
    }


def wave(t):
    return {"RightArm": (0, 0, -120), "RightForeArm": (0, 0, -40 + 30 * np.sin(3 * np.pi * t))}


def bow(t):
    return {"Spine": (35 - 35 * np.cos(2 * np.pi * t / 3), 0, 0)}


def dance(seed: int) -> Movement:
    """A smooth movement that never repeats, and is another for each seed."""
    names = [name for name in HUMAN if name.endswith(("Arm", "Leg", "Spine"))]
    rates, phases = np.random.default_rng(seed).uniform(0, 1, (2, len(names), 3, 2))

    def movement(t):
        angles = 25 * np.sin((0.5 + 3 * rates) * t + 2 * np.pi * phases).sum(axis=2)
        return dict(zip(names, map(tuple, angles), strict=True))

    return movement


def bvh(
    movement: Movement = walk,
    seconds: float = 3,
    *,
    start: float = 0,
    speed: float = 1,
    rate: float = 30,
    scale: float = 1,
    heading: float = 0,
    place: tuple[float, float] = (0, 0),
    names: Mapping[str, str] | None = None,
    z_up: bool = False,
    digits: int = 5,
) -> str:
    """`seconds` of a movement from its time `start`, played at a `speed`."""
    axes = "YXZ" if not z_up else "ZXY"

    def spelt(numbers):
        return " ".join(f"{number:.{digits}f}" for number in numbers)

    def placed(x, y, z):
        return [scale * v for v in ((x, -z, y) if z_up else (x, y, z))]

    order = []

    def lines(name):
        order.append(name)
        parent, offset = HUMAN[name]
        moves = "" if parent else "Xposition Yposition Zposition "
        yield f"{'JOINT' if parent else 'ROOT'} {(names or {}).get(name, name)}"
        yield "{"
        yield f"  OFFSET {spelt(placed(*offset))}"
        yield f"  CHANNELS {3 if parent else 6} {moves}" + " ".join(f"{a}rotation" for a in axes)
        children = [child for child in HUMAN if HUMAN[child][0] == name]
        for child in children:
            yield from (f"  {line}" for line in lines(child))
        if not children:
            tip = (0, -5, 14) if "Foot" in name else (0, 12 if name == "Head" else -9, 0)
            yield from ("  End Site", "  {", f"    OFFSET {spelt(placed(*tip))}", "  }")
        yield "}"

    count = round(seconds * rate)
    text = ["HIERARCHY", *lines("Hips"), "MOTION", f"Frames: {count}"]
    text.append(f"Frame Time: {1 / rate:.7f}")
    cos, sin = np.cos(np.radians(heading)), np.sin(np.radians(heading))
    for frame in range(count):
        pose = movement(start + speed * frame / rate)
        x, y, z = pose.get("travel", (0, 0, 0))
        row = placed(place[0] + cos * x + sin * z, 93 + y, place[1] + cos * z - sin * x)
        for name in order:
            x, y, z = pose.get(name, (0, 0, 0))
            row += [y + heading * (name == "Hips"), x, -z if z_up else z]
        text.append(spelt(row))
    return "\n".join(text) + "\n"


def write_take(path: Path, movement: Movement = walk, seconds: float = 3, **options) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(bvh(movement, seconds, **options))
    return path
