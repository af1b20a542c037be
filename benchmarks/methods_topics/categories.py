"""Blobworld, the distances and the map, on the ten subjects of `categories`."""

from collections import defaultdict

import numpy as np

from lookalike import features
from lookalike.matching.distances import ACROSS_BINS, FOR_HISTOGRAMS

from .bench import by_score, compare, picture

DEPTH = 500  # the whole collection
HISTOGRAM = "color(grid=1x1, diffusion=off)"
EMD_QUERIES = slice(None, None, 5)  # it solves a transport problem for each picture
MAPPED = ("color(grid=1x1)", "color(grid=1x1, distance=angle)")  # by PCA, and from landmarks


def _library(bench):
    return bench.library("categories", bench.data / "categories", ["regions", "color(grid=1x1)"])


def _subjects(bench):
    """A number for each picture's subject, from 0."""
    queries = bench.task("categories")["queries"]
    groups = dict.fromkeys(frozenset([q["like"], *q["relevant"]]) for q in queries)
    return {bench.data / name: n for n, group in enumerate(groups) for name in group}


def blobworld(bench):
    """Regions against one colour histogram of the whole picture, in all and by subject."""
    queries, subjects = bench.task("categories")["queries"], _subjects(bench)
    rows = defaultdict(list)
    with _library(bench) as library:
        for query in queries:
            for spec in (HISTOGRAM, "regions"):
                hits = library.search(like=bench.data / query["like"], features=[spec], limit=DEPTH)
                rows[spec].append(bench.precision_of(query, [hit.path for hit in hits]))
    compare("categories: mAP", rows)
    asked = np.array([subjects[bench.data / query["like"]] for query in queries])
    for subject in np.unique(asked):
        title = f"the subject of {queries[np.argmax(asked == subject)]['like']}"
        compare(title, {spec: np.array(row)[asked == subject] for spec, row in rows.items()})


def distances(bench):
    """Each distance between colour histograms, and texture with and without standardising."""
    queries = bench.task("categories")["queries"]
    colors = [f"color(grid=1x1, root=off, distance={d})" for d in (*FOR_HISTOGRAMS, "quadratic")]
    colors = [spec.replace("minkowski", "minkowski, p=0.5") for spec in colors]
    for specs, asked in (
        (["color(grid=1x1)", *colors], queries),
        ([f"color(grid=1x1, distance={d})" for d in ("l1", *ACROSS_BINS)], queries[EMD_QUERIES]),
        (["texture", "texture(standardise=off)"], queries),
    ):
        rows = {spec: _precisions(bench, features.parse(spec), asked) for spec in specs}
        compare(f"categories, {len(asked)} queries: mAP", rows)


def _precisions(bench, feature, queries):
    paths = bench.files("categories")
    values = bench.kept(
        feature.recipe, lambda: [feature.extract([picture(p, feature)])[0] for p in paths]
    )
    metric = feature.metric(values := np.array(values, np.float32))
    rows = (metric.distances(values[paths.index(bench.data / q["like"])]) for q in queries)
    return [bench.precision_of(q, by_score(paths, -r)) for q, r in zip(queries, rows, strict=True)]


def scaling(bench):
    """The share of the map's neighbouring cells that show one subject."""
    subjects = _subjects(bench)
    sizes = np.bincount(list(subjects.values()))
    print(f"  by chance: {sizes @ (sizes - 1) / (sizes.sum() * (sizes.sum() - 1)):.3f}")
    with _library(bench) as library:
        for spec in MAPPED:
            atlas = library.map(feature=spec)
            cells = {(c.column, c.row): subjects[c.hit.path] for c in atlas.view(atlas.levels - 1)}
            alike = [
                subject == cells[beside]
                for (x, y), subject in cells.items()
                for beside in ((x + 1, y), (x, y + 1))
                if beside in cells
            ]
            print(f"  {spec}: {np.mean(alike):.3f} of {len(alike)} pairs")
