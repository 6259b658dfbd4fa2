"""Answers that get the lowest score, whatever a model makes of them."""

import pytest

from aes_lightning.core.rubric import NO_QUESTION, Question
from aes_lightning.scoring.no_marks import why_no_marks
from aes_lightning.text.readings import READINGS

QUESTION = Question(task="Why does the bulb light?")
read = READINGS["prose"]


@pytest.mark.parametrize(
    "text", ["I don\u2019t know.", "IDK", "Sorry, I have no idea!", "i dont get the question", "??"]
)
def test_saying_that_one_does_not_know_is_no_answer(text):
    assert why_no_marks(read(text), QUESTION) == "it gives no answer"
    assert why_no_marks(read(text), NO_QUESTION) is None
    assert why_no_marks(read(text), Question(model_answers=("I cannot know.",))) is None


@pytest.mark.parametrize(
    "text", ["No.", "I don't know, maybe the circuit is closed.", "You cannot know.", "-", "<", ""]
)
def test_any_attempt_is_left_to_the_model(text):
    assert why_no_marks(read(text), QUESTION) is None
