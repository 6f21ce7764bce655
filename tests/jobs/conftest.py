import sys

import pytest

import howdah.runs.reading  # noqa: F401  It makes jobkit importable.


@pytest.fixture(autouse=True)
def _usual_excepthook(monkeypatch):
    """jobkit replaces it for the life of a task."""
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
