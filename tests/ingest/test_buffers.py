"""A glTF model's buffers are part of its content."""

import json

import numpy as np
import pytest

from lookalike.ingest import scan
from lookalike.media.digests import content_digest
from lookalike.store import contents
from tests import solids
from tests.pictures import counts


def write_model(folder, uri, seed):
    """The `.gltf` has the same bytes for any seed. It is not written again if it is there."""
    points = np.random.default_rng(seed).random((12, 3), np.float32)
    tree = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": points.nbytes}],
        "buffers": [{"uri": uri, "byteLength": points.nbytes}],
    }
    (folder / uri).parent.mkdir(parents=True, exist_ok=True)
    points.tofile(folder / uri)
    if not (path := folder / "model.gltf").exists():
        path.write_text(json.dumps(tree))
    return path


def is_known(library, path):
    with library._catalogue.reading() as db:
        return contents.find(db, content_digest(path)) is not None


def test_equal_files_with_other_buffers_are_other_contents(library, photos):
    seeds = {"a": 1, "b": 1, "c": 2}
    paths = [write_model(photos / name, "a.bin", seed) for name, seed in seeds.items()]
    (linked := photos / "d").mkdir()
    (linked / "model.gltf").hardlink_to(paths[0])
    paths.append(write_model(linked, "a.bin", 3))
    assert library.index([photos], ["mesh"]).extracted == 3
    assert all(is_known(library, path) for path in paths)


@pytest.mark.parametrize("uri", ["a.bin", "data/deep/shape.glbuf"])
def test_a_buffer_that_arrives_or_changes_is_noticed(library, photos, uri):
    path = write_model(photos, uri, 1)
    (photos / uri).unlink()
    assert "is missing" in library.index([photos], ["mesh"]).skipped[0].reason
    (photos / uri).write_bytes(b"half")
    assert [each.path for each in library.index().skipped] == [path]
    write_model(photos, uri, 1)
    assert counts(library.index()) == {"added": 1, "extracted": 1}
    write_model(photos, uri, 2)
    assert counts(library.index()) == {"changed": 1, "extracted": 1} and is_known(library, path)
    (photos / uri).touch()
    assert counts(library.index()) == {"unchanged": 1}


def test_a_rescan_does_not_open_a_model_that_holds_its_own_data(library, photos, monkeypatch):
    solids.save(solids.box(), photos / "box.glb")
    library.index([photos], ["mesh"])
    monkeypatch.delattr(scan, "buffers")
    assert counts(library.index()) == {"unchanged": 1}
