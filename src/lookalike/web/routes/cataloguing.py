"""What the user says of their files: tags and concepts, and a table to take away."""

import io
from base64 import b64encode
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from lookalike.errors import UsageError
from lookalike.web import presenting, requests, responses
from lookalike.web.access import Role, needs
from lookalike.web.context import Shared, turn
from lookalike.web.problems import text
from lookalike.web.routes.downloads import attachment
from lookalike.web.selections import Selection, selected

router = APIRouter(tags=["Cataloguing"])


class Tagging(Selection):
    add: list[str] = Field(default=[])
    remove: list[str] = Field(default=[])


class Renaming(requests.Request):
    name: str
    to: str
    merge: bool = Field(default=False, description="Without it, a name in use is refused")


class Counted(BaseModel):
    files: int


class ConceptExample(BaseModel):
    id: str
    liked: bool
    path: str | None = Field(description="If the library has its file")
    thumbnail: str = Field(description="A `data:` address")


@router.post("/selection/count", dependencies=[turn("searching")], openapi_extra=needs(Role.READER))
def count_selected(asked: Selection, context: Shared) -> Counted:
    """How many files a selection has."""
    hits = selected(context, asked)
    return Counted(files=len({hit.file for hit in hits} if isinstance(hits, list) else hits))


@router.post("/selection/paths", dependencies=[turn("searching")], openapi_extra=needs(Role.READER))
def selected_paths(asked: Selection, context: Shared) -> list[str]:
    """The path of each file of a selection."""
    return list(dict.fromkeys(text(hit.path) for hit in selected(context, asked)))


@router.post("/tags", dependencies=[turn("searching")])
def tag(asked: Tagging, context: Shared, response: Response) -> dict[str, int]:
    """Add tags to files and remove others. Gives every tag, with its number of files.

    The header `Files-Changed` counts the files that gained one, plus those that lost one.
    """
    if not (asked.add or asked.remove):
        raise UsageError("Name a tag to add or to remove.")
    hits, changed = selected(context, asked), 0
    for names, remove in ((asked.add, False), (asked.remove, True)):
        if names:
            changed += context.library.tag(hits, names, remove=remove)
    response.headers["Files-Changed"] = str(changed)
    return context.library.tags()


@router.post("/tags/rename")
def rename_tag(asked: Renaming, context: Shared) -> Counted:
    """Rename a tag and those below it."""
    return Counted(files=context.library.rename_tag(asked.name, asked.to, merge=asked.merge))


@router.delete("/tags")
def delete_tag(name: str, context: Shared) -> Counted:
    """Take a tag off every file. Those below it stay."""
    return Counted(files=context.library.delete_tag(name))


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


@router.get("/concepts/examples")
def concept_examples(name: str, context: Shared) -> list[ConceptExample]:
    """A concept's examples; none, if the name is free. They may be from outside the library."""
    return [
        ConceptExample(
            id=each.id,
            liked=each.liked,
            path=text(each.path) if each.path else None,
            thumbnail=f"data:image/webp;base64,{b64encode(each.thumbnail).decode()}",
        )
        for each in context.library.examples(name)
    ]


@router.delete("/concepts/examples", status_code=204)
def remove_examples(name: str, id: Annotated[list[str], Query()], context: Shared) -> None:
    """Take examples from a concept. A liked one must remain."""
    context.library.remove_examples(name, id)


@router.post(
    "/export",
    dependencies=[turn("searching")],
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
    openapi_extra=needs(Role.READER),
)
def export(asked: Selection, context: Shared) -> Response:
    """A row for each hit, as `lookalike search --csv` writes it."""
    context.library.export_metadata(table := io.StringIO(), selected(context, asked))
    return Response(
        table.getvalue().encode("utf-8-sig"),  # without the mark, Excel garbles accents
        headers=attachment("lookalike.csv"),
        media_type="text/csv",
    )
