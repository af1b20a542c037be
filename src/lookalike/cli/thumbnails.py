"""Drawing small pictures in the terminals that are known to take them."""

import base64
import io
import os
import sys
from collections.abc import Callable

from lookalike import Hit, Library

LINES = 6  # of text, in a picture's height
FRAME = (320, 192)  # pixels. All pictures are fitted to one shape, so that no panorama overflows
KITTY_CHUNK = 4096  # bytes, the most that its protocol takes at once


def drawer(library: Library) -> Callable[[Hit], None] | None:
    """A function that draws a hit, if standard output is such a terminal."""
    if not (encode := _protocol()):
        return None

    def draw(hit: Hit) -> None:
        if stored := library.thumbnail(hit):
            print(f"  {encode(_png(stored, hit))}", flush=True)

    return draw


def _protocol() -> Callable[[bytes], str] | None:
    term = os.environ.get("TERM", "")
    # A multiplexer inherits the names of the terminal outside it, but passes no pictures on.
    multiplexed = term.startswith(("screen", "tmux")) or {"TMUX", "STY", "ZELLIJ"} & {*os.environ}
    if not sys.stdout.isatty() or multiplexed or term == "dumb":
        return None
    if term in ("xterm-kitty", "xterm-ghostty"):
        return _kitty
    program = os.environ.get("TERM_PROGRAM") or os.environ.get("LC_TERMINAL")  # the latter by ssh
    return _iterm if program in ("iTerm.app", "iTerm2", "WezTerm") else None


def _png(stored: bytes, hit: Hit) -> bytes:
    from PIL import Image

    from lookalike.cli.drawing import outlined

    image = Image.open(io.BytesIO(stored)).convert("RGBA")
    if hit.outline:
        image = outlined(image, hit)
    scale = min(FRAME[0] / image.width, FRAME[1] / image.height)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    image.resize(size).crop((0, 0, *FRAME)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def _kitty(png: bytes) -> str:
    data = base64.b64encode(png).decode()
    codes = []
    for start in range(0, len(data), KITTY_CHUNK):
        end = start + KITTY_CHUNK
        keys = "" if start else f"a=T,f=100,q=2,r={LINES},"  # show a PNG, and send no reply
        codes.append(f"\x1b_G{keys}m={int(end < len(data))};{data[start:end]}\x1b\\")
    return "".join(codes)


def _iterm(png: bytes) -> str:
    data = base64.b64encode(png).decode()
    return f"\x1b]1337;File=inline=1;size={len(png)};height={LINES}:{data}\a"
