"""Finding the very object: rank by visual words, verify, and look harder where that may pay."""

import functools
import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.descriptors.sift import Points
from lookalike.features.keypoints import FIRST_STRIP_TILE, Keypoints
from lookalike.geometry import Box
from lookalike.indexes import bags
from lookalike.indexes.inverted import SHORTLIST, InvertedFile
from lookalike.indexes.points import POINT, tile_of
from lookalike.matching import outlines
from lookalike.matching.agreement import Thumbnail
from lookalike.search import pages
from lookalike.search.geometric.shared_print import by_layout, discounted, repeats
from lookalike.search.geometric.verification import FULL_SHARE, Comparison, Document, Evidence
from lookalike.search.geometric.views import Subject, Target, View
from lookalike.search.searcher import Searcher
from lookalike.store import contents, videos
from lookalike.store.catalogue import Db

QUERY_PATHS, QUERY_WORDS = 4, 5
PATIENCE = 12  # failures in a row that end the first pass down a ranking
LATER_PATIENCE = 3
EXPANSIONS, FRUITLESS = 16, 6  # hits to ask through: the most, and in a row that find nothing
# A thing is flat if one plane has this many inliers, and this share of the matches in depth.
FLAT_INLIERS, FLAT = 20, 0.7
STILL_FLAT = 0.6  # the share, for a view that was found to be flat
TRUSTED = 1.3  # strength from which a hit is asked through
FADING = 0.95  # of a hit's strength, the most that what is found through it has

LEAST_INLIERS = 10
NEGLIGIBLE = 0.5  # strength up to which evidence counts for nothing in a search
SURE = 3.0  # strength from which another check of the same hit is not worth its time
SURROUNDED = 0.6  # share of the query under which a hit is an object in it, not a picture of it


