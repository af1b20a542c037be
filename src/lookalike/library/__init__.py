"""The one object behind every interface. Each file here adds one of its jobs."""

from lookalike.library.cataloguing import Cataloguing
from lookalike.library.exchanging import Exchanging
from lookalike.library.grouping import Grouping
from lookalike.library.indexing import Indexing
from lookalike.library.mapping import Mapping
from lookalike.library.searching import Searching
from lookalike.library.teaching import Teaching
from lookalike.library.viewing import Viewing


class Library(Searching, Teaching, Grouping, Mapping, Cataloguing, Exchanging, Indexing, Viewing):
    """A folder that holds what is known of your files. It is created if absent.

    With no path it is `LOOKALIKE_LIBRARY`, else the platform's data folder. One object may serve
    several threads, and any number of processes may search while one indexes.
    """
