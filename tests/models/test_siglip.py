import pickle
import unicodedata

import numpy as np
import pytest

from tests.models import samples


@pytest.mark.parametrize(("name", "least", "mean"), [("tiny", 0.999, 0.999), ("real", 0.99, 0.995)])
def test_embeddings_agree_with_transformers(name, least, mean, request):
    model = request.getfixturevalue(name)
    embeddings = {
        "images": model.embed_images(samples.pictures()),
        "texts": model.embed_texts(samples.TEXTS),
    }
    with np.load(samples.REFERENCE) as reference:
        expected = {kind: reference[f"{name}_{kind}"].astype(np.float32) for kind in embeddings}
        logits = reference[f"{name}_logits"]
    for kind, rows in embeddings.items():
        assert rows.dtype == np.float32
        assert rows.shape[1] == model.dimensions
        np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
        cosines = (rows * expected[kind]).sum(axis=1)
        assert cosines.min() > least
        assert cosines.mean() > mean
    cosines = expected["images"] @ expected["texts"].T
    np.testing.assert_allclose(cosines * model.logit_scale + model.logit_bias, logits, atol=0.05)


def test_the_tiny_model_tells_pictures_apart(tiny):
    pictures = samples.pictures()
    rows = tiny.embed_images(pictures)
    smaller = tiny.embed_images([picture.reduce(2) for picture in pictures])
    assert np.triu(rows @ rows.T, 1).max() < 0.6
    assert (rows * smaller).sum(axis=1).min() > 0.95


def test_an_embedding_depends_on_neither_batch_nor_threads(tiny):
    pictures = samples.pictures()
    alone = tiny.embed_images(pictures[2:3], threads=1)
    np.testing.assert_allclose(tiny.embed_images(pictures)[2:3], alone, atol=1e-6)


def test_empty_batches_keep_their_width(tiny):
    assert tiny.embed_images([]).shape == tiny.embed_texts([]).shape == (0, tiny.dimensions)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("CAFÉ", "café"),
        (unicodedata.normalize("NFD", "café"), "café"),
        ("dog\udcff", "dog"),
        ("\ud800", ""),
        ("word " * 100 + "dog", "word " * 100 + "cat"),
    ],
)
def test_texts_are_normalised_and_cut(tiny, text, same):
    first, second = tiny.embed_texts([text, same])
    assert np.isfinite(first).all()
    np.testing.assert_array_equal(first, second)


def test_a_used_model_is_still_a_small_pickle(tiny):
    tiny.embed_texts(["a dog"])
    pickled = pickle.dumps(tiny)
    assert len(pickled) < 1000
    assert pickle.loads(pickled) == tiny


def test_heavy_packages_load_only_when_needed(tiny, checkpoint, python, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = """
import os
heavy = {"PIL", "huggingface_hub", "onnx", "onnxruntime", "safetensors", "sentencepiece"}
model = Siglip.open(sys.argv[1])
print(*sorted(heavy & set(sys.modules)))
model.embed_texts(["a dog"])
print(*sorted(heavy & set(sys.modules)), os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert python(code, checkpoint).communicate() == ("\nonnxruntime sentencepiece 1\n", "")
