"""Distances and circles on the Earth. Angles are in degrees, and lengths in kilometres."""

import math

EARTH_KM = 6371.0088


def kilometres(lat1: float, lon1: float, lat2: float, lon2: float) -> float:
    """Great-circle distance, by the haversine formula."""
    lat1, lon1, lat2, lon2 = map(math.radians, (lat1, lon1, lat2, lon2))
    north, east = math.sin((lat2 - lat1) / 2), math.sin((lon2 - lon1) / 2)
    chord = math.sqrt(north**2 + math.cos(lat1) * math.cos(lat2) * east**2)
    return 2 * EARTH_KM * math.asin(min(chord, 1))


def boxes_around(latitude: float, longitude: float, radius: float) -> list[tuple[float, ...]]:
    """South, north, west and east of boxes around a circle, which may cross the date line."""
    angle = min(radius / EARTH_KM + 1e-9, math.pi)
    south, north = latitude - math.degrees(angle), latitude + math.degrees(angle)
    if south <= -90 or north >= 90:
        return [(south, north, -180, 180)]
    reach = math.degrees(math.asin(min(math.sin(angle) / math.cos(math.radians(latitude)), 1)))
    return [(south, north, longitude + t - reach, longitude + t + reach) for t in (-360, 0, 360)]
