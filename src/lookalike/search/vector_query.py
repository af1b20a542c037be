"""A vector as an example, such as the user's own model gives for a text or an outside file."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.features.imported import Imported, to_unit
from lookalike.search.examples import Example
from lookalike.store.catalogue import Db


@dataclass(frozen=True, eq=False)
class BareVector(Example):
    """It has no file, so it is in no library and has no pixels."""

    path: Path = Path("the vector")
    vector: Array = field(kw_only=True)

    def __post_init__(self) -> None:
        vector = self.vector
        if vector.ndim != 1 or vector.dtype.kind not in "biuf":
            raise UsageError("A vector to search by is one row of real numbers.")
        if not (vector.any() and np.isfinite(vector).all()):
            raise UsageError("A vector to search by can't be all zeros, nor hold NaN or infinity.")
        if (self.box, self.page, self.at) != (None, None, None):
            raise UsageError("A vector has no boxes, pages or times.")

    def values(self, db: Db, feature: Feature, recipe: int) -> list[Array]:
        if not isinstance(feature, Imported):
            self._open()
        if len(self.vector) != feature.imported:
            raise UsageError(
                f"The vectors of {feature.name} have {feature.imported} numbers, "
                f"and this has {len(self.vector)}."
            )
        return [to_unit(self.vector.astype(np.float64)).astype(np.float32)]

    def content(self, db: Db) -> None:
        return None

    def file_kind(self, db: Db) -> str:
        return "image"

    def is_blank(self, db: Db) -> bool:
        return False

    def _open(self) -> NoReturn:
        raise UsageError("A vector can only search an imported feature: name that one alone.")
