"""Commands for what the user says of files: tags, concepts and imported columns."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from lookalike import Concept, ConceptExample, Imported, Library, Unjoined
from lookalike.cli import options, terminal
from lookalike.cli.output import Output
from lookalike.cli.terminal import count, say, show
from lookalike.errors import UsageError

MOST_SHOWN = 3  # of the files that one key fits

metadata = Typer(help="Join your own tables to files, and export them.", no_args_is_help=True)


def tag(
    name: Annotated[str | None, Argument(help="A tag, perhaps nested: animal/dog.")] = None,
    files: Annotated[list[Path] | None, Argument(help="Files that are in the library.")] = None,
    remove: Annotated[bool, Option("--remove", help="Take the tag off these files.")] = False,
    rename: Annotated[
        str | None, Option(metavar="NEW", help="Rename the tag, and those below it.")
    ] = None,
    merge: Annotated[bool, Option("--merge", help="Let --rename take a name in use.")] = False,
    delete: Annotated[bool, Option("--delete", help="Take the tag off every file.")] = False,
    json: options.Json = False,
    library: options.LibraryPath = None,
) -> None:
    """Tag files. With no arguments, list the tags."""
    options.at_most_one(
        {"files or --remove": files or remove, "--rename": rename is not None, "--delete": delete}
    )
    if merge and rename is None:
        raise UsageError("--merge goes with --rename.")
    with Library(library) as opened:
        if name is not None and rename is not None:
            changed = count(opened.rename_tag(name, rename, merge=merge), "file")
            say(f"Renamed {name} to {rename} on {changed}.")
        elif name is not None and delete:
            say(f"Removed {name} from {count(opened.delete_tag(name), 'file')}.")
        elif name is None and not (remove or delete or rename is not None):
            _show_counts("tag", opened.tags(), json)
        elif name is None or not files:
            raise UsageError("Give a tag and then its files. `search --tag` finds tagged files.")
        else:
            changed = count(opened.tag(files, name, remove=remove), "file")
            say(f"Removed {name} from {changed}." if remove else f"Added {name} to {changed}.")


@metadata.command("import")
def import_(
    file: Annotated[Path, Argument(help="A CSV or XLSX table.")],
    key: Annotated[str, Option(metavar="COLUMN", help="The column of paths, names or stems.")],
    folder: options.MatchIn = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="Of a workbook. Default: the one that has the key.")
    ] = None,
    encoding: Annotated[
        str, Option(metavar="NAME", help="Of a CSV, such as cp1252 or utf-16.")
    ] = "utf-8",
    json: options.Json = False,
    library: options.LibraryPath = None,
) -> None:
    """Join a table's rows to files, for --words and --where. Lists the rows that are left out."""
    with Library(library) as opened:
        imported = opened.import_metadata(file, key, folder=folder, sheet=sheet, encoding=encoding)
    if json:
        terminal.show_json([imported])
    else:
        for row in sorted(imported.unmatched + imported.ambiguous, key=lambda row: row.line):
            show(f"line {row.line}: {_why(row)}")
    say(_summary(imported))
    if not imported.matched:
        say("Nothing was imported. The key must name files that have been indexed.", "red")
        raise Exit(1)


@metadata.command()
def export(
    file: Annotated[
        Path | None, Argument(help="A new .csv or .xlsx file. Default: CSV on standard output.")
    ] = None,
    library: options.LibraryPath = None,
) -> None:
    """Write every file's path, tags, imported columns and facts."""
    options.check_new(file)
    with Library(library) as opened:
        say(f"Exported {count(opened.export_metadata(file or sys.stdout), 'file')}.")


@metadata.command()
def columns(json: options.Json = False, library: options.LibraryPath = None) -> None:
    """List the imported columns."""
    with Library(library) as opened:
        _show_counts("column", opened.columns(), json)


@metadata.command()
def remove(
    names: Annotated[list[str], Argument(help="Imported columns.")],
    library: options.LibraryPath = None,
) -> None:
    """Remove imported columns from every file."""
    with Library(library) as opened:
        opened.remove_columns(names)
    say(f"Removed {count(len(names), 'column')}.")


def _show_counts(noun: str, counts: Mapping[str, int], json: bool) -> None:
    if json:
        terminal.show_json({noun: name, "files": files} for name, files in counts.items())
    elif counts:
        terminal.show_table(("files", noun), (([f"{n:,}", name], "") for name, n in counts.items()))
    else:
        say(f"There are no {noun}s yet.")


def _why(row: Unjoined) -> str:
    if row.rivals:
        return f"{row.key!r} has other values in line {', '.join(map(str, row.rivals))}"
    if row.files:
        some = ", ".join(map(terminal.one_line, row.files[:MOST_SHOWN]))
        if len(row.files) > MOST_SHOWN:
            some += ", …"
        return f"{row.key!r} fits {len(row.files):,} files: {some}"
    return f"{row.key!r} fits no file" if row.key else "the key is empty"


def _summary(imported: Imported) -> str:
    return (
        f"{count(len(imported.matched), 'row')} matched, {len(imported.unmatched):,} unmatched, "
        f"{len(imported.ambiguous):,} ambiguous. Columns: {', '.join(imported.columns) or 'none'}."
    )


def learn(
    name: Annotated[str | None, Argument(help="Such as animal/dog. With none, list them.")] = None,
    like: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An example of it. Repeat for more.")
    ] = None,
    unlike: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A file that is not an example of it.")
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Forget the concept.")] = False,
    examples: Annotated[bool, Option("--examples", help="List its examples.")] = False,
    drop: Annotated[
        list[str] | None, Option(metavar="ID", help="Remove an example that --examples lists.")
    ] = None,
    json: options.Json = False,
    library: options.LibraryPath = None,
) -> None:
    """Teach a concept from a few examples, and list the most useful files to mark next."""
    edits = {"--remove": remove, "--examples": examples, "--drop": drop}
    options.at_most_one(edits | {"--like or --unlike": like or unlike})
    with Library(library) as opened:
        if name is None:
            if like or unlike or any(edits.values()):
                raise UsageError("Name the concept: lookalike learn dog --like rex.jpg")
            _show_concepts(opened.concepts(), json)
        elif remove:
            opened.unlearn(name)
            say(f"Forgot the concept {name}.")
        elif examples:
            _show_examples(name, opened.examples(name), json)
        elif drop:
            opened.remove_examples(name, drop)
            say(f"Removed {count(len(set(drop)), 'example')} from {name}.")
        elif json:
            terminal.show_json([opened.learn(name, like, unlike)])
        else:
            _show_learned(opened, opened.learn(name, like, unlike))


def _show_concepts(concepts: dict[str, tuple[int, int]], json: bool) -> None:
    rows = [{"liked": yes, "unliked": no, "name": name} for name, (yes, no) in concepts.items()]
    if json:
        terminal.show_json(rows)
    elif rows:
        terminal.show_table([*rows[0]], (([*map(str, row.values())], "") for row in rows))
    else:
        say("There are no concepts yet. Teach one: lookalike learn dog --like rex.jpg")


def _show_examples(name: str, examples: list[ConceptExample], json: bool) -> None:
    if not examples:
        raise UsageError(f"There is no concept {name!r}.")
    if json:
        terminal.show_json({"id": e.id, "liked": e.liked, "path": e.path} for e in examples)
        return
    for each in examples:
        where = terminal.one_line(each.path) if each.path else "(not in the library)"
        show(f"{each.id}  {'liked  ' if each.liked else 'unliked'}  {where}")


def _show_learned(library: Library, concept: Concept) -> None:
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
        Output().show(library, concept.suggestions)
