import pickle

import numpy as np
import pytest

from lookalike.errors import ModelError
from lookalike.models.dino import Dino
from lookalike.models.sources import HubError
from tests.models import samples
from tests.models.tiny import write_dino_checkpoint


@pytest.fixture
def checkpoint(tmp_path, cache):
    return write_dino_checkpoint(tmp_path / "checkpoint")


@pytest.fixture
def tiny(checkpoint):
    return Dino.open(str(checkpoint))


@pytest.fixture
def real():
    try:
        return Dino.open()
    except HubError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(("name", "least", "mean"), [("tiny", 0.999, 0.999), ("real", 0.99, 0.995)])
def test_embeddings_agree_with_transformers(name, least, mean, request):
    model = request.getfixturevalue(name)
    rows = model.embed_images(samples.pictures())
    assert rows.dtype == np.float32 and rows.shape[1] == model.dimensions
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    with np.load(samples.DINO_REFERENCE) as reference:
        cosines = (rows * reference[name]).sum(axis=1)
    assert cosines.min() > least
    assert cosines.mean() > mean


def test_the_tiny_model_tells_pictures_apart(tiny):
    pictures = samples.pictures()
    rows = tiny.embed_images(pictures)
    smaller = tiny.embed_images([picture.reduce(2) for picture in pictures])
    assert np.triu(rows @ rows.T, 1).max() < 0.7
    assert (rows * smaller).sum(axis=1).min() > 0.95


def test_a_model_is_built_once_and_travels(checkpoint):
    messages = []
    first = Dino.open(str(checkpoint), messages.append)
    assert Dino.open(str(checkpoint), messages.append) == pickle.loads(pickle.dumps(first))
    assert messages == ["Building the appearance model"]
    assert first.embed_images([]).shape == (0, first.dimensions)


def test_a_download_and_the_remedy_when_there_is_none(hub, tiny, python):
    code = """
from lookalike.models.dino import Dino
print(Dino.open("test/tiny").identity)
Dino.open("test/absent")
"""
    output, error = python(code).communicate(timeout=30)
    assert output == f"{tiny.identity}\n"
    assert "set appearance(model=...) to" in error.splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", '{"model_type": "siglip"}', "model_type is 'siglip'"),
        ("config.json", '{"model_type": "dinov2", "hidden_act": "relu"}', "only GELU"),
        ("preprocessor_config.json", "{}", "no setting 'crop_size'"),
        ("preprocessor_config.json", '{"crop_size": {"height": 8}}', "does not fit"),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1", "model.safetensors is"),
    ],
)
def test_a_wrong_file_is_named(checkpoint, cache, name, content, cause):
    (checkpoint / name).write_text(content)
    with pytest.raises(ModelError, match=cause):
        Dino.open(str(checkpoint))
    assert not list(cache.rglob("manifest.json"))
