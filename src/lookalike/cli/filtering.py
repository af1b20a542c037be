"""The filter options, declared once for every command that takes them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lookalike.cli.options import numbers
from lookalike.errors import UsageError
from lookalike.media.kinds import KINDS
from lookalike.search.filters.declarations import Filters


def _filter(name: str, metavar: str, description: str) -> object:
    return Option(name, metavar=metavar, help=description, rich_help_panel="Filters")


In = Annotated[
    list[Path] | None, _filter("--in", "FOLDER", "Only this folder, indexed first if it is new.")
]
Kind = Annotated[str | None, _filter("--kind", "KIND", f"One of {', '.join(KINDS)}.")]
After = Annotated[
    str | None, _filter("--after", "DATE", "Taken from the start of 2021, 2021-06 or 2021-06-30.")
]
Before = Annotated[str | None, _filter("--before", "DATE", "Taken before the start of this date.")]
Near = Annotated[str | None, _filter("--near", "LAT,LON,KM", "Taken within KM of this place.")]
Camera = Annotated[str | None, _filter("--camera", "WORDS", "Taken with this make or model.")]
MinSize = Annotated[
    str | None, _filter("--min-size", "PIXELS", "At least 2000 on the long side, or 1920x1080.")
]
Tag = Annotated[
    str | None,
    _filter("--tag", "NAMES", "With these tags or concepts: 'animal AND NOT animal/cat'."),
]
Concept = Annotated[
    str | None, _filter("--concept", "NAMES", "As --tag. Alone, it ranks by how well each fits.")
]
Where = Annotated[
    str | None, _filter("--where", "TEST", "By facts and columns: 'year < 1950 and flash = no'.")
]


def _read(
    folders: In = None,
    kind: Kind = None,
    after: After = None,
    before: Before = None,
    near: Near = None,
    camera: Camera = None,
    min_size: MinSize = None,
    tag: Tag = None,
    concept: Concept = None,
    where: Where = None,
) -> Filters:
    chosen = Filters(folder=folders, kind=kind, after=after, before=before, camera=camera)
    chosen |= Filters(tag=tag, concept=concept, where=where)
    if near is not None:
        latitude, longitude, radius = numbers(near, "--near", "LAT,LON,KM")
        chosen["near"] = latitude, longitude, radius
    if min_size is not None:
        if not (match := re.fullmatch(r"(\d{1,9})(?: *[xX] *(\d{1,9}))?", min_size.strip())):
            raise UsageError(f"--min-size wants pixels, as 2000 or 1920x1080, not {min_size!r}.")
        chosen["min_size"] = int(match[1]), int(match[2] or 0)
    return chosen


def filtered(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the filter options in the place of a command's `filters` parameter."""
    options = inspect.signature(_read, eval_str=True).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        filters = _read(**{name: given.pop(name) for name in options})
        command(filters=filters, **given)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for own in inspect.signature(command, eval_str=True).parameters.values()
        for parameter in (options.values() if own.name == "filters" else [own])
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
