"""A quiz's zeros are a question, and a 0 in an ordinary table is a score."""

import pytest

from aes_lightning.errors import ChoiceError
from tests.intake.gradebooks import book_of, cells, fill
from tests.tables import graded, read, save, typed, verb

FORMS = "Timestamp,Email Address,Score,essay\n" + "".join(
    f"10/6/2025,p{n}@x.org,{0 if n < 7 else 1 + n % 4} / 4,Answer number {n}.\n" for n in range(40)
)
CANVAS = "name,id,attempt,8801: Why?,4.0,n correct,score\n" + "".join(
    f"P {n},{7000 + n},1,It is so for at least these {n} good reasons.,{n // 7 % 5}.0,0,1\n"
    for n in range(35)
)


@pytest.mark.parametrize(("text", "rows"), [(FORMS, 40), (CANVAS, 35)], ids=["Forms", "Canvas"])
def test_several_are_a_question_with_two_answers(tmp_path, text, rows):
    path = typed(tmp_path, text)
    with pytest.raises(ChoiceError, match="7 answers have '0") as asked:
        read(path)
    assert asked.value.choice == ("zeros", ("scores", "ungraded"))
    assert [essay.scores for essay in read(path, zeros="scores").essays].count((0,)) == 7
    dataset = read(path, zeros="ungraded")
    assert (len(dataset.essays), len(dataset.ungraded)) == (rows - 7, 7)


def test_train_asks_and_the_option_answers(tmp_path):
    path = typed(tmp_path, FORMS)
    with pytest.raises(ChoiceError, match="with --zeros"):
        verb("train", path, "--model", "ridge", "-o", tmp_path / "run")
    assert "Essays: 33\n" in verb("check", path, "--zeros", "ungraded")


def test_other_zeros_are_scores(tmp_path):
    assert len(read(save(tmp_path / "a.csv", graded([0, 0, 0, 1, 2]))).essays) == 5
    unanswered = "essay,score\n,0 / 4\n,0 / 4\nNo.,0 / 4\nYes.,3 / 4\n"
    assert [essay.scores for essay in read(typed(tmp_path, unanswered)).essays] == [(0,), (3,)]


@pytest.mark.parametrize(("zeros", "cell"), [("ungraded", "5"), ("scores", "0 / 6")])
def test_ungraded_ones_are_filled(zeros, cell):
    book = book_of("Name,Score\nAl,0 / 6\nBo,3 / 6\n")
    assert cells(fill(book, "Quiz", {"Al": 5}, zeros=zeros))[1][1] == cell
