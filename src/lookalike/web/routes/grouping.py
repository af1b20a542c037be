"""Duplicates and clusters, which can take minutes and so are found in the background."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel

from lookalike import Group, Groups, Member
from lookalike.web import presenting, requests, responses
from lookalike.web.access import Role, needs
from lookalike.web.context import Context, Shared
from lookalike.web.problems import RefusalError, text

MEMBERS_LISTED = 200

Kind = Literal["duplicates", "similar", "clusters"]

router = APIRouter(tags=["Grouping"])


class Marks(BaseModel):
    pairs: list[tuple[responses.Hit, responses.Hit]]
    total: int


@router.post("/groups/{kind}", status_code=202, openapi_extra=needs(Role.READER))
def find_groups(kind: Kind, context: Shared) -> responses.Groups:
    """Start to find them, unless that is under way. `similar` adds bursts and retakes."""
    context.indexing.check_models()
    if not (job := context.grouping[kind]).is_running:
        job.request()
    return groups(kind, context)


@router.get("/groups/{kind}", openapi_extra=needs(Role.READER))
def groups(
    kind: Kind,
    context: Shared,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> responses.Groups:
    """How far it is, and a page of the groups that were last found."""
    job = context.grouping[kind]
    state = job.state  # first, so that `done` never comes with the groups of the run before
    found = Groups() if job.groups is None else job.groups
    return responses.Groups(
        state=state,
        progress=presenting.progress(job.progress),
        error=job.error and text(job.error),
        stale=job.is_stale,
        groups=[_group(context, group) for group in found[offset : offset + limit]],
        total=len(found),
        spare_bytes=sum(group.spare_bytes for group in found),
        unverified=found.unverified,
        notice=_notice(context, kind, found),
    )


@router.get("/groups/{kind}/{id}", openapi_extra=needs(Role.READER))
def one_group(kind: Kind, id: str, context: Shared) -> responses.Group:
    """The group that once had this `id`, among those that were last found."""
    for group in context.grouping[kind].groups or []:
        if any(_is_named(member, id) for member in group.members):
            return _group(context, group)
    raise RefusalError("missing", "That group has gone.")


@router.post("/spare")
def spare(member: requests.Ref, context: Shared) -> responses.Spare:
    """What could go of the group of duplicates that a file is in. The files are hashed again."""
    for group in context.grouping["duplicates"].groups or []:
        if any(each.file == member.file for each in group.members):
            paths = context.library.spare_now(group)
            # A name that JSON can't hold would come out as another file's.
            return responses.Spare(paths=[text(p) for p in paths if text(p) == str(p)])
    raise RefusalError("missing", "That file is no longer in a group of duplicates.")


@router.get("/not-duplicates", openapi_extra=needs(Role.READER))
def marks(
    context: Shared,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=0, le=100)] = 50,
) -> Marks:
    """A page of the pairs that are marked as not duplicates."""
    every = context.library.kept_apart()
    shown = (presenting.hits(context, pair) for pair in every[offset : offset + limit])
    return Marks(pairs=[(pair[0], pair[1]) for pair in shown if len(pair) == 2], total=len(every))


@router.post("/not-duplicates", status_code=204)
def not_duplicates(asked: requests.Apart, context: Shared) -> None:
    """Remember that no two of these are duplicates, or undo that. The groups are found again."""
    paths = [hit.path for hit in context.hits(asked.hits)]
    context.library.not_duplicates(paths, undo=asked.undo)
    for job in (context.grouping["duplicates"], context.grouping["similar"]):
        if job.state != "idle":
            job.request()


def _notice(context: Context, kind: Kind, found: Groups) -> str | None:
    """What may be missing from the groups, and why."""
    said = [presenting.notice(found.coverage)]
    offline = [] if kind == "clusters" else context.library.offline_folders()
    if found.unverified:
        pairs = f"{found.unverified:,} likely {'pair' if found.unverified == 1 else 'pairs'}"
        said.append(f"{pairs} can't be checked, as a file is offline or has changed.")
    if offline:
        said.append(f"Not connected: {', '.join(map(text, offline))}.")
    return " ".join(filter(None, said)) or None


def _id(group: Group) -> str:
    """Names the member that was indexed first. A page may have two motifs, so a point in it too."""
    first = min(group.members, key=lambda member: member.item)
    if box := first.box:
        return f"{first.item}-{box.x + box.width / 2:.0f}-{box.y + box.height / 2:.0f}"
    return str(first.item)


def _is_named(member: Member, id: str) -> bool:
    item, *point = id.split("-")
    if item != str(member.item) or not (box := member.box):
        return id == str(member.item)
    with suppress(ValueError):
        x, y = map(float, point)
        return box.x <= x <= box.x + box.width and box.y <= y <= box.y + box.height
    return False


def _group(context: Context, group: Group) -> responses.Group:
    members = {(member.file, member.item): member for member in group.members[:MEMBERS_LISTED]}
    shown = presenting.hits(context, list(filter(None, context.library.hits(members))))
    # The groups may be older than the library, which may since have lost a file that was to stay.
    absent = members.keys() - {(hit.file, hit.item) for hit in shown}
    if any(not members[key].spare for key in absent):
        members = {key: replace(member, spare=False) for key, member in members.items()}
        group = replace(group, spare_bytes=0)
    return responses.Group(
        id=_id(group),
        relation=group.relation,
        members=[_member(hit, members[hit.file, hit.item]) for hit in shown],
        count=len(group.members),
        reasons=list(map(text, group.reasons)),
        spare_bytes=group.spare_bytes,
    )


def _member(hit: responses.Hit, member: Member) -> responses.Member:
    return responses.Member(
        **dict(hit.model_copy(update={"box": member.box})),
        differences=list(map(text, member.differences)),
        companion=member.companion,
        spare=member.spare,
        withheld=member.withheld and text(member.withheld),
        transform=list(member.transform) if member.transform else None,
    )
