import pytest

from tests.conftest import InProcess


@pytest.fixture
def library(tmp_path):
    """Indexes by colour alone, which needs no model."""
    with InProcess(tmp_path / "library") as opened:
        (empty := tmp_path / "empty").mkdir()
        opened.index([empty], ["color"])
        yield opened


@pytest.fixture
def load(library, tmp_path):
    """Imports the text of a CSV."""

    def load(text, key="file", **options):
        (tmp_path / "table.csv").write_text(text, "utf-8")
        return library.import_metadata(tmp_path / "table.csv", key, **options)

    return load
