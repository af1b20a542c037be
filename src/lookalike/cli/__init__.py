"""The command line: its commands, and the forms in which they give results."""

import signal
import sys
from typing import Annotated

import typer

from lookalike import system
from lookalike.cli import (
    albums,
    cataloguing,
    evaluating,
    grouping,
    help,
    indexing,
    options,
    searching,
    serving,
    shots,
    terminal,
    vectors,
)
from lookalike.errors import LookalikeError, UsageError

app = typer.Typer(
    help="Search your own pictures, video, sound, 3D models and motion capture by what is in them. "
    "Your files are never changed or deleted.",
    epilog="To begin: lookalike serve ~/Pictures",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    serving.serve,
    searching.search,
    searching.locate,
    cataloguing.learn,
    grouping.duplicates,
    grouping.clusters,
    albums.people,
    albums.places,
    shots.shots,
    evaluating.evaluate,
    cataloguing.tag,
    indexing.index,
    indexing.merge,
    indexing.status,
    indexing.check,
    indexing.relink,
    indexing.forget,
):
    app.command()(command)
app.add_typer(cataloguing.metadata, name="metadata")
app.add_typer(vectors.app, name="vectors")
app.add_typer(indexing.vocabulary, name="vocabulary")
help.use_in(app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.show(f"Lookalike {version('lookalike')}")
        raise typer.Exit


@app.callback()
def _common(
    library: options.LibraryPath = None,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    system.limit_threads()
    try:
        with terminal.guarded_stdout():
            app(prog_name="lookalike")
    except LookalikeError as error:
        terminal.say(f"Error: {error}", "red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