class Locator:
    """One query's search of the items that pass the filters. `evidence` gathers the result."""

    def __init__(self, searcher: Searcher, feature: Keypoints, allowed: Ids | None) -> None:
        self._db, self._feature = searcher.db, feature
        self.recipe = searcher.recipe(feature)
        self._tiles = contents.recipe_id(self._db, feature.tiles.recipe)
        recipes = [self.recipe, self._tiles] if self._tiles else [self.recipe]
        self._index = searcher.index(feature, recipes, InvertedFile)
        self._allowed = None if allowed is None else np.isin(self._index.items, allowed)
        self.document = functools.lru_cache(64)(
            functools.partial(_read, searcher, feature, recipes)
        )
        self._points = functools.lru_cache(2 * SHORTLIST)(
            functools.partial(_points, self._db, recipes)
        )
        self.thumbnail = functools.lru_cache(64)(functools.partial(_thumbnail, searcher))
        # The best of more candidates has more inliers by chance.
        self._least = LEAST_INLIERS + math.log10(max(len(self._index.items), 1000) / 1000)
        self._checked: set[tuple[int, int, View]] = set()
        self._overlays: dict[int, Evidence] = {}  # each item's first match that was only print
        self._shot = functools.cache(functools.partial(videos.shot_of, self._db))
        self.items = self._index.items  # of each document
        self.tiles = self._index.tiles
        self.evidence: dict[int, Evidence] = {}

    @property
    def found(self) -> dict[int, Evidence]:
        return {item: e for item, e in self.evidence.items() if self.strength(e) >= 1}

    @property
    def idf(self) -> Floats:
        return self._index.idf

    def strength(self, evidence: Evidence | None) -> float:
        """Inliers as a multiple of those needed to verify a hit."""
        if evidence is None:
            return 0
        return min(evidence.weight / self._least, evidence.ceiling)

    def search(self, subject: Subject, limit: int) -> None:
        target, thorough = subject.target, self._feature.thorough
        self.sweep(subject.plain, target, limit, PATIENCE)
        if thorough:
            self.sweep(subject.plain.mirrored(), target, limit)
        if thorough and not self._fill(self.found, limit) and not self._is_scene(target.region):
            for view in (subject.far(), *subject.tilted()):
                self.sweep(view, target, limit)
        if thorough and not self._fill(self.found, limit):
            for view in subject.close():
                self.sweep(view, target, limit)
        self.expand(target, limit)

    def sweep(
        self, view: View, target: Target, limit: int, patience: int = LATER_PATIENCE
    ) -> Floats:
        """Verify down the view's ranking until that stops paying, and return the ranking."""
        scores, failures, passed = self.rank(view), 0, set()
        for row in _descending(scores):
            item, tile = int(self._index.items[row]), int(self._index.tiles[row])
            self.check(view, target, item, tile)
            if self.strength(self.evidence.get(item)) >= 1:
                if item not in passed:
                    failures = 0
                passed.add(item)
            else:
                failures += 1
            if failures >= patience or self._fill(passed, limit + patience):
                break
        return scores

    def expand(self, target: Target, limit: int) -> None:
        """Ask again with what verified hits show of the object (Chum et al., 2007).

        What they find is asked in turn, so a chain of photos can lead around a building.
        """
        used: set[int] = set()
        fruitless = 0
        for _ in range(EXPANSIONS if self._feature.expansion else 0):
            found = self.found
            sure = [e for i, e in found.items() if i not in used and self.strength(e) >= TRUSTED]
            if not sure or fruitless >= FRUITLESS or self._fill(found, limit):
                return
            # The weakest of the sure hits is the least like the query, so it adds the most.
            chosen = min(sure, key=self.strength)
            used.add(chosen.document.item)
            if view := chosen.as_view(FADING * self.strength(chosen)):
                self.sweep(view, target, limit)
            fruitless = 0 if len(self.found) > len(found) else fruitless + 1

    def rank(self, view: View) -> Floats:
        """A score for each document of the inverted file."""
        tree, index, descriptors = self._feature.tree, self._index, view.points.descriptors
        if self._feature.scoring == "signatures":
            rows, words = tree.lookup(descriptors, QUERY_PATHS, QUERY_WORDS)
            signatures = tree.signatures(descriptors[rows], words)
            choices = np.arange(len(rows)) - rows.searchsorted(rows)
            return index.score(words, signatures, self._points, choices, self._allowed)
        _, words = tree.lookup(descriptors, QUERY_PATHS)
        if self._feature.scoring == "tfidf":
            scores = bags.tfidf_cosine(index.counts, words, index.idf)
        elif self._feature.scoring == "voting":
            scores = bags.normalised_votes(index.counts, words)
        else:
            scores = bags.hierarchical_l1(index.counts, words, [tree.leaves, tree.ancestors(1)])
        return scores if self._allowed is None else scores * self._allowed

    def check(self, view: View, target: Target, item: int, tile: int = 0) -> None:
        if item == view.item or self._is_settled(item, view):
            return
        if (item, tile, view) in self._checked or not (document := self.document(item, tile)):
            return
        self._checked.add((item, tile, view))
        comparison = Comparison(view, target.region, document)
        if self._feature.verification != "homography":
            self._offer(comparison.by_neighbourhood(), view, target)
            return
        plane = comparison.by_plane()
        # A flat thing matches all over, so what matches only a part of it is something else.
        if plane and not (view.flat and plane.share < FULL_SHARE):
            self._offer(plane, view, target)
        if view.upright and not self._is_settled(item, view):
            self._offer(self._in_depth(comparison, plane, view, target), view, target)

    def _is_settled(self, item: int, view: View) -> bool:
        """Whether an item is sure, or as strong as this view could make it."""
        return self.strength(self.evidence.get(item)) >= min(SURE, view.ceiling)

    def _in_depth(
        self, comparison: Comparison, plane: Evidence | None, view: View, target: Target
    ) -> Evidence | None:
        """What allowing for parallax adds to the evidence of a plane, if anything."""
        deep = comparison.in_depth()
        if deep is None or (plane and _explains(plane, deep, view)):
            return None
        item = deep.document.item
        best = max(self.strength(self.evidence.get(item)), NEGLIGIBLE)
        if self.strength(deep) <= best or self._is_print(item, plane, target):
            return None
        deep = by_layout(deep, *self._as_matched(deep, view, target), self.thumbnail(item))
        # A plane that verifies has the truer outline.
        return replace(plane, weight=deep.weight) if plane and self.strength(plane) >= 1 else deep

    def _is_print(self, item: int, plane: Evidence | None, target: Target) -> bool:
        """Whether an item is a page or shares print with the query, and so has no depth.

        Any two pages have some letters in roughly like places.
        """
        thumbnails = filter(None, (target.thumbnail, self.thumbnail(item)))
        if item in self._overlays or any(thumbnail.is_all_paper for thumbnail in thumbnails):
            return True
        return plane is not None and not self._stands_whole(plane, target.thumbnail)

    def _as_matched(
        self, evidence: Evidence, view: View, target: Target
    ) -> tuple[Evidence, Thumbnail | None]:
        """Evidence as it runs from the picture that the view's points are of, and that picture."""
        if view.item is None:
            return evidence, target.thumbnail
        to_hit = self.evidence[view.item].homography
        assert to_hit is not None and evidence.homography is not None
        link = replace(
            evidence,
            query_points=outlines.project(to_hit, evidence.query_points),
            homography=evidence.homography @ np.linalg.inv(to_hit),
        )
        return link, self.thumbnail(view.item)

    def _stands_whole(self, evidence: Evidence, query: Thumbnail | None) -> bool:
        left = self.without_print(evidence, query)
        return left is not None and not left.partial

    def _offer(self, evidence: Evidence | None, view: View, target: Target) -> None:
        """Keep some evidence if, once shared print is discounted, it is its item's best."""
        if evidence is None:
            return
        item = evidence.document.item
        best = self.strength(self.evidence.get(item))
        if self.strength(evidence) > max(best, NEGLIGIBLE):
            if item in self._overlays and repeats(evidence, self._overlays[item]):
                return
            through_hit = target.thumbnail and view.item is not None
            if through_hit and not self._stands_whole(*self._as_matched(evidence, view, target)):
                return
            matched, evidence = evidence, self.without_print(evidence, target.thumbnail)
            if evidence is None:
                self._overlays.setdefault(item, matched)
        if evidence and self.strength(evidence) > best:
            self.evidence[item] = evidence

    def without_print(self, evidence: Evidence, query: Thumbnail | None) -> Evidence | None:
        """What is left of some evidence when print that different things share is discounted."""
        hit = query and self.thumbnail(evidence.document.item)
        return discounted(evidence, query, hit) if query and hit else evidence

    def stored_view(self, item: int) -> tuple[View, Target] | None:
        """An item as a query, with no decoding. None if it has yet to get its keypoints."""
        if contents.value(self._db, item, self.recipe) is None:
            return None
        document = self.document(item, 0)
        view = document.as_view() if document else View(Points.joined([]), np.eye(3))
        return view, Target(contents.crop_of(self._db, item), self.thumbnail(item))

    def _fill(self, items: Collection[int], limit: int) -> bool:
        """Whether these would fill a page, on which a shot is one hit and a video has its share."""
        if len(items) < limit:
            return False
        shots = Counter(content for content, _ in set(map(self._shot, items)))
        shown = sum(min(count, pages.share_of(limit)) for count in shots.values())
        return shown >= limit or shots.total() >= pages.FAIR_SHARE * limit

    def _is_scene(self, region: Box) -> bool:
        """Whether the query shows a sure hit whole, among other things. Tilts then add little."""
        for evidence in self.evidence.values():
            if evidence.homography is not None and self.strength(evidence) >= 2:
                frame = outlines.corners(evidence.document.box)
                seen = outlines.project_into(np.linalg.inv(evidence.homography), frame, region)
                whole = outlines.area(evidence.outline) > 0.95 * outlines.area(frame)
                if whole and outlines.area(seen) < SURROUNDED * region.width * region.height:
                    return True
        return False


