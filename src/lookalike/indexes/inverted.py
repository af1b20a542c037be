"""Scoring documents through an inverted file of visual words, spread over segments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from lookalike.arrays import Array, Floats, Ids
from lookalike.indexes.hamming import popcount
from lookalike.indexes.layout import Arrays, for_rows
from lookalike.indexes.points import MOST_WORDS
from lookalike.indexes.postings import spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MATCH_BITS = 48
KERNEL = np.array([(1 - bits / 64) ** 4 * (bits <= MATCH_BITS) for bits in range(129)], np.float32)
LEAST_LENGTH = 100  # added to each document's, so that a few lucky points don't win
STOP_DOCUMENTS = 0.2  # a word in more than this share of the documents is on the stop list,
STOP_WORDS = 0.01  # if it is also in this commonest share of the words


class InvertedFile:
    """Parts arranged by `PointLayout`, as one list of documents. Dead ones count nowhere."""

    def __init__(self, parts: Sequence[Arrays], dead: Ids) -> None:
        self._parts = [(part, ~np.isin(part["items"], dead)) for part in parts]
        self.items, self.tiles, self.lengths = (
            np.concatenate([np.empty(0, np.int64), *(p[name][alive] for p, alive in self._parts)])
            for name in ("items", "tiles", "lengths")
        )

    @cached_property
    def frequencies(self) -> Ids:
        """The number of documents that have each word."""
        total = np.zeros(MOST_WORDS, np.int64)
        for part, alive in self._parts:
            total[part["words"]] += (
                part["frequencies"]
                if alive.all()
                else _count_living(part["offsets"], part["documents"], alive)
            )
        return total

    @cached_property
    def idf(self) -> Floats:
        """ln(1 + N / df), which is positive even in a library of one; 0 on the stop list."""
        used = self.frequencies[self.frequencies > 0]
        common = np.quantile(used, 1 - STOP_WORDS) if len(used) else 0
        stopped = self.frequencies > max(common, STOP_DOCUMENTS * len(self.items), 100)
        idf = np.log1p(len(self.items) / np.maximum(self.frequencies, 1))
        return np.where(stopped, 0, idf).astype(np.float32)

    def score(self, words: Ids, signatures: Array) -> Floats:
        """Hamming embedding with burst damping (Jégou, Douze and Schmid, 2008 and 2009).

        A query point and a posting of its word match with weight idf² (1 - h / 64)⁴, if their
        signatures differ in h <= 48 bits. A sum is divided by the root of how often the word is in
        the query, of how many postings one point matches in the document, and of its length.
        """
        order = np.argsort(words, kind="stable")
        order = order[self.idf[words[order]] > 0]
        words, signatures = words[order], signatures[order]
        weights = self.idf[words] ** 2 / np.sqrt(np.bincount(words)[words], dtype=np.float32)
        scores = [np.empty(0, np.float32)]
        for part, alive in self._parts:
            total = np.zeros(len(alive), np.float32)
            ranges = spans(part, words)
            _accumulate(
                part["words"],
                part["offsets"],
                for_rows(part, "documents", *ranges),
                for_rows(part, "signatures", *ranges),
                words,
                signatures,
                weights,
                total,
            )
            scores.append(total[alive])
        return np.asarray(np.concatenate(scores) / np.sqrt(self.lengths + LEAST_LENGTH), np.float32)

    @cached_property
    def counts(self) -> csr_array:
        """(documents, words) term frequencies, in memory, for scoring without signatures."""
        from scipy import sparse

        blocks = [sparse.csr_array((0, MOST_WORDS), dtype=np.float32)]
        for part, alive in self._parts:
            where = part["documents"], np.repeat(part["words"], np.diff(part["offsets"]))
            ones = np.ones(len(part["documents"]), np.float32)
            blocks.append(sparse.csr_array((ones, where), shape=(len(alive), MOST_WORDS))[alive])
        return sparse.vstack(blocks, format="csr")


@njit(cache=True, nogil=True, fastmath=True)
def _accumulate(
    words: Array,
    offsets: Array,
    documents: Array,
    signatures: Array,
    query_words: Array,
    query_signatures: Array,
    weights: Array,
    total: Array,
) -> None:
    """Add one segment's matches to `total`. The query's words ascend."""
    slot, matches = 0, np.empty(len(documents) and np.diff(offsets).max(), np.uint32)
    for point in range(len(query_words)):
        while slot < len(words) and words[slot] < query_words[point]:
            slot += 1
        if slot == len(words) or words[slot] != query_words[point]:
            continue
        low, high = query_signatures[point]
        # Few postings match, and at random, so a first pass picks them out without branching.
        found = 0
        for posting in range(offsets[slot], offsets[slot + 1]):
            bits = popcount(low ^ signatures[posting, 0]) + popcount(high ^ signatures[posting, 1])
            matches[found] = posting
            found += bits <= MATCH_BITS
        burst, count = np.float32(0), 0
        for i in range(found):
            posting = matches[i]
            bits = popcount(low ^ signatures[posting, 0]) + popcount(high ^ signatures[posting, 1])
            burst += KERNEL[bits]
            count += 1
            if i + 1 == found or documents[matches[i + 1]] != documents[posting]:
                total[documents[posting]] += weights[point] * burst / np.sqrt(np.float32(count))
                burst, count = np.float32(0), 0


@njit(cache=True, nogil=True, boundscheck=True)
def _count_living(offsets: Array, documents: Array, alive: Array) -> Array:
    counts = np.zeros(len(offsets) - 1, np.uint32)
    for slot in range(len(counts)):
        for posting in range(offsets[slot], offsets[slot + 1]):
            first = posting == offsets[slot] or documents[posting] != documents[posting - 1]
            counts[slot] += first and alive[documents[posting]]
    return counts
