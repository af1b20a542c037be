"""The digest by which a library knows a file's content."""

import hashlib
import io
import os
from pathlib import Path

from lookalike.media.mesh.dependencies import buffers

_MISSING = bytes(32)


def content_digest(path: Path) -> bytes:
    """The SHA-256 of a file. That of a glTF model covers its buffers too. Raises `OSError`."""
    with path.open("rb") as file:
        return digest_of_open(file, path)


def digest_of_open(file: io.BufferedReader | io.BytesIO, path: Path) -> bytes:
    """The `content_digest` of the file at `path`, from bytes that are already at hand."""
    file.seek(0)
    own = hashlib.file_digest(file, "sha256").digest()
    others = [_buffer_digest(buffer) for buffer in buffers(file, path)]
    return hashlib.sha256(b"".join([own, *others])).digest() if others else own


def _buffer_digest(path: Path) -> bytes:
    if not os.path.isfile(path):  # a pipe would never end
        return _MISSING
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
