"""Vectors for people's own tools, and from them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import UsageError
from lookalike.features import REGISTRY, plugins
from lookalike.features.imported import Imported
from lookalike.indexes.vectors import VectorLayout
from lookalike.ingest import vector_import
from lookalike.library.base import Base
from lookalike.paths import PathLike, as_paths, printable
from lookalike.search.filters.declarations import Filters, condition_of
from lookalike.search.query import PARTS
from lookalike.store import contents, folders, recipes
from lookalike.store.catalogue import Db
from lookalike.store.conditions import JOINED, Condition
from lookalike.store.lock import indexer_lock
from lookalike.tables import matrices
from lookalike.tables.matrices import Label

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Exchanging(Base):
    def export_vectors(self, to: PathLike, feature: str, **filters: Unpack[Filters]) -> int:
        """Write a row for each still, page and key frame, and count them.

        `to` is a new .csv, or a new .npy, whose paths go in a new .csv beside it.
        """
        [path] = as_paths([to], resolve=False)
        with self._searcher() as searcher:
            chosen = searcher.choose([feature])[0]
            if not isinstance(chosen.layout, VectorLayout):
                raise UsageError(f"{chosen.name} does not have one vector for each item.")
            recipe, condition = searcher.recipe(chosen), condition_of(searcher, filters)
            return matrices.write(path, _rows(searcher.db, recipe, condition))

    def import_vectors(
        self,
        name: str,
        vectors: PathLike | ArrayLike,
        paths: Iterable[PathLike] | None = None,
        *,
        folder: PathLike | None = None,
        replace: bool = False,
    ) -> vector_import.ImportedVectors:
        """Make a feature of a file as `export_vectors` writes it, or of an array and its `paths`.

        Given a `folder`, only its files are matched, and relative paths start there. Files that
        are not named keep the vectors that they have under this name, unless you `replace` all.
        If no row fits a file, nothing changes.
        """
        given, labels = _labelled(vectors, paths)
        matrix = vector_import.checked(given, labels)
        inside = None if folder is None else as_paths([folder], resolve=False)[0]
        with indexer_lock(self._catalogue):
            with self._catalogue.reading() as db:
                _check_name(db, self.path, name)
                rows_of, unused = vector_import.match(db, matrix, labels, inside)
            if rows_of:
                with self._catalogue.writing() as db:
                    recipe = vector_import.store(db, name, matrix, rows_of, replace)
                self._segments.seal(recipe, Imported.layout)
                self._catalogue.sync()
        return vector_import.ImportedVectors(len(labels) - len(unused), len(rows_of), unused)

    def remove_vectors(self, name: str) -> None:
        """Erase an imported feature."""
        with indexer_lock(self._catalogue):
            with self._catalogue.writing() as db:
                vector_import.remove(db, name)
            self._segments.sweep()
            self._catalogue.shrink()


def _labelled(
    vectors: PathLike | ArrayLike, paths: Iterable[PathLike] | None
) -> tuple[ArrayLike, list[Label]]:
    if isinstance(vectors, str | os.PathLike):
        if paths is None:
            return matrices.read(as_paths([vectors], resolve=False)[0])
    elif paths is not None and not isinstance(paths, str | os.PathLike):
        return vectors, [Label(printable(os.fspath(path))) for path in paths]
    raise UsageError("Give a file alone, or an array with a list of paths.")


def _check_name(db: Db, home: Path, name: str) -> None:
    if not re.fullmatch(r"\w+", name):
        raise UsageError(f"A feature's name is letters, digits and underscores, not {name!r}.")
    taken = {*REGISTRY, *PARTS, "words", *plugins.installed(), *recipes.Stored(db, home)}
    if name in taken - recipes.imported(db).keys():
        raise UsageError(f"The name {name} is taken. Choose another, such as my_{name}.")


def _rows(db: Db, recipe: int, condition: Condition) -> Iterator[tuple[Label, Array]]:
    """By path. The values are fetched one by one, so that SQLite need not sort them too."""
    sql = f"""SELECT file.path, item.id, page, time FROM {JOINED}
              WHERE root = ? AND {condition.sql} ORDER BY file.path, position"""
    for root in sorted(folders.roots(db), key=lambda root: root.path):
        for path, item, page, time in db.execute(sql, (root.id, *condition.parameters)):
            if data := contents.value(db, item, recipe):
                label = Label(printable(root.join(path)), page, time)
                yield label, np.frombuffer(data, VectorLayout.dtype)
