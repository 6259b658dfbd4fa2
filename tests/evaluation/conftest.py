import pytest


@pytest.fixture
def no_charts(monkeypatch):
    """Leave out the charts, which take most of a report's time. The tests of runs draw them."""
    monkeypatch.setattr("aes_lightning.evaluation.report.page._chart", lambda *_: "")
