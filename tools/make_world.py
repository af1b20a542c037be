"""Write the world map's coasts and borders, from Natural Earth's countries at 1:50 million.

    npm pack world-atlas@2.0.2 && tar xzf world-atlas-2.0.2.tgz
    python tools/make_world.py package/countries-50m.json

The result has `land`, which is rings, and `borders`, which is lines. Each is a flat list of
longitudes and latitudes in units of `step` degrees, and each point is relative to the one before.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from skimage.measure import approximate_polygon

TARGET = Path(__file__).parents[1] / "src/lookalike/web/static/data/world.json"
STEP = 0.01  # degrees; also how far a simplified line may stray


def rings(geometry):
    """Each ring, as the numbers of its arcs. A reversed arc has its number's complement."""
    if geometry["type"] == "GeometryCollection":
        return [ring for each in geometry["geometries"] for ring in rings(each)]
    polygons = geometry["arcs"] if geometry["type"] == "MultiPolygon" else [geometry["arcs"]]
    return [ring for polygon in polygons for ring in polygon]


def unwrapped(points):
    """A line whose longitudes run on past the date line, rather than jump back."""
    return np.column_stack([np.unwrap(points[:, 0], period=360), points[:, 1]])


def outline(ring, arcs):
    points = unwrapped(np.vstack([arcs[n] if n >= 0 else arcs[~n][::-1] for n in ring]))
    if abs(points[-1, 0] - points[0, 0]) > 180:  # Antarctica's coast goes around the pole
        points = np.vstack([points, (points[-1, 0], -90), (points[0, 0], -90)])
    return points


def packed(points):
    units = np.round(approximate_polygon(points, STEP) / STEP).astype(int)
    return np.diff(units, axis=0, prepend=0).ravel().tolist()


def main(source):
    topology = json.loads(Path(source).read_text(encoding="utf-8"))
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.cumsum(arc, axis=0) * scale + shift for arc in topology["arcs"]]
    land = [outline(ring, arcs) for ring in rings(topology["objects"]["land"])]
    uses = Counter(max(n, ~n) for ring in rings(topology["objects"]["countries"]) for n in ring)
    world = {
        "source": "Natural Earth 4.1.0, public domain",
        "step": STEP,
        "land": [packed(ring) for ring in land if ring[:, 1].max() > -89],
        "borders": [packed(unwrapped(arcs[n])) for n, count in uses.items() if count > 1],
    }
    TARGET.write_text(json.dumps(world, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
