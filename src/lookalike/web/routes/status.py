"""What the library holds and offers, and the indexing that fills it."""

from typing import Literal

from fastapi import APIRouter

from lookalike import SearchOptions
from lookalike.options import declared
from lookalike.web import media_jobs, presenting, responses
from lookalike.web.access import Role, needs
from lookalike.web.context import Shared
from lookalike.web.indexing_job import Indexing
from lookalike.web.problems import text

LISTED = 500

router = APIRouter(tags=["Library"])


@router.get("/options", openapi_extra=needs(Role.READER))
def options(context: Shared) -> responses.Options:
    """What a search of this library can name."""
    library = context.library
    return responses.Options(
        features=[
            responses.Feature(name=f.name, summary=f.summary, weight=f.weight)
            for f in library.feature_summaries()
            if f.ranks
        ],
        fusions=list(declared(SearchOptions)["fusion"].choices),
        kinds=list(library.kinds()),
        folders=list(map(text, library.folders())),
        tags=library.tags(),
        concepts=[
            responses.Concept(name=name, liked=liked, unliked=unliked)
            for name, (liked, unliked) in library.concepts().items()
        ],
        upload_bytes=media_jobs.UPLOAD_BYTES,
        stretch_seconds=media_jobs.STRETCH_SECONDS,
    )


@router.get("/status", openapi_extra=needs(Role.READER))
def status(context: Shared) -> responses.Status:
    """Folders, progress, and skipped files. In a very large library the counts may lag."""
    activity = _activity(context.indexing)  # first, so that `idle` comes with the final counts
    held = context.status.get()
    return responses.Status(
        **dict(activity),
        library=text(held.path),
        bytes=held.bytes,
        files=held.files,
        items=held.items,
        pending=held.pending,
        features={text(spec): count for spec, count in held.features.items()},
        folders=[
            responses.Folder(path=text(f.path), files=f.files, pending=f.pending, offline=f.offline)
            for f in held.folders
        ],
        skipped=[
            responses.Skipped(path=text(each.path), reason=text(each.reason))
            for each in held.skipped[:LISTED]
        ],
        skipped_count=len(held.skipped),
        ignored={text(suffix): count for suffix, count in held.ignored.items()},
        damaged=list(map(text, held.damaged[:LISTED])),
    )


@router.post("/indexing/{action}")
def control(action: Literal["pause", "resume", "rescan"], context: Shared) -> responses.Activity:
    """A pause keeps what was done, and frees the workers. The others look through the folders."""
    if action == "pause":
        context.indexing.pause()
    else:
        context.indexing.start()
    return _activity(context.indexing)


def _activity(job: Indexing) -> responses.Activity:
    state, progress, message = job.state, presenting.progress(job.progress), job.message
    return responses.Activity(state=state, progress=progress, message=message and text(message))
