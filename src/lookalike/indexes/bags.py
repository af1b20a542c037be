"""Classic scores for bags of visual words, which use no signatures.

Each takes (documents, words) counts and the query's words, and gives a score for each document.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from lookalike.arrays import Floats, Ids


def tfidf_cosine(counts: sparse.csr_array, words: Ids, idf: Floats) -> Floats:
    """Video Google's (Sivic and Zisserman, 2003)."""
    documents = counts.multiply(idf).tocsr()
    query = np.bincount(words, minlength=len(idf)) * idf
    lengths = np.sqrt(documents.power(2).sum(axis=1)) * np.linalg.norm(query)
    return np.asarray(documents @ query / np.maximum(lengths, 1e-12), np.float32)


def hierarchical_l1(counts: sparse.csr_array, words: Ids, ancestors: Sequence[Ids]) -> Floats:
    """1 - |q - d| / 2, over the words and their ancestors (Nistér and Stewénius, 2006).

    Each of `ancestors` gives every word's node at one level. Nodes weigh ln((N + 1) / df), which is
    positive even in a library of one, and next to nothing for an ancestor that every document has.
    """
    leaves, nodes = np.tile(np.arange(len(ancestors[0])), len(ancestors)), np.concatenate(ancestors)
    paths = sparse.csr_array(
        (np.ones(len(nodes), np.float32), (leaves, nodes)), shape=(counts.shape[1], nodes.max() + 1)
    ).sign()
    documents = counts @ paths
    frequencies = documents.sign().sum(axis=0)
    weights = np.log((counts.shape[0] + 1) / np.maximum(frequencies, 1)) * (frequencies > 0)
    query = np.bincount(words, minlength=counts.shape[1]) @ paths * weights
    documents = documents.multiply(weights).tocsr()
    documents.data /= np.repeat(np.maximum(documents.sum(axis=1), 1e-12), np.diff(documents.indptr))
    # For vectors that sum to one, that is the sum of their minima.
    documents.data = np.minimum(documents.data, query[documents.indices] / max(query.sum(), 1e-12))
    return np.asarray(documents.sum(axis=1), np.float32)


def normalised_votes(counts: sparse.csr_array, words: Ids) -> Floats:
    """Each query point shares one vote among the postings of its word, and a document's votes are
    divided by its number of points (Schindler, Brown and Szeliski, 2007).
    """
    votes = np.bincount(words, minlength=counts.shape[1]) / np.maximum(counts.sum(axis=0), 1)
    return np.asarray(counts @ votes / np.maximum(counts.sum(axis=1), 1), np.float32)
