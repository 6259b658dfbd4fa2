"""`fit` holds a class to the task of its graded essays."""

import pytest

import aes_lightning
from aes_lightning.text.readings import READINGS
from tests.running import sample_rows
from tests.scoring.test_odd_essays import on_subject

pytestmark = pytest.mark.slow


def test_sixty_on_another_task_are_flagged_and_not_learned(tmp_path, monkeypatch):
    rows, others = sample_rows()[:89], on_subject(0, 70)
    essays = [*(row["essay"] for row in rows), "<p></p>", *others[:60]]

    def fitted(graded):
        scores = [row["overall"] for row in rows[:graded]] + [None] * (150 - graded)
        return aes_lightning.fit(essays, scores, model="length", cache_dir=tmp_path)

    fitted(30)
    with monkeypatch.context() as patched:
        patched.setitem(READINGS, "prose", lambda text: pytest.fail("An essay was read again."))
        scorer = fitted(31)
    assert all("off_topic" in result.flags for result in scorer.score(others))
    assert sum("off_topic" in result.flags for result in scorer.score(essays[:89])) <= 5
