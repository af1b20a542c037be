"""Groups in words, and as one HTML file that needs nothing else and runs nothing."""

import base64
import html
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.filesize import decimal

from lookalike import (
    Group,
    Groups,
    Hit,
    Kind,
    Library,
    Member,
    Pairing,
    Presence,
    Stretch,
    timecode,
)
from lookalike.cli import terminal
from lookalike.writing import new_file

NOUNS = {
    "identical": "identical files",
    "copies": "copies",
    "similar": "similar pictures",
    "related": "related pictures",
}
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Lookalike</title>
<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
body { margin: 2rem; }
h2 { font-size: 1rem; margin: 2rem 0 .75rem; }
section div { display: flex; flex-wrap: wrap; gap: 1rem; }
figure { position: relative; margin: 0; width: 256px; overflow-wrap: anywhere; }
img { display: block; width: 256px; height: 192px; object-fit: contain; background: #8882; }
svg { position: absolute; top: 0; width: 256px; height: 192px; }
rect { fill: none; stroke: #e11; stroke-width: 2; vector-effect: non-scaling-stroke; }
small { display: block; opacity: .7; }
</style>
"""


def heading(group: Group) -> str:
    spare = f", {decimal(group.spare_bytes)} could go" if group.spare_bytes else ""
    noun = "pages with one motif" if group.members[0].box else NOUNS[group.relation]
    return f"{len(group.members):,} {noun}{spare}"


def _size(member: Member) -> str:
    """A member's size in pixels if it has any of its own, its duration and its bytes."""
    said = []
    if Kind(member.kind).traits.has_pixels:
        said.append("{} \N{MULTIPLICATION SIGN} {}".format(*member.size))
    if member.duration:
        said.append(timecode.write(member.duration))
    return ", ".join([*said, decimal(member.bytes)])


def absences(library: Library, hits: Sequence[Hit]) -> dict[int, Presence]:
    """Why each hit's file that can't be reached is away, by `file`."""
    away = [hit for hit in hits if hit.offline]
    verdicts = zip(away, library.presence(away), strict=True)
    return {hit.file: verdict for hit, verdict in verdicts if verdict != Presence.THERE}


def notes(library: Library, group: Group) -> Iterator[str]:
    """A note for each member: how it differs, and whether it could go."""
    offline = library.hits((each.file, each.item) for each in group.members if each.offline)
    away = absences(library, list(filter(None, offline)))
    for member in group.members:
        said = list(member.differences)
        if member is group.members[0] and group.relation != "similar":
            said.append(f"keep: {', '.join(group.reasons)}" if group.reasons else "most typical")
        if member.page:
            said.append(f"page {member.page}")
        if member.box:
            said.append(f"box {member.box}")
        if member.time is not None:
            said.append(f"at {timecode.write(member.time)}")
        if member.companion:
            said.append("companion")
        if member.file in away:
            said.append(away[member.file])
        yield "; ".join(filter(None, [", ".join(said), _advice(member)]))


def pairing_note(pairing: Pairing) -> str:
    return "; ".join(filter(None, [", ".join(pairing.differences), _advice(pairing)]))


def _advice(file: Member | Pairing) -> str:
    if file.spare:
        return "could go"
    return f"stays, as it {file.withheld}" if file.withheld else ""


def spans(stretch: Stretch) -> Iterator[str]:
    for start, end in zip(stretch.starts, stretch.ends, strict=True):
        yield f"{timecode.write(start)} to {timecode.write(end)}"


def write_sheet(library: Library, groups: Groups, file: Path) -> None:
    with new_file(file, "utf-8") as out:
        out.writelines(_page(library, groups))


def _page(library: Library, groups: Groups) -> Iterator[str]:
    yield HEAD + f"<h1>{terminal.count(len(groups), 'group')}</h1>\n"
    for group in groups:
        yield f"<section><h2>{heading(group)}</h2><div>\n"
        for member, note in zip(group.members, notes(library, group), strict=True):
            yield figure(library, member, note, _size(member))
        yield "</div></section>\n"
    for stretch in groups.stretches:
        yield f"<h2>Shared {stretch.medium}</h2>\n"
        for path, span in zip(stretch.paths, spans(stretch), strict=True):
            yield f"<p>{span} of {_text(path)}</p>\n"


def figure(library: Library, shown: Member | Hit, note: str, size: str = "") -> str:
    """A thumbnail with its box, over the file's name, which is a link to it."""
    picture = base64.b64encode(library.thumbnail(shown) or b"").decode()
    return (
        f'<figure><img alt="" loading="lazy" src="data:image/webp;base64,{picture}">'
        f'{_outline(shown)}<figcaption><a href="{shown.path.as_uri()}">'
        f"<b>{_text(shown.path.name)}</b></a><br>{_text(note)}<small>{size}</small>"
        f"<small>{_text(shown.path.parent)}</small></figcaption></figure>\n"
    )


def _outline(member: Member | Hit) -> str:
    """A drawing of a member's box, which is fitted to the frame just as its thumbnail is."""
    if member.box is None:
        return ""
    rectangle = '<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}"/>'.format(*member.box)
    return '<svg viewBox="0 0 {} {}">{}</svg>'.format(*member.size, rectangle)


def _text(value: Path | str) -> str:
    return html.escape(terminal.text(terminal.one_line(value)).plain)
