"""Following a file through an edit, so that what the user said of it stays with it."""

from __future__ import annotations

import io
from collections.abc import Callable

import numpy as np

from lookalike.arrays import Array
from lookalike.store import cards, contents, files, marks
from lookalike.store.catalogue import Db, scalar
from lookalike.store.files import File, Stamp, State

SIDE = 16
ALIKE = 0.9  # correlation of two thumbnails

IsFound = Callable[[Stamp], bool]  # whether this run has that very file, under any name


def before_moving(db: Db, stamp: Stamp, content: int) -> File | None:
    """The tagged or marked file that was both moved and edited to become this one.

    The inode alone is no proof, as a new file is often given that of a deleted one.
    """
    for file in files.select(db, "inode = ? AND device = ?", *stamp.identity):
        if file.state == State.GONE and file.content:
            carded = scalar(db, "SELECT 1 FROM card WHERE file = ?", file.id)
            wanted = carded or marks.is_on(db, contents.digest_of(db, file.content))
            if wanted and _is_edit(db, file.content, content):
                return file
    return None


def part_from_name(db: Db, file: File, stamp: Stamp, content: int, is_found: IsFound) -> None:
    """If another file has taken the name of one that lives on elsewhere, the tags go with that.

    They also stay if the newcomer is an edit of it, as when an editor keeps the old as a backup.
    """
    carded = scalar(db, "SELECT 1 FROM card WHERE file = ?", file.id)
    if not carded or not file.content or file.stamp.inode == stamp.inode:
        return
    if is_found(file.stamp) or len(cards.all_names(db, file.id)) > 1:
        alike = file.content == content or _is_edit(db, file.content, content)
        cards.let_go(db, file.id, keep_copy=alike)


def carry_marks(db: Db, file: File, content: int) -> None:
    """To a file's new content, unless that is another picture, or a copy still has the old."""
    if file.content is None or file.content == content:
        return
    old = contents.digest_of(db, file.content)
    if marks.is_on(db, old) and _is_edit(db, file.content, content):
        holders = files.select(db, "content = ? AND state != ?", file.content, State.GONE)
        if all(holder.stamp.identity == file.stamp.identity for holder in holders):
            marks.move(db, old, contents.digest_of(db, content))


def _is_edit(db: Db, old: int, new: int) -> bool:
    """Whether they were taken at the same moment, or look alike at some quarter turn."""
    taken = contents.metadata_of(db, old).taken
    if taken and taken == contents.metadata_of(db, new).taken:
        return True
    before, after = _glance(db, old), _glance(db, new)
    return any((np.rot90(before, turns) * after).sum() >= ALIKE for turns in range(4))


def _glance(db: Db, content: int) -> Array:
    """The first thumbnail in grey, with a mean of 0 and a length of 1."""
    from PIL import Image

    stored = contents.thumbnail(db, next(iter(contents.items_of(db, content)), None))
    if not stored:
        return np.zeros((SIDE, SIDE))
    grey = np.array(Image.open(io.BytesIO(stored)).convert("L").resize((SIDE, SIDE)), float)
    grey -= grey.mean()
    return np.asarray(grey / (float(np.linalg.norm(grey)) or 1))
