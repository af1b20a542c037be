"""Search your own pictures, video, sound, models and motion by what is in them."""

from lookalike.browse.maps import Cell, Map
from lookalike.browse.shots import Shot, detect_shots
from lookalike.browse.timeline import Timeline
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
from lookalike.ingest.maintenance.cleanup import Checked
from lookalike.ingest.maintenance.status import Status
from lookalike.ingest.maintenance.vocabulary import Training
from lookalike.ingest.report import Merged, Report, Skipped
from lookalike.ingest.table_import import Imported, Unjoined
from lookalike.ingest.vector_import import ImportedVectors
from lookalike.library import Library
from lookalike.locate.places import Place
from lookalike.media.metadata.record import Metadata
from lookalike.progress import Progress
from lookalike.search.concepts import Concept
from lookalike.search.hits import Hit, Hits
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
