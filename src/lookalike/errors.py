"""Errors that a user can mend. Each message names the cause and, where it can, the remedy."""


class LookalikeError(Exception):
    """Base of every error that is not a fault in Lookalike."""


class UsageError(LookalikeError, ValueError):
    """An argument makes no sense: an empty query, a box outside the picture, an unknown feature."""


class UnreadableError(LookalikeError):
    """A file's bytes are not media that can be decoded."""


class IncompleteError(UnreadableError):
    """A file needs another beside it, which is not there now but may be next time."""


class OutOfMemoryError(UnreadableError):
    """There was not the memory to decode a file, which there may be next time."""

    def __init__(self, message: str = "not enough memory to decode it") -> None:
        super().__init__(message)


class ModelError(LookalikeError):
    """A model can't be downloaded, found or built."""


class LibraryError(LookalikeError):
    """A library can't be opened or written, or lacks what a query needs."""


class BusyError(LibraryError):
    """Another process is indexing the library."""


def reason(error: OSError) -> str:
    """Why a path can't be read, in words that follow its name."""
    return f"can't be read: {(error.strerror or str(error)).lower()}"
