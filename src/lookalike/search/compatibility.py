"""What the kinds of media in a query mean for its features, and for the files that it finds."""

from collections.abc import Sequence

from lookalike.errors import LookalikeError, UsageError
from lookalike.features.base import Feature
from lookalike.media.kinds import PICTURES, Kind
from lookalike.search.query import Query
from lookalike.search.searcher import Searcher
from lookalike.store import contents

VISIBLE = {kind for kind in Kind if kind.traits.is_visible}


def features_for(
    searcher: Searcher, features: Sequence[Feature], query: Query, asked: str | None
) -> list[Feature]:
    """The features that can compare the examples with each other, and with the kind `asked`.

    A video is judged by its pictures, unless it is only its sound that could be meant.
    """
    db, examples = searcher.db, (*query.like, *query.unlike)
    ranking = [f for f in features if f.scorer and not f.only_verifies]
    heard = Kind.AUDIO in (asked, *(example.kind(db) for example in examples)) or (
        bool(examples)
        and any(_suits(f, Kind.AUDIO) for f in ranking)
        and not any(_suits(f, Kind.VIDEO) for f in ranking)
    )
    kinds = {example.kind(db, heard) for example in examples} | ({asked} if asked else set())
    kinds = {Kind.AUDIO if heard and kind == Kind.VIDEO else kind for kind in kinds}
    _check_visible(searcher, query, kinds, asked)
    suited: list[Feature] = [f for f in ranking if all(_suits(f, kind) for kind in kinds)]
    if not examples:
        return suited if asked == Kind.MESH and suited else list(features)
    if not suited:
        raise _unsuited(searcher, query, kinds)
    return suited + [f for f in features if f.only_verifies and all(_suits(f, k) for k in kinds)]


def can_describe(features: Sequence[Feature], asked: str | None) -> bool:
    """Whether a text can be compared with what files of the kind `asked` show."""
    return asked in (None, *VISIBLE) and any("text" in feature.answers for feature in features)


def own_kinds(searcher: Searcher, query: Query) -> list[str]:
    """The liked examples' kinds, or none if that rules nothing out. Stills and videos are one."""
    db = searcher.db
    wanted = {example.kind(db) for example in query.like}
    if wanted & {*PICTURES} or any(example.file_kind(db) == Kind.VIDEO for example in query.like):
        wanted.update(PICTURES)
    return [] if wanted.issuperset(contents.kinds(db)) else sorted(wanted)


def _feature_of(kinds: set[str]) -> str:
    """The name of the usual feature by which these kinds are compared."""
    return (Kind(min(kinds)) if len(kinds) == 1 else Kind.IMAGE).traits.feature


def _plural(kind: str) -> str:
    return Kind(kind).traits.plural


def _suits(feature: Feature, kind: str) -> bool:
    return not set(feature.kinds).isdisjoint(PICTURES if kind in PICTURES else [kind])


def _check_visible(searcher: Searcher, query: Query, kinds: set[str], asked: str | None) -> None:
    if query.sketch and query.sketch.kind(searcher.db) not in VISIBLE:
        raise UsageError(f"The sketch {query.sketch.path} is not a picture.")
    if (query.phrases or query.sketch or query.color) and (unseen := kinds - VISIBLE):
        part = "Text" if query.phrases else "A sketch" if query.sketch else "A colour"
        raise UsageError(
            f"{part} can't describe {_plural(min(unseen))}. "
            "Use an example alone, or search only the words of names, captions and speech."
        )
    if query.color and (asked == Kind.MESH or (query.like and kinds == {Kind.MESH})):
        raise UsageError("The colours of 3D models are not read, so they can't be searched.")


def _unsuited(searcher: Searcher, query: Query, kinds: set[str]) -> LookalikeError:
    if len(kinds) > 1 and (unseen := kinds - VISIBLE):
        other = min(kinds - {min(unseen)})
        return UsageError(
            f"{_plural(min(unseen)).capitalize()} and {_plural(other)} can't be compared."
        )
    if not query.features:
        return searcher.lacking(_feature_of(kinds))
    nouns = " and ".join(_plural(kind) for kind in sorted(kinds))
    return UsageError(
        f"{', '.join(query.features)} can't search by example among {nouns}. "
        f"{_feature_of(kinds)} can."
    )
