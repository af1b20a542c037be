"""Groups in words, for the terminal and the HTML sheet alike."""

from __future__ import annotations

from collections.abc import Iterator

from rich.filesize import decimal

from lookalike import timecode
from lookalike.grouping.groups import Group, Member, Pairing, Stretch
from lookalike.media.kinds import PICTURES

NOUNS = {
    "identical": "identical files",
    "copies": "copies",
    "similar": "similar pictures",
    "related": "related pictures",
}


def heading(group: Group) -> str:
    spare = f", {decimal(group.spare_bytes)} could go" * bool(group.spare_bytes)
    return f"{len(group.members):,} {NOUNS[group.relation]}{spare}"


def facts(member: Member) -> str:
    """Only a picture's size is its own, and not that of its thumbnail."""
    said = ["{} \N{MULTIPLICATION SIGN} {}".format(*member.size)] * (member.kind in PICTURES)
    said += [timecode.write(member.duration)] if member.duration else []
    return ", ".join([*said, decimal(member.bytes)])


def notes(group: Group) -> Iterator[str]:
    """One for each member."""
    for member in group.members:
        said = list(member.differences)
        if member is group.members[0] and group.relation != "similar":
            said.append(f"keep: {', '.join(group.reasons)}" if group.reasons else "most typical")
        said += [f"page {member.page}"] * bool(member.page)
        said += [] if member.time is None else [f"at {timecode.write(member.time)}"]
        said += ["companion"] * member.companion + ["offline"] * member.offline
        yield "; ".join(filter(None, [", ".join(said), _advice(member)]))


def pairing_note(pairing: Pairing) -> str:
    return "; ".join(filter(None, [", ".join(pairing.differences), _advice(pairing)]))


def _advice(file: Member | Pairing) -> str:
    return "could go" if file.spare else f"stays, as it {file.withheld}" if file.withheld else ""


def spans(stretch: Stretch) -> Iterator[str]:
    for start, end in zip(stretch.starts, stretch.ends, strict=True):
        yield f"{timecode.write(start)} to {timecode.write(end)}"
