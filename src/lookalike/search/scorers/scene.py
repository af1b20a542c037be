"""Searching by what is in a picture and where: objects, regions, and the relations between them.

An element is one object or one region of a picture.
"""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from lookalike import palette
from lookalike.arrays import Array, Floats, Ids
from lookalike.descriptors import places
from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.features.objects import Objects
from lookalike.features.regions import Regions
from lookalike.geometry import Box
from lookalike.indexes.sets import Sets
from lookalike.matching.bindings import Candidates, best_bindings, best_of_each
from lookalike.matching.relations import RELATIONS
from lookalike.media.picture import Resolution
from lookalike.search.examples import Example
from lookalike.search.hits import Hit
from lookalike.search.rankings import Ranking
from lookalike.search.scorers import scene_phrases
from lookalike.search.scorers.base import Part, Request, Role, Scored, Scorer
from lookalike.search.scorers.scene_phrases import has_relation
from lookalike.search.searcher import Searcher
from lookalike.store import contents

SceneFeature = Objects | Regions

FAINT = 0.02  # an element that suits a term less than this is no candidate for it
MOST_PARTS = 8  # of an example's regions or objects, the most important


class Term(NamedTuple):
    feature: SceneFeature
    score: Callable[[Sets], Floats]  # how well each element suits it


class SceneScorer(Scorer[SceneFeature]):
    """Objects and regions answer for relations, and objects have half the say on their classes."""

    has_own_index = True

    def role_in(self, request: Request, part: Part) -> Role:
        if part.name == "like":
            return Role.FALLBACK
        return Role.SOLE if has_relation(part.text) else Role.JOIN

    def score(self, request: Request, part: Part) -> list[Scored]:
        searcher, query = request.searcher, request.query
        if part.name == "like":
            rankings = (_by_example(searcher, self.feature, example) for example in query.like)
            return [Scored(ranking, 1 / len(query.like)) for ranking in rankings]
        is_led = any(scorer.role is Role.LEAD for scorer in request.scorers("text"))
        features = [f for f in request.features if f.scorer == self.feature.scorer]
        if is_led and not has_relation(part.text):  # "blue" alone is better known to the embedding
            features = [f for f in features if f.name == Objects.name or query.names(f)]
        # A phrase may need both features, so the first of them answers for the two.
        if not features or features[0] is not self.feature:
            return []
        try:
            return [Scored(_by_text(searcher, features, part.text))]
        except UsageError:
            if is_led:
                return []
            raise


def _by_text(searcher: Searcher, features: Sequence[Feature], text: str) -> Ranking:
    """The items that hold what a phrase names, each boxed at the first element named."""
    phrase = scene_phrases.parse(text)
    terms = _terms(searcher, features, phrase.terms)
    used = {term.feature: _elements(searcher, term.feature) for term in terms}
    items = np.unique(np.concatenate([elements.items for elements in used.values()]))
    candidates = {term: _candidates(used[term.feature], term, items) for term in set(terms)}
    scores, rows = best_bindings([candidates[term] for term in terms], phrase.links, len(items))
    parts = {feature.name: scores for feature in used}
    recipes = [searcher.recipe(feature) for feature in used]
    box = partial(_boxed, searcher, used[terms[0].feature], items, rows)
    return Ranking(items, scores, parts, recipes, annotators=[box])


def _by_example(searcher: Searcher, feature: SceneFeature, example: Example) -> Ranking:
    """Items scored by their best match for each of the example's elements, the large ones most.

    What is in a box may lie anywhere in a hit, and the match of its main element is boxed.
    """
    recipe, elements = searcher.recipe(feature), _elements(searcher, feature)
    value = _shown(searcher, feature, example)
    weights = feature.importance(value)
    chosen = np.argsort(-weights, kind="stable")[: min(np.count_nonzero(weights), MOST_PARTS)]
    scores, rows = np.zeros(len(elements.items), np.float32), np.full(len(elements.items), -1)
    for part in chosen:
        similarity = feature.similarity(elements, value[part], placed=example.box is None)
        best = best_of_each(elements.owners, similarity)
        best = best[similarity[best] > 0]
        scores[elements.owners[best]] += similarity[best] * weights[part] / weights[chosen].sum()
        if part == chosen[0]:
            rows[elements.owners[best]] = best
    scores = np.minimum(scores, 1)
    ranking = Ranking(elements.items, scores, {feature.name: scores}, [recipe])
    if example.box is not None:
        ranking.annotators.append(partial(_boxed, searcher, elements, elements.items, rows))
    return ranking


