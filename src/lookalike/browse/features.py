"""A library's features, as an interface lists and prepares them."""

import inspect
from typing import NamedTuple

from lookalike.browse import maps
from lookalike.features.base import Feature
from lookalike.progress import Progress, ProgressCallback
from lookalike.search.searcher import Searcher
from lookalike.search.snapshots import Snapshots
from lookalike.store import contents, recipes


class Summary(NamedTuple):
    name: str
    summary: str  # the first line of its module's docstring
    weight: float  # by default
    ranks: bool  # whether a search can weigh it
    can_map: bool


def held(searcher: Searcher, with_values: bool) -> list[Feature]:
    """The library's features; with `with_values`, only those that describe some file."""
    db, features = searcher.db, searcher.choose(None)
    if not with_values:
        return features
    return [f for f in features if contents.has_values(db, contents.recipe_id(db, f.recipe))]


def summary(feature: Feature) -> Summary:
    docstring = inspect.getdoc(inspect.getmodule(type(feature))) or ""
    return Summary(
        feature.name,
        docstring.partition("\n")[0],
        getattr(feature, "weight", 1),
        feature.name == "keypoints" or feature.has_vector,
        maps.can_map(feature),
    )


def prepare(snapshots: Snapshots, progress: ProgressCallback) -> None:
    """Download and build the models of the features that are chosen or stored."""
    with snapshots.searcher() as searcher:
        wanted = recipes.parse(searcher.db, snapshots.path, recipes.chosen(searcher.db))
        stored = searcher.choose(None)
    for feature in (*wanted, *stored):
        feature.prepare(lambda message: progress(Progress(message)))
