"""Texts such as "a dog left of two people", read as terms and the relations between them."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from lookalike.errors import UsageError
from lookalike.matching.bindings import Link
from lookalike.matching.relations import RELATIONS

MOST_TERMS = 6
FILLERS = {"a", "an", "the", "some", "another", "is", "are"}
COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
COUNTS |= {str(count): count for count in COUNTS.values()}
WORDINGS = {name: name for name in RELATIONS} | {
    **{f"{way} {side}": side for way in ("to", "on") for side in ("left of", "right of")},
    **dict.fromkeys(("over", "on top of"), "above"),
    **dict.fromkeys(("under", "underneath", "beneath"), "below"),
    **dict.fromkeys(("near to", "close to", "next to", "beside"), "near"),
    **dict.fromkeys(("inside", "inside of", "in"), "within"),
    **dict.fromkeys(("adjacent", "touching"), "adjacent to"),
}
RELATION = re.compile(rf"(?<!\S)({'|'.join(sorted(WORDINGS, key=len, reverse=True))})(?!\S)")
SYNONYMS = {
    "person": ("people", "human"),
    "airplane": ("plane", "aeroplane"),
    "bicycle": ("bike",),
    "motorcycle": ("motorbike",),
    "truck": ("lorry", "lorries"),
    "couch": ("sofa",),
    "dining table": ("table",),
    "potted plant": ("plant",),
    "tv": ("television",),
    "cell phone": ("phone", "cellphone", "mobile phone"),
    "refrigerator": ("fridge",),
    "sports ball": ("ball",),
    "donut": ("doughnut",),
    "hair drier": ("hair dryer",),
    "knife": ("knives",),
    "mouse": ("mice",),
    "skis": ("ski",),
}


class Phrase(NamedTuple):
    terms: list[str]
    links: list[Link]  # between terms, by their places in that list


def has_relation(text: str) -> bool:
    return bool(RELATION.search(_plain(text)))


def parse(text: str) -> Phrase:
    """A relation holds between all that is listed before it and all that is listed after it.

    But in "a near b and c above d", the last of the middle list starts a clause of its own.
    """
    pieces = RELATION.split(_plain(text))
    phrase = Phrase([], [])
    subjects = [term for entry in _listed(pieces[0], phrase.terms) for term in entry]
    for index in range(1, len(pieces), 2):
        entries = _listed(pieces[index + 1], phrase.terms)
        following = entries[-1]
        if len(entries) > 1 and index + 2 < len(pieces):
            entries.pop()
        pairs = product(subjects, (term for entry in entries for term in entry))
        phrase.links.extend(Link(first, WORDINGS[pieces[index]], second) for first, second in pairs)
        subjects = list(following)
    if len(phrase.terms) > MOST_TERMS:
        raise UsageError(f"A scene can have up to {MOST_TERMS} things, not {len(phrase.terms)}.")
    return phrase


def class_names(labels: Sequence[str]) -> dict[str, int]:
    """The number of each class, under its own name, its synonyms and their plurals."""
    own = {_plain(label): number for number, label in enumerate(labels) if label}
    names = {other: own[name] for name in own for other in SYNONYMS.get(name, ())} | own
    return {name + ending: names[name] for ending in ("es", "s", "") for name in names}


def _plain(text: str) -> str:
    words = re.sub(r"[-_.!?]", " ", text.casefold()).replace(",", " and ").split()
    return " ".join(word for word in words if word not in FILLERS)


def _listed(text: str, terms: list[str]) -> list[range]:
    """Add the terms of "x and two ys" to `terms`, and give the places of each entry there."""
    entries = []
    for entry in filter(None, map(str.strip, re.split(r"\band\b", text))):
        first, _, rest = entry.partition(" ")
        named = [rest] * COUNTS[first] if rest and first in COUNTS else [entry]
        entries.append(range(len(terms), len(terms) + len(named)))
        terms += named
    if not entries:
        raise UsageError(
            'Name a thing, or one on each side of a relation, as in "dog left of person". '
            f"The relations are {', '.join(RELATIONS)}."
        )
    return entries
