"""The named features, and their settings written as `name(setting=value, ...)`."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import Any

from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.features.semantic import Semantic

REGISTRY: dict[str, Callable[..., Any]] = {"semantic": Semantic}
DEFAULTS = ("semantic",)

SPEC = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*", re.DOTALL)


def parse(spec: str) -> Feature:
    match = SPEC.fullmatch(spec)
    if not match or match[1] not in REGISTRY:
        raise UsageError(f"There is no feature {spec!r}. The features are {', '.join(REGISTRY)}.")
    name, make = match[1], REGISTRY[match[1]]
    defaults = dataclasses.asdict(make())
    settings = {}
    for pair in filter(str.strip, (match[2] or "").split(",")):
        key, _, text = (part.strip() for part in pair.partition("="))
        if key not in defaults:
            raise UsageError(f"{name} has no setting {key!r}. It has {', '.join(defaults)}.")
        try:
            settings[key] = type(defaults[key])(text)
        except ValueError:
            raise UsageError(
                f"{name}({key}={text}) wants a number such as {defaults[key]}."
            ) from None
    feature: Feature = make(**settings)
    return feature
