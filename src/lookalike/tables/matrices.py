"""Vectors with the paths that they describe: a .npy with a .csv beside it, or one .csv."""

import csv
import math
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lookalike.errors import UnreadableError, UsageError, reason
from lookalike.tables import tables
from lookalike.writing import new_file

LABELS = ("path", "page", "time")
FLOAT = "<f4"


class Label(NamedTuple):
    """What a row describes."""

    path: str
    page: int | None = None
    time: float | None = None  # seconds


def read(path: Path) -> tuple[ArrayLike, list[Label]]:
    """The vectors in a file, and their labels. A .npy is mapped, not loaded."""
    try:
        return _read_npy(path) if _is_npy(path) else _read_csv(path)
    except OSError as error:
        raise UnreadableError(f"{path} {reason(error)}.") from error


def write(path: Path, rows: Iterable[tuple[Label, NDArray[Any]]]) -> int:
    """Write rows to new files, which appear only when whole, and count them."""
    is_npy, rest, count = _is_npy(path), iter(rows), 0
    if (first := next(rest, None)) is None:
        raise UsageError("There are no vectors to export.")
    width = len(first[1])
    with ExitStack() as stack:
        name = path.with_suffix(".csv") if is_npy else path
        table = stack.enter_context(new_file(name, "utf-8-sig"))  # or Excel garbles accents
        tables.write_csv(table, [[*LABELS, *(f"v{n}" for n in range(0 if is_npy else width))]])
        matrix = stack.enter_context(new_file(path)) if is_npy else None
        if matrix:
            _write_header(matrix, 0, width)
        for label, vector in chain([first], rest):
            cells = ["" if part is None else str(part) for part in label]
            if matrix:
                matrix.write(vector.astype(FLOAT).tobytes())
            else:  # with no exponent, or a negative number would be guarded as a formula
                cells += (np.format_float_positional(x, trim="0") for x in vector.astype(FLOAT))
            tables.write_csv(table, [cells])
            count += 1
        if matrix:
            _write_header(matrix, count, width)
        table.flush()  # a full disk must undo both files
    return count


def _is_npy(path: Path) -> bool:
    if path.suffix.lower() not in (".npy", ".csv"):
        raise UsageError(f"The name {path} must end in .npy or .csv.")
    return path.suffix.lower() == ".npy"


def _read_npy(path: Path) -> tuple[ArrayLike, list[Label]]:
    try:
        matrix = np.lib.format.open_memmap(path, "r")
    except OSError:
        raise
    except Exception as error:  # a damaged header makes NumPy raise nearly anything
        raise UnreadableError(
            f"{path} is not a whole .npy array of plain numbers. Pickled objects are never loaded."
        ) from error
    if not (beside := path.with_suffix(".csv")).exists():
        raise UsageError(f"{path} needs {beside.name} beside it, with a path for each row.")
    table = tables.read_table(beside, "path")
    places = _label_columns(table.header)
    return matrix, [_label(beside, line, cells, places) for line, cells in table.rows]


def _read_csv(path: Path) -> tuple[ArrayLike, list[Label]]:
    labels, vectors = [], []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, skipinitialspace=True, strict=True)
        try:
            places = _label_columns(header := next(reader, []))
            # A column with no name is the row numbers that pandas writes.
            numbers = [i for i, name in enumerate(header) if name and i not in places]
            if places[0] is None or not numbers:
                raise UsageError(
                    f"{path} needs a column called path, and one for each number of a vector. "
                    "If the vectors are in a .npy, name that."
                )
            for cells in filter(any, reader):
                if len(cells) != len(header):
                    raise ValueError(f"it has {len(cells)} cells, and the header {len(header)}")
                labels.append(_label(path, reader.line_num, cells, places))
                vectors.append(np.array([float(cells[i]) for i in numbers]))
        except UsageError:
            raise
        except UnicodeError as error:
            raise UnreadableError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
        except (csv.Error, ValueError) as error:
            raise UnreadableError(f"Line {reader.line_num} of {path}: {error}.") from error
    return np.array(vectors).reshape(len(labels), len(numbers)), labels


def _label_columns(header: Sequence[str]) -> list[int | None]:
    names = list(map(tables.folded, header))
    return [names.index(name) if name in names else None for name in LABELS]


def _label(path: Path, line: int, cells: Sequence[str], places: Sequence[int | None]) -> Label:
    name, *texts = ("" if place is None else cells[place] for place in places)
    try:
        page, time = (float(text) if text else None for text in texts)
        if not ((page or 0.0).is_integer() and 0 <= (time or 0) < math.inf):
            raise ValueError
    except ValueError:
        raise UnreadableError(
            f"Line {line} of {path}: a page is a whole number, and a time is in seconds."
        ) from None
    return Label(name, None if page is None else int(page), time)


def _write_header(file: IO[bytes], rows: int, width: int) -> None:
    """Write a .npy header, which NumPy pads to one length for any number of rows."""
    file.seek(0)
    header = {"descr": FLOAT, "fortran_order": False, "shape": (rows, width)}
    np.lib.format.write_array_header_1_0(file, header)
