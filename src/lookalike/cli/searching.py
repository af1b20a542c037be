"""Commands that find things."""

from __future__ import annotations

import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike.cli import options, terminal
from lookalike.cli.answers import answer, show_hits
from lookalike.cli.filtering import filtered
from lookalike.cli.terminal import count, say
from lookalike.library import Library
from lookalike.locate import places
from lookalike.media.formats import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from lookalike.media.kinds import SUFFIXES
from lookalike.search.arguments import LIMIT
from lookalike.search.filters.declarations import Filters
from lookalike.search.query import PARTS


@filtered
def search(
    text: Annotated[
        list[str] | None,
        Argument(help="What the picture, shot or 3D model shows, in any language."),
    ] = None,
    like: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A picture, clip, sound, 3D model or take. Repeat for more."),
    ] = None,
    unlike: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An example to avoid.")
    ] = None,
    box: options.Region = None,
    at: options.At = None,
    page: options.Page = None,
    sketch: Annotated[
        Path | None, Option(metavar="FILE", help="A line drawing, or a painted layout of colours.")
    ] = None,
    color: Annotated[
        str | None, Option(metavar="COLOURS", help="Names or hex values: 'navy:60%, #ffd700'.")
    ] = None,
    words: Annotated[
        str | None,
        Option(
            metavar="TEXT", help="Words that must be in names, captions, tags, subtitles or speech."
        ),
    ] = None,
    avoided: Annotated[
        list[str] | None, Option("--not", metavar="TEXT", help="What it must not show.")
    ] = None,
    features: options.Features = None,
    fusion: options.Fusion = None,
    weight: Annotated[
        list[str] | None,
        Option(metavar="NAME=W", help=f"Of a feature, or of a part: {', '.join(PARTS)}."),
    ] = None,
    within: Annotated[
        float | None, Option(metavar="DISTANCE", help="All that is this near, by one feature.")
    ] = None,
    index: Annotated[
        str | None, Option(metavar="NAME", help="A structure to search with, such as kdtree.")
    ] = None,
    *,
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
            box=options.box(box),
            at=at,
            page=page,
            sketch=sketch,
            color=color,
            words=words,
            features=options.features(features),
            fusion=fusion,
            weights=options.weights(weight),
            within=within,
            index=index,
            limit=limit,
            **filters,
        )
        hits = answer(opened, ask, filters)
        matches = [hit for hit in hits if hit.good]
        if as_csv:
            opened.export_metadata(sys.stdout, matches if good else hits)
        else:
            show_hits(matches if good else hits, json, null, explain)
    if text and os.path.splitext(text[0])[1].lower() in SUFFIXES and os.path.isfile(text[0]):
        say(f"{text[0]} was taken as a description. To search by the file, use --like.", "yellow")
    if not hits and (words or any(value for key, value in filters.items() if key != "folder")):
        say("No file has those words." if words else "No file passes the filters.", "yellow")
    elif not matches:
        say("No good match." + " These are the nearest." * bool(hits and not good), "yellow")
    elif len(matches) < len(hits) and not good:
        say(f"{count(len(matches), 'good match')}; the rest are weak.")


@filtered
def locate(
    file: Annotated[
        Path,
        Argument(
            help="A picture of the object, a scene with it, a clip or a sound.", readable=False
        ),
    ],
    box: options.Region = None,
    at: options.At = None,
    page: options.Page = None,
    draw: Annotated[
        Path | None, Option(metavar="DIR", help="Write each hit here, with its outline.")
    ] = None,
    place: Annotated[
        bool, Option("--place", help="Say where it was taken, going by its geotagged matches.")
    ] = False,
    features: options.Features = None,
    *,
    filters: Filters,
    limit: options.Limit = None,
    json: options.Json = False,
    null: options.Null = False,
    library: options.LibraryPath = None,
) -> None:
    """Outline this very object, or find where a clip or a sound is from. Every hit is verified."""
    options.at_most_one({"--json": json, "-0": null})
    if place:
        filters, limit = places.geotagged(filters), places.VOTERS
    with Library(library) as opened:
        ask = partial(
            opened.locate,
            file,
            options.box(box),
            limit or LIMIT,
            at=at,
            page=page,
            features=options.features(features),
            **filters,
        )
        hits = answer(opened, ask, filters)
        if not place:
            show_hits(hits, json, null)
        elif found := places.vote(hits):
            _show_place(found, json)
            hits[:] = found.hits
        if not hits:
            say("No geotagged picture shows it." if place else "Not found.", "yellow")
            if file.suffix.lower() in AUDIO_SUFFIXES:
                say("A sound needs a few seconds that are neither silence nor a steady tone.")
            elif opened.status().rough:
                say("Some videos were only read quickly. `lookalike index` reads them in full.")
            elif at or file.suffix.lower() not in VIDEO_SUFFIXES:
                say("Objects under a sixth of a picture's width need `index --detail high`.")
        elif draw:
            from lookalike.cli.drawing import draw_hits

            draw_hits(opened, hits, draw)
            say(f"Wrote {count(len(hits), 'picture')} to {draw}.")


def _show_place(place: places.Place, json: bool) -> None:
    if json:
        terminal.show_json([place])
        return
    terminal.show(f"{place.latitude:.6f},{place.longitude:.6f}")
    say(
        f"From {count(len(place.hits), 'match')} within {1000 * place.radius_km:.0f} m, "
        f"with {place.share:.0%} of the votes."
    )
