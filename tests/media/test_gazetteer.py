import random
from datetime import UTC, datetime

import pytest

from lookalike.earth import kilometres
from lookalike.media.metadata import gazetteer
from lookalike.media.metadata.gazetteer import describe, local_time


@pytest.mark.parametrize(
    ("position", "names", "others"),
    [
        ((48.8584, 2.2945), ("Paris", "Île-de-France", "France"), set()),
        ((48.805, 2.12), ("Versailles", "Île-de-France", "France"), set()),
        ((40.758, -73.9855), ("New York City", "New York", "United States"), {"Manhattan", "USA"}),
        ((48.137, 11.575), ("Munich", "Bavaria", "Germany"), {"München", "Bayern", "Deutschland"}),
        ((41.89, 12.492), ("Rome", "Lazio", "Italy"), {"Roma", "Italia"}),
        ((48.208, 16.373), ("Vienna", "Austria"), {"Wien"}),
        ((51.5, -0.124), ("London", "England", "United Kingdom"), {"UK"}),
        ((35.66, 139.7), ("Tokyo", "Japan"), {"東京", "日本"}),
        ((21.03, 105.85), ("Hanoi", "Vietnam"), set()),  # in Thailand's time zone
        ((-80, 0), ("Antarctica",), set()),
    ],
)
def test_landmarks(position, names, others):
    location = describe(*position)
    assert location.names == names and others <= set(location.other_names)


def test_other_names_are_no_codes_or_everyday_words():
    positions = (40.762, -73.992), (48.8584, 2.2945), (50.941, 6.958), (41.89, 12.492)
    words = {w for p in positions for name in describe(*p).other_names for w in name.split()}
    assert "Cologne" in words
    assert words.isdisjoint({"CGN", "PAR", "ROM", "Apple", "Kitchen", "City", "Ville", "Eternal"})


def test_borders_deserts_and_oceans():
    assert describe(48.574, 7.795).country == "France"  # Kehl is the nearest town
    assert describe(48.574, 7.806).country == "Germany"
    assert describe(32.55, -117.04).country == "United States"  # within Tijuana's reach
    assert (describe(25, 2).town, describe(25, 2).country) == ("", "Algeria")
    assert describe(0, -30) is None and describe(90, 180) is None


def test_nearby_towns_are_those_of_a_full_scan():
    world, draw = gazetteer.load(), random.Random(0)
    for latitude, longitude in [(-16.8, -179.99), (draw.uniform(45, 55), draw.uniform(0, 20))]:
        band = (abs(world.latitudes - latitude) < 2).nonzero()[0]
        away = {
            town: kilometres(latitude, longitude, world.latitudes[town], world.longitudes[town])
            for town in band
        }
        found = set(world.around(latitude, longitude, 100)[0])
        assert found and {town for town in away if away[town] < 99} <= found
        assert all(away[town] < 101 for town in found)


@pytest.mark.parametrize(
    ("utc", "position", "local"),
    [
        (datetime(2021, 7, 1, 2), (40.76, -73.99), datetime(2021, 6, 30, 22)),
        (datetime(2021, 1, 1, 2, tzinfo=UTC), (40.76, -73.99), datetime(2020, 12, 31, 21)),
        (datetime(2021, 1, 1, 20), (27.7, 85.3), datetime(2021, 1, 2, 1, 45)),
        (datetime(2021, 1, 1, 12), (0, -30), datetime(2021, 1, 1, 10)),
    ],
)
def test_local_time(utc, position, local):
    assert local_time(utc, *position) == local
