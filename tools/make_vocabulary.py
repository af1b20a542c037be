"""Train the vocabulary that ships in the package, from a folder of assorted photos.

    ./run python tools/make_vocabulary.py PHOTOS

The shipped one is of 500 ImageNet photos (Deng and others, 2009), each of another class. Warped and
mirrored views give 65,536 words enough descriptors. Name the result in `features/keypoints.py`.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from lookalike.descriptors.sift import difference_of_gaussians, mirrored
from lookalike.indexes.vocabulary import train

OUT = Path(__file__).parents[1] / "src/lookalike/features/data"
VIEWS = 4


def descriptors(seed, path):
    chance, grey = np.random.default_rng(seed), cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    found = []
    for view in range(VIEWS):
        stretch = chance.uniform(0.7, 1.25, 2) if view else np.ones(2)
        size = np.maximum(grey.shape[::-1] * stretch * 500 / max(grey.shape), 8).astype(int)
        image = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        if view:
            shear = np.array([[1, chance.uniform(-0.25, 0.25), 0], [0, 1, 0]])
            image = cv2.warpAffine(image, shear, size, borderMode=cv2.BORDER_REFLECT)
        points = difference_of_gaussians(image, 1000)
        found += [points.descriptors, mirrored(points, size[0]).descriptors]
    return np.concatenate(found)


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).iterdir())
    with ThreadPoolExecutor(2) as threads:
        rows = np.concatenate(list(threads.map(descriptors, range(len(paths)), paths)))
    vocabulary = train(rows, words=65_536, branching=256)
    vocabulary.save(OUT / f"vocabulary-{vocabulary.digest}.npz")
    print(f"{len(vocabulary):,} words from {len(rows):,} descriptors: {vocabulary.digest}")
