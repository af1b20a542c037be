"""Commands that list the people and the places of a library."""

import shlex
from typing import Annotated

from typer import Argument

from lookalike import Album, Library
from lookalike.cli import options, terminal


def people(json: options.Json = False, library: options.LibraryPath = None) -> None:
    """List the people whom other programs have named in your files."""
    with Library(library) as opened:
        _show(opened.people(), json, "No file names a person.")


def places(
    within: Annotated[
        list[str] | None, Argument(metavar="[COUNTRY [REGION]]", help="List the places in it.")
    ] = None,
    json: options.Json = False,
    library: options.LibraryPath = None,
) -> None:
    """List the countries, regions or towns where your files were taken."""
    with Library(library) as opened:
        _show(opened.places(within or ()), json, "No file has such a place.")


def _show(albums: list[Album], json: bool, if_none: str) -> None:
    if json:
        terminal.show_json({"name": a.name, "count": a.count, "filters": a.filters} for a in albums)
    elif albums:
        rows = (([a.name, f"{a.count:,}", _search_options(a)], "") for a in albums)
        terminal.show_table(["name", "files", "search with"], rows)
    else:
        terminal.say(if_none)


def _search_options(album: Album) -> str:
    return " ".join(f"--{name}={shlex.quote(value)}" for name, value in album.filters.items())
