"""Search your own pictures, video, sound, models and motion by what is in them."""

from lookalike.errors import (
    BusyError,
    LibraryError,
    LookalikeError,
    ModelError,
    UnreadableError,
    UsageError,
)
from lookalike.geometry import Box
from lookalike.grouping.groups import Group, Groups, Member, Pairing, Stretch
from lookalike.ingest.importing import ImportedVectors
from lookalike.ingest.joining import Imported, Unjoined
from lookalike.ingest.report import Merged, Progress, Report, Skipped
from lookalike.ingest.status import Status
from lookalike.ingest.upkeep import Checked
from lookalike.ingest.vocabulary import Training
from lookalike.library import Library
from lookalike.media.metadata import Metadata
from lookalike.retrieval.hits import Hit, Hits
from lookalike.retrieval.locating.places import Place
from lookalike.retrieval.scoring.concepts import Concept
from lookalike.retrieval.showing.browsing import Timeline
from lookalike.retrieval.showing.maps import Cell, Map
from lookalike.retrieval.showing.shots import Shot, detect_shots
from lookalike.store.coverage import Coverage

__all__ = [
    "Box",
    "BusyError",
    "Cell",
    "Checked",
    "Concept",
    "Coverage",
    "Group",
    "Groups",
    "Hit",
    "Hits",
    "Imported",
    "ImportedVectors",
    "Library",
    "LibraryError",
    "LookalikeError",
    "Map",
    "Member",
    "Merged",
    "Metadata",
    "ModelError",
    "Pairing",
    "Place",
    "Progress",
    "Report",
    "Shot",
    "Skipped",
    "Status",
    "Stretch",
    "Timeline",
    "Training",
    "Unjoined",
    "UnreadableError",
    "UsageError",
    "detect_shots",
]
