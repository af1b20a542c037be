"""What the user has left out of a library, by `--exclude` or by `forget`."""

import fnmatch
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from lookalike.errors import UsageError
from lookalike.store.folders import Choices


def relative_globs(folder: Path, globs: Iterable[str]) -> tuple[str, ...]:
    """Globs as they are remembered: names, or paths from the folder that begin with "./".

    A path may be typed from the folder, from the working directory, or in full.
    """
    kept = []
    for glob in filter(None, (glob.rstrip("/") for glob in globs)):
        typed = Path(os.path.realpath(os.path.expanduser(glob)))
        if "/" not in glob:
            kept.append(glob)
        elif folder in typed.parents and (
            glob[0] in "/~" or not (folder / Path(glob).parts[0]).exists()
        ):
            kept.append(f"./{typed.relative_to(folder)}")
        elif not os.path.isabs(glob):
            kept.append(f"./{os.path.normpath(glob)}")
    return tuple(kept)


def glob_from(folder: Path, pattern: str) -> str:
    """One glob as it is remembered. A path is in full or from the folder, never from elsewhere."""
    if (glob := pattern.rstrip("/")) not in ("", ".", "..") and "/" not in glob:
        return glob
    path = Path(os.path.normpath(folder / os.path.expanduser(glob)))
    if folder not in path.parents:
        raise UsageError(f"{pattern!r} names nothing inside {folder}.")
    return f"./{path.relative_to(folder)}"


def in_folder(choices: Mapping[Path, Choices], folder: Path) -> re.Pattern[str] | None:
    """Matches the full paths of this folder's entries that are left out."""
    patterns = []
    for path, chosen in choices.items():
        if chosen.forgotten and path.parent == folder:
            patterns.append(re.escape(str(path)))
        for glob in chosen.exclude if folder.is_relative_to(path) else ():
            start = os.path.join(path if "/" in glob else folder, "")
            tail = glob.removeprefix("./")
            patterns.append(f"{re.escape(start)}(?i:{re.escape(tail)}|{fnmatch.translate(tail)})")
    return re.compile("|".join(patterns)) if patterns else None


def is_left_out(choices: Mapping[Path, Choices], path: Path) -> bool:
    """Whether a path or a folder around it is, unless one nearer was asked for by name."""
    for step in (path, *path.parents):
        if step in choices and choices[step].asked:
            return False
        if (pattern := in_folder(choices, step.parent)) and pattern.fullmatch(str(step)):
            return True
    return False
