"""The planner, with a feature and a scorer that it has never seen."""

import subprocess
import sys
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import ClassVar

import numpy as np
import pytest
from PIL import Image

from lookalike import features
from lookalike.features import plugins
from lookalike.features.base import Feature
from lookalike.features.color import Color
from lookalike.indexes.vectors import VectorLayout
from lookalike.media.kinds import PICTURES
from lookalike.media.picture import Resolution
from lookalike.search.rankings import Ranking
from lookalike.search.scorers.base import Role, Scored, Scorer, scorer_of
from tests.conftest import InProcess
from tests.pictures import save


@dataclass(frozen=True)
class Brightness(Feature):
    name: ClassVar[str] = "brightness"
    scorer: ClassVar[str] = "brightness.BrightnessScorer"
    answers: ClassVar[tuple[str, ...]] = ("text", "like")
    kinds: ClassVar[tuple[str, ...]] = PICTURES
    recipe: ClassVar[str] = "brightness/1"
    resolution: ClassVar[Resolution] = Resolution(long=32)
    layout: ClassVar[VectorLayout] = VectorLayout(in_place=False)

    def extract(self, pictures, threads=0):
        return [np.array([np.mean(p.image) / 255], self.layout.dtype) for p in pictures]


class BrightnessScorer(Scorer):
    def score(self, request, part):
        vectors = request.searcher.vectors(self.feature)
        scores = vectors.take(np.arange(len(vectors.items)))[:, 0]
        return [Scored(Ranking(vectors.items, scores, {"brightness": scores}))]


@pytest.fixture
def greys(tmp_path, monkeypatch):
    module = ModuleType("brightness")
    module.BrightnessScorer = BrightnessScorer
    monkeypatch.setitem(sys.modules, "lookalike.search.scorers.brightness", module)
    monkeypatch.setitem(features.REGISTRY, "brightness", Brightness)
    for level in (20, 120, 220):
        save(Image.new("RGB", (40, 40), (level,) * 3), tmp_path / "greys" / f"{level}.png")
    with InProcess(tmp_path / "library") as library:
        library.index([tmp_path / "greys"], ["brightness", "color"])
        yield library, tmp_path / "greys" / "20.png"


def test_a_new_scorer_answers_text(greys):
    hits = greys[0].search("bright")
    assert [hit.score for hit in hits] == pytest.approx(np.array([220, 120, 20]) / 255, abs=0.01)


@pytest.mark.parametrize(
    ("role", "counted"),
    [
        (Role.SOLE, {"brightness"}),
        (Role.LEAD, {"brightness", "color"}),
        (Role.JOIN, {"brightness", "color"}),
        (Role.FALLBACK, {"color"}),
        (Role.RERANK, {"color"}),
    ],
)
def test_its_role_decides_whose_scores_count(greys, monkeypatch, role, counted):
    library, dark = greys
    monkeypatch.setattr(BrightnessScorer, "role", role)
    assert set(library.search(like=dark)[0].explain) == counted


def test_it_can_give_a_notice(greys, monkeypatch):
    library, dark = greys
    assert library.search(like=dark).notice is None
    monkeypatch.setattr(BrightnessScorer, "notice", lambda self, request: "Too dark.")
    assert library.search(like=dark).notice == "Too dark."


def test_a_plug_in_keeps_the_parts_that_its_base_answers():
    @dataclass(frozen=True)
    class Tint(Color):
        name: ClassVar[str] = "tint"

    entry = SimpleNamespace(name="tint", dist=None, module="tints", load=lambda: Tint)
    assert "palette" in plugins.load(entry).answers


@pytest.mark.parametrize("name", features.REGISTRY)
def test_a_feature_has_a_scorer_just_if_it_answers_a_part(name):
    feature = features.parse(name)
    assert bool(feature.scorer) == bool(feature.answers)
    assert not feature.scorer or scorer_of(feature).feature is feature


def test_text_loads_only_the_scorers_that_answer_it():
    program = """
import sys
from lookalike import features
from lookalike.search import answers, planner
answers.Request(None, None, [features.parse(name) for name in features.DEFAULTS]).scorers("text")
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    scorers = {name.rpartition(".")[2] for name in loaded if ".search.scorers." in name}
    assert scorers == {"base", "embedding", "reranking", "rocchio", "semantic", "sketches"}
    assert not loaded & {"cv2", "numba"}
