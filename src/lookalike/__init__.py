"""Search your own pictures by what is in them, on your own machine."""

from lookalike.errors import (
    BusyError,
    LibraryError,
    LookalikeError,
    ModelError,
    UnreadableError,
    UsageError,
)
from lookalike.geometry import Box
from lookalike.ingest.report import Progress, Report, Skipped
from lookalike.ingest.status import Coverage, Status
from lookalike.library import Library
from lookalike.media.metadata import Metadata
from lookalike.retrieval.hits import Hit, Hits

__all__ = [
    "Box",
    "BusyError",
    "Coverage",
    "Hit",
    "Hits",
    "Library",
    "LibraryError",
    "LookalikeError",
    "Metadata",
    "ModelError",
    "Progress",
    "Report",
    "Skipped",
    "Status",
    "UnreadableError",
    "UsageError",
]