def _shown(searcher: Searcher, feature: SceneFeature, example: Example) -> Array:
    """The elements of an example, or of a clip's middle key frame."""
    recipe = searcher.recipe(feature)
    if example.box is not None and not example.is_clip:
        # Seen with the whole picture, they have the scale and the context of the library's.
        whole = replace(example, box=None)
        size = whole.part(Resolution(long=1))[0].size
        value = whole.values(searcher.db, feature, recipe)[0]
        value = value[places.share_inside(value["body"], Box.inside(example.box, size), size) > 0.5]
        if feature.importance(value).any():
            return np.asarray(value)
    values = example.values(searcher.db, feature, recipe)
    return values[len(values) // 2]


def _elements(searcher: Searcher, feature: SceneFeature) -> Sets:
    return searcher.index(feature, [searcher.recipe(feature)], partial(Sets, feature.layout))


def _candidates(elements: Sets, term: Term, items: Ids) -> Candidates:
    scores = term.score(elements)
    rows = np.flatnonzero(scores >= FAINT)
    pictures = np.searchsorted(items, elements.items)[elements.owners[rows]]
    order = np.argsort(pictures, kind="stable")
    return Candidates(elements, rows[order], pictures[order], scores[rows[order]])


def _boxed(searcher: Searcher, elements: Sets, items: Ids, rows: Array, hit: Hit) -> Hit:
    found = rows[items == hit.item]
    if not len(found) or found[0] < 0:
        return hit
    crop = contents.crop_of(searcher.db, hit.item)
    return replace(hit, box=places.in_pixels(elements["box"][found[0]], crop))


def _terms(searcher: Searcher, features: Sequence[Feature], words: Sequence[str]) -> list[Term]:
    named = {feature.name: feature for feature in features}
    objects = cast(Objects | None, named.get(Objects.name))
    regions = cast(Regions | None, named.get(Regions.name))
    classes = scene_phrases.class_names(objects.labels) if objects else {}
    colors = {word: rgb for word in words if (rgb := _color(word))}
    # "orange" is the fruit, except among nothing but other colours.
    all_colors = set(words) <= set(colors) and not set(words) <= set(classes)
    terms = {}
    for word in words:
        if objects and word in classes and not (regions and all_colors):
            terms[word] = Term(objects, partial(objects.classed, label=classes[word]))
        elif regions and word in colors:
            terms[word] = Term(regions, partial(regions.colored, rgb=colors[word]))
        elif word in colors:
            raise UsageError(f"{word!r} is a colour. {_how_to_add(searcher, Regions.name)}")
        else:
            raise UsageError(_unknown(searcher, word, objects, regions))
    return [terms[word] for word in words]


def _color(word: str) -> list[float] | None:
    """The colour that a word names, if any. A hex value needs its "#", as "bed" is a word."""
    from PIL.ImageColor import colormap

    if word.replace(" ", "") in colormap or (word[0] == "#" and palette.HEX.fullmatch(word)):
        return list(palette.parse(word)[0][0])
    return None


def _unknown(
    searcher: Searcher, word: str, objects: Objects | None, regions: Regions | None
) -> str:
    from PIL.ImageColor import colormap

    classes = sorted(filter(None, objects.labels)) if objects else []
    known = [*classes, *(colormap if regions else ())]
    close = difflib.get_close_matches(word, known, 3, 0.7)
    close += [name for name in known if name in word.split()]
    kinds = " or ".join(
        noun for noun, f in (("class of object", objects), ("colour", regions)) if f
    )
    sentences = [f"There is no {kinds or 'thing'} {word!r}."]
    if close:
        sentences.append(f"Did you mean {' or '.join(dict.fromkeys(close))}?")
    if objects:
        sentences.append(f"The classes are {', '.join(classes)}.")
    if regions:
        sentences.append("Colours are CSS names such as navy, or hex values such as #1e90ff.")
    sentences.append(f"The relations are {', '.join(RELATIONS)}.")
    if not objects:
        sentences.append(f"Is it an object? {_how_to_add(searcher, Objects.name)}")
    return " ".join(sentences)


def _how_to_add(searcher: Searcher, name: str) -> str:
    if name in searcher.names:
        return f"That needs {name} among the features to search by."
    return str(searcher.lacking(name))
