"""Models and takes that were saved again, perhaps in another format."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import Protocol, cast

import numpy as np

from lookalike.arrays import Array
from lookalike.features.base import Feature
from lookalike.grouping.corpus import Subset
from lookalike.grouping.links import Pair
from lookalike.store import contents

REACH = 4  # others that each is linked to, as the user may have set some apart


class Identifying(Feature, Protocol):
    def identity(self, values: Sequence[Array]) -> Hashable | None:
        """From all of a file's values in order. Equal for copies; None if it can't be told."""


def equal(subsets: Sequence[Subset]) -> Iterator[Pair]:
    """Pairs of contents with one identity. With two subsets, one is from each."""
    for feature in subsets[0].searcher.usual():
        if not feature.has_identity:
            continue
        known = [_by_identity(subset, cast(Identifying, feature)) for subset in subsets]
        for identity, ours in known[0].items():
            if len(subsets) > 1:
                yield from product(ours, known[1].get(identity, ()))
            else:
                yield from ((a, b) for n, a in enumerate(ours, 1) for b in ours[n : n + REACH])


def _by_identity(subset: Subset, feature: Identifying) -> dict[Hashable, list[int]]:
    db, found = subset.searcher.db, defaultdict(list)
    recipe = contents.recipe_id(db, feature.recipe) or 0
    for content in (content for kind in feature.kinds for content in subset.contents(kind)):
        stored = (contents.value(db, item, recipe) for item in contents.items_of(db, content))
        values = [np.frombuffer(data, feature.layout.dtype) for data in stored if data]
        if values and (identity := feature.identity(values)) is not None:
            found[identity].append(content)
    return found
