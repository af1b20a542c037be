"""From scored items to the files that hold them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from lookalike.geometry import Box
from lookalike.indexes.layout import Floats, Ids
from lookalike.media.metadata import Metadata
from lookalike.retrieval.filters import Condition
from lookalike.store import folders
from lookalike.store.catalogue import Db
from lookalike.store.coverage import Coverage
from lookalike.store.files import Stamp, State

GOOD = 0.5


@dataclass(frozen=True)
class Hit:
    path: Path
    score: float  # from 0 to 1
    good: bool
    start: float | None = None
    end: float | None = None
    page: int | None = None
    box: Box | None = None
    outline: tuple[tuple[float, float], ...] | None = None  # of a verified object, in the picture
    inliers: int | None = None  # matched points that bear it out
    homography: tuple[tuple[float, ...], ...] | None = None  # from the query's pixels to the hit's
    explain: dict[str, float] = field(default_factory=dict, compare=False)  # each feature's score
    size: tuple[int, int] = (0, 0)
    metadata: Metadata = field(default_factory=Metadata)
    offline: bool = False  # the file can't be reached just now
    item: int = field(default=0, compare=False)


class Hits(list[Hit]):
    """Best first. `coverage` is None unless the library is unfinished."""

    def __init__(self, hits: Iterable[Hit] = (), coverage: Coverage | None = None) -> None:
        super().__init__(hits)
        self.coverage = coverage


def best(db: Db, items: Ids, scores: Floats, condition: Condition, limit: int) -> list[Hit]:
    """Equal scores keep the order of `items`."""
    order = np.argsort(-scores, kind="stable")
    step = min(limit, 1000)
    batches = (order[start : start + step] for start in range(0, len(order), step))
    scored = (dict(zip(items[b].tolist(), scores[b].tolist(), strict=True)) for b in batches)
    hits = (hit for batch in scored for hit in _resolve(db, batch, condition))
    return list(islice(hits, min(limit, 1 << 40)))


def _resolve(db: Db, scores: Mapping[int, float], condition: Condition) -> Iterator[Hit]:
    roots = {root.id: root for root in folders.roots(db)}
    # CROSS JOIN makes SQLite start from these few items, whatever the filters are.
    sql = f"""SELECT item.id, device, inode, root, path, state, size, mtime, page, width, height,
                     taken, latitude, longitude, camera, caption, keywords
              FROM (SELECT key, value FROM json_each(?)) AS wanted
              CROSS JOIN item ON item.id = wanted.value
              CROSS JOIN file INDEXED BY file_content USING (content)
              WHERE {condition.sql} ORDER BY wanted.key, device, inode, file.id"""
    rows = db.execute(sql, (json.dumps(list(scores)), *condition.parameters)).fetchall()
    for _, of_item in groupby(rows, key=lambda row: row[0]):
        copies = []
        for _, of_file in groupby(of_item, key=lambda row: row[1:3]):
            names = []
            for (
                item,
                _,
                _,
                root,
                relative,
                state,
                size,
                mtime,
                page,
                width,
                height,
                *facts,
            ) in of_file:
                path, score = roots[root].join(relative), scores[item]
                names.append(
                    Hit(
                        path,
                        score,
                        good=score >= GOOD,
                        page=page,
                        size=(width, height),
                        metadata=_metadata(*facts),
                        offline=_is_offline(path, (size, mtime), State(state)),
                        item=item,
                    )
                )
            copies.append(_preferred(names)[0])
        yield from _preferred(copies)


def _preferred(hits: list[Hit]) -> list[Hit]:
    """What can be reached first, and real names before links."""
    if len(hits) > 1:
        hits.sort(
            key=lambda hit: (hit.offline, os.path.realpath(hit.path) != str(hit.path), hit.path)
        )
    return hits


def _is_offline(path: Path, known: tuple[int, int], state: State) -> bool:
    try:
        # Another disk may have a file of the same name, and ours may be back since the last scan.
        return Stamp.of(path.stat())[:2] != known and state == State.OFFLINE
    except OSError:
        return True


def _metadata(
    taken: str | None, lat: float | None, lon: float | None, camera: str, caption: str, words: str
) -> Metadata:
    return Metadata(
        datetime.fromisoformat(taken) if taken else None,
        None if lat is None or lon is None else (lat, lon),
        camera,
        caption,
        tuple(json.loads(words)),
    )
