"""Where a picture was taken, by the votes of its verified, geotagged matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.earth import kilometres
from lookalike.search.filters.declarations import Filters
from lookalike.search.hits import Hit

NEIGHBOURHOOD_KM = 0.25
VOTERS = 100


@dataclass(frozen=True)
class Place:
    latitude: float
    longitude: float
    radius_km: float  # within which all of `hits` were taken
    share: float  # of all the votes
    hits: list[Hit]


def geotagged(filters: Filters) -> Filters:
    return {**filters, "near": filters.get("near") or (0, 0, math.inf)}


def vote(hits: Sequence[Hit]) -> Place | None:
    """Each match votes with its inliers, for itself and its neighbours (Schindler et al., 2007).

    So several fair matches in one street outvote one strong match with a wrong tag.
    """
    tagged = {hit.item: (hit, hit.metadata.place) for hit in hits if hit.metadata.place}
    if not tagged:
        return None
    voters, places = zip(*tagged.values(), strict=True)
    votes = np.sqrt([hit.inliers or 1 for hit in voters])
    near = np.array([[kilometres(*a, *b) <= NEIGHBOURHOOD_KM for b in places] for a in places])
    winners = np.flatnonzero(near[np.argmax(near @ votes)])
    latitudes, longitudes = np.array(places)[winners].T
    latitude = float(np.average(latitudes, weights=votes[winners]))
    # As angles, for the sake of the date line.
    longitude = float(np.angle(votes[winners] @ np.exp(1j * np.radians(longitudes)), deg=True))
    radius = max(kilometres(latitude, longitude, *places[i]) for i in winners)
    share = float(votes[winners].sum() / votes.sum())
    return Place(latitude, longitude, radius, share, [voters[i] for i in winners])
