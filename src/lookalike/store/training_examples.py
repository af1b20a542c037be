"""Examples that teach concepts. Each is a row of `mark`, and classifiers are made from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from lookalike.store import files, user_annotations, videos
from lookalike.store.catalogue import Db, scalar

WHOLE = -1  # the position of an example that is all of a content


@dataclass(frozen=True)
class TrainingExample:
    wanted: bool
    digest: bytes
    position: int
    thumbnail: bytes
    values: Mapping[int, bytes]  # by recipe

    @property
    def subject(self) -> tuple[bytes, int]:
        return self.digest, self.position


def save(db: Db, concept: str, example: TrainingExample) -> None:
    """Store an example, in place of any earlier one of the same item."""
    sql = f"DELETE FROM mark WHERE concept = ? AND digest = ? AND ? IN (position, {WHOLE})"
    db.execute(sql, (concept, example.digest, example.position))
    sql = """INSERT INTO mark (concept, wanted, digest, position, thumbnail)
             VALUES (?, ?, ?, ?, ?) RETURNING id"""
    id_ = scalar(
        db, sql, concept, example.wanted, example.digest, example.position, example.thumbnail
    )
    db.executemany(
        "INSERT INTO mark_value VALUES (?, ?, ?)", ((id_, *pair) for pair in example.values.items())
    )
    for file in files.with_digest(db, example.digest):
        user_annotations.of(db, file)  # which follows it through edits


def of(db: Db, concept: str) -> list[TrainingExample]:
    sql = """SELECT id, wanted, digest, position, thumbnail FROM mark
             WHERE concept = ? ORDER BY digest, position"""
    values = "SELECT recipe, data FROM mark_value WHERE mark = ?"
    return [
        TrainingExample(bool(wanted), digest, position, thumbnail, dict(db.execute(values, (id_,))))
        for id_, wanted, digest, position, thumbnail in db.execute(sql, (concept,)).fetchall()
    ]


def listed(db: Db, concept: str) -> list[tuple[bytes, int, bool, bytes]]:
    """The digest, position, label and thumbnail of each example, the wanted first."""
    sql = """SELECT digest, position, wanted, thumbnail FROM mark
             WHERE concept = ? ORDER BY wanted DESC, id"""
    return db.execute(sql, (concept,)).fetchall()


def remove(db: Db, concept: str, digest: bytes, position: int) -> None:
    sql = "DELETE FROM mark WHERE concept = ? AND digest = ? AND position = ?"
    db.execute(sql, (concept, digest, position))


def items(db: Db, concept: str) -> dict[int, bool]:
    """The library's items that are marked, and whether each is wanted. A shot is marked whole."""
    sql = f"""SELECT item.id, wanted, mark.position = {WHOLE} FROM mark JOIN content USING (digest)
              JOIN item ON item.content = content.id AND mark.position IN (item.position, {WHOLE})
              WHERE concept = ? ORDER BY mark.id"""
    return {
        each: bool(wanted)
        for item, wanted, whole in db.execute(sql, (concept,)).fetchall()
        for each in ([item] if whole else videos.items_in_shot(db, item))
    }


def move(db: Db, old: bytes, new: bytes) -> None:
    """Move a digest's examples to another, except where that has one of its own."""
    db.execute("UPDATE OR IGNORE mark SET digest = ? WHERE digest = ?", (new, old))


def erase(db: Db, digests: Iterable[bytes]) -> None:
    """Delete the examples of those of these digests that no content has."""
    sql = "DELETE FROM mark WHERE digest = ? AND digest NOT IN (SELECT digest FROM content)"
    db.executemany(sql, zip(digests))


def counts(db: Db) -> dict[str, tuple[int, int]]:
    """Each concept's wanted and unwanted examples."""
    sql = "SELECT concept, sum(wanted), sum(NOT wanted) FROM mark GROUP BY concept"
    return {concept: (wanted, unwanted) for concept, wanted, unwanted in db.execute(sql)}


def delete(db: Db, concept: str) -> int:
    return db.execute("DELETE FROM mark WHERE concept = ?", (concept,)).rowcount
