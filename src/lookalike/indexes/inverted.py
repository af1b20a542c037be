"""Scoring documents through an inverted file of visual words, spread over segments.

Postings have only short signatures, so they choose a shortlist. Its stored points are then read,
and scored with their whole signatures.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.compiling import compiled
from lookalike.indexes.hamming import popcount
from lookalike.indexes.layout import Arrays, for_rows
from lookalike.indexes.points import (
    FILLER,
    MOST_WORDS,
    SHORT_BITS,
    SHORT_MASK,
    run_starts,
    shortened,
)
from lookalike.indexes.votes import Voters, idf_of, norms_of, weights_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# From an item, a tile and the tile's rows in the item's value, to those points.
Reader = Callable[[int, int, range], Array]

SHORTLIST = 512  # documents
MATCH_BITS = 7
KERNEL = ((1 - 2 * np.arange(MATCH_BITS + 1) / SHORT_BITS) ** 4).astype(np.float32)
MOST_POSTINGS = 40_000_000  # that one query reads
SEEK_POSTINGS = 100  # that could be read in the time that it takes to reach a word in a segment
CACHE_LINE = 16  # postings


class InvertedFile:
    """Parts arranged by `PointLayout`, as one list of documents. Dead ones count nowhere."""

    def __init__(self, parts: Sequence[Arrays], dead: Ids) -> None:
        self._parts = [(part, ~np.isin(part["items"], dead)) for part in parts]
        self.items, self.tiles, self._starts, self._lengths = (
            np.concatenate([np.empty(0, np.int64), *(p[name][alive] for p, alive in self._parts)])
            for name in ("items", "tiles", "starts", "lengths")
        )
        self._norms = norms_of(self._lengths)

    @cached_property
    def frequencies(self) -> Ids:
        """The number of documents that have each word."""
        total = np.zeros(MOST_WORDS, np.int64)
        for part, alive in self._parts:
            total += part["frequencies"]
            if not alive.all():
                words, documents = _decode(part["offsets"], part["postings"], ~alive)
                first = run_starts(words) | run_starts(documents)
                total -= np.bincount(words[first], minlength=MOST_WORDS)
        return total

    @cached_property
    def idf(self) -> Floats:
        return idf_of(self.frequencies, len(self.items))

    def score(
        self,
        words: Ids,
        signatures: Array,
        read: Reader,
        choices: Ids | int = 0,
        allowed: Array | None = None,
    ) -> Floats:
        """Each document's votes, or 0 if it is not `allowed`.

        Those beyond the shortlist follow it, in the order of their estimates.
        """
        rows = np.arange(len(self.items)) if allowed is None else np.flatnonzero(allowed)
        scores = np.zeros(len(self.items), np.float32)
        if len(rows) > SHORTLIST:
            scores = self.estimate(words, signatures, choices)
            if allowed is not None:
                scores *= allowed
            best = np.argpartition(-(scores if allowed is None else scores[rows]), SHORTLIST)
            rows = np.sort(rows[best[:SHORTLIST]])
        columns = (self.items, self.tiles, self._starts, self._lengths)
        documents = [
            read(item, tile, range(start, start + length))
            for item, tile, start, length in zip(*(c[rows].tolist() for c in columns), strict=True)
        ]
        votes = Voters(documents, words).score(words, signatures, self.idf)
        if votes.any() and scores.any():
            scores *= votes[votes > 0].min() / scores.max()
        scores[rows] = votes
        return scores

    def estimate(self, words: Ids, signatures: Array, choices: Ids | int = 0) -> Floats:
        """Each document's votes by short signatures. A query point votes for it once at most.

        `choices` is 0 where a word is its point's nearest, 1 where it is the next, and so on.
        """
        asked = self._affordable(words, choices)
        weights = weights_of(words, self.idf)[asked]
        words, short = words[asked], shortened(signatures)[asked]
        scores = [np.empty(0, np.float32)]
        for part, alive in self._parts:
            offsets, total = part["offsets"], np.zeros(len(alive), np.float32)
            starts, stops = offsets[words], offsets[words + 1]
            postings = for_rows(part, "postings", starts, stops)
            _fetch(postings, starts, stops)
            _accumulate(postings, starts, stops, short, weights, total)
            scores.append(total[alive])
        return np.asarray(np.concatenate(scores) / self._norms)

    @cached_property
    def counts(self) -> csr_array:
        """(documents, words) term frequencies, in memory, for scoring without signatures."""
        from scipy import sparse

        blocks = [sparse.csr_array((0, MOST_WORDS), dtype=np.float32)]
        for part, alive in self._parts:
            words, documents = _decode(part["offsets"], part["postings"], alive)
            entries = np.ones(len(words), np.float32), (documents, words)
            blocks.append(sparse.csr_array(entries, shape=(len(alive), MOST_WORDS))[alive])
        return sparse.vstack(blocks, format="csr")

    def _affordable(self, words: Ids, choices: Ids | int) -> Ids:
        """The rows of the words to look up, in order of word.

        Past `MOST_POSTINGS`, those go that cost the most for their chance of holding the match:
        common words, and a point's later choices.
        """
        costs = self.frequencies[words] + SEEK_POSTINGS * len(self._parts)
        rows = np.argsort(costs * (choices + 1) ** 2, kind="stable")
        rows = rows[self.idf[words[rows]] > 0]
        rows = rows[np.cumsum(costs[rows]) - costs[rows] < MOST_POSTINGS]
        return rows[np.argsort(words[rows], kind="stable")]


@compiled(nogil=True)
def _fetch(postings: Array, starts: Array, stops: Array) -> int:
    """Bring ranges of postings into the processor's cache. The result only keeps the reads.

    Reads with no work between them overlap, where the comparisons would wait for each in turn.
    """
    rows, count = np.empty(np.sum((stops - starts) // CACHE_LINE + 2), np.uint32), 0
    for point in range(len(starts)):
        for row in range(starts[point], stops[point] + CACHE_LINE - 1, CACHE_LINE):
            rows[count] = min(row, len(postings) - 1)
            count += 1
    total = 0
    for row in rows[: count if len(postings) else 0]:
        total += postings[row]
    return total


@compiled(nogil=True, fastmath=True)
def _accumulate(
    postings: Array, starts: Array, stops: Array, signatures: Array, weights: Array, total: Array
) -> None:
    """Add to `total` each query point's best match in each document of one segment."""
    most = (stops - starts).max() if len(starts) else 0
    documents, distances = np.empty(most, np.uint32), np.empty(most, np.uint8)
    for point, signature in enumerate(signatures):
        # Few postings match, and at random, so a first pass picks them out without branching.
        document, found = np.uint64(0), np.uint64(0)
        for posting in postings[starts[point] : stops[point]]:
            gap, bits = (
                np.uint64(posting >> SHORT_BITS),
                popcount((posting ^ signature) & SHORT_MASK),
            )
            document += gap
            documents[found], distances[found] = document, bits
            found += np.uint64((bits <= np.uint64(MATCH_BITS)) & (gap != np.uint64(FILLER)))
        best = np.float32(0)
        for i in range(np.int64(found)):
            before = best if i and documents[i] == documents[i - 1] else np.float32(0)
            best = max(before, KERNEL[distances[i]])
            total[documents[i]] += weights[point] * (best - before)


@compiled(nogil=True, boundscheck=True)
def _decode(offsets: Array, postings: Array, wanted: Array) -> tuple[Array, Array]:
    """The word and the document of each posting of the wanted documents."""
    words, documents = np.empty(len(postings), np.uint16), np.empty(len(postings), np.uint32)
    count = 0
    for word in range(len(offsets) - 1):
        document = np.int64(0)
        for row in range(offsets[word], offsets[word + 1]):
            gap = np.int64(postings[row] >> SHORT_BITS)
            document += gap
            if gap != FILLER and wanted[document]:
                words[count], documents[count] = word, document
                count += 1
    return words[:count], documents[:count]
