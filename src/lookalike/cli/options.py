"""Options that several commands share."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike.errors import UsageError
from lookalike.features import COMPANIONS, REGISTRY
from lookalike.search.fusion import RULES

OUTPUT = "Output"
# --detail adds tiles, and a companion comes with its feature.
NAMED = ", ".join(name for name in REGISTRY if name not in ("tiles", *COMPANIONS.values()))

LibraryPath = Annotated[
    Path | None,
    Option(
        "--library",
        metavar="DIR",
        help="The library's folder. Default: LOOKALIKE_LIBRARY, else your data folder.",
    ),
]
Folders = Annotated[
    list[Path] | None,
    Argument(help="Folders to index. Default: those that the library knows.", readable=False),
]
Features = Annotated[
    list[str] | None,
    Option(
        metavar="NAMES",
        help="Features to go by, with commas between. Default: the best of the library's.",
    ),
]
Fusion = Annotated[
    str | None, Option(metavar="RULE", help=f"How scores are put together: {', '.join(RULES)}.")
]
Jobs = Annotated[
    int | None, Option(metavar="N", min=1, help="Worker processes. Default: all cores.")
]
At = Annotated[
    str | None, Option(metavar="TIME", help="The moment in the example: 1:23.4, or seconds.")
]
Page = Annotated[
    int | None, Option(metavar="N", min=1, help="The page of the example. Default: the first.")
]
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
    int | None,
    Option(
        "--limit",
        "-n",
        metavar="N",
        min=1,
        help="The most hits to show. Default: 20.",
        rich_help_panel=OUTPUT,
    ),
]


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


def weights(given: list[str] | None) -> dict[str, float]:
    pairs = [part.partition("=") for text in given or () for part in text.split(",")]
    try:
        return {name.strip(): float(weight) for name, _, weight in pairs}
    except ValueError:
        raise UsageError("--weight wants a name and a number, as color=2.") from None
