"""The assignment's column is found, or asked for. It is never a total or another item."""

import pytest

from aes_lightning.core.rubric import Rubric, Trait
from aes_lightning.errors import ChoiceError, InputError
from aes_lightning.intake.columns import has_essays, named_column
from tests.intake.gradebooks import CANVAS, GRADEBOOKS, SIX, book_of, example
from tests.tables import read, typed

BLACKBOARD = (
    "Username,Weighted Total [Total Pts: up to 0 Score] |1,Total [Total Pts: up to 6 Score] |2,"
    "Essay 1 [Total Pts: 6 Score] |3\njavery,,4,4"
)
BRIGHTSPACE = (
    "Username,Essay 1 Points Grade <Numeric MaxPoints:6>,Essay 1 Weighted Grade <Numeric>,"
    "Essays Subtotal Numerator,End-of-Line Indicator\n#javery,4,2,4,#"
)


def opened(source):
    return book_of(source) if "\n" in source else example(source)


def guessed(source, title, *traits, taken=(None, None)):
    rubric = Rubric(tuple(Trait(name, SIX.scale) for name in traits or ["Grade"]))
    return list(opened(source).guess_trait_columns(rubric, title, {}, taken).values())


@pytest.mark.parametrize(
    ("source", "title", "column"),
    [
        ("moodle-course-export.csv", "Essay 2", "Assignment: Essay 2 (Real)"),
        ("blackboard-grade-center.xls", "essay #2", "Essay 2 [Total Pts: 100 Score] |112"),
        ("teams-grades-out-of-100.csv", "Essay 2", "Essay 2"),
        ("moodle-scale-worksheet.csv", "Any name", "Grade"),
        ("sakai-grades.csv", "Any name", "grade"),
        (CANVAS, "Essay 1", "Essay 1 (41)"),
        (CANVAS, "Essay 10", "Essay 10 (42)"),
        ("Student,ID,Section,Essay (9),Final Score\nJo,1,a,,3", "Essay", "Essay (9)"),
        (BRIGHTSPACE, "Essay 1", "Essay 1 Points Grade <Numeric MaxPoints:6>"),
        ("Name,Essay 10,Essay 1 (out of 6),Grade\nJo,3,,4", "Essay 1", "Essay 1 (out of 6)"),
        ("Name,Essay 1 score,Essay 1 comments\nJo,,", "Essay 1", "Essay 1 score"),
        ("Name,Class,Year,Mark /6,Comment\nJo,8b,8,,", "Essay 1", "Mark /6"),
        (
            "Username,Quiz: In total (Real),A total (Real)\njo,,",
            "In total",
            "Quiz: In total (Real)",
        ),
        ("Name,ID,Email\nJo,17,j@x.org", "Essay 1", ""),
    ],
)
def test_a_sure_column_is_taken(source, title, column):
    assert guessed(source, title) == [column]


@pytest.mark.parametrize(
    ("source", "title"),
    [
        ("moodle-course-export.csv", "Persuasion"),
        ("moodle-course-export.csv", "Course total"),
        ("blackboard-grade-center.xls", "Essay"),
        ("brightspace-grades.csv", "Essay 2"),
        ("teams-grades-out-of-100.csv", "Essay 3"),
        (CANVAS, "Essay"),
        (CANVAS, "Essays"),
        (CANVAS.replace("Essay 10", "Essay 1"), "Essay 1"),
        (BLACKBOARD, "Total"),
        (BRIGHTSPACE, "Essays"),
        ("Name,Essay 10\nJo,3", "Essay 1"),
        ("Name,Essay 1.5\nJo,", "Essay 1"),
        ("Name,Essay 1 (draft)\nJo,3", "Essay 1"),
        ("Name,Essay 2 pt 1\nJo,3", "Essay 1"),
        ("Name,Total\nJo,3", "Essay 1"),
        ("Name,Quiz,Grade\nJo,3,B", "Essay 1"),
        ("Name,Essay 1,Total points\nJo,3,3", "Essay 2"),
    ],
)
def test_any_other_is_a_question(source, title):
    with pytest.raises(ChoiceError, match=f"is for '{title}'"):
        guessed(source, title)


def test_the_question_offers_only_assignments():
    with pytest.raises(ChoiceError) as asked:
        guessed(CANVAS, "Persuasion")
    assert asked.value.choice.among == ("Essay 1 (41)", "Essay 10 (42)", "Essay 1 draft (43)")


def test_traits_have_the_columns_of_their_names():
    text = "Name,Ideas /6,Style,Total\nJo,3,4,7"
    assert guessed(text, "A", "Total", "Ideas", "Style", "Voice") == [
        "Total",
        "Ideas /6",
        "Style",
        "",
    ]
    assert guessed(text, "A", "Style") == ["Style"]


def test_a_sheet_of_essays_has_its_own_grades():
    text = "id,essay,Total score\n1,Some words.,3"
    assert guessed(text, "Essay 1", taken=(1, 0)) == ["Total score"]


@pytest.mark.parametrize(
    ("other", "name"),
    [("Essay 10", "Essay 1"), ("Essay 1.5", "Essay 1"), ("Essay II", "Essay I"), ("Q1b", "Q1")],
)
def test_a_numbered_name_is_no_beginning_of_another(other, name):
    with pytest.raises(InputError, match="has no column"):
        named_column(book_of(f"Name,{other}\nJo,3").table, name)


def test_moodles_scale_is_never_the_essays():
    assert not has_essays(example("moodle-scale-worksheet.csv").table, None, by_name_only=False)


def test_training_takes_a_gradebooks_only_item_and_never_a_total(tmp_path):
    essays = typed(tmp_path, "Username,essay\njavery,Some words.\n")
    teams = "First Name,Last Name,Email Address,Essay 1 (a),Points,Feedback\nJo,A,javery@x.org,4,6,"
    for text in (BLACKBOARD, BRIGHTSPACE, teams):
        assert read(essays, grades=typed(tmp_path, text, "b.csv")).traits[0].startswith("Essay 1 ")
    totalled = typed(tmp_path, "Username,Essay 1,Essay 2,Total\njavery,3,4,7\n", "b.csv")
    for book in (totalled, GRADEBOOKS / "moodle-course-export.csv"):
        with pytest.raises(ChoiceError, match="holds the scores"):
            read(essays, grades=book)
