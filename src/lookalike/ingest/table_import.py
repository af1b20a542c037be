"""Joining the rows of a table to files."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from lookalike.errors import UsageError
from lookalike.ingest.names import Named, Names
from lookalike.store import columns, files, tags, user_annotations
from lookalike.store.catalogue import Db
from lookalike.store.columns import FACT_HEADINGS, HIT_HEADINGS, PATH, TAGS
from lookalike.tables.tables import Row, Table, folded


@dataclass(frozen=True)
class Unjoined:
    """A row that was left out."""

    line: int
    key: str
    files: tuple[Path, ...] = ()  # that the key fits
    rivals: tuple[int, ...] = ()  # lines that say something else of the same file


@dataclass(frozen=True)
class Imported:
    columns: tuple[str, ...]
    matched: dict[int, Path]  # by line
    unmatched: list[Unjoined]
    ambiguous: list[Unjoined]


def join(db: Db, table: Table, folder: Path | None) -> Imported:
    names, kept = Names(db, folder), _kept(table)
    unmatched, ambiguous = [], []
    claims: defaultdict[object, list[tuple[Row, Named]]] = defaultdict(list)
    for line, cells in table.rows:
        found = names.matches(key := cells[table.key])
        if len(found) == 1:
            claims[found[0].identity].append(((line, cells), found[0]))
        elif found:
            ambiguous.append(Unjoined(line, key, tuple(Path(named.path) for named in found)))
        else:
            unmatched.append(Unjoined(line, key))
    matched, joined = {}, {}
    for claim in claims.values():
        said = {tuple(cells[i] for i in kept if i != table.key) for (_, cells), _ in claim}
        for (line, cells), named in claim:
            if len(said) == 1:
                matched[line], joined[named.file] = Path(named.path), (line, cells)
            else:
                rivals = tuple(other for (other, _), _ in claim[:10] if other != line)
                ambiguous.append(Unjoined(line, cells[table.key], (Path(named.path),), rivals))
    if joined:
        _write(db, kept, joined)
    ambiguous.sort(key=lambda row: row.line)
    return Imported(tuple(kept.values()), dict(sorted(matched.items())), unmatched, ambiguous)


def _kept(table: Table) -> dict[int, str]:
    """The columns to store, by place. What an export says of the files themselves is not."""
    derived = {*FACT_HEADINGS, *HIT_HEADINGS}
    is_export = not derived.isdisjoint(map(folded, table.header))
    kept = {}
    for place, name in enumerate(table.header):
        if folded(name) == PATH:
            if place != table.key and not is_export:
                kept[place] = f"imported {name}"
        elif folded(name) not in derived:
            kept[place] = name
    return kept


def _write(db: Db, kept: dict[int, str], rows: dict[int, Row]) -> None:
    headings = {i: columns.add(db, name) for i, name in kept.items() if folded(name) != TAGS}
    for first, (line, cells) in rows.items():
        try:
            given = [tag for i in kept.keys() - headings for tag in tags.split(cells[i])]
        except UsageError as error:
            raise UsageError(f"The tags in line {line} can't be used. {error}") from None
        for file in user_annotations.all_names(db, first):
            annotation = user_annotations.of(db, file)
            for place, heading in headings.items():
                columns.write(db, annotation, heading, cells[place])
            for tag in given:
                tags.add(db, annotation, tag)
            files.write_words(db, [file])
