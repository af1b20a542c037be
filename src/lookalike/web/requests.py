"""What the HTTP API takes. Boxes are in pixels of the full-size picture."""

from __future__ import annotations

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, model_validator

DEEPEST = 5000  # hits of one search

Id = Annotated[int, Field(ge=1, lt=2**63)]

Extent = Annotated[int, Field(ge=1, le=48)]
Position = Annotated[int, Field(ge=0, lt=2**31)]
Box = Annotated[tuple[float, float, float, float], Field(description="x, y, width and height")]
# A feature's settings can name files, so only its bare name is taken.
Name = Annotated[str, Field(pattern=r"^[a-z_]+$")]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=10_000)


class Ref(Request):
    """A hit, by the two ids that it came with."""

    file: Id
    item: Id


class Example(Request):
    """A hit's `file` and `item`, or the id of an `upload`."""

    file: Id | None = None
    item: Id | None = None
    upload: str | None = None
    weight: float = Field(default=1, description="Below 0, it is avoided")

    @model_validator(mode="after")
    def _is_one_thing(self) -> Example:
        if not (self.file is None) == (self.item is None) == (self.upload is not None):
            raise ValueError("give a file and an item, or else an upload")
        return self


class Phrase(Request):
    text: str
    weight: float = Field(default=1, description="Below 0, it is avoided")


class Filters(Request):
    folder: str | None = Field(default=None, description="An indexed folder, or one below it")
    kind: str | None = None
    after: str | None = Field(
        default=None, description="2021, 2021-06, 2021-06-30 or 2021-06-30T14:00"
    )
    before: str | None = None
    tag: str | None = Field(
        default=None, description='Names, with AND, OR, NOT, brackets and "quotes"'
    )
    concept: str | None = None
    where: str | None = Field(default=None, description="Comparisons on facts and imported columns")


class Search(Request):
    text: list[Phrase] = Field(default=[], max_length=32)
    like: list[Example] = Field(default=[], max_length=200)
    unlike: list[Example] = Field(default=[], max_length=200)
    box: Box | None = Field(default=None, description="A part of the first example")
    at: float | None = Field(
        default=None, ge=0, description="A frame of the first example, in seconds"
    )
    sketch: str | None = Field(default=None, description="The id of an upload")
    color: str | None = Field(default=None, description="One or more, with commas: #1e90ff,orange")
    words: str | None = Field(default=None, description="In names, captions, tags or subtitles")
    features: list[Name] | None = None
    fusion: str | None = None
    weights: dict[Name, float] = Field(
        default={}, description="Of features, text, like, sketch, palette"
    )
    filters: Filters = Filters()
    offset: int = Field(default=0, ge=0, lt=DEEPEST)
    limit: int = Field(default=60, ge=1, le=500)


class Browse(Request):
    filters: Filters = Filters()
    offset: int = Field(default=0, ge=0, lt=2**31)
    limit: int = Field(default=200, ge=1, le=500)


class Locate(Request):
    example: Example
    box: Box | None = None
    at: float | None = Field(default=None, ge=0, description="A frame of a video, in seconds")
    filters: Filters = Filters()
    limit: int = Field(default=60, ge=1, le=500)


class Compare(Request):
    """What was located, and one of its hits."""

    example: Example
    box: Box | None = None
    at: float | None = Field(default=None, ge=0)
    hit: Ref


class Found(Ref):
    """A hit, with what its search said of it, for the columns of an export."""

    score: float = 1
    start: float | None = Field(default=None, description="Else that of the item's shot")
    end: float | None = None


class Chosen(Request):
    hits: list[Found] = Field(min_length=1, max_length=DEEPEST)


class Tagging(Chosen):
    add: list[str] = []
    remove: list[str] = []


class Lesson(Request):
    name: str
    like: list[Example] = Field(default=[], max_length=500)
    unlike: list[Example] = Field(default=[], max_length=500)


class Apart(Request):
    hits: list[Ref] = Field(min_length=2, max_length=500)
    undo: bool = False


class Mapped(Request):
    hits: list[Ref] | None = Field(default=None, max_length=DEEPEST)
    feature: Name | None = None
    shape: tuple[Extent, Extent] = Field(default=(16, 9), description="Most columns and rows")
    filters: Filters = Filters()


class View(Request):
    level: Position
    box: tuple[Position, Position, Extent, Extent] = Field(description="Column, row, width, height")


class Sorted(Request):
    hits: list[Ref] = Field(max_length=500)
    feature: Name | None = None
