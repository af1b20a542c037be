"""Which files in a folder belong together, judged by their names alone."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations

from lookalike.media import formats
from lookalike.media.kinds import READERS

# What editors, cameras and exports write beside a file, and is of no use without it.
SIDECAR_SUFFIXES = formats.SUBTITLE_SUFFIXES | {
    *(".xmp", ".json", ".aae", ".xml", ".pp3", ".dop", ".arp", ".on1", ".acr"),
    *(".thm", ".lrv", ".lrf", ".moi", ".mp", ".cue", ".lrc", ".sub", ".idx", ".nfo"),
}
PICTURE_FAMILIES = ("raw", "still", "video")
_FAMILIES = {
    **dict.fromkeys(formats.STILL_SUFFIXES, "still"),
    **dict.fromkeys(formats.RAW_SUFFIXES, "raw"),
    **dict.fromkeys(formats.VIDEO_SUFFIXES, "video"),
    **{suffix: kind for kind, reader in READERS.items() for suffix in reader.suffixes},
    ".ogg": "audio",  # which is seldom video
}

# Sidecars that are not named after their file, and how to get that file's name or stem.
_RENAMED = (
    (re.compile(r"(img_)o(\d+)\.aae"), r"\1\2"),  # Apple's record of an original
    (re.compile(r"(.+)_\d\d(\.\w+)\.xmp"), r"\1\2"),  # darktable's further versions
    (re.compile(r"(.+)m01\.xml"), r"\1"),  # Sony's clips
)
# What Google Photos adds to the stem of an edited picture, in some of its languages.
_EDITED = "-(?:edited|bearbeitet|modifié|editado|ha editado|modificato|bewerkt|edytowane|編集済み)"
_TAKEOUT_MEDIA = re.compile(rf"(.*?)(?:{_EDITED})?(\(\d+\))?(\.\w+)", re.DOTALL)
_TAKEOUT_JSON = re.compile(r"(.*?)(\(\d+\))?\.json", re.DOTALL)
_TAKEOUT_LENGTH = 46  # characters of a name that Takeout keeps


def family(name: str) -> str | None:
    """One of `PICTURE_FAMILIES` or another kind of media, by suffix. None if it is not media."""
    return _FAMILIES.get(os.path.splitext(name)[1].lower())


def are_companions(first: str, second: str) -> bool:
    """Whether two names are those of a RAW file and its JPEG, or of a Live Photo's halves."""
    families = family(first), family(second)
    differ = families[0] != families[1] and all(each in PICTURE_FAMILIES for each in families)
    return differ and _stem(first) == _stem(second)


def related_names(names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Pairs that belong together: media of two families with one stem, or a file and its sidecar.

    Any file that is named after a media file counts as its sidecar, whatever its suffix.
    """
    media = [name for name in names if family(name)]
    called: defaultdict[str, list[str]] = defaultdict(list)
    exported: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name in media:
        called[name.lower()].append(name)
        called[_stem(name)].append(name)
        for key in _takeout_keys(name.lower()):
            exported[key].append(name)
    for namesakes in called.values():
        yield from ((a, b) for a, b in combinations(namesakes, 2) if family(a) != family(b))
    for name in names:
        if not family(name):
            owners = next((called[key] for key in _owner_names(name.lower()) if key in called), [])
            match = _TAKEOUT_JSON.fullmatch(name.lower())
            # A long name that is whole was not cut by Takeout, and is not all that begin alike.
            if match and not (owners and len(match[1]) > _TAKEOUT_LENGTH and not match[2]):
                owners = exported.get((_described(match[1]), match[2] or ""), owners)
            yield from ((name, owner) for owner in owners)


def _stem(name: str) -> str:
    return os.path.splitext(name)[0].lower()


def _owner_names(sidecar: str) -> Iterator[str]:
    """The names or stems that a sidecar's file may have, the likeliest first."""
    name = sidecar
    while name:
        yield name
        name = name.rpartition(".")[0]
    for pattern, template in _RENAMED:
        if match := pattern.fullmatch(sidecar):
            yield match.expand(template)


def _takeout_keys(name: str) -> set[tuple[str, str]]:
    """The name and number under which Takeout may describe a file: b(1).jpg as b.jpg and (1)."""
    keys = {(name[:_TAKEOUT_LENGTH], "")}
    if match := _TAKEOUT_MEDIA.fullmatch(name):
        keys.add(((match[1] + match[3])[:_TAKEOUT_LENGTH], match[2] or ""))
    return keys


def _described(stem: str) -> str:
    """The name in a JSON file's stem, less whatever is left of ".supplemental-metadata"."""
    name, dot, ending = stem.rpartition(".")
    return (name if dot and "supplemental-metadata".startswith(ending) else stem)[:_TAKEOUT_LENGTH]
