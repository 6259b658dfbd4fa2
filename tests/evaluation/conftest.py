import pytest


@pytest.fixture
def no_charts(monkeypatch):
    """They are most of a report's time, and the tests of runs draw them."""
    monkeypatch.setattr("aes_lightning.evaluation.report.page._chart", lambda *_: "")
