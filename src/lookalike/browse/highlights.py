"""Where in a line of text the words of a query are."""

import re
from itertools import groupby

from lookalike.store import text_index
from lookalike.store.folding import UNSPACED, fold

LONG = 4  # letters, from which a word is told from "the", and found with any ending

# A letter of a script without spaces, a number, a word, or any other character.
_TOKEN = re.compile(rf"{UNSPACED.pattern}|\d+|(?:(?!{UNSPACED.pattern})[^\W\d_])+|.", re.DOTALL)


def highlight(text: str, words: str) -> list[tuple[str, bool]]:
    """A text in pieces, each with whether it is one of the words, whatever its case and accents.

    Short plain words count only if there are no long ones.
    """
    tokens = _TOKEN.findall(text)
    folded = [_letters(token) for token in tokens]
    letters, owners = "".join(folded), [at for at, token in enumerate(folded) for _ in token]
    starts = {0, len(letters)} | {i for i in range(1, len(letters)) if owners[i] != owners[i - 1]}
    found: set[int] = set()
    for term in _terms(words):
        for start in starts:
            end = start + len(term)
            if letters.startswith(term, start) and (end in starts or len(term) >= LONG):
                found.update(range(owners[start], owners[end - 1] + 1))
    runs = groupby(range(len(tokens)), key=found.__contains__)
    return [("".join(tokens[at] for at in run), is_found) for is_found, run in runs]


def _terms(words: str) -> list[str]:
    terms = [letters for term in text_index.terms(words) if (letters := _letters(term.tokens))]
    telling = [t for t in terms if len(t) >= LONG or not (t.isascii() and t.isalpha())]
    return telling or terms


def _letters(text: str) -> str:
    return "".join(fold(text).split())
