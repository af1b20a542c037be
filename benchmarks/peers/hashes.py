"""`imagehash` on some folders: the distance between the perceptual hashes of each near pair."""

import json
import sys
from itertools import combinations
from pathlib import Path

import imagehash
from PIL import Image

if __name__ == "__main__":
    paths = sorted(path for folder in sys.argv[1:] for path in Path(folder).iterdir())
    hashes = {str(path): int(str(imagehash.phash(Image.open(path))), 16) for path in paths}
    pairs = ((a, b, (hashes[a] ^ hashes[b]).bit_count()) for a, b in combinations(hashes, 2))
    print(json.dumps([pair for pair in pairs if pair[2] <= 16]))
