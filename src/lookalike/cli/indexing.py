"""Commands that fill a library and look after it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from rich.filesize import decimal
from typer import Argument, Exit, Option, Typer

from lookalike import Coverage, Filters, Library, ReadOnlyError, Report, Training
from lookalike.cli import options, terminal
from lookalike.cli.terminal import count, one_line, say, show
from lookalike.errors import BusyError, LibraryError, UsageError
from lookalike.paths import as_paths

SKIPPED_SHOWN = SUFFIXES_SHOWN = 10
INTERRUPTED = 130
vocabulary = Typer(help="Change the visual words that `locate` searches by.", no_args_is_help=True)


def index(
    folders: options.Folders = None,
    features: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="All that is to be extracted, with commas between: "
            f"{', '.join(options.DECLARED['features'].choices)}. Remembered; +speech adds one.",
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out these names or paths. Remembered; '' clears."),
    ] = None,
    detail: Annotated[
        str | None,
        Option(
            metavar="LEVEL", help="normal, or high for small motifs in large scans. Remembered."
        ),
    ] = None,
    jobs: options.Jobs = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Read the files on the workers of this Dask scheduler."),
    ] = None,
    quick: Annotated[
        bool, Option("--quick", help="Read only the intra frames of video; a later run refines it.")
    ] = False,
    retry: Annotated[bool, Option("--retry", help="Read skipped and damaged files again.")] = False,
    library: options.LibraryPath = None,
    json: options.Json = False,
) -> None:
    """Add folders to the library or, given none, refresh those that it knows."""
    with Library(library) as opened:
        if not folders and not opened.status().folders:
            raise UsageError("The library has no folders yet. Name one: lookalike index ~/Pictures")
        try:
            with terminal.progress() as progress:
                report = opened.index(
                    folders,
                    options.names(features),
                    exclude=exclude,
                    detail=detail,
                    quick=quick,
                    retry=retry,
                    jobs=jobs,
                    scheduler=scheduler,
                    progress=progress,
                )
        except KeyboardInterrupt:
            say("Stopped. What was done is kept, and `lookalike index` does the rest.")
            raise Exit(INTERRUPTED) from None
    _warn_of_gaps(report)
    _show_result(report, _summary(report), json)


def _show_result(result: object, line: str, json: bool) -> None:
    if json:
        terminal.show_json([result])
    else:
        show(line)


def _summary(report: Report) -> str:
    counts = {k: getattr(report, k) for k in ("added", "changed", "moved", "removed", "unchanged")}
    counts["read again"] = max(report.extracted - report.added - report.changed, 0)
    counts["skipped"] = len(report.skipped)
    return ", ".join(f"{n:,} {name}" for name, n in counts.items() if n) or "No files to index"


def _warn_of_gaps(report: Report) -> None:
    for skipped in report.skipped[:SKIPPED_SHOWN]:
        say(f"Skipped {one_line(skipped.path)}: {skipped.reason}", "yellow")
    if len(report.skipped) > SKIPPED_SHOWN:
        say(f"`lookalike status` lists all {len(report.skipped):,} skipped files.", "yellow")
    if report.ignored:
        counts = [f"{n} {suffix}" for n, suffix in _by_suffix(report.ignored)]
        rest = "; `lookalike status` lists the rest" if len(counts) > SUFFIXES_SHOWN else ""
        say(f"Not looked at: {', '.join(counts[:SUFFIXES_SHOWN])}{rest}.")
    for path in report.damaged:
        say(f"Damaged, and indexed as far as it can be read: {one_line(path)}", "yellow")
    for folder in report.offline:
        say(f"Offline, and kept as it was: {one_line(folder)}", "yellow")
    if report.offline:
        say("If a folder has moved or gone for good, use `lookalike relink` or `lookalike forget`.")


def _by_suffix(ignored: Mapping[str, int]) -> list[tuple[str, ...]]:
    """Each count with its suffix, the largest first."""
    ordered = sorted(ignored.items(), key=lambda pair: (-pair[1], pair[0]))
    return [(f"{n:,}", suffix or "with no suffix") for suffix, n in ordered]


def merge(
    others: Annotated[list[Path], Argument(help="The other libraries' folders.", readable=False)],
    library: options.LibraryPath = None,
    json: options.Json = False,
) -> None:
    """Add all that other libraries hold to this one, without extracting anything again."""
    try:
        with Library(library) as opened, terminal.progress() as progress:
            merged = opened.merge(others, progress=progress)
    except KeyboardInterrupt:
        say("Stopped. What was done is kept, and the same command does the rest.")
        raise Exit(INTERRUPTED) from None
    if merged.conflicts:
        say(f"Kept this library's own in {count(merged.conflicts, 'conflict')}.", "yellow")
    if merged.incomplete:
        lacking = count(merged.incomplete, "file")
        say(f"`lookalike index` will add the features that are missing from {lacking}.", "yellow")
    line = f"{merged.added:,} added, {merged.changed:,} changed, {merged.known:,} known already"
    _show_result(merged, line, json)


def status(library: options.LibraryPath = None, json: options.Json = False) -> None:
    """Show what the library holds, its offline folders, and each skipped file with its reason."""
    with Library(library) as opened:
        state = opened.status()
    if json:
        terminal.show_json([state])
        return
    show(f"{one_line(state.path)}: {count(state.files, 'file')}, {decimal(state.bytes)}")
    show(f"Models run on: {state.device}")
    if state.pending:
        show(f"Unfinished: `lookalike index` has {count(state.pending, 'file')} to read.", "yellow")
    if state.rough:
        show(f"`lookalike index` will refine {count(state.rough, 'quickly read video')}.")
    tables: dict[tuple[str, ...], list[tuple[str, ...]]] = {
        ("files", "feature"): [(f"{n:,}", name) for name, n in state.features.items()],
        ("files", "to read", "state", "folder"): [
            (
                f"{f.files:,}",
                f"{f.pending:,}" if f.pending else "",
                "offline" if f.offline else "",
                one_line(f.path),
            )
            for f in state.folders
        ],
        ("files", "not looked at"): _by_suffix(state.ignored),
        ("damaged, and read in part",): [(one_line(path),) for path in state.damaged],
        ("skipped",): [(f"{one_line(s.path)}: {s.reason}",) for s in state.skipped],
    }
    for header, rows in tables.items():
        if rows:
            show("")
            terminal.show_table(header, ((row, "") for row in rows))


def check(library: options.LibraryPath = None, json: options.Json = False) -> None:
    """Verify the library and rebuild its damaged caches, reading none of your files."""
    with Library(library) as opened:
        checked = opened.check()
    if json:
        terminal.show_json([checked])
    elif checked.problems or checked.outdated:
        for problem in checked.problems:
            show(one_line(problem))
        for path in checked.outdated:
            show(f"What was stored of {one_line(path)} was altered. Run `index`.")
    elif checked.rebuilt:
        show(f"The library is sound; {count(checked.rebuilt, 'segment')} had to be rebuilt.")
    else:
        show("The library is sound.")
    if checked.problems:
        say(
            "The catalogue is damaged. Restore it from a backup, or index into a new library.",
            "red",
        )
        raise Exit(1)


def relink(
    old: Annotated[Path, Argument(help="Where it was indexed.", readable=False)],
    new: Annotated[Path, Argument(help="Where it is now.", readable=False)],
    library: options.LibraryPath = None,
    json: options.Json = False,
) -> None:
    """Tell the library that a folder or disk is now somewhere else."""
    with Library(library) as opened:
        found = opened.relink(old, new)
    _show_result({"relinked": found}, f"Relinked {count(found, 'file')}.", json)


def forget(
    folder: Annotated[Path, Argument(help="An indexed folder, or one inside it.", readable=False)],
    only_offline: Annotated[
        bool, Option("--only-offline", help="Forget only the disks that are not there now.")
    ] = False,
    library: options.LibraryPath = None,
    json: options.Json = False,
) -> None:
    """Erase a folder from the library, with its tags and columns. Its files are not touched."""
    with Library(library) as opened:
        forgotten = opened.forget(folder, only_offline=only_offline)
    _show_result({"forgotten": forgotten}, f"Forgot {count(forgotten, 'file')}.", json)


@vocabulary.command()
def train(
    words: Annotated[int, Option(metavar="N", help="At most this many words.")] = Training.words,
    branching: Annotated[
        int, Option(metavar="N", help="The most children of a node.")
    ] = Training.branching,
    split: Annotated[
        str,
        Option(metavar="HOW", help="regular: level by level. largest: the fullest cluster first."),
    ] = Training.split,
    places: Annotated[
        str | None,
        Option(
            metavar="LABELS",
            help="folders or gps: train only on the points that best tell these places apart.",
        ),
    ] = None,
    keep: Annotated[
        float, Option(metavar="SHARE", help="With --places: the share to keep.")
    ] = Training.keep,
    jobs: options.Jobs = None,
    library: options.LibraryPath = None,
) -> None:
    """Fit the words to this library's pictures. Every file will be read again."""
    training = Training(words, branching, split, places, keep)
    with Library(library) as opened:
        say("After training, every file will be read again. Until then `locate` misses some.")
        with terminal.progress() as progress:
            found = opened.train_vocabulary(training, jobs=jobs, progress=progress)
    say(f"The library now has its own vocabulary of {found:,} words.")
    index(jobs=jobs, library=library)


