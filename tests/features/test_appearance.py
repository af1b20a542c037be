import numpy as np
import pytest
from PIL import Image

from lookalike.features.appearance import Appearance
from lookalike.features.base import MetricFeature, TextFeature, VectorFeature
from lookalike.indexes.vectors import Vectors
from lookalike.media.picture import Picture
from lookalike.models.sources import HubError
from tests.models.tiny import write_dino_checkpoint
from tests.pictures import picture, poster


@pytest.fixture
def tiny(tmp_path, tiny_model):
    """With LOOKALIKE_MODEL set, which is for another model."""
    return Appearance(str(write_dino_checkpoint(tmp_path / "dino")))


def values(feature, images):
    return feature.extract([Picture(image, image.size) for image in images])


def odds(feature, images, example):
    part = feature.layout.arrange(np.arange(len(images)), values(feature, images))
    space = feature.space(Vectors([part], np.empty(0, np.int64)))
    return feature.example_odds(space.cosines(space.directions(values(feature, [example])))[0])


def test_it_compares_examples_only(tiny):
    assert isinstance(tiny, VectorFeature) and not isinstance(tiny, TextFeature | MetricFeature)


def test_the_recipe_follows_the_weights(tiny, tmp_path):
    same, other = (write_dino_checkpoint(tmp_path / str(seed), seed) for seed in (0, 1))
    assert Appearance(str(same)).recipe == tiny.recipe != Appearance(str(other)).recipe


def test_odd_pictures_match_themselves_in_a_library_of_one(tiny):
    for image in (picture(0, (1, 1)), picture(1, (32, 1024)), Image.new("RGB", (50, 50))):
        assert odds(tiny, [image], image) > 0


def test_calibration_in_a_library_of_three():
    feature = Appearance()
    try:
        feature.prepare(None)
    except HubError as error:
        pytest.skip(str(error))
    images = [poster(0), Image.radial_gradient("L"), Image.new("RGB", (300, 400), "white")]
    example = images[0].crop((20, 20, 280, 220))
    assert (odds(feature, images, example) > 0).tolist() == [True, False, False]
