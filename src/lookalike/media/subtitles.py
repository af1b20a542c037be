"""Subtitles as plain timed text, from a file of their own or from a video's tracks."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, BinaryIO

from lookalike.errors import UnreadableError
from lookalike.media import fields

if TYPE_CHECKING:
    from av import Packet
    from av.container import InputContainer

_DEMUXERS = {".srt": "srt", ".vtt": "webvtt", ".ass": "ass", ".ssa": "ass"}

# FFmpeg decodes every kind of text subtitle to an ASS event: eight fields, then the text.
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}.*?(?=\{[^{}]*\\p0|$)", re.DOTALL)
_OVERRIDE = re.compile(r"(?<!\\)\{[^{}]*\}")
_ESCAPE = re.compile(r"\\(?:[Nnh]|\u2060|([{}]))")
_ENTITY = re.compile(r"&#?\w+;")
_TIMING = re.compile(r"\d:\d\d\S* *-+> *\d+:\d\d\S*")


@dataclass(frozen=True, order=True)
class Cue:
    """One line of plain text, and the seconds of playback between which it shows."""

    start: float
    end: float
    text: str


def read_subtitles(file: BinaryIO, name: str) -> list[Cue]:
    """The cues of a seekable SRT, WebVTT or ASS file, in order. Its suffix names the format."""
    import av

    from lookalike.media.containers import open_container

    def refuse_encoding() -> None:
        raise UnreadableError("subtitles are not in UTF-8: save them as UTF-8")

    suffix = PurePath(name).suffix.lower()
    if suffix not in _DEMUXERS:
        raise UnreadableError("not subtitles in a supported format")
    expected = f"no {suffix[1:].upper()} subtitles in it: check its format, and that it is UTF-8"
    try:
        with open_container(file, _DEMUXERS.values(), force=_DEMUXERS[suffix]) as container:
            cues = embedded_cues(container, 0, refuse_encoding)
    except av.FFmpegError as error:
        raise UnreadableError(expected) from error
    if not cues:
        raise UnreadableError(expected)
    # FFmpeg takes a timing line that it can't parse for more text of the cue before.
    for cue in cues:
        if timing := _TIMING.search(cue.text):
            raise UnreadableError(f"malformed subtitle timing, near {timing[0]!r}")
    return cues


def embedded_cues(
    container: InputContainer, origin: float, on_damage: Callable[[], None]
) -> list[Cue]:
    """The distinct cues of every text track, timed from `origin`. Bitmap tracks have no text."""
    import av
    from av.stream import Discard

    from lookalike.media.containers import readable_packets

    tracks = [
        track
        for track in container.streams.subtitles
        if track.codec_context is not None and track.codec_context.codec.text_sub
    ]
    if not tracks:
        return []
    for stream in container.streams:
        if stream not in tracks:
            stream.discard = Discard.all
    cues = set()
    for packet in readable_packets(container):
        if packet.stream not in tracks or packet.pts is None or not packet.time_base:
            continue
        try:
            text = " ".join(_plain(event.ass for event in _events(packet)))
        except (av.FFmpegError, UnicodeError):
            on_damage()
            continue
        start = max(0.0, float(packet.pts * packet.time_base) - origin)
        duration = float(max(0, packet.duration or 0) * packet.time_base)
        if text:
            cues.add(Cue(round(start, 3), round(start + duration, 3), text))
    return sorted(cues)


def _events(packet: Packet[Any]) -> list[Any]:
    import av

    track = packet.stream
    if track.codec_context.name == "webvtt":  # whose decoder joins lines that end in a bare CR
        packet = av.Packet(bytes(packet).replace(b"\r", b"\n"))
    return list(track.decode(packet))


def _plain(events: Iterable[bytes]) -> Iterator[str]:
    for event in events:
        text = _OVERRIDE.sub("", _DRAWING.sub(" ", event.decode().split(",", 8)[-1]))
        text = _ESCAPE.sub(lambda escape: escape[1] or " ", text)
        yield fields.clean(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
