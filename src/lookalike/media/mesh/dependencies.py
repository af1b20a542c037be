"""The other files that a 3D model names: buffers, material libraries and textures."""

import html
import json
import os
import re
import struct
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from lookalike.media.mesh.mesh_limits import JSON_VALUES, MEGABYTES
from lookalike.media.text import decode

BUFFERED_SUFFIXES = (".gltf", ".glb")

_MATERIALS = re.compile(rb"(?:^|[\r\n])[ \t]*mtllib[ \t]+([^\r\n]+)")
_TEXTURES = re.compile(
    rb"(?i)(?:^|[\r\n])[ \t]*(?:map_\w+|bump|disp|decal|refl|norm)[ \t]+([^\r\n]+)"
)
# As in "-s 2 2 1 -clamp on wood.png".
_TEXTURE_OPTIONS = re.compile(
    rb"^(?:-(?:type|imfchan)\s+\S+\s+|-\w+\s+(?:(?:[-+.\d]+|on|off)\s+)+)*"
)
_DAE_IMAGES = re.compile(rb"<init_from>\s*(?:<ref>)?([^<]+\.\w+)\s*<")
_PLY_TEXTURES = re.compile(rb"(?im)^comment[ \t]+TextureFile[ \t]+([^\r\n]+)")


def dependencies(path: Path) -> list[Path]:
    """The files that a model names, in its own order, whether or not they are there.

    They may lie anywhere. Any other kind of file has none. Raises `OSError` if one can't be read.
    """
    found: list[Path] = []
    match path.suffix.lower():
        case ".gltf" | ".glb":
            with path.open("rb") as file:
                found = _named_in_gltf(file, path.parent, "buffers", "images")
        case ".obj":
            for line in _MATERIALS.findall(_text_in_any_width(path)):
                for library in _material_libraries(path.parent, line):
                    found += [library, *_textures(library)]
        case ".ply":
            header = _text(path).partition(b"end_header")[0]
            found = [_named(path.parent, name) for name in _PLY_TEXTURES.findall(header)]
        case ".dae":
            uris = (html.unescape(os.fsdecode(uri)) for uri in _DAE_IMAGES.findall(_text(path)))
            names = (unquote(uri).removeprefix("file://") for uri in uris)
            found = [_named(path.parent, os.fsencode(name)) for name in names]
    return list(dict.fromkeys(found))


def may_have_buffers(name: str) -> bool:
    """Whether a file of this name may keep its geometry in other files."""
    return name.lower().endswith(BUFFERED_SUFFIXES)


def buffers(file: BinaryIO, path: Path) -> list[Path]:
    """The files that hold a glTF model's data, in its folder or below, whether or not there."""
    if not may_have_buffers(path.name):
        return []
    folder = os.path.realpath(path.parent)
    named = _named_in_gltf(file, path.parent, "buffers")
    return [each for each in named if Path(os.path.realpath(each)).is_relative_to(folder)]


def _named_in_gltf(file: BinaryIO, folder: Path, *lists: str) -> list[Path]:
    """None if it is not valid, which is for its reader to report."""
    file.seek(0)
    head = file.read(20)
    try:
        if head.startswith(b"glTF"):
            text = file.read(min(struct.unpack_from("<I", head, 12)[0], MEGABYTES << 20))
        else:
            text = head + file.read(MEGABYTES << 20)
        if sum(map(text.count, (b",", b"[", b"{"))) > JSON_VALUES:
            return []
        tree = json.loads(text)
        uris = [entry.get("uri") for name in lists for entry in tree.get(name, ())]
        names = [unquote(uri) for uri in uris if uri and not uri.startswith("data:")]
        return [_named(folder, os.fsencode(name)) for name in names]
    except (ValueError, TypeError, AttributeError, RecursionError, struct.error):
        return []


def _material_libraries(folder: Path, line: bytes) -> list[Path]:
    """A line may name several, or one with spaces in its name."""
    return [_named(folder, name) for name in re.split(rb"(?i)(?<=\.mtl)\s+", line.strip())]


def _textures(library: Path) -> list[Path]:
    lines = _TEXTURES.findall(_text_in_any_width(library)) if os.path.isfile(library) else []
    return [_named(library.parent, _TEXTURE_OPTIONS.sub(b"", line)) for line in lines]


def _named(folder: Path, name: bytes) -> Path:
    return folder / os.fsdecode(name.strip().replace(b"\\", b"/").replace(b"\0", b""))


def _text_in_any_width(path: Path) -> bytes:
    """UTF-16 is turned into UTF-8. Other bytes stay, as they may be those of a file's name."""
    data = _text(path)
    return decode(data).encode() if b"\0" in data[:1024] else data


def _text(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MEGABYTES << 20).removeprefix(b"\xef\xbb\xbf")
