"""Commands that exchange vectors with people's own tools."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from lookalike import Filters, Library
from lookalike.cli import indexing, options, terminal
from lookalike.cli.terminal import count, say, show

app = Typer(help="Export a feature's vectors, or import your own.", no_args_is_help=True)

Name = Annotated[str, Argument(help="What you call these vectors, as a feature.")]


@app.command()
@options.with_declared_options
def export(
    file: Annotated[
        Path, Argument(help="A new .csv, or a new .npy, whose paths go in a .csv beside it.")
    ],
    *,
    features: Annotated[str, Option(metavar="NAME", help="One feature.")] = "semantic",
    filters: Filters,
    library: options.LibraryPath = None,
) -> None:
    """Write the vector of every still, page, key frame, stretch or model, with its path."""
    options.check_new(file)
    with Library(library) as opened:
        indexing.index_first(opened, filters)
        say(f"Exported {count(opened.export_vectors(file, features, **filters), 'vector')}.")


@app.command("import")
def import_(
    name: Name,
    file: Annotated[Path, Argument(help="A .npy with a .csv of paths beside it, or one .csv.")],
    folder: options.MatchIn = None,
    replace: Annotated[
        bool, Option("--replace", help="Drop all earlier vectors of this name.")
    ] = False,
    json: options.Json = False,
    library: options.LibraryPath = None,
) -> None:
    """Make your own embeddings a feature, for --features. Lists the rows that are left out."""
    with Library(library) as opened:
        imported = opened.import_vectors(name, file, folder=folder, replace=replace)
    if json:
        terminal.show_json([imported])
    else:
        for unused in imported.unused:
            show(f"row {unused.row}: {unused.path!r} {unused.reason}")
    say(f"{count(imported.rows, 'row')} imported, {len(imported.unused):,} left out.")
    if not imported.rows:
        say("Nothing was imported. The paths must name files that have been indexed.", "red")
        raise Exit(1)


@app.command()
def remove(name: Name, library: options.LibraryPath = None) -> None:
    """Erase imported vectors from the library."""
    with Library(library) as opened:
        opened.remove_vectors(name)
    say(f"Removed {name}.")
