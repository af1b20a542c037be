import json
import pickle

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file, save_file

from lookalike.errors import ModelError
from lookalike.models.detr import MAX_SIDE, Detections, Detr
from lookalike.models.sources import HubError
from tests.models import samples
from tests.models.tiny import write_detr_checkpoint


@pytest.fixture
def checkpoint(tmp_path, cache):
    return write_detr_checkpoint(tmp_path / "checkpoint")


@pytest.fixture
def tiny(checkpoint):
    return Detr.open(str(checkpoint))


@pytest.fixture
def real():
    try:
        return Detr.open()
    except HubError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("name", ["tiny", "real"])
def test_scores_and_boxes_agree_with_transformers(name, request):
    model = request.getfixturevalue(name)
    with np.load(samples.DETR_REFERENCE) as reference:
        for picture, expected in zip(samples.pictures(), reference[name], strict=False):
            found = np.hstack(model.guess(picture, samples.DETR_SIDE, threads=1))
            np.testing.assert_allclose(found, expected, atol=0.005)


def test_only_the_classes_that_coco_labels_are_named(real):
    assert sum(map(bool, real.labels)) == 80
    assert real.labels[18] == "dog" and "door" not in real.labels


@pytest.mark.parametrize(
    ("mode", "size"), [("RGB", (1, 1)), ("L", (50_000, 2)), ("RGBA", (1, 9000)), ("P", (90, 60))]
)
def test_any_picture_gets_named_boxes_inside_it(tiny, mode, size):
    (found,) = tiny.detect([Image.new(mode, size, "white")], side=96, threads=1)
    assert len(found.labels) and all(tiny.labels[label] for label in found.labels)
    assert (np.diff(found.scores) <= 0).all()
    assert found.boxes.min() >= 0 and (found.boxes[:, :2] + found.boxes[:, 2:]).max() <= 1


def test_a_repeat_goes_but_a_neighbour_and_a_second_name_stay():
    scores = np.float32([[0.6, 0.3], [0.9, 0], [0.5, 0]])
    centred = np.float32([[0.51, 0.5, 0.4, 0.4], [0.5, 0.5, 0.4, 0.4], [0.8, 0.1, 0.6, 0.4]])
    found = Detections.select(scores, centred)
    assert found.labels.tolist() == [0, 0, 1]
    np.testing.assert_allclose(found.scores, [0.9, 0.5, 0.3])
    boxes = [[0.3, 0.3, 0.4, 0.4], [0.5, 0, 0.5, 0.3], [0.31, 0.3, 0.4, 0.4]]
    np.testing.assert_allclose(found.boxes, boxes, atol=1e-6)


@pytest.mark.parametrize(("score", "count"), [(0, 0), (0.005, 100)])
def test_the_list_is_between_empty_and_a_hundred(score, count):
    found = Detections.select(np.full((2, 80), score, np.float32), np.zeros((2, 4), np.float32))
    assert found.labels.shape == found.scores.shape == (count,)
    assert found.boxes.shape == (count, 4)


@pytest.mark.parametrize("side", [0, MAX_SIDE + 1])
def test_a_side_out_of_range_is_refused(tiny, side):
    with pytest.raises(ModelError, match=f"not {side}"):
        tiny.detect([Image.new("RGB", (8, 8))], side)


def test_a_model_is_built_once_and_travels(checkpoint):
    messages = []
    first = Detr.open(str(checkpoint), messages.append)
    assert Detr.open(str(checkpoint), messages.append) == pickle.loads(pickle.dumps(first))
    assert messages == ["Building the objects model"]
    assert first.labels == ("", "person", "dog", "cat", "", "car", "traffic light")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "siglip"}, "model_type is 'siglip'"),
        ({"activation_function": "gelu"}, "only ReLU"),
        ({"dilation": True}, "dilation"),
        ({"position_embedding_type": "learned"}, "learnt positions"),
        ({"id2label": {"0": "dog"}}, "names 1 classes, but the weights have 7"),
    ],
)
def test_another_kind_of_model_is_refused(checkpoint, change, cause):
    config = checkpoint / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ModelError, match=cause):
        Detr.open(str(checkpoint))


def test_another_backbone_is_refused(checkpoint):
    file = checkpoint / "model.safetensors"
    save_file({k: v for k, v in load_file(file).items() if "conv3" not in k}, file)
    with pytest.raises(ModelError, match="not a bottleneck ResNet"):
        Detr.open(str(checkpoint))
