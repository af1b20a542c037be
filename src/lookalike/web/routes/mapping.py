"""Maps, and hits in order of similarity."""

from fastapi import APIRouter

from lookalike import Cell
from lookalike.web import presenting, requests, responses
from lookalike.web.context import Context, Shared, turn

router = APIRouter(tags=["Mapping"])


@router.post("/maps", dependencies=[turn("searching")])
def make_map(asked: requests.Mapped, context: Shared) -> responses.Map:
    """Lay out the library, or some hits, by similarity."""
    library, filters = context.library, context.filters(asked.filters)
    hits = None if asked.hits is None else context.remaining(asked.hits)
    made = library.map(hits, asked.feature, shape=asked.shape, **filters)
    return responses.Map(
        id=context.maps.add(made),
        feature=made.feature,
        features=[f.name for f in library.feature_summaries() if f.can_map],
        total=made.total,
        levels=made.levels,
        columns=made.columns,
        rows=made.rows,
        cells=_cells(context, made.cells),
    )


@router.post("/maps/{id}/cells", dependencies=[turn("searching")])
def map_cells(id: str, asked: requests.View, context: Shared) -> list[responses.Cell]:
    """A part of one level."""
    return _cells(context, context.maps.get(id).view(asked.level, asked.box))


@router.post("/sort", dependencies=[turn("searching")])
def sort_by_similarity(asked: requests.Sorted, context: Shared) -> list[requests.Ref]:
    """The hits that are still in the library, each beside its like."""
    hits = context.library.sort_by_similarity(context.remaining(asked.hits), asked.feature)
    return [requests.Ref(file=hit.file, item=hit.item) for hit in hits]


def _cells(context: Context, cells: list[Cell]) -> list[responses.Cell]:
    shown = {(h.file, h.item): h for h in presenting.hits(context, [cell.hit for cell in cells])}
    return [
        responses.Cell(column=cell.column, row=cell.row, count=cell.count, hit=hit)
        for cell in cells
        if (hit := shown.get((cell.hit.file, cell.hit.item)))
    ]
