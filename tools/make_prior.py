"""Write the mean embedding of a folder of assorted photos, which calibrates scores.

    ./run python tools/make_prior.py PHOTOS

The shipped one is of 500 ImageNet photos (Deng and others, 2009), each of another class.
"""

import sys
from pathlib import Path

import numpy as np

from lookalike.features.semantic import PRIORS, Semantic
from lookalike.search.examples import Example

if __name__ == "__main__":
    feature = Semantic()
    pictures = (Example(path).part(feature.resolution)[0] for path in Path(sys.argv[1]).iterdir())
    vectors = [feature.extract([picture])[0] for picture in pictures]
    name = feature.recipe.replace("/", "-")
    np.save(PRIORS / f"{name}.npy", np.mean(vectors, axis=0, dtype=np.float32))
