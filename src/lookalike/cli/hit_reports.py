"""Hits as a table, and as one HTML file that needs nothing else and runs nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import shorten

from rich.text import Text

from lookalike import Hit, Hits, Kind, Library, Presence, Stack, Verdict, timecode
from lookalike.cli import group_reports, terminal
from lookalike.writing import new_file

HEADER = (
    *("score", "", "why", "taken", "page"),
    *("from", "to", "frame", "timecode", "box", "text", "path"),
)
LONGEST_TEXT = 100  # characters. In speech, the words that match come after some context
FILES_LISTED = 4  # of a stack


def show_table(
    hits: Sequence[Hit],
    explain: bool = False,
    draw: Callable[[Hit], None] | None = None,
    away: Mapping[int, Presence] | None = None,
) -> None:
    """A row for each hit, with the other files of its stack and its picture under it."""
    away = away or {}
    rows = [_cells(hit, explain, _is_weak(hit, hits), away.get(hit.file)) for hit in hits]
    table = terminal.Table(HEADER, rows, fit=True)
    table.show_header()
    for hit, row in zip(hits, rows, strict=True):
        table.show_row(row, "dim" if _is_weak(hit, hits) else "")
        for other in _others(hit):
            table.show_under(other, "dim")
        if draw:
            draw(hit)


def _is_weak(hit: Hit, hits: Sequence[Hit]) -> bool:
    return not hit.good and not (isinstance(hits, Hits) and hits.verdict == Verdict.UNSURE)


def _others(hit: Hit) -> Iterator[Text]:
    files = hit.files if isinstance(hit, Stack) else ()
    for file in files[1:FILES_LISTED]:
        role = "Copy" if file.item == hit.item else file.role
        yield Text(f"+ {role} ") + terminal.link(file.path)
    if len(files) > FILES_LISTED:
        yield Text(f"+ {len(files) - FILES_LISTED:,} more")


def _cells(hit: Hit, explain: bool, is_weak: bool, absence: Presence | None) -> list[str | Text]:
    notes = " ".join(filter(None, ("weak" if is_weak else None, absence)))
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
        _own_timecode(hit),
        hit.box,
        text,
    )
    return [*(str(cell or "") for cell in cells), terminal.link(hit.path)]


def _own_timecode(hit: Hit) -> str | None:
    """None if the video's timecode starts at zero, as it would only repeat the time."""
    return hit.timecode if hit.clock and hit.clock.start else None


def write_sheet(library: Library, hits: Hits, file: Path) -> None:
    away = group_reports.absences(library, hits)
    with new_file(file, "utf-8") as out:
        out.write(f"{group_reports.HEAD}<h1>{terminal.count(len(hits), 'hit')}</h1>\n")
        out.write("<section><div>\n")
        for hit in hits:
            *cells, _ = _cells(hit, False, _is_weak(hit, hits), away.get(hit.file))
            facts = (f"{name} {cell}" for name, cell in zip(HEADER, cells, strict=False) if cell)
            out.write(group_reports.figure(library, hit, ", ".join(map(str.strip, facts))))
        out.write("</div></section>\n")
