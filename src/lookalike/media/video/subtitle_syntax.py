"""Subtitle files as people type them, put in the strict form that FFmpeg reads without loss.

Given a timing that it can't parse, FFmpeg says nothing: in SRT it adds the cue to the one before,
and in WebVTT it drops the rest of the file.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

_MEANT_AS_TIMING = r"(?=.{0,40}\d:\d\d[:.,]\d)(?:.{0,20}-->|[-\d :.,]{8,20}[-\u2013\u2014>→ ]+\d+:)"
_SRT_TIME = r"\d{1,3}:\d\d?:\d\d?[,.]\d{1,3}"
_VTT_TIME = r"(?:\d{1,3}:)?\d{1,3}:\d\d?\.\d{1,3}"
_ASS_TIME = r" *\d{1,3}:\d\d?:\d\d?[.:]\d{1,3}"


class Block(NamedTuple):
    """A cue as it is written."""

    line: int
    timing: str  # its first line
    rest: list[str]  # the lines up to the next cue


@dataclass(frozen=True)
class Syntax:
    demuxer: str
    header: str
    separator: str  # before each cue
    opening: re.Pattern[str]  # of a line that is meant to begin a cue
    timing: re.Pattern[str]  # of one that does
    text: Callable[[list[str]], list[str]]  # the lines of a block's rest that belong to its cue

    def blocks(self, text: str) -> Iterator[Block]:
        block = None
        for number, line in enumerate(map(str.strip, re.split(r"\r*\n|\r", text)), start=1):
            if self.opening.match(line):
                if block:
                    yield block
                block = Block(number, line, [])
            elif block:
                block.rest.append(line)
        if block:
            yield block

    def write(self, blocks: list[Block]) -> bytes:
        cues = ("\n".join([block.timing, *self.text(block.rest)]) for block in blocks)
        return (self.separator.join([self.header, *cues]) + "\n").encode()


def _before_blank(lines: list[str]) -> list[str]:
    return lines[: [*lines, ""].index("")]


def _before_number(lines: list[str]) -> list[str]:
    """Without the next cue's number. A number that is all of the text is no such thing."""
    return list(filter(None, lines[:-1] if lines[1:] and lines[-1].isdecimal() else lines))


SRT = Syntax(
    "srt",
    "",
    "\n\n1\n",
    re.compile(_MEANT_AS_TIMING),
    re.compile(rf"{_SRT_TIME}\s*-->\s*{_SRT_TIME}(\s|$)", re.ASCII),
    _before_number,
)
VTT = Syntax(
    "webvtt",
    "WEBVTT",
    "\n\n",
    re.compile(rf"{_MEANT_AS_TIMING}|\S*\d *-->"),
    re.compile(rf"{_VTT_TIME}\s*-->\s*{_VTT_TIME}(\s|$)", re.ASCII),
    _before_blank,
)
ASS = Syntax(
    "ass",
    "[Script Info]\n[Events]",
    "\n",
    re.compile("Dialogue:"),
    re.compile(rf"Dialogue:[^,]+,{_ASS_TIME},{_ASS_TIME},", re.ASCII),
    lambda lines: [],
)
BY_SUFFIX = {".srt": SRT, ".vtt": VTT, ".ass": ASS, ".ssa": ASS}
