import math

import pytest

from aes_lightning.core.rubric import ScoreScale, Trait
from aes_lightning.errors import InputError

LETTERS = Trait("Grade", ScoreScale(8, 10), ("B-", "B", "B+"))
LEVELS = Trait("Level", ScoreScale(1, 3), ("1 - Emerging", "2 (Developing)", "Proficient (3)"))
HALVES = Trait("score", ScoreScale(1, 5, 0.5))


def test_a_score_has_a_label_only_on_the_scale():
    scores = (8, 10.0, 7, 8.5, math.nan, None)
    assert [LETTERS.label_of(score) for score in scores] == ["B-", "B+", None, None, None, None]
    assert HALVES.label_of(3) is None


@pytest.mark.parametrize(
    ("trait", "grade", "score"),
    [
        (LETTERS, " b \u2212", 8),
        (LETTERS, 9, 9),
        (LEVELS, "1-emerging", 1),
        (LEVELS, "developing", 2),
        (LEVELS, "Proficient", 3),
        (LEVELS, "2", 2),
        (HALVES, "3,5", 3.5),
        (Trait("Note", ScoreScale(1, 3), ("3", "2", "1")), "3", 1),
    ],
)
def test_a_number_or_a_label_gives_its_score(trait, grade, score):
    assert trait.score_of(grade) == score


@pytest.mark.parametrize("grade", ["A", "", "nan", "8 9", 11, 8.5, math.nan, math.inf])
def test_a_grade_off_the_scale_is_refused(grade):
    with pytest.raises(InputError, match=r"not on the scale of Grade, which is B- to B\+"):
        LETTERS.score_of(grade)


def test_each_score_needs_a_label():
    with pytest.raises(InputError, match="2 labels for the 3 scores"):
        Trait("Grade", ScoreScale(1, 3), ("B", "A"))
