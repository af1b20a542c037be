"""The command that teaches concepts."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike import Concept, Library
from lookalike.cli import options, terminal
from lookalike.cli.answers import show_hits
from lookalike.cli.terminal import count, say
from lookalike.errors import UsageError


def learn(
    name: Annotated[str | None, Argument(help="Such as animal/dog. With none, list them.")] = None,
    like: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An example of it. Repeat for more.")
    ] = None,
    unlike: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A file that is not an example of it.")
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Forget the concept.")] = False,
    json: options.Json = False,
    library: options.LibraryPath = None,
) -> None:
    """Teach a concept from a few examples, and list the most useful files to mark next."""
    options.at_most_one({"--remove": remove, "--like or --unlike": like or unlike})
    with Library(library) as opened:
        if name is None:
            if like or unlike or remove:
                raise UsageError("Name the concept: lookalike learn dog --like rex.jpg")
            _list(opened.concepts(), json)
        elif remove:
            opened.unlearn(name)
            say(f"Forgot the concept {name}.")
        elif json:
            terminal.show_json([opened.learn(name, like, unlike)])
        else:
            _report(opened.learn(name, like, unlike))


def _list(concepts: dict[str, tuple[int, int]], json: bool) -> None:
    rows = [{"liked": yes, "unliked": no, "name": name} for name, (yes, no) in concepts.items()]
    if json:
        terminal.show_json(rows)
    elif rows:
        terminal.show_table([*rows[0]], (([*map(str, row.values())], "") for row in rows))
    else:
        say("There are no concepts yet. Teach one: lookalike learn dog --like rex.jpg")


def _report(concept: Concept) -> None:
    say(
        f"Learned {concept.name} from {concept.liked} liked and {concept.unliked} unliked; "
        f"{count(concept.members, 'match')}."
    )
    if concept.precision is None:
        say("With a second liked example, its precision can be measured.")
    else:
        caveat = " (rough, with no --unlike)" if not concept.unliked else ""
        figures = f"precision {concept.precision:.2f}{caveat}; recall {concept.recall:.2f}"
        say(f"Cross-validated {figures}.")
    say(f"`lookalike search --concept {shlex.quote(concept.name)}` finds them.")
    if concept.suggestions:
        say("It is least sure of these. Marking them with --like or --unlike teaches it most:")
        show_hits(concept.suggestions, json=False, null=False)
