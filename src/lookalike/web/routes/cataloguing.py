"""What the user says of their files: tags and concepts, and a table to take away."""

import io
from dataclasses import replace

from fastapi import APIRouter, Response

from lookalike import GOOD
from lookalike.errors import UsageError
from lookalike.web import presenting, requests, responses
from lookalike.web.access import Role, needs
from lookalike.web.context import Shared, turn

router = APIRouter(tags=["Cataloguing"])


@router.post("/tags")
def tag(asked: requests.Tagging, context: Shared) -> dict[str, int]:
    """Add tags to files and remove others. Gives every tag, with its number of files."""
    if not (asked.add or asked.remove):
        raise UsageError("Name a tag to add or to remove.")
    hits = context.hits(asked.hits)
    for names, remove in ((asked.add, False), (asked.remove, True)):
        if names:
            context.library.tag(hits, names, remove=remove)
    return context.library.tags()


@router.post("/concepts", dependencies=[turn("searching")])
def learn(asked: requests.Lesson, context: Shared) -> responses.Learned:
    """Add examples to a concept, and say how well it is known. With none, only say that."""
    context.indexing.check_models()
    like, unlike = ([context.example(each) for each in side] for side in (asked.like, asked.unlike))
    concept = context.library.learn(asked.name, like, unlike)
    suggestions = presenting.hits(context, concept.suggestions)
    return responses.Learned.model_validate(vars(concept) | {"suggestions": suggestions})


@router.delete("/concepts", status_code=204)
def unlearn(name: str, context: Shared) -> None:
    """Forget a concept and its examples."""
    context.library.unlearn(name)


@router.post(
    "/export",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
    openapi_extra=needs(Role.READER),
)
def export(asked: requests.Chosen, context: Shared) -> Response:
    """A row for each hit, as `lookalike search --csv` writes it."""
    hits = []
    for hit, said in zip(context.hits(asked.hits), asked.hits, strict=True):
        start, end = (hit.start, hit.end) if said.start is None else (said.start, said.end)
        hits.append(replace(hit, score=said.score, good=said.score >= GOOD, start=start, end=end))
    context.library.export_metadata(table := io.StringIO(), hits)
    return Response(
        table.getvalue().encode("utf-8-sig"),  # without the mark, Excel garbles accents
        headers={"Content-Disposition": 'attachment; filename="lookalike.csv"'},
        media_type="text/csv",
    )
