"""Features as one library has them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lookalike import features as registry
from lookalike.features.base import Feature
from lookalike.features.keypoints import Keypoints
from lookalike.store import contents, folders
from lookalike.store.catalogue import Db, setting
from lookalike.store.folders import Scope

VOCABULARIES = "lookalike.vocabularies"
DETAILS = ("normal", "high")


@dataclass(frozen=True)
class Wanted:
    """What one run extracts, by recipe."""

    everywhere: dict[int, Feature]
    in_detail: dict[int, Feature]
    details: dict[Path, str]  # by folder
    quick: bool = False  # of a new video, read the intra frames only

    def of(self, path: Path) -> dict[int, Feature]:
        chosen = (self.details[folder] for folder in path.parents if folder in self.details)
        high = self.in_detail and next(chosen, None) == "high"
        return self.everywhere | self.in_detail if high else self.everywhere

    def paths_lacking(self, db: Db, scope: Scope) -> set[bytes]:
        lacking = set[bytes]().union(
            *(contents.paths_lacking(db, scope, r) for r in self.everywhere)
        )
        for recipe in self.in_detail:
            paths = contents.paths_lacking(db, scope, recipe)
            lacking |= {path for path in paths if recipe in self.of(scope.root.join(path))}
        return lacking if self.quick else lacking | contents.rough_paths(db, scope)


def register(db: Db, features: Sequence[Feature]) -> Wanted:
    """Give these features their recipes, and add tiles for folders of high detail."""
    everywhere = {contents.add_recipe(db, f.recipe, describe(f)): f for f in features}
    details = {path: chosen.detail for path, chosen in folders.choices(db).items() if chosen.detail}
    in_detail: dict[int, Feature] = {
        contents.add_recipe(db, f.tiles.recipe, describe(f.tiles)): f.tiles
        for f in features
        if isinstance(f, Keypoints) and "high" in details.values()
    }
    return Wanted(everywhere, in_detail, details)


def parse(db: Db, home: Path, specs: Sequence[str]) -> list[Feature]:
    """With the library's own vocabulary, if it has one. `home` is the library's folder."""
    own = setting(db, "vocabulary")
    keypoints = Keypoints(vocabulary=str(home / VOCABULARIES / own) if own else "")
    return [
        registry.parse(spec, {f.name: f for f in (keypoints, keypoints.tiles)}) for spec in specs
    ]


def describe(feature: Feature) -> str:
    """A spec that `parse` reads back. The library's own vocabulary needs no mention."""
    own = isinstance(feature, Keypoints) and Path(feature.vocabulary).parent.name == VOCABULARIES
    return registry.describe(feature, omit=["vocabulary"] * own)


def stored(db: Db, home: Path) -> dict[str, Feature]:
    """By name, each with the settings that it was last indexed with."""
    return {f.name: f for f in parse(db, home, list(contents.specs(db).values()))}


def chosen(db: Db) -> Sequence[str]:
    """What an index run extracts unless it is told otherwise."""
    return setting(db, "features") or registry.DEFAULTS
