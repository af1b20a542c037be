"""The named features, and their settings written as `name(setting=value, ...)`."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from lookalike.errors import UsageError
from lookalike.features.aggregate import Aggregate
from lookalike.features.appearance import Appearance
from lookalike.features.base import Feature
from lookalike.features.color import Color
from lookalike.features.edges import Edges
from lookalike.features.fingerprint import Fingerprint
from lookalike.features.keypoints import Keypoints, Tiles
from lookalike.features.motion import Motion
from lookalike.features.objects import Objects
from lookalike.features.regions import Regions
from lookalike.features.semantic import Semantic
from lookalike.features.shape import Shape
from lookalike.features.texture import Texture

REGISTRY: dict[str, Callable[..., Any]] = {
    "semantic": Semantic,
    "keypoints": Keypoints,
    "tiles": Tiles,
    "fingerprint": Fingerprint,
    "motion": Motion,
    "color": Color,
    "texture": Texture,
    "edges": Edges,
    "shape": Shape,
    "aggregate": Aggregate,
    "appearance": Appearance,
    "regions": Regions,
    "objects": Objects,
}
DEFAULTS = ("semantic", "keypoints", "fingerprint", "motion", "color", "texture", "edges")

SPEC = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*", re.DOTALL)
FILE_SETTINGS = ("model", "vocabulary")
SWITCH = {"on": True, "true": True, "off": False, "false": False}


def parse(spec: str, bases: Mapping[str, Any] | None = None) -> Feature:
    """The settings that a spec leaves out are those of its name in `bases`, else the defaults."""
    match = SPEC.fullmatch(spec)
    if not match or match[1] not in REGISTRY:
        raise UsageError(f"There is no feature {spec!r}. The features are {', '.join(REGISTRY)}.")
    name = match[1]
    base = (bases or {}).get(name) or REGISTRY[name]()
    defaults, settings = dataclasses.asdict(base), {}
    for pair in filter(str.strip, (match[2] or "").split(",")):
        key, _, text = (part.strip() for part in pair.partition("="))
        if key not in defaults:
            raise UsageError(
                f"{name} has no setting {key!r}. It has {', '.join(defaults) or 'none'}."
            )
        kind = type(defaults[key])
        if key in FILE_SETTINGS and os.path.exists(os.path.expanduser(text)):
            text = os.path.abspath(os.path.expanduser(text))  # specs are remembered
        try:
            settings[key] = SWITCH[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            wanted = "on or off" if kind is bool else f"a number such as {defaults[key]}"
            raise UsageError(f"{name}({key}={text}) wants {wanted}.") from None
    if settings.get("method", defaults.get("method")) != defaults.get("method"):
        base = REGISTRY[name]()  # one method's settings may not suit another
    feature: Feature = dataclasses.replace(base, **settings)
    return feature


def describe(feature: Feature, omit: Collection[str] = ()) -> str:
    """The shortest spec of a feature."""
    usual = REGISTRY[feature.name]()
    changed = [
        f"{key}={getattr(feature, key)}"
        for key, default in dataclasses.asdict(usual).items()
        if getattr(feature, key) != default and key not in omit
    ]
    return f"{feature.name}({', '.join(changed)})" if changed else feature.name
