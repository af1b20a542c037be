"""Maps, and hits in order of similarity."""

from __future__ import annotations

import secrets
import threading
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from lookalike.retrieval import maps
from lookalike.retrieval.hits import Hit
from lookalike.web import models, presenting
from lookalike.web.context import Context, Shared, turn
from lookalike.web.problems import RefusalError

KEPT = 2  # a map of a million items takes 200 MB once it has been zoomed into

router = APIRouter(tags=["Mapping"])

Extent = Annotated[int, Field(ge=1, le=48)]
Position = Annotated[int, Field(ge=0, lt=2**31)]


class Mapped(models.Request):
    hits: list[models.Ref] | None = Field(default=None, max_length=models.DEEPEST)
    feature: models.Name | None = None
    shape: tuple[Extent, Extent] = Field(default=(16, 9), description="Most columns and rows")
    filters: models.Filters = models.Filters()


class View(models.Request):
    level: Position
    box: tuple[Position, Position, Extent, Extent] = Field(description="Column, row, width, height")


class Sorted(models.Request):
    hits: list[models.Ref] = Field(max_length=500)
    feature: models.Name | None = None


class Cell(BaseModel):
    column: int
    row: int
    count: int = Field(description="Of the items that it stands for")
    hit: models.Hit


class Map(BaseModel):
    id: str
    feature: str | None
    features: list[str] = Field(description="All that it could be laid out by")
    total: int
    levels: int = Field(description="Each has twice the columns and rows of the one before")
    columns: int
    rows: int
    cells: list[Cell] = Field(description="Level 0")


class Kept:
    """The maps that were looked at last, so that none changes while it is explored."""

    def __init__(self) -> None:
        self._maps: dict[str, maps.Map] = {}
        self._lock = threading.Lock()

    def add(self, made: maps.Map) -> str:
        name = secrets.token_hex(8)
        with self._lock:
            self._maps = dict([*self._maps.items(), (name, made)][-KEPT:])
        return name

    def get(self, name: str) -> maps.Map:
        with self._lock:
            if name not in self._maps:
                raise RefusalError("missing", "That map is no longer kept. Make it again.")
            found = self._maps[name] = self._maps.pop(name)
        return found


async def _kept(request: Request) -> Kept:
    kept: Kept = request.app.state.maps
    return kept


Maps = Annotated[Kept, Depends(_kept)]


@router.post("/maps", dependencies=[turn("searching")])
def make_map(asked: Mapped, context: Shared, kept: Maps) -> Map:
    """Lay out the library, or some hits, by similarity."""
    library, filters = context.library, context.filters(asked.filters)
    hits = None if asked.hits is None else _remaining(context, asked.hits)
    made = library.map(hits, asked.feature, shape=asked.shape, **filters)
    return Map(
        id=kept.add(made),
        feature=made.feature,
        features=[f.name for f in library.features(with_values=True) if maps.can_map(f)],
        total=made.total,
        levels=made.levels,
        columns=made.columns,
        rows=made.rows,
        cells=_cells(context, made.cells),
    )


@router.post("/maps/{id}/cells", dependencies=[turn("searching")])
def map_cells(id: str, asked: View, context: Shared, kept: Maps) -> list[Cell]:
    """A part of one level."""
    return _cells(context, kept.get(id).view(asked.level, asked.box))


@router.post("/sort", dependencies=[turn("searching")])
def sort_by_similarity(asked: Sorted, context: Shared) -> list[models.Ref]:
    """The hits that are still in the library, each beside its like."""
    hits = context.library.sort_by_similarity(_remaining(context, asked.hits), asked.feature)
    return [models.Ref(file=hit.file, item=hit.item) for hit in hits]


def _remaining(context: Context, refs: list[models.Ref]) -> list[Hit]:
    return list(filter(None, context.library.hits((ref.file, ref.item) for ref in refs)))


def _cells(context: Context, cells: list[maps.Cell]) -> list[Cell]:
    shown = {(h.file, h.item): h for h in presenting.hits(context, [cell.hit for cell in cells])}
    return [
        Cell(column=cell.column, row=cell.row, count=cell.count, hit=hit)
        for cell in cells
        if (hit := shown.get((cell.hit.file, cell.hit.item)))
    ]
