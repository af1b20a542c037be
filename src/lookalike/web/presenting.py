"""The library's answers as the API's models."""

from collections.abc import Sequence

from lookalike import Coverage, Hit, Hits, Kind, Presence, Stack
from lookalike.progress import Progress
from lookalike.web import responses
from lookalike.web.access import Keys
from lookalike.web.context import Context
from lookalike.web.guard import MEDIA
from lookalike.web.media_jobs import Upload
from lookalike.web.problems import for_page, text

PLAYED = ("original", "stretch", "waveform")
# The addresses that each viewer needs, besides a thumbnail and a picture.
FORMS = {"video": PLAYED, "sound": PLAYED, "turntable": ("view",), "figure": ("figure",)}


def hits(context: Context, found: Sequence[Hit]) -> list[responses.Hit]:
    """The hits as the API gives them, less any that have just left the library."""
    known = context.library.media(found)
    away = [hit for hit in found if hit.offline]
    verdicts = zip(away, context.library.presence(away), strict=True)
    missing = {hit.file for hit, verdict in verdicts if verdict == Presence.MISSING}
    return [
        _hit(context.keys, hit, *known[hit.item], is_missing=hit.file in missing)
        for hit in found
        if hit.item in known
    ]


def results(context: Context, found: Hits, more: bool) -> responses.Results:
    return responses.Results(
        hits=hits(context, found),
        more=more,
        notice=for_page(" ".join(filter(None, (notice(found.coverage), found.notice)))) or None,
        verdict=found.verdict,
        readings=[responses.Reading(**vars(reading)) for reading in found.readings],
    )


def upload(keys: Keys, given: Upload) -> responses.Upload:
    return responses.Upload(
        id=given.id,
        kind=given.made.kind,
        width=given.made.size[0],
        height=given.made.size[1],
        duration=given.made.duration,
        media=_media(keys, given.id, given.made.kind),
    )


def progress(given: Progress | None) -> responses.Progress | None:
    if given is None:
        return None
    return responses.Progress(message=text(given.message), done=given.done, total=given.total)


def notice(coverage: Coverage | None) -> str | None:
    return None if coverage is None else f"Indexing is unfinished: {coverage}."


def _hit(
    keys: Keys, hit: Hit, duration: float | None, is_sound: bool, is_missing: bool
) -> responses.Hit:
    files, badges = (hit.files, hit.badges) if isinstance(hit, Stack) else ((), ())
    own_forms = ("download", "tile") if hit.kind == Kind.IMAGE else ("download",)
    converted = {
        "missing": is_missing,
        "files": [vars(file) | {"path": text(file.path)} for file in files],
        "badges": badges,
        "sound": is_sound,
        "duration": duration,
        "path": text(hit.path),
        "name": text(hit.path.name),
        "width": hit.size[0],
        "height": hit.size[1],
        "outline": hit.outline or None,
        "taken": hit.metadata.taken,
        "caption": hit.metadata.caption,
        "media": _media(keys, f"{hit.file}-{hit.item}", hit.kind, *own_forms),
    }
    return responses.Hit.model_validate(vars(hit) | converted)


def _media(keys: Keys, subject: str, kind: Kind, *more: str) -> responses.Media:
    forms = ["thumbnail", "picture", *FORMS.get(kind.traits.viewer, ()), *more]
    return responses.Media(**{form: keys.signed(f"{MEDIA}{subject}/{form}") for form in forms})
