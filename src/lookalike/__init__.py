"""Search your own pictures, video, sound, models and motion by what is in them."""

from lookalike.browse.albums import Album
from lookalike.browse.archives import Archive, Packed
from lookalike.browse.clips import cut_clips
from lookalike.browse.copying import Copied
from lookalike.browse.edit_lists import check_timeline, write_timeline
from lookalike.browse.folder_tree import Subfolder
from lookalike.browse.highlights import highlight
from lookalike.browse.maps import Cell, Map
from lookalike.browse.media_worker import MediaWorker
from lookalike.browse.originals import ChangedError, Original
from lookalike.browse.presence import Presence
from lookalike.browse.shots import Shot, contact_sheet, detect_shots
from lookalike.browse.stacks import Stack, StackedFile
from lookalike.browse.timeline import Listing, Timeline
from lookalike.browse.uploads import Converted
from lookalike.browse.vectors import Vectors
from lookalike.browse.world import Pin, WorldMap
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
from lookalike.grouping.spares import Spare, Spares, Trashed
from lookalike.ingest.choices import Chosen
from lookalike.ingest.maintenance.cleanup import Checked
from lookalike.ingest.maintenance.status import Status
from lookalike.ingest.maintenance.vocabulary import Training
from lookalike.ingest.report import Merged, Report, Skipped
from lookalike.ingest.table_import import Imported, Unjoined
from lookalike.ingest.vector_import import ImportedVectors
from lookalike.ingest.watching import Changes
from lookalike.library import Library
from lookalike.locate.places import Place
from lookalike.media.kinds import Kind
from lookalike.media.metadata.record import Metadata
from lookalike.media.picture import Line
from lookalike.progress import Progress
from lookalike.search.arguments import LocateOptions, SearchOptions
from lookalike.search.concepts import Concept
from lookalike.search.filters.declarations import Filters
from lookalike.search.hits import GOOD, Hit, Hits, Reading, Verdict
from lookalike.search.teaching import ConceptExample
from lookalike.store.catalogue import ReadOnlyError
from lookalike.store.coverage import Coverage

__all__ = [
    "GOOD",
    "Album",
    "Archive",
    "Box",
    "BusyError",
    "Cell",
    "ChangedError",
    "Changes",
    "Checked",
    "Chosen",
    "Concept",
    "ConceptExample",
    "Converted",
    "Copied",
    "Coverage",
    "Filters",
    "Group",
    "Groups",
    "Hit",
    "Hits",
    "Imported",
    "ImportedVectors",
    "Kind",
    "Library",
    "LibraryError",
    "Line",
    "Listing",
    "LocateOptions",
    "LookalikeError",
    "Map",
    "MediaWorker",
    "Member",
    "Merged",
    "Metadata",
    "ModelError",
    "Original",
    "Packed",
    "Pairing",
    "Pin",
    "Place",
    "Presence",
    "Progress",
    "ReadOnlyError",
    "Reading",
    "Report",
    "SearchOptions",
    "Shot",
    "Skipped",
    "Spare",
    "Spares",
    "Stack",
    "StackedFile",
    "Status",
    "Stretch",
    "Subfolder",
    "Timeline",
    "Training",
    "Trashed",
    "Unjoined",
    "UnreadableError",
    "UsageError",
    "Vectors",
    "Verdict",
    "WorldMap",
    "check_timeline",
    "contact_sheet",
    "cut_clips",
    "detect_shots",
    "highlight",
    "write_timeline",
]
