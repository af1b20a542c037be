"""What an example's kind of media means for a search."""

from __future__ import annotations

from collections.abc import Sequence

from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.media.kinds import PICTURES, describes
from lookalike.retrieval.filters import Condition
from lookalike.retrieval.query import Query
from lookalike.retrieval.sources import Sources
from lookalike.store import contents

FEATURE_OF = {"audio": "sound", "mesh": "mesh", "mocap": "motion"}


def by_kind(
    sources: Sources,
    features: Sequence[Feature],
    query: Query,
    condition: Condition,
    asked: str | None,
) -> tuple[list[Feature], Condition]:
    """The features that suit the examples, and the files: of their kinds unless one is `asked`.

    Stills and shots are one kind here. A video is judged by its sound only if that is asked for.
    """
    db = sources.db
    heard = asked == "audio" or all(feature.kinds[0] == "audio" for feature in features)
    own = {example.kind(db, heard) for example in (*query.like, *query.unlike)}
    if own <= set(PICTURES) and asked != "audio":
        suited = [f for f in features if f.kinds[0] in PICTURES or query.names(f)]
        suited = [f for f in suited if set(f.kinds) & {*PICTURES} or _suits(f, own)]
    else:
        suited = [feature for feature in features if _suits(feature, own)]
    if asked and (asked not in PICTURES or not own <= set(PICTURES)):
        suited = [feature for feature in suited if describes(feature.kinds, asked)]
    if not suited:
        if len(own) == 1 and (name := FEATURE_OF.get(min(own))) and not (query.features or asked):
            raise sources.lacking(name)
        named = " and ".join(sorted({*own, asked or min(own)}))
        raise UsageError(f"None of {', '.join(f.name for f in features)} describes {named} files.")

    wanted = {*own, *(PICTURES if own & {*PICTURES} else ())}
    if any(example.found and example.kind(db) == "audio" for example in query.like):
        wanted.add("video")  # the hit may be on a film's sound
    if asked is None and not wanted.issuperset(contents.kinds(db)):
        condition = condition.of_kinds(sorted(wanted))
    return suited, condition


def for_examples(sources: Sources, features: Sequence[Feature], query: Query) -> list[Feature]:
    """Without the features of other kinds of media than the examples', except pictures."""
    own = {example.kind(sources.db) for example in query.like}
    return [f for f in features if set(f.kinds) & {*PICTURES} or _suits(f, own)] or [*features]


def _suits(feature: Feature, kinds: set[str]) -> bool:
    return all(describes(feature.kinds, kind) for kind in kinds)
