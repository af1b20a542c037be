"""Duplicates and clusters, which can take minutes and so are found in the background."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from lookalike import Group, Groups, Member
from lookalike.web import presenting, requests, responses
from lookalike.web.access import Role, needs
from lookalike.web.context import Context, Shared
from lookalike.web.problems import RefusalError, text

MEMBERS_LISTED = 200

Kind = Literal["duplicates", "similar", "clusters"]

router = APIRouter(tags=["Grouping"])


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
        notice=presenting.notice(found.coverage),
    )


@router.post("/spare")
def spare(member: requests.Ref, context: Shared) -> responses.Spare:
    """What could go of the group of duplicates that a file is in. The files are hashed again."""
    for group in context.grouping["duplicates"].groups or []:
        if any(each.file == member.file for each in group.members):
            paths = context.library.spare_now(group)
            # A name that JSON can't hold would come out as another file's.
            return responses.Spare(paths=[text(p) for p in paths if text(p) == str(p)])
    raise RefusalError("missing", "That file is no longer in a group of duplicates.")


@router.post("/not-duplicates", status_code=204)
def not_duplicates(asked: requests.Apart, context: Shared) -> None:
    """Remember that no two of these are duplicates, or undo that. The groups are found again."""
    paths = [hit.path for hit in context.hits(asked.hits)]
    context.library.not_duplicates(paths, undo=asked.undo)
    for job in (context.grouping["duplicates"], context.grouping["similar"]):
        if job.state != "idle":
            job.request()


def _group(context: Context, group: Group) -> responses.Group:
    members = {(member.file, member.item): member for member in group.members[:MEMBERS_LISTED]}
    shown = presenting.hits(context, list(filter(None, context.library.hits(members))))
    # The groups may be older than the library, which may since have lost a file that was to stay.
    absent = members.keys() - {(hit.file, hit.item) for hit in shown}
    if any(not members[key].spare for key in absent):
        members = {key: replace(member, spare=False) for key, member in members.items()}
        group = replace(group, spare_bytes=0)
    return responses.Group(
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
    )
