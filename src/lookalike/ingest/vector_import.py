"""Giving the library's items vectors that were made elsewhere."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lookalike import features
from lookalike.arrays import Array
from lookalike.errors import UsageError
from lookalike.features.imported import Imported, to_unit
from lookalike.ingest.names import Names
from lookalike.store import contents, imports, recipes
from lookalike.store.catalogue import Db
from lookalike.store.files import content_of
from lookalike.store.items import items_in
from lookalike.tables.matrices import Label

BLOCK = 4096
SAMPLE = 1000  # vectors that show what the usual cosine is
GOOD_SHARE = 0.4  # of the way from the usual cosine to 1


@dataclass(frozen=True)
class Unused:
    row: int  # counted from 0, as in the array
    path: str
    reason: str


@dataclass(frozen=True)
class ImportedVectors:
    rows: int  # that were used
    items: int  # that got a vector
    unused: list[Unused]


def checked(vectors: ArrayLike, labels: Sequence[Label]) -> Array:
    try:
        matrix = np.asarray(vectors)
    except ValueError:
        raise UsageError("The vectors must all have the same length.") from None
    if matrix.dtype.kind not in "biuf":
        raise UsageError(f"The vectors must be real numbers, not {matrix.dtype}.")
    if matrix.ndim != 2 or not matrix.size:
        raise UsageError(f"The vectors must be rows of numbers, but have the shape {matrix.shape}.")
    if len(matrix) != len(labels):
        raise UsageError(f"There are {len(matrix):,} vectors but {len(labels):,} paths.")
    for start in range(0, len(matrix), BLOCK):
        if not (finite := np.isfinite(matrix[start : start + BLOCK]).all(axis=1)).all():
            row = start + int(finite.argmin())
            raise UsageError(f"Row {row}, for {labels[row].path}, holds NaN or infinity.")
    return matrix


def match(
    db: Db, matrix: Array, labels: Sequence[Label], folder: Path | None
) -> tuple[dict[int, list[int]], list[Unused]]:
    """The rows that describe each item, and those that describe none."""
    names, rows_of, unused = Names(db, folder), defaultdict(list), []
    for row, label in enumerate(labels):
        found = names.matches(label.path)
        if len(found) != 1:
            why = f"fits {len(found):,} files" if found else "fits no file"
        elif not matrix[row].any():
            why = "has a vector of zeros, which has no direction"
        elif not (items := items_in(db, content_of(db, found[0].file), label.page, label.time)):
            why = "has no such page or time"
        else:
            for item in items:
                rows_of[item].append(row)
            continue
        unused.append(Unused(row, label.path, why))
    return rows_of, unused


def store(db: Db, name: str, matrix: Array, rows_of: dict[int, list[int]], anew: bool) -> int:
    """Save vectors and return their recipe. Other items keep theirs, unless it starts `anew`."""
    feature = Imported(name, matrix.shape[1])
    if before := recipes.imported(db).get(name):
        if anew:
            remove(db, name)
        elif before.imported != feature.imported:
            raise UsageError(
                f"The vectors of {name} have {before.imported} numbers, and these have "
                f"{feature.imported}. Use another name, or --replace to drop the earlier ones."
            )
    recipe = _register(db, feature)
    imports.put(db, recipe, _values(matrix, rows_of))
    return _register(db, replace(feature, good=_good(imports.sample(db, recipe, SAMPLE))))


def remove(db: Db, name: str) -> None:
    if name not in (held := recipes.imported(db)):
        raise UsageError(f"No vectors are called {name!r}. Imported: {', '.join(held) or 'none'}.")
    for recipe, spec in contents.specs(db).items():
        if features.name_of(spec) == name:
            imports.drop(db, recipe)


def _register(db: Db, feature: Imported) -> int:
    return contents.add_recipe(db, feature.recipe, features.describe(feature))


def _values(matrix: Array, rows_of: dict[int, list[int]]) -> Iterator[tuple[int, bytes]]:
    for item, rows in sorted(rows_of.items()):
        units = [to_unit(matrix[row].astype(np.float64)) for row in rows]
        mean = to_unit(np.sum(units, axis=0)) if len(rows) > 1 else units[0]
        yield item, (mean if mean.any() else units[0]).astype(Imported.layout.dtype).tobytes()


def _good(sample: Sequence[bytes]) -> float:
    """Some models put all pictures in a narrow cone, so no one cosine is good for all."""
    rows = np.array([np.frombuffer(data, Imported.layout.dtype) for data in sample], np.float64)
    total, count = rows.sum(axis=0), len(rows)
    usual = np.clip((total @ total - count) / max(count * (count - 1), 1), 0, 1)
    return round(float(usual + GOOD_SHARE * (1 - usual)), 3)
