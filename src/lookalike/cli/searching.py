"""Commands that find things."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import Annotated

from typer import Argument, Option

from lookalike import (
    Filters,
    Hit,
    Hits,
    Kind,
    Library,
    LocateOptions,
    Place,
    Reading,
    SearchOptions,
    Stack,
    Verdict,
    timecode,
)
from lookalike.cli import options, terminal
from lookalike.cli.indexing import index_first, warn_if_partial
from lookalike.cli.terminal import count, say

SUFFIXES = {suffix for kind in Kind for suffix in kind.traits.suffixes}
HEADER = ("score", "", "why", "taken", "page", "from", "to", "frame", "box", "text", "path")
LONGEST_TEXT = 100  # characters. In speech, the words that match come after some context
FILES_LISTED = 4  # of a stack


@options.with_declared_options
def search(
    text: Annotated[
        list[str] | None,
        Argument(help="What it shows, in any language; or its words, date, place or people."),
    ] = None,
    like: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A picture, clip, sound, 3D model or take. Repeat for more."),
    ] = None,
    unlike: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An example to avoid.")
    ] = None,
    sketch: Annotated[
        Path | None, Option(metavar="FILE", help="A line drawing, or a painted layout of colours.")
    ] = None,
    avoided: Annotated[
        list[str] | None, Option("--not", metavar="TEXT", help="What it must not show.")
    ] = None,
    *,
    chosen: SearchOptions,
    filters: Filters,
    limit: options.Limit = None,
    good: Annotated[
        bool, Option("--good", help="Leave out the weak hits.", rich_help_panel=options.OUTPUT)
    ] = False,
    explain: Annotated[
        bool,
        Option(
            "--explain", help="Show each feature's score and share.", rich_help_panel=options.OUTPUT
        ),
    ] = False,
    as_csv: options.Csv = False,
    json: options.Json = False,
    null: options.Null = False,
    library: options.LibraryPath = None,
) -> None:
    """Find files and moments by a description, examples, a sketch, colours or words."""
    options.at_most_one({"--json": json, "--csv": as_csv, "-0": null})
    with Library(library) as opened:
        ask = partial(
            opened.search,
            ({" ".join(text): 1} if text else {}) | dict.fromkeys(avoided or (), -1),
            like=like,
            unlike=unlike,
            sketch=sketch,
            limit=limit,
            stacked=_is_for_a_person(json, as_csv, null),
            **chosen,
            **filters,
        )
        hits = _answer(opened, ask, filters)
        matches = hits.holding(hit for hit in hits if hit.good)
        if as_csv:
            opened.export_metadata(sys.stdout, matches if good else hits)
        else:
            show_hits(matches if good else hits, json, null, explain)
    if text and os.path.splitext(text[0])[1].lower() in SUFFIXES and os.path.isfile(text[0]):
        say(f"{text[0]} was taken as a description. To search by the file, use --like.", "yellow")
    words = chosen.get("words")
    is_filtered = any(value for key, value in filters.items() if key != "folder")
    if not hits and (words or is_filtered or hits.readings):
        say("No file has those words." if words else "No file passes the filters.", "yellow")
    elif hits.verdict == Verdict.NONE:
        nearest = " These are the nearest." if hits and not good else ""
        say(f"No good match.{nearest}", "yellow")
    elif hits.verdict == Verdict.UNSURE:
        if good:
            say("No hit is sure enough for --good, but some may match.", "yellow")
    elif len(matches) < len(hits) and not good:
        say(f"{count(len(matches), 'good match')}; the rest are weak.")


@options.with_declared_options
def locate(
    file: Annotated[
        Path,
        Argument(
            help="A picture of the object, a scene with it, a clip or a sound.", readable=False
        ),
    ],
    draw: Annotated[
        Path | None, Option(metavar="DIR", help="Write each hit here, with its outline.")
    ] = None,
    place: Annotated[
        bool, Option("--place", help="Say where it was taken, going by its geotagged matches.")
    ] = False,
    *,
    chosen: LocateOptions,
    filters: Filters,
    limit: options.Limit = None,
    json: options.Json = False,
    null: options.Null = False,
    library: options.LibraryPath = None,
) -> None:
    """Outline this very object, or find where a clip or a sound is from. Every hit is verified."""
    options.at_most_one({"--json": json, "-0": null})
    with Library(library) as opened:
        if place:
            ask_place = partial(opened.place_with_matches, file, **chosen, **filters)
            index_first(opened, filters, ask_place)
            found, hits = ask_place()
            _warn_about(opened, hits, filters)
            if found:
                _show_place(found, json)
                hits[:] = found.hits
        else:
            stacked = _is_for_a_person(json, null)
            ask = partial(opened.locate, file, limit=limit, stacked=stacked, **chosen, **filters)
            hits = _answer(opened, ask, filters)
            show_hits(hits, json, null)
        if not hits:
            say("No geotagged picture shows it." if place else "Not found.", "yellow")
            if file.suffix.lower() in Kind.AUDIO.traits.suffixes:
                say("A sound needs a few seconds that are neither silence nor a steady tone.")
            elif opened.status().rough:
                say("Some videos were only read quickly. `lookalike index` reads them in full.")
            elif "at" in chosen or file.suffix.lower() not in Kind.VIDEO.traits.suffixes:
                say("Objects under a sixth of a picture's width need `index --detail high`.")
        elif draw:
            from lookalike.cli.drawing import draw_hits

            draw_hits(opened, hits, draw)
            say(f"Wrote {count(len(hits), 'picture')} to {draw}.")


def _is_for_a_person(*other_formats: bool) -> bool:
    return sys.stdout.isatty() and not any(other_formats)


def _show_place(place: Place, json: bool) -> None:
    if json:
        terminal.show_json([place])
        return
    terminal.show(f"{place.latitude:.6f},{place.longitude:.6f}")
    say(
        f"From {count(len(place.hits), 'match')} within {1000 * place.radius_km:.0f} m, "
        f"with {place.share:.0%} of the votes."
    )


def _answer(library: Library, ask: Callable[[], Hits], filters: Filters) -> Hits:
    index_first(library, filters, ask)
    hits = ask()
    _warn_about(library, hits, filters)
    return hits


def _warn_about(library: Library, hits: Hits, filters: Filters) -> None:
    """Say how the text was read, and if the hits come from only a part of the library."""
    if hits.readings:
        say(_read_as(hits.readings))
    warn_if_partial(library, hits.coverage, bool(hits or filters.get("folder")))
    if hits.notice:
        say(hits.notice, "yellow")


def _read_as(readings: Sequence[Reading]) -> str:
    parts = (
        f"“{each.words}” {'as' if each.filters else 'also as'} the {each.kind} {each.meaning}"
        for each in readings
    )
    undo = f"--literal {shlex.quote(readings[0].words)} or --description-only"
    return f"Read {'; '.join(parts)}. Undo with {undo}."


def show_hits(hits: Sequence[Hit], json: bool, null: bool, explain: bool = False) -> None:
    if json:
        terminal.show_json(vars(hit) | {"size": hit.pixels} for hit in hits)
    elif (explain or sys.stdout.isatty()) and not null:
        judged = not (isinstance(hits, Hits) and hits.verdict == Verdict.UNSURE)
        terminal.show_table(HEADER, (row for hit in hits for row in _rows(hit, explain, judged)))
        return
    else:
        terminal.show_paths(dict.fromkeys(hit.path for hit in hits), null)
    if offline := sum(hit.offline for hit in hits):
        say(f"Offline: {count(offline, 'hit')}.", "yellow")


def _rows(hit: Hit, explain: bool, judged: bool) -> Iterator[tuple[list[str], str]]:
    """A hit's row, and under it the other files of its stack."""
    yield _row(hit, explain, is_weak=judged and not hit.good)
    files = hit.files if isinstance(hit, Stack) else ()
    others = [
        f"{'Copy' if file.item == hit.item else file.role} {terminal.one_line(file.path)}"
        for file in files[1:FILES_LISTED]
    ]
    if len(files) > FILES_LISTED:
        others.append(f"{len(files) - FILES_LISTED:,} more")
    for other in others:
        yield [*[""] * (len(HEADER) - 1), f"+ {other}"], "dim"


def _row(hit: Hit, explain: bool, is_weak: bool) -> tuple[list[str], str]:
    flags = {"weak": is_weak, "offline": hit.offline}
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
    return [str(cell or "") for cell in cells], "dim" if is_weak else ""