def _explains(plane: Evidence, deep: Evidence, view: View) -> bool:
    """Whether the matches in depth are only those of a plane, and a few strays.

    Strays would make a banner that two covers share seem to fill them. Less is asked of a view that
    is known to be flat.
    """
    least, share = (LEAST_INLIERS, STILL_FLAT) if view.flat else (FLAT_INLIERS, FLAT)
    return plane.inliers >= max(least, share * deep.inliers)


def _recipe_of(recipes: list[int], tile: int) -> int:
    return recipes[-1 if 0 < tile < FIRST_STRIP_TILE else 0]


def _points(db: Db, recipes: list[int], item: int, tile: int, rows: range) -> Array:
    size, skip = len(rows) * POINT.itemsize, rows.start * POINT.itemsize
    data = contents.value_start(db, item, _recipe_of(recipes, tile), size, skip)
    return np.frombuffer(data or b"", POINT)


def _read(
    searcher: Searcher, feature: Keypoints, recipes: list[int], item: int, tile: int
) -> Document | None:
    data = contents.value(searcher.db, item, _recipe_of(recipes, tile))
    value = np.frombuffer(data or b"", POINT)
    value = value[tile_of(value["place"]) == tile]
    box = contents.crop_of(searcher.db, item)
    return Document.of(feature, item, box, value) if len(value) else None


def _thumbnail(searcher: Searcher, item: int) -> Thumbnail | None:
    data = contents.thumbnail(searcher.db, item)
    return Thumbnail.decode(data, contents.crop_of(searcher.db, item)) if data else None


def _descending(scores: Floats) -> Iterable[int]:
    """Rows with a positive score, best first. Most searches want only the first few."""
    cut = np.partition(scores, -100)[-100] if len(scores) > 100 else 0
    for rows in (np.flatnonzero(scores > cut), np.flatnonzero((scores > 0) & (scores <= cut))):
        yield from rows[np.argsort(-scores[rows], kind="stable")].tolist()
