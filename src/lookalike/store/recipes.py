"""Features as one library has them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

from lookalike import features as registry
from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.features.imported import Imported
from lookalike.features.keypoints import Keypoints, keypoints_in
from lookalike.media.kinds import KINDS, describes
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
    damaged: bool = False  # read damaged files again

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
        if self.damaged:
            lacking |= contents.damaged_paths(db, scope)
        return lacking if self.quick else lacking | contents.intra_only_paths(db, scope)


def register(db: Db, features: Sequence[Feature]) -> Wanted:
    """Give these features their recipes, and add tiles for folders of high detail.

    Contents that a feature doesn't describe are marked at once, so that none counts as lacking it.
    """
    present = [f for f in features if not f.is_absent]
    present += [byproduct for feature in present for byproduct in feature.byproducts]
    everywhere = {contents.add_recipe(db, f.recipe, describe(f)): f for f in present}
    details = {path: chosen.detail for path, chosen in folders.choices(db).items() if chosen.detail}
    in_detail: dict[int, Feature] = {}
    if (keypoints := keypoints_in(features)) and "high" in details.values():
        tiles = keypoints.tiles
        in_detail[contents.add_recipe(db, tiles.recipe, describe(tiles))] = tiles
    for recipe, feature in (everywhere | in_detail).items():
        contents.set_kinds_extracted(
            db, [k for k in KINDS if not describes(feature.kinds, k)], recipe
        )
    return Wanted(everywhere, in_detail, details)


def parse(db: Db, home: Path, specs: Sequence[str]) -> list[Feature]:
    """Features to extract. `home` is the library's folder. `+name` adds to the library's list."""
    if any(spec.lstrip().startswith("+") for spec in specs):
        specs = _added(chosen(db), [spec.strip().removeprefix("+") for spec in specs])
    held, bases = imported(db), _bases(db, home)
    for spec in specs:
        if (name := registry.name_of(spec)) in held or _is_imported(spec):
            raise UsageError(f"The vectors of {name} are imported, so `index` can't extract them.")
    return [registry.parse(spec, bases) for spec in registry.with_companions(specs)]


def describe(feature: Feature) -> str:
    """A spec that `parse` reads back. The library's own vocabulary needs no mention."""
    keypoints = keypoints_in([feature])
    is_own = keypoints and Path(keypoints.vocabulary).parent.name == VOCABULARIES
    return registry.describe(feature, omit=["vocabulary"] if is_own else [])


class Stored(Mapping[str, Feature]):
    """By name, each with the settings that it was last indexed with.

    A feature is made only when it is looked up, as a plug-in may be slow to import.
    """

    def __init__(self, db: Db, home: Path) -> None:
        self._specs = {registry.name_of(spec): spec for spec in contents.specs(db).values()}
        bases = _bases(db, home)
        self._parsed = cache(lambda spec: registry.parse(spec, bases))

    def __getitem__(self, name: str) -> Feature:
        return self._parsed(self._specs[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)


def imported(db: Db) -> dict[str, Imported]:
    parsed = (registry.parse(spec) for spec in contents.specs(db).values() if _is_imported(spec))
    return {feature.name: cast(Imported, feature) for feature in parsed if feature.is_imported}


def extractable(db: Db, recipes: Sequence[int]) -> list[int]:
    """The recipes that indexing could complete: those that are not imported."""
    specs = contents.specs(db)
    return [recipe for recipe in recipes if not _is_imported(specs[recipe])]


def chosen(db: Db) -> Sequence[str]:
    """What an index run extracts unless it is told otherwise."""
    return setting(db, "features") or registry.DEFAULTS


def _added(specs: Sequence[str], more: Sequence[str]) -> list[str]:
    """A list with more specs. One that is there already keeps its settings, unless given some."""
    by_name = {registry.name_of(spec): spec for spec in specs}
    for spec in more:
        if "(" in spec or registry.name_of(spec) not in by_name:
            by_name[registry.name_of(spec)] = spec
    return list(by_name.values())


def _is_imported(spec: str) -> bool:
    return re.match(r"\s*\w+\s*\(\s*imported\s*=", spec) is not None


def _bases(db: Db, home: Path) -> dict[str, Feature]:
    """Keypoints have the library's own vocabulary, if there is one."""
    own = setting(db, "vocabulary")
    keypoints = Keypoints(vocabulary=str(home / VOCABULARIES / own) if own else "")
    return {f.name: f for f in (keypoints, keypoints.tiles)}
