"""Commands that find things."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike.cli import indexing, options, terminal
from lookalike.cli.terminal import count, say
from lookalike.errors import BusyError, LibraryError, UsageError
from lookalike.library import Library
from lookalike.retrieval.hits import Hit, Hits


def search(
    text: Annotated[
        list[str] | None, Argument(help="What is in the picture, in any language.")
    ] = None,
    like: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An example to look for. Repeat for more.")
    ] = None,
    unlike: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An example to avoid.")
    ] = None,
    box: options.Region = None,
    words: Annotated[
        str | None, Option(help="Words that must be in the name, folder, caption or keywords.")
    ] = None,
    features: options.Features = None,
    folders: options.In = None,
    kind: options.Kind = None,
    after: options.After = None,
    before: options.Before = None,
    near: options.Near = None,
    camera: options.Camera = None,
    min_size: options.MinSize = None,
    limit: options.Limit = 20,
    good: Annotated[
        bool, Option("--good", help="Leave out the weak hits.", rich_help_panel=options.OUTPUT)
    ] = False,
    json: options.Json = False,
    null: options.Null = False,
    library: options.LibraryPath = None,
) -> None:
    """Find pictures by a description, by examples, by words, or by these together."""
    check_output(json, null)
    with Library(library) as opened:
        ask = partial(
            opened.search,
            " ".join(text) if text else None,
            like=like,
            unlike=unlike,
            box=options.box(box),
            words=words,
            features=options.features(features),
            limit=limit,
            **options.filters(folders, kind, after, before, near, camera, min_size),
        )
        hits = answer(opened, ask, folders or [])
    matches = [hit for hit in hits if hit.good]
    show_hits(matches if good else hits, json, null)
    if not matches:
        say("No good match." + " These are the nearest." * bool(hits and not good), "yellow")
    elif len(matches) < len(hits) and not good:
        say(f"{count(len(matches), 'good match')}; the rest are weak.")


def check_output(json: bool, null: bool) -> None:
    if json and null:
        raise UsageError("Choose one of --json and -0.")


def answer(library: Library, ask: partial[Hits], folders: Sequence[Path]) -> Hits:
    """Index what has never been finished, then ask. Ctrl-C cuts only the indexing short."""
    if unfinished := [folder for folder in folders if not library.is_indexed(folder)]:
        with suppress(LibraryError):
            ask()  # a mistyped query should fail now, not after an hour of indexing
        try:
            say("Indexing first. Ctrl-C stops that, and answers from what is done.")
            with terminal.progress() as progress:
                report = library.index(unfinished, progress=progress)
            indexing.warn_of_gaps(report)
            say(indexing.summary(report))
        except KeyboardInterrupt:
            say("Stopped indexing. The same command will carry on from here.")
        except BusyError as error:
            say(error, "yellow")
    hits = ask()
    if hits.coverage:
        say(f"The library is unfinished: {hits.coverage}.", "yellow")
    elif not hits and not folders and not library.status().folders:
        say("The library is empty. Add --in FOLDER, or run `lookalike index FOLDER`.", "yellow")
    return hits


def show_hits(hits: Sequence[Hit], json: bool, null: bool) -> None:
    if json:
        terminal.show_json(hits)
    elif sys.stdout.isatty() and not null:
        terminal.show_table(("score", "", "taken", "page", "path"), map(_row, hits))
        return
    else:
        terminal.show_paths(dict.fromkeys(hit.path for hit in hits), b"\0" if null else b"\n")
    if offline := sum(hit.offline for hit in hits):
        say(f"Offline: {count(offline, 'hit')}.", "yellow")


def _row(hit: Hit) -> tuple[list[str], str]:
    notes = " ".join(["weak"] * (not hit.good) + ["offline"] * hit.offline)
    taken = hit.metadata.taken.date().isoformat() if hit.metadata.taken else ""
    cells = [f"{hit.score:.2f}", notes, taken, str(hit.page or ""), str(hit.path)]
    return cells, "" if hit.good else "dim"
