"""Reading a quiz's table into its questions, answers and marks."""

import csv

import pytest

from aes_lightning.core.rubric import MarkingPoint
from aes_lightning.errors import ChoiceError, InputError, Notes
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.model_answers import read_model_answers
from aes_lightning.intake.questions import read_exports
from aes_lightning.intake.quiz import read_quiz
from aes_lightning.io.tables import TABLE_SUFFIXES, read_table
from tests.io.making import ONE, THREE, TWO
from tests.tables import INPUTS, save

QUIZZES = INPUTS / "quizzes"
NAMES = ["Ana Silva", "Ben Okafor", "Chloe Martin", "Dev Patel"]
TASKS = [
    "Why does a puddle dry up on a sunny day?",
    "Which gas do plants take in?",
    "Explain why a metal spoon feels colder than a wooden one.",
]
WITH_MARKS = [
    *("google-forms-scores", "microsoft-forms", "canvas", "blackboard-by-question"),
    *("blackboard-by-user", "plain-wide", "plain-long"),
]
WITHOUT_MARKS = ["google-forms-sheet", "moodle-responses"]
WHY = ["It is warm in the sun", "The wind blows it away", "The water turns to vapour"]
HOW = ["Heat moves through it", "It has cold inside it", "It conducts much better"]


def rows_of(name):
    with (QUIZZES / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def quiz_in(path, **keys):
    return read_quiz(read_table(path), **keys)


@pytest.fixture
def quiz_of(tmp_path):
    return lambda rows, **keys: quiz_in(save(tmp_path / "quiz.csv", rows), **keys)


def marks(quiz, name):
    return [a.grades[0].value for a in quiz.answers if a.prompt == name and a.text]


def gist(quiz):
    answers = [(a.name, a.prompt, a.text, a.grades[0].value) for a in quiz.answers]
    return [(q.name, q.highest, q.is_marked) for q in quiz.questions], answers


@pytest.mark.parametrize("name", WITH_MARKS + WITHOUT_MARKS)
def test_each_export_gives_the_same_quiz(name):
    quiz = quiz_in(QUIZZES / f"{name}.csv")
    assert [question.name for question in quiz.questions] == ["Q1", "Q2", "Q3"]
    assert [q.question.task.partition(":")[0] for q in quiz.questions] == TASKS
    assert [(a.name, a.prompt) for a in quiz.answers] == [
        (student, f"Q{number}") for number in (1, 2, 3) for student in NAMES
    ]
    assert [a.text for a in quiz.answers[9:11]] == ["Metal has more cold in it than wood does.", ""]
    assert len({answer.student for answer in quiz.answers}) == 4
    assert quiz.per_student == 3
    # Canvas and Microsoft Forms have 0 for these, which nobody has graded.
    assert marks(quiz, "Q3") == [None] * 3
    if name in WITH_MARKS:
        assert (marks(quiz, "Q1"), marks(quiz, "Q2")) == ([2, 1, 2, 2], [1, 0, 1, 1])
        assert [question.is_marked for question in quiz.questions] == [False, True, False]
        highest = [None] * 3 if name == "microsoft-forms" else [2, 1, 3]
        assert [question.highest for question in quiz.questions] == highest
    else:
        assert not any(answer.grades[0].written for answer in quiz.answers)


@pytest.mark.parametrize("name", WITH_MARKS + WITHOUT_MARKS)
def test_the_way_that_it_is_saved_changes_nothing(tmp_path, name):
    header, *rows = rows_of(name)
    expected = gist(quiz_in(QUIZZES / f"{name}.csv"))
    spaced = [["Science 8B, week 6"], [], header, rows[0], [""] * len(header), *rows[1:], []]
    for path in (
        save(tmp_path / "semicolons.csv", [header, *rows], delimiter=";"),
        save(tmp_path / "tabs.tsv", [[f" {h.upper()} " for h in header], *rows], delimiter="\t"),
        save(tmp_path / "title.csv", spaced),
        save(tmp_path / "title.xlsx", spaced),
    ):  # fmt: skip
        assert gist(quiz_in(path)) == expected, path.name


def test_a_platforms_marks_follow_their_question_wherever_they_are(quiz_of):
    rows = rows_of("google-forms-scores")
    marks_last = sorted(range(len(rows[0])), key=lambda column: "[Score]" in rows[0][column])
    assert gist(quiz_of([[row[c] for c in marks_last] for row in rows])) == gist(quiz_of(rows))


def test_a_row_with_no_student_leaves_a_list_a_quiz(quiz_of):
    rows = rows_of("plain-long")
    rows[2][0] = ""
    assert len(quiz_of(rows).answers) == 12


def test_right_answers_come_from_a_column_or_a_row():
    _, choice, _ = quiz_in(QUIZZES / "moodle-responses.csv").questions
    assert choice.question.model_answers == ("Carbon dioxide",)
    first, _, last = quiz_in(QUIZZES / "plain-wide.csv").questions
    assert first.question.model_answers == ("The water evaporates.",)
    assert [point.marks for point in last.question.points] == [1, 2]


def test_no_table_of_essays_is_a_quiz():
    paths = [p for p in INPUTS.rglob("*") if p.suffix in TABLE_SUFFIXES and p.parent != QUIZZES]
    assert len(paths) > 25
    assert [path.name for path in paths if quiz_in(path)] == []


@pytest.mark.parametrize(
    "header",
    [
        ["Name", "What is the title of your essay?", "Paste your essay in this box", "Score"],
        ["Name", "Q1", "Q2", "Score"],
        ["Name", "Question", "Answer", "Score"],
    ],
)
def test_an_essay_with_short_details_is_no_quiz(quiz_of, header):
    essays = [f"{text} {ONE} {TWO} {THREE}" for text in WHY]
    assert quiz_of([header, *zip(["Al", "Al", "Bo"], HOW, essays, "123", strict=True)]) is None


@pytest.mark.parametrize(
    "headings",
    [
        ["Q1", "Q1 mark", "Q2", "Q2 mark"],
        ["Answer 1", "Score 1", "Answer 2", "Score 2"],
        ["Question 1", "Points", "Question 2", "Points"],
        ["q1_answer", "q1_score", "q2_answer", "q2_score"],
        ["Puddles", "Puddles mark", "Spoons", "Spoons mark"],
        ["Q1", "Q1 (/2)", "Q2", "Q2 (/3)"],
        ["Name the cause of this", "Score", "Mark the reason, and say why", "Score.1"],
    ],
)
def test_a_teachers_own_headings(quiz_of, headings):
    rows = zip(["Al", "Bo", "Cy"], WHY, "102", HOW, ["3", "0", ""], "402", strict=True)
    quiz = quiz_of([["Name", *headings, "Total"], *rows])
    assert [marks(quiz, question.name) for question in quiz.questions] == [[1, 0, 2], [3, 0, None]]


def test_marks_may_follow_all_the_answers_but_a_total_is_nobodys(quiz_of):
    rows = list(zip(["Al", "Bo", "Cy"], WHY, HOW, "102", strict=True))
    quiz = quiz_of([["Name", TASKS[0], TASKS[2], "Q1 mark"], ["Out of", "2", "3", ""], *rows])
    assert (marks(quiz, "Q1"), marks(quiz, "Q2")) == ([1, 0, 2], [None] * 3)
    assert [question.highest for question in quiz.questions] == [2, 3]
    assert marks(quiz_of([["Name", "Q1", "Q2", "Score"], *rows]), "Q2") == [None] * 3


def test_details_in_another_language_are_no_questions(quiz_of):
    header = ["Zeitstempel", "Wie heißt du?", "Klasse", "Warum trocknet sie?", "Warum ist er kalt?"]
    rows = [["16.10.2025 09:10", NAMES[n], "8B", WHY[n], HOW[n]] for n in range(3)]
    assert [q.question.task for q in quiz_of([header, *rows]).questions] == header[3:]


@pytest.mark.parametrize("name", ["google-forms-scores", "microsoft-forms", "canvas"])
@pytest.mark.parametrize("task", ["Period (s)", "Time", "Answer", f"{TASKS[2]}2"])
def test_what_a_platform_gives_points_for_is_a_question_whatever_its_heading(quiz_of, name, task):
    header, *rows = rows_of(name)
    quiz = quiz_of([[heading.replace(TASKS[0], task) for heading in header], *rows])
    assert [question.question.task for question in quiz.questions] == [task, *TASKS[1:]]
    assert marks(quiz, "Q1") == [2, 1, 2, 2]


@pytest.mark.parametrize(
    ("task", "answers"),
    [
        ("Explain negative feedback", WHY),
        ("Name a scientist who studied cells.", NAMES),
        ("When is the solstice?", ["21/06/2026"] * 3),
        ("12 x 3", ["36", "15", "36"]),
    ],
)
def test_a_question_that_looks_like_a_detail_is_kept(quiz_of, task, answers):
    rows = zip(["Al", "Bo", "Cy"], WHY, answers, HOW, strict=False)
    assert len(quiz_of([["Name", TASKS[0], task, TASKS[2]], *rows]).questions) == 3


def test_a_column_that_is_passed_over_is_named(tmp_path):
    rows = [["Name", TASKS[0], TASKS[2], "Results"], *zip(NAMES, WHY, HOW, WHY, strict=False)]
    read_quiz(table := read_table(save(tmp_path / "quiz.csv", rows)))
    assert "Not taken for questions: 'Results'." in table.notes[-1].text


def test_a_long_answer_among_short_ones_with_points_is_a_quiz(quiz_of):
    header, *rows = rows_of("canvas")
    for row, short in zip(rows, ["It dries", "It sinks", "The sun", "Hot air"], strict=True):
        row[7], row[11] = short, f"{short} {ONE} {TWO} {THREE}"
    assert len(quiz_of([header, *rows]).questions) == 3


def test_marks_from_another_table_are_those_of_the_attempt_that_counts(tmp_path):
    def read(responses, grades):
        paths = save(tmp_path / "responses.csv", responses), save(tmp_path / "grades.csv", grades)
        return read_exports(paths[:1], Columns(), Notes(), gradebook=paths[1])

    responses, grades = rows_of("moodle-responses"), rows_of("moodle-grades")
    for rows in (responses, grades):
        rows.insert(2, [*rows[1][:5], "15 October 2025  9:10 AM", *rows[2][6:]])
    assert marks(read(responses, grades), "Q1") == [2, 1, 2, 2]
    drawn = responses[3]
    drawn[8:11], drawn[14:17] = drawn[14:17], drawn[8:11]
    with pytest.raises(InputError, match="were set different questions"):
        read(responses, grades)


def test_zeros_among_marks_are_asked_about(quiz_of):
    rows = rows_of("canvas")
    rows[1][12] = "3.0"
    with pytest.raises(ChoiceError, match="2 answers to Q3 have 0"):
        quiz_of(rows)
    assert marks(quiz_of(rows, zeros="scores"), "Q3") == [3, 0, 0]
    ungraded = quiz_of(rows, zeros="ungraded")
    assert (marks(ungraded, "Q3"), marks(ungraded, "Q2")) == ([3, None, None], [1, 0, 1, 1])
    rows[4][12] = ""
    assert marks(quiz_of(rows), "Q3") == [3, 0, None]


def test_the_answer_about_zeros_is_only_for_the_questions_in_doubt(quiz_of):
    rows = rows_of("canvas")
    assert marks(quiz_of(rows, zeros="scores"), "Q3") == [0] * 3
    rows[2][8] = "0.0"
    quiz = quiz_of(rows, zeros="scores")
    assert (marks(quiz, "Q1"), marks(quiz, "Q3")) == ([2, 0, 2, 2], [None] * 3)


def test_the_user_may_choose_the_columns_of_answers():
    path = QUIZZES / "google-forms-sheet.csv"
    quiz = quiz_in(path)
    assert quiz.columns == TASKS
    assert "Which class are you in?" in quiz.other_columns
    chosen = ["Which class are you in?", TASKS[2]]
    assert [q.question.task for q in quiz_in(path, chosen=chosen).questions] == chosen


def test_the_last_attempt_counts(quiz_of):
    header, first, *others = rows_of("canvas")
    later = [*first[:6], "2025-10-17 08:00:00 UTC", "It boils away at once.", *first[8:]]
    empty = [*first[:6], "2025-10-18 08:00:00 UTC", *["", "0.0"] * 3, "0", "3", "0.0"]
    quiz = quiz_of([header, empty, later, first, *others])
    assert len(quiz.answers) == 12
    assert quiz.answers[0].text == "It boils away at once."


def test_questions_in_each_students_own_order_are_known_by_their_text(quiz_of):
    header, first, *others = rows_of("blackboard-by-user")
    others[0][3:9], others[0][15:21] = others[0][15:21], others[0][3:9]
    assert gist(quiz_of([header, first, *others])) == gist(quiz_of(rows_of("blackboard-by-user")))


def test_a_later_file_keeps_the_names_of_known_questions(quiz_of):
    known = quiz_in(QUIZZES / "canvas.csv").questions
    header, _, late, *_ = rows_of("canvas")
    header[7], header[11] = "9001: What is a new question like?", header[7]
    quiz = quiz_of([header, late], known=known)
    assert [question.name for question in quiz.questions] == ["Q4", "Q2", "Q1"]
    assert marks(quiz, "Q2") == [0]


def test_a_garbled_mark_names_its_cell(quiz_of):
    rows = rows_of("plain-wide")
    rows[2][3] = "01-Feb"
    with pytest.raises(InputError, match=r"line \d: the mark for 'Why does a puddle.* a date"):
        quiz_of(rows)


@pytest.mark.parametrize(
    ("typed", "answers", "points"),
    [
        ("It evaporates.", ["It evaporates."], []),
        ("It evaporates.\nOR\n\nOR It dries.", ["It evaporates.", "It dries."], []),
        ("It needs (1) light and (2) water", ["It needs (1) light and (2) water"], []),
        ("It ended (1945)\nf(2)", ["It ended (1945)", "f(2)"], []),
        ("Boils at: 100", ["Boils at: 100"], []),
        ("Warm (1); it evaporates [2 marks].", [], [("Warm", 1), ("it evaporates", 2)]),
        ("Any two of:\n• Sun\n• Wind - 0,5 marks", [], [("Sun", 1), ("Wind", 0.5)]),
        ("1. Sun (2)\n1 mark: Wind\nIt evaporates", ["It evaporates"], [("Sun", 2), ("Wind", 1)]),
        (" \n-", [], []),
    ],
)
def test_model_answers_and_points_as_they_are_typed(typed, answers, points):
    question = read_model_answers(typed)
    assert question.model_answers == tuple(answers)
    assert question.points == tuple(MarkingPoint(*point) for point in points)
