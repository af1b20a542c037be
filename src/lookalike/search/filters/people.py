"""Expressions over the people that other programs have named, such as `Ada AND NOT Grace`."""

import re

from lookalike.errors import UsageError
from lookalike.search.filters import logic
from lookalike.search.searcher import Searcher
from lookalike.store import predicates
from lookalike.store.conditions import Condition
from lookalike.store.folding import fold


def condition(searcher: Searcher, text: str) -> Condition:
    """The condition of an expression. A name stands for everyone who has all of its words."""
    known = {name: words_of(name) for name in predicates.people(searcher.db)}

    def leaf(written: str) -> Condition:
        if not (wanted := words_of(written)):
            raise UsageError(f"{written!r} is not a person's name.")
        return predicates.showing(name for name, words in known.items() if wanted <= words)

    # A name such as "Ada (school)" needs no quotes when alone.
    is_one_name = text.strip().casefold() in map(str.casefold, known)
    return logic.condition(text if is_one_name else logic.parse(text), leaf)


def words_of(name: str) -> set[str]:
    """The words of a name, without case, accents or punctuation."""
    words = re.findall(r"""[^\s"(),.-]+""", name)
    return {fold(word).replace(" ", "") or word for word in words}  # an emoji may be a name
