"""Derive the codebooks of `aggregate` from the vocabulary that ships in the package.

    ./run python tools/make_codebooks.py

The vocabulary's 65,536 words stand in for the descriptors that trained it. They lack the spread
within each word's cell, which the vocabulary records, so that is added to every covariance. Sizes
are such that no value takes much over 16 KB. Name the result in `features/aggregate.py`.
"""

import hashlib

import faiss
import numpy as np
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from lookalike.descriptors.aggregates import nearest
from lookalike.descriptors.sift import UNIT
from lookalike.features.keypoints import GENERIC, Keypoints

AXES, VLAT_AXES = 64, 32
BAG_WORDS, VLAD_WORDS, VLAT_WORDS, GAUSSIANS = 4096, 128, 16, 64


def cluster(rows, count, rounds=20):
    kmeans = faiss.Kmeans(rows.shape[1], count, niter=rounds, seed=1, min_points_per_centroid=1)
    kmeans.train(np.ascontiguousarray(rows))
    return kmeans.centroids


def derive(vocabulary):
    words = vocabulary.centres[vocabulary.leaves].astype(np.float32) / UNIT
    lost_variance = float(vocabulary.spread / UNIT) ** 2 * np.pi / 2  # from a mean absolute value
    pca = PCA(AXES, svd_solver="covariance_eigh").fit(words)
    rows = pca.transform(words)

    narrow = rows[:, :VLAT_AXES]
    vlat_centres = cluster(narrow, VLAT_WORDS)
    cells = nearest(narrow, vlat_centres)
    covariances = np.array([np.cov(narrow[cells == cell].T) for cell in range(VLAT_WORDS)])

    mixture = GaussianMixture(
        GAUSSIANS, covariance_type="diag", reg_covar=lost_variance, tol=0.01, random_state=0
    ).fit(rows)
    arrays = {
        "mean": pca.mean_,
        "axes": pca.components_.T,
        "bag_centres": cluster(rows, BAG_WORDS, rounds=6),
        "vlad_centres": cluster(rows, VLAD_WORDS),
        "vlat_centres": vlat_centres,
        "vlat_covariances": covariances + lost_variance * np.eye(VLAT_AXES),
        "weights": mixture.weights_,
        "means": mixture.means_,
        "deviations": np.sqrt(mixture.covariances_),
    }
    return {name: array.astype("<f2") for name, array in arrays.items()}


if __name__ == "__main__":
    arrays = derive(Keypoints().tree)
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()
    file = GENERIC.with_name(f"codebooks-{digest[:12]}.npz")
    np.savez_compressed(file, **arrays)
    print(file.name)
