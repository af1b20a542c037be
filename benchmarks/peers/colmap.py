"""COLMAP's image retrieval: default SIFT, a vocabulary tree, spatial verification, all cores.

colmap.py train PHOTOS TREE
colmap.py rank TREE TASK.json
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pycolmap

SUFFIXES = {".jpg", ".jpeg", ".png"}
TRAINING_PHOTOS = 100
WORDS = 16384
ITERATIONS = 4
VERIFIED = 20
RESULTS = 500


def pictures(folder, root):
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    return sorted(path.relative_to(root).as_posix() for path in paths)


def extract(root, names, scratch):
    pycolmap.extract_features(scratch / "features.db", root, names)
    return pycolmap.Database.open(scratch / "features.db")


def train(scratch, photos, tree):
    names = pictures(photos, photos)
    names = names[:: max(1, len(names) // TRAINING_PHOTOS)][:TRAINING_PHOTOS]
    with extract(photos, names, scratch) as features:
        found = [features.read_descriptors(i.image_id) for i in features.read_all_images()]
    data = np.concatenate([descriptors.to_float().data for descriptors in found])
    # A small folder cannot fill every word.
    options = pycolmap.VisualIndex.BuildOptions(
        num_visual_words=min(WORDS, len(data) // 8), num_iterations=ITERATIONS, num_rounds=1
    )
    index = pycolmap.VisualIndex.create(128, 64)
    index.build(options, pycolmap.FeatureDescriptorsFloat(found[0].type, data))
    index.write(tree)


def fill(tree, features, ids, out):
    index, options = pycolmap.VisualIndex.read(tree), pycolmap.VisualIndex.IndexOptions()
    for i in ids:
        # Stored as affine frames, but taken as scale and angle: the same thing for default SIFT.
        x, y, cos, _, sin, _ = features.read_keypoints(i).T
        frames = np.column_stack([x, y, np.hypot(cos, sin), np.arctan2(sin, cos)])
        keypoints = pycolmap.keypoints_from_matrix(frames)
        index.add(options, i, keypoints, features.read_descriptors(i).to_float())
    index.prepare()
    index.write(out)


def copy(source, target, ids):
    camera = target.write_camera(source.read_all_cameras()[0])
    for i in ids:
        image = pycolmap.Image(name=str(i), camera_id=camera, image_id=i)
        target.write_image(image, use_image_id=True)
        target.write_keypoints(i, source.read_keypoints(i))
        target.write_descriptors(i, source.read_descriptors(i))


def retrieve(index, features, member, ids, count, verify):
    # VisualIndex.query returns nothing to Python, so the pair generator asks for us.
    options = pycolmap.VocabTreePairingOptions(
        vocab_tree_path=index,
        num_images=count,
        num_images_after_verification=count if verify else 0,
    )
    with pycolmap.Database.open(":memory:") as queries:
        # It indexes whatever its database holds when it is made, and crashes on an empty one:
        # start with a picture that the index has already, and put the queries in afterwards.
        copy(features, queries, [member])
        generator = pycolmap.VocabTreePairGenerator(options, queries, ids)
        copy(features, queries, [i for i in ids if i != member])
        found = {i: [] for i in ids}
        for query, result in generator.all_pairs():
            found[query].append(result)
    return found


def rank(scratch, tree, task_file):
    task, root, index = json.loads(task_file.read_text()), task_file.parent, scratch / "index.bin"
    began = time.perf_counter()
    collection = {name for folder in task["collection"] for name in pictures(root / folder, root)}
    queries = sorted({query["like"] for query in task["queries"]})
    with extract(root, sorted(collection.union(queries)), scratch) as features:
        ids = {image.name: image.image_id for image in features.read_all_images()}
        extracted = time.perf_counter()
        members = [i for name, i in ids.items() if name in collection]
        fill(tree, features, members, index)
        indexed = time.perf_counter()
        asked = [ids[name] for name in queries]
        best = retrieve(index, features, members[0], asked, VERIFIED, verify=True)
        verified = time.perf_counter()
        # COLMAP verifies all that it returns, so the rest of a ranking takes a second pass.
        rest = retrieve(index, features, members[0], asked, RESULTS, verify=False)
    names = {i: name for name, i in ids.items()}
    rankings = {
        names[i]: [names[j] for j in dict.fromkeys(best[i] + rest[i])][:RESULTS] for i in asked
    }
    ended = time.perf_counter()
    print(
        f"seconds: extract {extracted - began:.2f}, index {indexed - extracted:.2f}, "
        f"verified pass {verified - indexed:.2f}, second pass {ended - verified:.2f}",
        file=sys.stderr,
    )
    print(json.dumps({"seconds": ended - began, "rankings": rankings}))


if __name__ == "__main__":
    pycolmap.logging.minloglevel = pycolmap.logging.WARNING
    with tempfile.TemporaryDirectory() as folder:
        {"train": train, "rank": rank}[sys.argv[1]](Path(folder), *map(Path, sys.argv[2:]))
