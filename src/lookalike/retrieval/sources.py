"""The features that a library can be searched by, and their search structures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lookalike import features as registry
from lookalike.errors import LibraryError
from lookalike.features.base import Feature
from lookalike.indexes.layout import Arrays, Ids
from lookalike.store import contents
from lookalike.store.catalogue import Db, scalar
from lookalike.store.segments import Segments


@dataclass(frozen=True)
class Source:
    feature: Feature
    recipe: int
    parts: list[Arrays]
    dead: Ids


def stored_features(db: Db) -> dict[str, Feature]:
    """By name, each with the settings that it was last indexed with."""
    return {f.name: f for f in map(registry.parse, contents.specs(db).values())}


def choose(db: Db, specs: Sequence[str] | None) -> list[Feature]:
    """A plain name means the library's own settings."""
    stored = stored_features(db)
    if specs is None:
        return list(stored.values())
    return [stored.get(spec.strip()) or registry.parse(spec) for spec in specs]


def is_empty(db: Db) -> bool:
    return not scalar(db, "SELECT 1 FROM item")


def open_source(db: Db, segments: Segments, feature: Feature) -> Source:
    if feature.name not in stored_features(db):
        raise LibraryError(
            f"The library has no {feature.name} feature. "
            f"Add it with `lookalike index --features {feature.name}`."
        )
    recipe = contents.recipe_id(db, feature.recipe)
    if recipe is None:
        raise LibraryError(
            f"The library's {feature.name} feature was made with another model or other settings. "
            "Use those, or run `lookalike index` to extract it anew."
        )
    return Source(feature, recipe, *segments.read(db, recipe, feature.layout))
