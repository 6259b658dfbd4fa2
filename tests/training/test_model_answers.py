"""Fits that have a model answer or marking points, with the stand-in for the entailment model."""

from dataclasses import replace

import pytest

import aes_lightning
from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import MarkingPoint, Question
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import StatedScale
from aes_lightning.training.fitting import fit
from aes_lightning.training.pool import read_answers
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_from

POINTS = (MarkingPoint("The water evaporates.", 2), MarkingPoint("Salt crystals remain."))
QUESTION = Question(model_answers=("The water evaporates, and salt crystals remain.",))
GRADED = {
    "The water evaporates and salt crystals remain in the dish.": 3,
    "Salt crystals remain after the water evaporates.": 3,
    "In the sun the water evaporates.": 2,
    "We saw that salt crystals remain.": 1,
    "We used a filter and a funnel.": 0,
    "By shaking the jar for a while.": 0,
}
BOTH = "All the water evaporates. Then we waited. Only salt crystals remain."
DENYING = "The water does not evaporate, and salt crystals do not remain."
UNGRADED = [BOTH, DENYING, "I do not know.", "We poured it through a screen.", ""]


def settings_of(*overrides):
    return compose_settings(["model=hybrid", "protocol=cv", *overrides])


def fit_to(question, settings, graded=GRADED, ungraded=UNGRADED):
    essays = [Essay(text, text, (Grade("score", score),)) for text, score in graded.items()]
    dataset = Dataset("the quiz", essays, ("score",), {}, (StatedScale(0, 3, 1),))
    rest = [Essay(str(number), text) for number, text in enumerate(ungraded)]
    return fit(task_from(replace(dataset, ungraded=rest, question=question), settings), settings)


def findings(results):
    return [("contradicts" in result.flags, result.points) for result in results]


@pytest.mark.parametrize("question", [QUESTION, Question(points=POINTS)])
def test_a_fit_its_saved_scorer_and_no_grade_at_all_find_the_same(question, tmp_path):
    settings = settings_of()
    fitted = fit_to(question, settings)
    both, denying, unknown, other, blank = fitted.ungraded
    assert [flagged for flagged, _ in findings(fitted.ungraded)] == [0, 1, 0, 0, 0]
    assert both.score > other.score
    assert (unknown.score, blank.score) == (0, None)
    assert [found.point for found in both.points] == list(range(len(question.points)))
    assert denying.points == unknown.points == ()

    fitted.scorer.save(tmp_path)
    scorer = aes_lightning.load(tmp_path)
    alone = [scorer.score([text])[0] for text in UNGRADED]
    assert [r.raw for r in alone] == pytest.approx([r.raw for r in fitted.ungraded], abs=1e-5)
    before_grading = read_answers(UNGRADED, settings.for_question(question))
    assert findings(alone) == findings(fitted.ungraded) == findings(before_grading)
