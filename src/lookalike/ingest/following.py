"""Making what the user said of a file follow its picture.

Scans, merges and the like only take cards off files. `settle` then places them all by the same
rules, whatever the order in which files were read or folders were scanned.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from lookalike.ingest import edits
from lookalike.store import apart, cards, files, marks, previews
from lookalike.store.cards import Card, Sighting
from lookalike.store.catalogue import Db


def settle(db: Db) -> int:
    """Place the cards that wait, and count the cells that gave way to a file's own.

    A card goes to its own file, and to an edit of it under its name or inode. If there is neither,
    it is passed on to a copy. Until its own file turns up, it also goes on waiting for that.
    """
    for file, card in cards.of_arrivals(db):
        if cards.get(db, card).seen.path != cards.sighting(db, file).path:
            cards.put_on(db, card, None)  # the row was moved, which is only a guess among copies
    previews.keep_needed(db)
    settling = _Settling(db, cards.arrivals(db))
    # Copies come second, so that each knows whether it has a card of its own.
    for card in [card for card in cards.unsettled(db) if not settling.follow(cards.get(db, card))]:
        settling.pass_to_copy(cards.get(db, card))
    for file, card in cards.new_links(db):
        settling.give(cards.get(db, card), file)
    cards.mark_sought(db)
    return settling.conflicts


@dataclass
class _Settling:
    db: Db
    arrivals: set[int]
    conflicts: int = 0

    def follow(self, card: Card) -> bool:
        """Give a card to its own file and to an edit of that, and say whether there was either."""
        db, was = self.db, card.seen
        named = files.with_path(db, was.path)
        near = {f: cards.sighting(db, f) for f in (*named, *files.with_inode(db, was.inode))}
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
            cards.set_heir(db, card.id, heir)
        if own:
            cards.delete(db, card.id)
        elif edit and was.digest and not files.with_digest(db, was.digest):
            marks.move(db, was.digest, near[edit].digest or was.digest)
        return bool(own or edit)

    def pass_to_copy(self, card: Card) -> None:
        """Or, with no copy, to a file of its name that can't be read."""
        db, was = self.db, card.seen
        if card.heir:
            return

        def likelihood(file: int) -> tuple[bool, int, bool]:
            ending = shared_ending(cards.sighting(db, file).path, was.path)
            return file in self.arrivals, ending, not cards.held_by(db, file)

        if copies := files.with_digest(db, was.digest):
            heir = self.give(card, copy := max(copies, key=likelihood))
            for earlier in cards.passed_to(db, [card.id]):  # so that its own file gets these back
                apart.copy(db, earlier.id, card.id)
            if copy in self.arrivals:  # a move by copying. An older copy only stands in
                apart.copy(db, card.id, heir)
            cards.set_heir(db, card.id, heir)
            return
        for file in files.with_path(db, was.path) if not card.sought else ():
            if not cards.sighting(db, file).digest and not cards.held_by(db, file):
                cards.put_on(db, card.id, file)
                files.write_words(db, [file])
                return

    def give(self, card: Card, file: int) -> int:
        """Copy a card's tags and cells to a file and its links. Gives the file's card."""
        db, names = self.db, cards.all_names(self.db, file)
        theirs = [cards.of(db, name) for name in names]
        if card.heir not in theirs:  # an heir has them already, less any that the user took off
            self.conflicts += max(cards.copy(db, card.id, each) for each in theirs)
            files.write_words(db, names)
        return theirs[0]

    def _is_edit(self, card: Card, file: int, now: Sighting) -> bool:
        old, new = card.seen.digest, now.digest
        if not old or not new or old == new or (card.sought and file not in self.arrivals):
            return False
        if card.heir and card.heir == cards.held_by(self.db, file):
            return False
        return not self._renumbered(old, new) and edits.is_edit(self.db, old, new)

    def _renumbered(self, old: bytes, new: bytes) -> bool:
        """Whether two known pictures only changed names. In a burst, that looks like an edit."""
        moved = not self.arrivals.isdisjoint(files.with_digest(self.db, old))
        return moved and not cards.is_new(self.db, new)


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
