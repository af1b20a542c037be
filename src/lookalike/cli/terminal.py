"""Writing to the terminal. Results go to stdout and all else to stderr; names stay text."""

import csv
import dataclasses
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import repeat
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.style import Style
from rich.text import Text

from lookalike.progress import Progress, ProgressCallback
from lookalike.writing import unwritable

# Control codes, line breaks, direction overrides, and the stand-ins for bytes that are not UTF-8.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")  # all that some reader splits at
LOG_SECONDS = 30
GAP = "  "  # between columns

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)


def text(value: object, style: str = "") -> Text:
    return Text(UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value)), style)


def one_line(path: Path | str) -> str:
    """The path or, if it has a line break, the path as a shell quotes it: `$'/a\\nb.jpg'`.

    That does not begin with a slash, so it can't be taken for the path of another file.
    """
    if not LINE_BREAK.search(name := str(path)):
        return name
    escaped = os.fsencode(name).decode("latin-1").encode("unicode_escape").decode()
    return "$'" + escaped.replace("'", r"\x27") + "'"


def link(path: Path) -> Text:
    """A path that can be clicked. Its address is percent-encoded, so no name can end the code."""
    linked = text(one_line(path))
    linked.stylize(Style(link=path.absolute().as_uri()))
    return linked


def say(message: object, style: str = "") -> None:
    _flush()  # so that no result is announced before it is written
    err.print(text(message, style), soft_wrap=True)


def show(line: object, style: str = "") -> None:
    out.print(text(line, style), soft_wrap=True)


def count(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


class Table:
    """Rows without their empty columns. No cell is ever cut, so a path can be copied.

    To `fit` a terminal, the widest columns leave the row, each for a line of its own below it.
    """

    def __init__(
        self, header: Sequence[str], rows: Sequence[Sequence[str | Text]], fit: bool = False
    ) -> None:
        self._header = header
        self._widths = {
            column: max(_cell(row[column]).cell_len for row in [header, *rows])
            for column in range(len(header))
            if any(row[column] for row in rows)
        }
        self._below: list[int] = []
        while fit and sys.stdout.isatty() and len(self._widths) > 1 and self._width() > out.width:
            self._below.append(widest := max(self._widths, key=self._widths.__getitem__))
            del self._widths[widest]

    def _width(self) -> int:
        return sum(width + len(GAP) for width in self._widths.values()) - len(GAP)

    def show_header(self) -> None:
        if self._widths:
            self._show_columns(self._header, "bold")

    def show_row(self, row: Sequence[str | Text], style: str = "") -> None:
        self._show_columns(row, style)
        for column in sorted(self._below):
            if column == len(row) - 1:
                self.show_under(_cell(row[column]), style)
            elif row[column]:
                labelled = Text(GAP + f"{self._header[column]} ".lstrip(), style)
                out.print(labelled + _cell(row[column]))

    def show_under(self, line: Text, style: str = "") -> None:
        """Print a line that goes on from the last column."""
        *before, _ = self._widths.values()
        indent = sum(width + len(GAP) for width in before)
        if self._below or indent + line.cell_len > out.width:
            indent = len(GAP)
        out.print(Text(" " * indent, style) + line, soft_wrap=True)

    def _show_columns(self, row: Sequence[str | Text], style: str) -> None:
        cells = [_cell(row[column]) for column in self._widths]
        for cell, width in zip(cells[:-1], self._widths.values(), strict=False):
            cell.align("left", width)
        out.print(Text(GAP, style).join(cells), soft_wrap=True)


def _cell(value: str | Text) -> Text:
    return value.copy() if isinstance(value, Text) else text(value)


def show_table(header: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> None:
    """Print a table, given each row with its style."""
    styled = list(rows)
    table = Table(header, [row for row, _ in styled])
    table.show_header()
    for row, style in styled:
        table.show_row(row, style)


def show_json(objects: Iterable[object]) -> None:
    for value in objects:
        print(json.dumps(value, default=_plain))


def show_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print CSV. No cell is guarded against being taken for a formula, so paths are absolute."""
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    csv.writer(sys.stdout).writerows([header, *rows])


def show_paths(paths: Iterable[Path], null: bool, prefixes: Iterable[str] | None = None) -> None:
    """Print paths: byte for byte if they end in NUL, and otherwise each on one line."""
    names, end = (paths, b"\0") if null else (map(one_line, paths), b"\n")
    lines = zip(prefixes or repeat(""), names, strict=False)
    sys.stdout.buffer.writelines(os.fsencode(f"{prefix}{name}") + end for prefix, name in lines)
    sys.stdout.flush()


def fields_of(value: object) -> dict[str, object]:
    """Without a video's clock, which only serves to work out other fields."""
    return {name: held for name, held in vars(value).items() if name != "clock"}


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return fields_of(value)
    return value.isoformat() if isinstance(value, datetime) else str(value)


@contextmanager
def progress() -> Iterator[ProgressCallback]:
    """A bar with rate and time left at a terminal; elsewhere, a line now and then."""
    from rich import progress as bars

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[figures]}"),
        console=err,
        transient=True,
        refresh_per_second=2,
    )
    task = display.add_task("", figures="")
    logged = display.get_time()

    def update(state: Progress) -> None:
        nonlocal logged
        if not state.total:
            display.live.stop()
            say(state.message)
            return
        display.update(task, description=state.message, completed=state.done, total=state.total)
        figures = f"{int(state.done):,} of {state.total:,}"
        if rate := display.tasks[0].speed:
            left = (state.total - state.done) / rate
            figures += f", {rate:.2f} a second, {_duration(left)} left"
        display.update(task, figures=figures)
        if err.is_terminal:
            display.start()
        elif display.get_time() - logged > LOG_SECONDS:
            say(f"{state.message} {figures}")
            logged = display.get_time()

    try:
        yield update
    finally:
        display.live.stop()


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min" if minutes else f"{seconds} s"


class _Output(io.FileIO):
    """Standard output that undoes its writes to a file on failure: half a path names another."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._start, self._written, self._failed = 0, 0, False

    def write(self, data: Any, /) -> int:
        if self._failed:  # or Python would fail again, as it empties its buffer on leaving
            return len(data)
        try:
            if not self._written:
                self._start = os.fstat(self.fileno()).st_size
            written = super().write(data)
        except OSError as error:
            self._failed = True
            if isinstance(error, BrokenPipeError):
                raise
            self._take_back()
            raise unwritable("Standard output", error) from error
        self._written += written or 0
        return written

    def _take_back(self) -> None:
        """Cut off what was written, unless others have written to the file too."""
        with suppress(OSError):
            if os.fstat(self.fileno()).st_size == self._start + self._written:
                self.truncate(self._start)
                self.seek(self._start)


@contextmanager
def guarded_stdout() -> Iterator[None]:
    """Within this, a failure to write is an error with a message, even if it shows at the end."""
    if sys.stdout is (own := sys.__stdout__) and own:
        sys.stdout = io.TextIOWrapper(
            io.BufferedWriter(_Output(own.fileno())),
            own.encoding,
            own.errors,
            line_buffering=own.isatty(),
        )
    try:
        yield
    finally:
        try:
            _flush()
        except BrokenPipeError:  # as after `| head`, which needs no message
            sys.exit(1)


def _flush() -> None:
    if sys.stdout:
        sys.stdout.flush()
