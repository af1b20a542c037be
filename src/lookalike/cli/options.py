"""Options that several commands share."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Option

from lookalike.errors import UsageError
from lookalike.features import REGISTRY
from lookalike.retrieval.filters import KINDS, Filters

FILTERS, OUTPUT = "Filters", "Output"
NAMED = ", ".join(name for name in REGISTRY if name != "tiles")  # --detail adds those

LibraryPath = Annotated[
    Path | None,
    Option(
        "--library",
        metavar="DIR",
        help="The library's folder. Default: LOOKALIKE_LIBRARY, else your data folder.",
    ),
]
Features = Annotated[
    list[str] | None,
    Option(
        metavar="NAMES",
        help=f"Features, with commas between: {NAMED}.",
    ),
]
Jobs = Annotated[int | None, Option(min=1, help="Worker processes. Default: all cores.")]
At = Annotated[
    str | None, Option(metavar="TIME", help="The frame of a video example: 1:23.4, or seconds.")
]
Page = Annotated[int | None, Option(min=1, help="The page of the example. Default: the first.")]
Region = Annotated[
    str | None,
    Option("--box", metavar="X,Y,W,H", help="The part of the example to look for, in pixels."),
]

Json = Annotated[bool, Option("--json", help="One JSON object a line.", rich_help_panel=OUTPUT)]
Csv = Annotated[bool, Option("--csv", help="CSV, with times in seconds.", rich_help_panel=OUTPUT)]
Html = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write a new, self-contained page.", rich_help_panel=OUTPUT),
]
Null = Annotated[
    bool, Option("-0", "--null", help="Paths that end in NUL, for xargs.", rich_help_panel=OUTPUT)
]
Limit = Annotated[
    int, Option("--limit", "-n", min=1, help="The most hits to show.", rich_help_panel=OUTPUT)
]


def _filter(name: str, metavar: str, description: str) -> object:
    return Option(name, metavar=metavar, help=description, rich_help_panel=FILTERS)


In = Annotated[
    list[Path] | None, _filter("--in", "FOLDER", "Only this folder, indexed first if need be.")
]
Kind = Annotated[str | None, _filter("--kind", "KIND", f"Only {' or '.join(KINDS)}.")]
After = Annotated[
    str | None, _filter("--after", "DATE", "Taken from the start of 2021, 2021-06 or 2021-06-30.")
]
Before = Annotated[str | None, _filter("--before", "DATE", "Taken before the start of this date.")]
Near = Annotated[str | None, _filter("--near", "LAT,LON,KM", "Taken within KM of this place.")]
Camera = Annotated[str | None, _filter("--camera", "WORDS", "Taken with this make or model.")]
MinSize = Annotated[
    str | None, _filter("--min-size", "PIXELS", "At least 2000 on the long side, or 1920x1080.")
]


def filters(
    folders: list[Path] | None,
    kind: str | None,
    after: str | None,
    before: str | None,
    near: str | None,
    camera: str | None,
    min_size: str | None,
) -> Filters:
    chosen = Filters(folder=folders, kind=kind, after=after, before=before, camera=camera)
    if near is not None:
        latitude, longitude, radius = numbers(near, "--near", "LAT,LON,KM")
        chosen["near"] = latitude, longitude, radius
    if min_size is not None:
        if not (match := re.fullmatch(r"(\d{1,9})(?: *[xX] *(\d{1,9}))?", min_size.strip())):
            raise UsageError(f"--min-size wants pixels, as 2000 or 1920x1080, not {min_size!r}.")
        chosen["min_size"] = int(match[1]), int(match[2] or 0)
    return chosen


def at_most_one(given: Mapping[str, object]) -> None:
    if len(chosen := [name for name, value in given.items() if value]) > 1:
        raise UsageError(f"Choose one of {' and '.join(chosen)}.")


def check_new(file: Path | None) -> None:
    """Before the work and not after it, as no file is ever written over."""
    if file and (os.path.lexists(file) or not file.absolute().parent.is_dir()):
        raise UsageError(f"{file} exists already, or its folder does not.")


def box(text: str | None) -> list[float] | None:
    return None if text is None else numbers(text, "--box", "X,Y,W,H")


def numbers(text: str, option: str, form: str) -> list[float]:
    try:
        return [float(part) for part, _ in zip(text.split(","), form.split(","), strict=True)]
    except ValueError:
        raise UsageError(f"{option} wants numbers as {form}, not {text!r}.") from None


def features(given: list[str] | None) -> list[str] | None:
    """Commas part features, except those inside a feature's brackets."""
    return [s.strip() for text in given for s in re.split(r",(?![^(]*\))", text)] if given else None
