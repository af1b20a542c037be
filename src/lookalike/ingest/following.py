"""Making what the user said of a file follow its picture.

Scans, merges and the like only take cards off files. `settle` then places them all by the same
rules, whatever the order in which files were read or folders were scanned.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

from lookalike.ingest import edits
from lookalike.store import apart, files, previews, training_examples, user_annotations
from lookalike.store.catalogue import Db
from lookalike.store.user_annotations import Card, Sighting

EditVerdicts = Mapping[tuple[bytes, bytes], bool]  # by old and new digest


def possible_edits(db: Db) -> list[tuple[bytes, bytes]]:
    """The digests that `settle` may compare. That is slow, so best done with no lock held."""
    settling = _Settling(db, user_annotations.arrivals(db), {})
    pairs = set()
    for card in (
        user_annotations.get(db, id_)
        for id_ in (*user_annotations.unsettled(db), *files.cards_of_gone(db))
    ):
        for file, now in _near(db, card.seen).items():
            if pair := settling.to_compare(card, file, now):
                pairs.add(pair)
    return sorted(pairs)


def settle(db: Db, verdicts: EditVerdicts | None = None) -> int:
    """Place the cards that wait, and count the cells that gave way to a file's own.

    A card goes to its own file, and to an edit of it under its name or inode. Without its own
    file, it is passed on to a copy. Until its own file turns up, it also goes on waiting for that.
    """
    for file, card in user_annotations.of_arrivals(db):
        if user_annotations.get(db, card).seen.path != user_annotations.sighting(db, file).path:
            user_annotations.put_on(
                db, card, None
            )  # the row was moved, which is only a guess among copies
    previews.keep_needed(db)
    settling = _Settling(db, user_annotations.arrivals(db), verdicts or {})
    # Copies come second, so that each knows whether it has a card of its own.
    for card in [
        card
        for card in user_annotations.unsettled(db)
        if not settling.follow(user_annotations.get(db, card))
    ]:
        settling.pass_to_copy(user_annotations.get(db, card))
    for file, card in user_annotations.new_links(db):
        settling.give(user_annotations.get(db, card), file)
    user_annotations.mark_sought(db)
    return settling.conflicts


@dataclass
class _Settling:
    db: Db
    arrivals: set[int]
    verdicts: EditVerdicts
    conflicts: int = 0

    def follow(self, card: Card) -> bool:
        """Give a card to its own file and to an edit of that, and say whether it needs no copy."""
        db, was = self.db, card.seen
        named, near = files.with_path(db, was.path), _near(db, was)
        own = _own_file(was, near)
        if card.file:  # which can't be read, and may yet turn out to be an edit
            if own in self.arrivals and own != card.file:
                apart.copy(db, card.id, self.give(card, own))
            return True
        edit = None
        if own not in named:
            edit = next((f for f, now in near.items() if self._is_edit(card, f, now)), None)
        for file in filter(None, (edit, own)):
            heir = self.give(card, file)
            apart.copy(db, card.id, heir)
            user_annotations.set_heir(db, card.id, heir)
        if own:
            user_annotations.delete(db, card.id)
        elif edit and was.digest and not files.with_digest(db, was.digest):
            training_examples.move(db, was.digest, near[edit].digest or was.digest)
        return bool(own)

    def pass_to_copy(self, card: Card) -> None:
        """Or, with no copy, to a file of its name that can't be read."""
        db, was = self.db, card.seen
        if card.heir and not self._is_owed_to_a_copy(card):
            return

        def likelihood(file: int) -> tuple[bool, int, bool]:
            ending = shared_ending(user_annotations.sighting(db, file).path, was.path)
            return file in self.arrivals, ending, not user_annotations.held_by(db, file)

        if copies := files.with_digest(db, was.digest):
            heir = self.give(card, copy := max(copies, key=likelihood))
            for earlier in user_annotations.passed_to(
                db, [card.id]
            ):  # so that its own file gets these back
                apart.copy(db, earlier.id, card.id)
            if copy in self.arrivals:  # a move by copying. An older copy only stands in
                apart.copy(db, card.id, heir)
            user_annotations.set_heir(db, card.id, card.heir or heir)
            return
        for file in files.with_path(db, was.path) if not (card.sought or card.heir) else ():
            if not user_annotations.sighting(db, file).digest and not user_annotations.held_by(
                db, file
            ):
                user_annotations.put_on(db, card.id, file)
                files.write_words(db, [file])
                return

    def give(self, card: Card, file: int) -> int:
        """Copy a card's tags and cells to a file and its links. Gives the file's card."""
        db, names = self.db, user_annotations.all_names(self.db, file)
        theirs = [user_annotations.of(db, name) for name in names]
        if card.heir not in theirs:  # an heir has them already, less any that the user took off
            self.conflicts += max(user_annotations.copy(db, card.id, each) for each in theirs)
            files.write_words(db, names)
        return theirs[0]

    def to_compare(self, card: Card, file: int, now: Sighting) -> tuple[bytes, bytes] | None:
        """The card's digest and the file's, unless the file can't be a new edit of the card's."""
        old, new = card.seen.digest, now.digest
        if not old or not new or old == new or (card.sought and file not in self.arrivals):
            return None
        if card.heir and card.heir == user_annotations.held_by(self.db, file):
            return None
        return None if self._renumbered(old, new) else (old, new)

    def _is_edit(self, card: Card, file: int, now: Sighting) -> bool:
        if not (pair := self.to_compare(card, file, now)):
            return False
        return self.verdicts[pair] if pair in self.verdicts else edits.is_edit(self.db, *pair)

    def _is_owed_to_a_copy(self, card: Card) -> bool:
        """Whether only an edit has had the card, which may really be the next page or frame."""
        digest = card.seen.digest
        if (
            not digest
            or not card.heir
            or user_annotations.get(self.db, card.heir).seen.digest == digest
        ):
            return False
        return not card.sought or user_annotations.is_new(self.db, digest)

    def _renumbered(self, old: bytes, new: bytes) -> bool:
        """Whether two known pictures only changed names. In a burst, that looks like an edit."""
        moved = not self.arrivals.isdisjoint(files.with_digest(self.db, old))
        return moved and not user_annotations.is_new(self.db, new)


def _near(db: Db, was: Sighting) -> dict[int, Sighting]:
    """The files with the same name or inode."""
    found = (*files.with_path(db, was.path), *files.with_inode(db, was.inode))
    return {file: user_annotations.sighting(db, file) for file in found}


def _own_file(was: Sighting, near: dict[int, Sighting]) -> int | None:
    """The file with the same bytes, and the same name or else the same inode and time."""

    def evidence(file: int) -> tuple[bool, bool]:
        now = near[file]
        same_stamp = (now.inode, now.mtime) == (was.inode, was.mtime)
        return now.path == was.path and bool(was.digest), same_stamp

    same = [file for file, now in near.items() if now.digest == was.digest and any(evidence(file))]
    return max(same, key=evidence, default=None)


def shared_ending(first: bytes, second: bytes) -> int:
    """Of equal files, the one with the same name and folders is likeliest to be the same."""
    parts = (reversed(path.split(b"/")) for path in (first, second))
    return len([*takewhile(lambda pair: pair[0] == pair[1], zip(*parts, strict=False))])
