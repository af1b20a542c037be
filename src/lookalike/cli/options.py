"""Options that several commands share, and those made from the declared filters and options."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, is_typeddict

from typer import Argument, Context, Option

from lookalike import Filters, SearchOptions
from lookalike.errors import UsageError
from lookalike.options import Option as Declaration
from lookalike.options import declared, parse_names

FILTERS, OUTPUT, TUNING = "Filters", "Output", "Tuning"
SECTIONS = (None, FILTERS, OUTPUT, TUNING)  # of a help page, the everyday ones first
SECTION_OF = {"all": OUTPUT} | dict.fromkeys(
    ("features", "description_only", "literal", "fusion", "weights", "within", "index"), TUNING
)
DECLARED = declared(SearchOptions)


def _or_the_earlier(context: Context, library: Path | None) -> Path | None:
    """The library that was named after the command, or else before it."""
    context.obj = library or context.obj
    return context.obj  # type: ignore[no-any-return]


LibraryPath = Annotated[
    Path | None,
    Option(
        "--library",
        metavar="DIR",
        help="The library's folder. Default: LOOKALIKE_LIBRARY, else your data folder.",
        callback=_or_the_earlier,
    ),
]
Folders = Annotated[
    list[Path] | None,
    Argument(
        help="Folders or files to index. Default: those that the library knows.", readable=False
    ),
]
MatchIn = Annotated[
    Path | None,
    Option("--in", metavar="FOLDER", help="Match only here. Relative paths start here."),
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


def with_declared_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command with each `TypedDict` or dataclass spread out, as an option for each field."""
    own = inspect.signature(command, eval_str=True).parameters.values()
    groups = {each.name: each.annotation for each in own if is_typeddict(each.annotation)}
    classes: dict[str, Any] = {
        each.name: each.annotation for each in own if is_dataclass(each.annotation)
    }

    @wraps(command)
    def run(**given: Any) -> None:
        for group, arguments in groups.items():
            texts = {
                name: (option, given.pop(name)) for name, option in declared(arguments).items()
            }
            given[group] = {
                name: _read(name, option, text)
                for name, (option, text) in texts.items()
                if text not in (None, [], False)
            }
        for group, made in classes.items():
            given[group] = made(**{name: given.pop(name) for name in _fields(made)})
        command(**given)

    parameters: list[Parameter] = []
    for each in own:
        if each.name in classes:
            parameters += _fields(each.annotation).values()
        else:
            parameters += _parameters(each.annotation) if each.name in groups else [each]
    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters]
    parameters.sort(
        key=lambda each: SECTIONS.index(each.annotation.__metadata__[0].rich_help_panel)
    )
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _fields(made: type) -> Mapping[str, Parameter]:
    return inspect.signature(made).parameters


def _parameters(arguments: type) -> Iterator[Parameter]:
    for name, option in declared(arguments).items():
        text: Any = list[str] | None if option.repeatable else str | None
        if option.json_type is bool:
            text = bool | None
        shown = Option(
            _flag(name, option),
            metavar=option.metavar or None,
            help=option.help,
            rich_help_panel=FILTERS if arguments is Filters else SECTION_OF.get(name),
        )
        yield Parameter(
            name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[text, shown]
        )


def _flag(name: str, option: Declaration) -> str:
    return option.flag or f"--{name.replace('_', '-')}"


def _read(name: str, option: Declaration, given: str | list[str] | bool) -> object:
    """An option's value. Repeats of plain text stay a list, and others read as one text."""
    if isinstance(given, bool):
        return given
    if isinstance(given, str):
        return option.read(given, _flag(name, option))
    return given if option.parse is str else option.read(",".join(given), _flag(name, option))
