"""Groups in words, for the terminal and the HTML sheet alike."""

from collections.abc import Iterator

from rich.filesize import decimal

from lookalike import Group, Kind, Member, Pairing, Stretch, timecode

NOUNS = {
    "identical": "identical files",
    "copies": "copies",
    "similar": "similar pictures",
    "related": "related pictures",
}


def heading(group: Group) -> str:
    spare = f", {decimal(group.spare_bytes)} could go" if group.spare_bytes else ""
    return f"{len(group.members):,} {NOUNS[group.relation]}{spare}"


def facts(member: Member) -> str:
    """A member's size in pixels if it has any of its own, its duration and its bytes."""
    said = []
    if Kind(member.kind).traits.has_pixels:
        said.append("{} \N{MULTIPLICATION SIGN} {}".format(*member.size))
    if member.duration:
        said.append(timecode.write(member.duration))
    return ", ".join([*said, decimal(member.bytes)])


def notes(group: Group) -> Iterator[str]:
    """A note for each member: how it differs, and whether it could go."""
    for member in group.members:
        said = list(member.differences)
        if member is group.members[0] and group.relation != "similar":
            said.append(f"keep: {', '.join(group.reasons)}" if group.reasons else "most typical")
        if member.page:
            said.append(f"page {member.page}")
        if member.time is not None:
            said.append(f"at {timecode.write(member.time)}")
        if member.companion:
            said.append("companion")
        if member.offline:
            said.append("offline")
        yield "; ".join(filter(None, [", ".join(said), _advice(member)]))


def pairing_note(pairing: Pairing) -> str:
    return "; ".join(filter(None, [", ".join(pairing.differences), _advice(pairing)]))


def _advice(file: Member | Pairing) -> str:
    return "could go" if file.spare else f"stays, as it {file.withheld}" if file.withheld else ""


def spans(stretch: Stretch) -> Iterator[str]:
    for start, end in zip(stretch.starts, stretch.ends, strict=True):
        yield f"{timecode.write(start)} to {timecode.write(end)}"