@vocabulary.command()
def reset(jobs: options.Jobs = None, library: options.LibraryPath = None) -> None:
    """Go back to the generic words. Files that were added since will be read again."""
    with Library(library) as opened:
        opened.reset_vocabulary()
    index(jobs=jobs, library=library)


def index_first(
    library: Library, filters: Filters, ask: Callable[[], object] | None = None
) -> None:
    """Index what has never been finished. Ctrl-C cuts only that short."""
    folders = as_paths(filters.get("folder"), resolve=False)
    states = {folder: library.folder_state(folder) for folder in folders}
    for folder, state in states.items():
        if state == "missing":
            raise UsageError(f"There is no folder {folder}.")
        if state == "left out":
            raise UsageError(
                f"{folder} was left out of the library. `lookalike index` with its name adds it."
            )
    if unfinished := [folder for folder, state in states.items() if state == "unfinished"]:
        if ask:  # a mistyped query should fail now, not after an hour of indexing
            with suppress(LibraryError):
                ask()
        try:
            say("Indexing first. Ctrl-C stops that, and answers from what is done.")
            with terminal.progress() as progress:
                report = library.index(unfinished, progress=progress)
            _warn_of_gaps(report)
            say(_summary(report))
        except KeyboardInterrupt:
            say("Stopped indexing. The same command will carry on from here.")
        except (BusyError, ReadOnlyError) as error:
            say(error, "yellow")


def warn_if_partial(library: Library, coverage: Coverage | None, answered: bool) -> None:
    if coverage:
        say(f"The library is unfinished: {coverage}.", "yellow")
    elif not answered and not library.status().folders:
        say("The library is empty. Add --in FOLDER, or run `lookalike index FOLDER`.", "yellow")
