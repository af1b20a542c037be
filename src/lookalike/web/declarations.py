"""The filters, search options and kinds of media, as a script that the page imports."""

import json

from lookalike import Filters, Kind, SearchOptions
from lookalike.options import declared

OPTION_FIELDS = ("label", "help", "example", "choices", "suggests", "repeatable", "of_example")
KIND_FIELDS = ("label", "symbol", "has_pixels", "viewer")


def script() -> str:
    """A JavaScript module. It holds nothing of any library, so it needs no token."""
    tables = {
        "FILTERS": _table(declared(Filters), OPTION_FIELDS),
        "OPTIONS": _table(declared(SearchOptions), OPTION_FIELDS),
        "KINDS": _table({kind: kind.traits for kind in Kind}, KIND_FIELDS),
    }
    return "".join(f"export const {name} = {json.dumps(t)};\n" for name, t in tables.items())


def _table(records: dict[str, object], fields: tuple[str, ...]) -> dict[str, object]:
    return {
        name: {field: getattr(record, field) for field in fields}
        for name, record in records.items()
    }
