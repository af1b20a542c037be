"""The rule that a skipped test fails in CI."""

from pathlib import Path

import pytest

TESTS = """import pytest

@pytest.mark.parametrize("reason", [
    "needs a GPU",
    "Can't download the model a/b (403 Forbidden). Connect to the internet.",
    "Can't download the model a/b (module 'hub' has no attribute 'url'). Connect to the internet.",
    "Chromium is not on PATH",
])
def test_it(reason):
    pytest.skip(reason)
"""


@pytest.mark.parametrize(
    "ci, outcomes", [("", {"skipped": 4}), ("true", {"skipped": 2, "failed": 2})]
)
def test_only_a_missing_gpu_or_a_refused_model_is_excused(pytester, monkeypatch, ci, outcomes):
    monkeypatch.setenv("CI", ci)
    pytester.makeconftest((Path(__file__).parents[1] / "conftest.py").read_text())
    pytester.makepyfile(TESTS)
    pytester.runpytest_inprocess().assert_outcomes(**outcomes)
