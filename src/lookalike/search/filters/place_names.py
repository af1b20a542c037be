"""The towns, regions and countries that a name such as "Paris, Texas" can mean."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

import numpy as np

from lookalike.earth import boxes_around, kilometres
from lookalike.media.metadata import gazetteer
from lookalike.media.metadata.gazetteer import search_key

OUTSKIRTS_KM = 3  # beyond a town's edge, what is still near it
WELL_KNOWN = 15_000  # inhabitants
WITH_LEVEL = re.compile(r"(.+?) ?\((town|region|country)\)")


@dataclass(frozen=True)
class Area:
    """A town, or with no town a region, or with neither a country."""

    town: str
    region: str
    country: str
    population: int
    keys: frozenset[str]  # the search keys of its own names
    enclosing: frozenset[str]  # and those of its region and country
    boxes: tuple[tuple[float, ...], ...]  # south, north, west and east of where it may reach
    circle: tuple[float, float, float] | None = None  # of a town: latitude, longitude and km

    @property
    def name(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.town, self.region, self.country))))

    @property
    def level(self) -> str:
        return "town" if self.town else "region" if self.region else "country"

    def contains(self, latitude: float, longitude: float) -> bool:
        if self.circle and kilometres(latitude, longitude, *self.circle[:2]) <= self.circle[2]:
            return True
        found = gazetteer.describe(latitude, longitude)
        return (
            found is not None
            and self.town in ("", found.town)
            and self.region in ("", found.region)
            and self.country == found.country
        )

    def is_called(self, names: Sequence[str]) -> bool:
        """Whether the search keys of a place's names, from town to country, put it in this area."""
        first = next((number for number, name in enumerate(names) if name in self.keys), None)
        if first is None:
            return False
        index, name, wider = _index(), names[first], set(names[first + 1 :])
        if self.town and first > 0 and name in index.regions:
            return False  # Buffalo, New York
        if self.region and not self.town and not wider and name in index.countries:
            return False  # Tbilisi, Georgia
        others = wider - self.enclosing - self.keys
        if others & index.countries.keys():
            return False  # Paris, France, for the Paris of Texas
        regions = [number for other in others for number in index.regions.get(other, [])]
        return not (self.region and any(_region(n).country == self.country for n in regions))


@dataclass(frozen=True)
class _Index:
    """By search key: the numbers of towns and regions, and the codes of countries."""

    towns: dict[str, list[int]]
    regions: dict[str, list[int]]
    countries: dict[str, list[str]]


def areas_named(text: str) -> list[Area]:
    """The areas of a name, the largest first. After commas, it may name a region and a country.

    A level in brackets chooses among namesakes, as in "Madrid (region), Spain".
    """
    name, *wider = map(search_key, text.split(","))
    if with_level := WITH_LEVEL.fullmatch(name):
        namesakes = areas_named(",".join([with_level[1], *wider]))
        return [area for area in namesakes if area.level == with_level[2]]
    index = _index()
    areas = [
        *map(_town, index.towns.get(name, [])),
        *map(_region, index.regions.get(name, [])),
        *map(_country, index.countries.get(name, [])),
    ]
    areas = [area for area in areas if area.enclosing.issuperset(wider)]
    # Rarer names count only now, or Monaco would also be Munich, as it is in Italian.
    if not any(area.population >= WELL_KNOWN for area in areas):
        aliased = [_town(town) for town, keys in gazetteer.aliases().items() if name in keys]
        areas += [area for area in aliased if area.enclosing.issuperset(wider)]
    return sorted(dict.fromkeys(areas), key=lambda area: _rank(area, areas))


def _rank(area: Area, namesakes: list[Area]) -> tuple[int, bool]:
    """By size; but a region that is named after a city in it comes just after that city."""
    cities = [
        other.population
        for other in namesakes
        if other.town and (other.region, other.country) == (area.region, area.country)
    ]
    if area.region and not area.town and max(cities, default=0) >= 10 * WELL_KNOWN:
        return -max(cities), True
    return -area.population, False


def suggestions(text: str) -> list[str]:
    """The full names of up to three areas that an unknown name may have meant."""
    name = text.split(",")[0]
    if not (areas := areas_named(name)):
        index, sizes = _index(), gazetteer.load().populations
        towns = [key for key, found in index.towns.items() if sizes[found].max() >= WELL_KNOWN]
        known = list(dict.fromkeys([*towns, *index.regions, *index.countries]))
        areas = [areas_named(key)[0] for key in get_close_matches(search_key(name), known, 8, 0.75)]
        areas.sort(key=lambda area: -area.population)
    return list(dict.fromkeys(area.name for area in areas))[:3]


@cache
def _index() -> _Index:
    world = gazetteer.load()
    index = _Index(defaultdict(list), defaultdict(list), defaultdict(list))
    for number, town in enumerate(world.towns):
        for name in (town, *world.other_names.get(number, ())):
            index.towns[search_key(name)].append(number)
    for number, region in enumerate(world.regions):
        for key in _keys([region.name, *region.other_names]):
            index.regions[key].append(number)
    for code, country in world.countries.items():
        for key in _keys([country.name, *country.other_names, *country.foreign_names]):
            index.countries[key].append(code)
    return index


def _town(number: int) -> Area:
    world = gazetteer.load()
    region, name = _region(int(world.region_of[number])), world.towns[number]
    latitude, longitude = float(world.latitudes[number]), float(world.longitudes[number])
    radius = float(world.radii[number])
    return Area(
        name,
        region.region,
        region.country,
        int(world.populations[number]),
        _keys([name, *world.other_names.get(number, ())]),
        region.enclosing,
        tuple(boxes_around(latitude, longitude, radius + gazetteer.TOWN_KM + 1)),
        (latitude, longitude, radius + OUTSKIRTS_KM),
    )


@cache
def _region(number: int) -> Area:
    world = gazetteer.load()
    code, name, other_names = world.regions[number]
    country, towns = _country(code), np.flatnonzero(world.region_of == number)
    keys = _keys([name, *other_names])
    postal = _keys([world.state_codes.get(name, "")] if code == "US" else [])
    enclosing = keys | postal | country.enclosing
    population = int(world.populations[towns].sum())
    return Area("", name, country.country, population, keys, enclosing, _boxes(towns.tolist()))


@cache
def _country(code: str) -> Area:
    world = gazetteer.load()
    name, other_names, foreign_names = world.countries[code]
    towns = np.flatnonzero(world.country_of == code)
    keys = _keys([name, *other_names, *foreign_names])
    population = int(world.populations[towns].sum())
    return Area("", "", name, population, keys, keys | _keys([code]), _boxes(towns.tolist()))


def _boxes(towns: list[int]) -> tuple[tuple[float, ...], ...]:
    """A box around towns, with a margin for the land beyond the outermost."""
    if not towns:
        return ()
    north, east = gazetteer.load().latitudes[towns], gazetteer.load().longitudes[towns]
    return (tuple(map(float, (north.min() - 2, north.max() + 2, east.min() - 4, east.max() + 4))),)


def _keys(names: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(None, map(search_key, names)))
