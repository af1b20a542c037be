"""Command-line options that are derived from the declarations of filters and search options."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from inspect import Parameter
from typing import Annotated, Any, is_typeddict

import typer

from lookalike import Filters
from lookalike.options import Option, declared


def with_declared_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command with each `TypedDict` parameter spread out, as an option for each field."""
    own = inspect.signature(command, eval_str=True).parameters.values()
    groups = {each.name: each.annotation for each in own if is_typeddict(each.annotation)}

    @wraps(command)
    def run(**given: Any) -> None:
        for group, arguments in groups.items():
            texts = {
                name: (option, given.pop(name)) for name, option in declared(arguments).items()
            }
            given[group] = {
                name: _read(name, option, text)
                for name, (option, text) in texts.items()
                if text not in (None, [])
            }
        command(**given)

    parameters = [
        parameter.replace(kind=Parameter.KEYWORD_ONLY)
        for each in own
        for parameter in (_parameters(each.annotation) if each.name in groups else [each])
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameters(arguments: type) -> Iterator[Parameter]:
    panel = "Filters" if arguments is Filters else None
    for name, option in declared(arguments).items():
        text = list[str] | None if option.repeatable else str | None
        shown = typer.Option(
            _flag(name, option), metavar=option.metavar, help=option.help, rich_help_panel=panel
        )
        yield Parameter(
            name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[text, shown]
        )


def _flag(name: str, option: Option) -> str:
    return option.flag or f"--{name.replace('_', '-')}"


def _read(name: str, option: Option, given: str | list[str]) -> object:
    """An option's value. Repeats of plain text stay a list, and others read as one text."""
    if isinstance(given, str):
        return option.read(given, _flag(name, option))
    return given if option.parse is str else option.read(",".join(given), _flag(name, option))
