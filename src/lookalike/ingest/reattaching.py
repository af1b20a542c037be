"""Keeping a file's annotations with its picture, through moves, copies and edits.

Scans and merges only detach annotations from files. `reattach` then places them all by the same
rules, whatever the order in which files were read or folders were scanned.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from lookalike.ingest import edits
from lookalike.store import apart, files, previews, training_examples, user_annotations
from lookalike.store.catalogue import Db
from lookalike.store.user_annotations import Annotation, Snapshot, snapshot

EditVerdicts = Mapping[tuple[bytes, bytes], bool]  # by old and new digest


def possible_edits(db: Db) -> list[tuple[bytes, bytes]]:
    """The digests that `reattach` may compare. That is slow, so best done with no lock held."""
    placement = _Placement(db, user_annotations.arrivals(db), {})
    pairs = set()
    for id_ in (*user_annotations.unsettled(db), *files.annotations_of_gone(db)):
        annotation = user_annotations.get(db, id_)
        for file, now in _near(db, annotation.seen).items():
            if pair := placement.to_compare(annotation, file, now):
                pairs.add(pair)
    return sorted(pairs)


def reattach(db: Db, verdicts: EditVerdicts | None = None) -> int:
    """Place the annotations that wait, and count the cells that gave way to a file's own.

    An annotation goes to its own file, and to an edit of that with the same name or inode. If its
    own file is missing, it is passed on to a copy, and also goes on waiting for its own file.
    """
    get = partial(user_annotations.get, db)
    for file, id_ in user_annotations.of_arrivals(db):
        # A row that was moved is only a guess among copies.
        if get(id_).seen.path != snapshot(db, file).path:
            user_annotations.put_on(db, id_, None)
    previews.keep_needed(db)
    placement = _Placement(db, user_annotations.arrivals(db), verdicts or {})
    # Copies come second, so that each knows whether it has an annotation of its own.
    homeless = [id_ for id_ in user_annotations.unsettled(db) if not placement.follow(get(id_))]
    for id_ in homeless:
        placement.pass_to_copy(get(id_))
    for file, id_ in user_annotations.new_links(db):
        placement.give(get(id_), file)
    user_annotations.mark_sought(db)
    return placement.conflicts


@dataclass
class _Placement:
    db: Db
    arrivals: set[int]
    verdicts: EditVerdicts
    conflicts: int = 0

    def follow(self, annotation: Annotation) -> bool:
        """Give an annotation to its own file and any edit of that. False if it needs a copy."""
        db, was = self.db, annotation.seen
        named, near = files.with_path(db, was.path), _near(db, was)
        own = _own_file(was, near)
        if annotation.file:  # which can't be read, and may yet turn out to be an edit
            if own in self.arrivals and own != annotation.file:
                apart.copy(db, annotation.id, self.give(annotation, own))
            return True
        edit = None
        if own not in named:
            edit = next((f for f, now in near.items() if self._is_edit(annotation, f, now)), None)
        for file in filter(None, (edit, own)):
            heir = self.give(annotation, file)
            apart.copy(db, annotation.id, heir)
            user_annotations.set_heir(db, annotation.id, heir)
        if own:
            user_annotations.delete(db, annotation.id)
        elif edit and was.digest and not files.with_digest(db, was.digest):
            training_examples.move(db, was.digest, near[edit].digest or was.digest)
        return bool(own)

    def pass_to_copy(self, annotation: Annotation) -> None:
        """Give an annotation to a copy or, with none, to an unreadable file of the same name."""
        db, was = self.db, annotation.seen
        if annotation.heir and not self._is_owed_to_a_copy(annotation):
            return

        def likelihood(file: int) -> tuple[bool, int, bool]:
            ending = shared_ending(snapshot(db, file).path, was.path)
            return file in self.arrivals, ending, not user_annotations.held_by(db, file)

        if copies := files.with_digest(db, was.digest):
            heir = self.give(annotation, copy := max(copies, key=likelihood))
            # So that its own file gets these pairs back.
            for earlier in user_annotations.passed_to(db, [annotation.id]):
                apart.copy(db, earlier.id, annotation.id)
            if copy in self.arrivals:  # a move by copying. An older copy only stands in
                apart.copy(db, annotation.id, heir)
            user_annotations.set_heir(db, annotation.id, annotation.heir or heir)
        elif not annotation.sought and not annotation.heir:
            for file in files.with_path(db, was.path):
                if not snapshot(db, file).digest and not user_annotations.held_by(db, file):
                    user_annotations.put_on(db, annotation.id, file)
                    files.write_words(db, [file])
                    return

    def give(self, annotation: Annotation, file: int) -> int:
        """Copy an annotation's tags and cells to a file and its links. Returns the file's own."""
        db, names = self.db, user_annotations.all_names(self.db, file)
        theirs = [user_annotations.of(db, name) for name in names]
        # An heir has them already, less any that the user took off.
        if annotation.heir not in theirs:
            self.conflicts += max(user_annotations.copy(db, annotation.id, each) for each in theirs)
            files.write_words(db, names)
        return theirs[0]

    def to_compare(
        self, annotation: Annotation, file: int, now: Snapshot
    ) -> tuple[bytes, bytes] | None:
        """The old and the new digest, if the file may be a new edit of the annotated one."""
        old, new = annotation.seen.digest, now.digest
        if not old or not new or old == new or (annotation.sought and file not in self.arrivals):
            return None
        if annotation.heir and annotation.heir == user_annotations.held_by(self.db, file):
            return None
        return None if self._renumbered(old, new) else (old, new)

    def _is_edit(self, annotation: Annotation, file: int, now: Snapshot) -> bool:
        if not (pair := self.to_compare(annotation, file, now)):
            return False
        return self.verdicts[pair] if pair in self.verdicts else edits.is_edit(self.db, *pair)

    def _is_owed_to_a_copy(self, annotation: Annotation) -> bool:
        """Whether it went only to an edit, which may really be the next page or frame."""
        digest = annotation.seen.digest
        if (
            not digest
            or not annotation.heir
            or user_annotations.get(self.db, annotation.heir).seen.digest == digest
        ):
            return False
        return not annotation.sought or user_annotations.is_new(self.db, digest)

    def _renumbered(self, old: bytes, new: bytes) -> bool:
        """Whether two known pictures only changed names. In a burst, that looks like an edit."""
        moved = not self.arrivals.isdisjoint(files.with_digest(self.db, old))
        return moved and not user_annotations.is_new(self.db, new)


def _near(db: Db, was: Snapshot) -> dict[int, Snapshot]:
    """The files with the same name or inode."""
    found = (*files.with_path(db, was.path), *files.with_inode(db, was.inode))
    return {file: snapshot(db, file) for file in found}


def _own_file(was: Snapshot, near: dict[int, Snapshot]) -> int | None:
    """The file with the same bytes, and the same name or else the same inode and time."""

    def evidence(file: int) -> tuple[bool, bool]:
        now = near[file]
        same_stamp = (now.inode, now.mtime) == (was.inode, was.mtime)
        return now.path == was.path and bool(was.digest), same_stamp

    same = [file for file, now in near.items() if now.digest == was.digest and any(evidence(file))]
    return max(same, key=evidence, default=None)


def shared_ending(first: bytes, second: bytes) -> int:
    """How many parts two paths share at their ends. Of equal files, most is likeliest."""
    parts = (reversed(path.split(b"/")) for path in (first, second))
    return len([*takewhile(lambda pair: pair[0] == pair[1], zip(*parts, strict=False))])
