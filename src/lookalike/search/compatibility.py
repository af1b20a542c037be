"""What the kinds of media in a query mean for its features, and for the files that it finds."""

from __future__ import annotations

from collections.abc import Sequence

from lookalike.errors import LookalikeError, UsageError
from lookalike.features.base import Feature
from lookalike.features.keypoints import Keypoints
from lookalike.features.motion import Motion
from lookalike.media.kinds import PICTURES
from lookalike.search.early_fusion import Plain
from lookalike.search.query import Query
from lookalike.search.scorers.scene import SceneFeature
from lookalike.search.searcher import Searcher
from lookalike.store import contents

VISIBLE = {*PICTURES, "mesh"}
NOUNS = {
    "image": "pictures",
    "video": "videos",
    "audio": "sounds",
    "mesh": "3D models",
    "mocap": "motion capture",
}
FEATURE_OF = {"audio": "sound", "mesh": "mesh", "mocap": "motion"}  # and else, semantic


def features_for(
    searcher: Searcher, features: Sequence[Feature], query: Query, asked: str | None
) -> list[Feature]:
    """Those that can compare all the examples with each other, and with the kind that is `asked`.

    A video is judged by its pictures, unless it is only its sound that could be meant.
    """
    db, examples = searcher.db, (*query.like, *query.unlike)
    ranking = [f for f in features if isinstance(f, Plain | Keypoints | Motion | SceneFeature)]
    heard = "audio" in (asked, *(example.kind(db) for example in examples)) or (
        bool(examples)
        and any(_suits(f, "audio") for f in ranking)
        and not any(_suits(f, "video") for f in ranking)
    )
    kinds = {example.kind(db, heard) for example in examples} | ({asked} if asked else set())
    kinds = {"audio" if heard and kind == "video" else kind for kind in kinds}
    _check_visible(searcher, query, kinds, asked)
    suited: list[Feature] = [f for f in ranking if all(_suits(f, kind) for kind in kinds)]
    if not examples:
        return suited if asked == "mesh" and suited else list(features)
    if not suited:
        raise _unsuited(searcher, query, kinds)
    return suited


def own_kinds(searcher: Searcher, query: Query) -> list[str]:
    """Those of the liked examples, or none if that rules nothing out. Stills and videos are one."""
    db = searcher.db
    wanted = {example.kind(db) for example in query.like}
    if wanted & {*PICTURES} or any(example.file_kind(db) == "video" for example in query.like):
        wanted.update(PICTURES)
    return [] if wanted.issuperset(contents.kinds(db)) else sorted(wanted)


def _feature_of(kinds: set[str]) -> str:
    """The name of the usual feature by which these kinds are compared."""
    return FEATURE_OF.get(min(kinds), "semantic") if len(kinds) == 1 else "semantic"


def _suits(feature: Feature, kind: str) -> bool:
    return not set(feature.kinds).isdisjoint(PICTURES if kind in PICTURES else [kind])


def _check_visible(searcher: Searcher, query: Query, kinds: set[str], asked: str | None) -> None:
    if query.sketch and query.sketch.kind(searcher.db) not in VISIBLE:
        raise UsageError(f"The sketch {query.sketch.path} is not a picture.")
    if (query.phrases or query.sketch or query.color) and (unseen := kinds - VISIBLE):
        part = "Text" if query.phrases else "A sketch" if query.sketch else "A colour"
        raise UsageError(
            f"{part} can't describe {NOUNS[min(unseen)]}. "
            "Use an example alone, or --words for names, captions and speech."
        )
    if query.color and (asked == "mesh" or (query.like and kinds == {"mesh"})):
        raise UsageError("The colours of 3D models are not read, so they can't be searched.")


def _unsuited(searcher: Searcher, query: Query, kinds: set[str]) -> LookalikeError:
    if len(kinds) > 1 and (unseen := kinds - VISIBLE):
        other = min(kinds - {min(unseen)})
        return UsageError(
            f"{NOUNS[min(unseen)].capitalize()} and {NOUNS[other]} can't be compared."
        )
    if not query.features:
        return searcher.lacking(_feature_of(kinds))
    nouns = " and ".join(NOUNS[kind] for kind in sorted(kinds))
    return UsageError(
        f"{', '.join(query.features)} can't search by example among {nouns}. "
        f"{_feature_of(kinds)} can."
    )
