"""Options that several commands share."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike import SearchOptions
from lookalike.errors import UsageError
from lookalike.options import declared, parse_names

OUTPUT = "Output"
DECLARED = declared(SearchOptions)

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
Jobs = Annotated[
    int | None, Option(metavar="N", min=1, help="Worker processes. Default: all cores.")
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
    """Refuse a file that can't be made, before the work starts. No file is ever written over."""
    if file and (os.path.lexists(file) or not file.absolute().parent.is_dir()):
        raise UsageError(f"{file} exists already, or its folder does not.")


def names(given: list[str] | None) -> list[str] | None:
    """The names in an option that may be repeated, and may have several with commas between."""
    return parse_names(",".join(given)) if given else None
