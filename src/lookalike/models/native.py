"""Importing packages that are written in C++."""

from concurrent.futures import ThreadPoolExecutor
from types import ModuleType


def load(name: str) -> ModuleType:
    """Import a top-level package on another thread, where Ctrl-C is never raised.

    Raised while an extension sets itself up, it aborts the process or becomes an ImportError.
    """
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(__import__, name).result()
