"""What the commands that find things share: indexing first, and showing hits."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from textwrap import shorten

from lookalike import Coverage, Filters, Hit, Hits, Kind, Library, ReadOnlyError, timecode
from lookalike.cli import indexing, terminal
from lookalike.cli.terminal import count, say
from lookalike.errors import BusyError, LibraryError, UsageError
from lookalike.paths import as_paths

HEADER = ("score", "", "why", "taken", "page", "from", "to", "frame", "box", "text", "path")
LONGEST_TEXT = 100  # characters. In speech, the words that match come after some context


def answer(library: Library, ask: Callable[[], Hits], filters: Filters) -> Hits:
    index_first(library, filters, ask)
    hits = ask()
    warn_about(library, hits, filters)
    return hits


def warn_about(library: Library, hits: Hits, filters: Filters) -> None:
    """Say if the hits come from only a part of the library."""
    warn_if_partial(library, hits.coverage, bool(hits or filters.get("folder")))
    if hits.notice:
        say(hits.notice, "yellow")


def index_first(library: Library, filters: Filters, rehearse: Callable[[], object] = tuple) -> None:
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
        with suppress(LibraryError):
            rehearse()  # a mistyped query should fail now, not after an hour of indexing
        try:
            say("Indexing first. Ctrl-C stops that, and answers from what is done.")
            with terminal.progress() as progress:
                report = library.index(unfinished, progress=progress)
            indexing.warn_of_gaps(report)
            say(indexing.summary(report))
        except KeyboardInterrupt:
            say("Stopped indexing. The same command will carry on from here.")
        except (BusyError, ReadOnlyError) as error:
            say(error, "yellow")


def warn_if_partial(library: Library, coverage: Coverage | None, answered: bool) -> None:
    if coverage:
        say(f"The library is unfinished: {coverage}.", "yellow")
    elif not answered and not library.status().folders:
        say("The library is empty. Add --in FOLDER, or run `lookalike index FOLDER`.", "yellow")


def show_hits(hits: Sequence[Hit], json: bool, null: bool, explain: bool = False) -> None:
    if json:
        terminal.show_json(vars(hit) | {"size": hit.pixels} for hit in hits)
    elif (explain or sys.stdout.isatty()) and not null:
        terminal.show_table(HEADER, (_row(hit, explain) for hit in hits))
        return
    else:
        terminal.show_paths(dict.fromkeys(hit.path for hit in hits), b"\0" if null else b"\n")
    if offline := sum(hit.offline for hit in hits):
        say(f"Offline: {count(offline, 'hit')}.", "yellow")


def _row(hit: Hit, explain: bool) -> tuple[list[str], str]:
    flags = {"weak": not hit.good, "offline": hit.offline}
    notes = " ".join(word for word, holds in flags.items() if holds)
    shares = {name: f" ({share:.0%})" for name, share in hit.shares.items() if 0 < share < 1}
    scores = hit.explain if explain else {}
    why = [f"{name} {score:.2f}{shares.get(name, '')}" for name, score in scores.items()]
    if hit.inliers:
        why.append(f"{hit.inliers} points")
    if hit.distance is not None:
        why.append(f"distance {hit.distance:.4g}")
    taken = hit.metadata.taken.date().isoformat() if hit.metadata.taken else ""
    frame = hit.time if hit.kind == Kind.VIDEO else None
    times = (None if time is None else timecode.write(time) for time in (hit.start, hit.end, frame))
    text = hit.text and shorten(hit.text, LONGEST_TEXT, placeholder="…")
    cells = (
        f"{hit.score:.2f}",
        notes,
        ", ".join(why),
        taken,
        hit.page,
        *times,
        hit.box,
        text,
        terminal.one_line(hit.path),
    )
    return [str(cell or "") for cell in cells], "" if hit.good else "dim"
