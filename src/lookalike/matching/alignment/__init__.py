"""Finding where a clip lies in a video: probes, votes for an offset, and verification.

Frames are looked up by hash and vote for a time offset, as in Douze, Jégou and Schmid (2010).
Where they match local features to survive a crop, a clip here is tried under many crops, which
keeps what is stored small. Times are in seconds, and source time = clip time + offset.
"""

from lookalike.matching.alignment.footage import Clip
from lookalike.matching.alignment.searching import MARGIN, align, candidates
from lookalike.matching.alignment.verifying import SHORTEST, Alignment

__all__ = ["MARGIN", "SHORTEST", "Alignment", "Clip", "align", "candidates"]
