"""Text in any script as the plain words that are indexed and searched for.

The full-text indexes hold folded text, so a change to these rules needs a step of the schema.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul don't part all words with spaces. So each of
# their letters is a token, and a word is a phrase of them.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]"
)
# The marks that writers may leave out. All others, as in Hindi, Thai and kana, spell the word.
OPTIONAL_MARK = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"  # accents
    "\u0483-\u0489\u0591-\u074a\u0898-\u08ff"  # of Cyrillic; of Hebrew, Arabic and Syriac
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # variation selectors
)
# Letters that Unicode does not take apart, as they are typed on a keyboard that lacks them.
SPELLINGS = {
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "ð": "d",
    "ŋ": "n",
    "ə": "e",
    "\N{LATIN SMALL LETTER DOTLESS I}": "i",
    "\N{MODIFIER LETTER TURNED COMMA}": "",  # Hawaiian's glottal stop
    "\N{MODIFIER LETTER APOSTROPHE}": " ",
    "\N{ARABIC TATWEEL}": "",
    "\N{ARABIC LETTER ALEF WASLA}": "\N{ARABIC LETTER ALEF}",
    "\N{ARABIC LETTER FARSI YEH}": "\N{ARABIC LETTER YEH}",
    "\N{ARABIC LETTER KEHEH}": "\N{ARABIC LETTER KAF}",
    "\N{ZERO WIDTH SPACE}": " ",
    "\N{ZERO WIDTH NON-JOINER}": " ",
}
STROKED = re.compile("LATIN SMALL LETTER ([A-Z]) WITH ")  # the name of ł, ø or đ

MARK = r"[^\w\s]"  # once punctuation and symbols are gone
LOOSE_MARKS = re.compile(rf"(?<!\s)(?:\s+{MARK}+)+")
OWN_TOKEN = re.compile(rf"{UNSPACED.pattern}{MARK}*|[0-9]+")


def fold(text: str) -> str:
    """The tokens of a text, without case or accents, between spaces. Lines stay lines."""
    plain = "".join(map(_fold_character, unicodedata.normalize("NFC", text)))
    whole = unicodedata.normalize("NFC", LOOSE_MARKS.sub(_attached, plain))
    lines = OWN_TOKEN.sub(r" \g<0> ", whole).split("\n")
    return "\n".join(" ".join(line.split()) for line in lines)


def fold_name(name: str) -> str:
    """The tokens of a file's or folder's name. BeachDay is there whole, and as beach and day."""
    name = unicodedata.normalize("NFC", name)
    parts = name[:1] + "".join(
        f" {letter}" if before.islower() and letter.isupper() else letter
        for before, letter in pairwise(name)
    )
    return fold(name if parts == name else f"{name} {parts}")


def _attached(marks: re.Match[str]) -> str:
    """Marks moved back to their letter, as a transcript may begin a new word with one."""
    return "".join(marks[0].split()) + "\n" * marks[0].count("\n")


@cache
def _fold_character(character: str) -> str:
    if character in "йЙ":  # a letter of its own, though Unicode gives it an accent
        return "й"
    parts = unicodedata.normalize("NFKD", character)
    folded = "".join(_fold_part(part) for part in parts)
    return f" {folded} " if unicodedata.category(character) == "So" else folded  # ™ ends a word


def _fold_part(character: str) -> str:
    """What stands for a character that has no parts of its own."""
    category, lower = unicodedata.category(character), character.casefold()
    if lower in SPELLINGS:
        return SPELLINGS[lower]
    if category == "Cf":  # soft hyphens, and the marks of direction
        return ""
    if category.startswith("M"):
        return "" if OPTIONAL_MARK.match(character) else character
    if character.isdecimal() and not UNSPACED.match(character):
        return str(int(character))
    if character.isalnum():
        stroked = STROKED.match(unicodedata.name(lower[0], ""))
        return stroked[1].lower() if stroked else lower
    return character if character == "\n" else " "
