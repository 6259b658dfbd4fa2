"""A quiz, from its export to its totals. No scorer is needed here."""

from pathlib import Path

import pytest

from aes_lightning.errors import InputError
from aes_lightning.workbench.assignments import change_setup, create_quiz, delete_assignment
from aes_lightning.workbench.concerns import mark_read
from aes_lightning.workbench.finishing import digest_of, finish
from aes_lightning.workbench.records import ConflictError, concern_key
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.students import join_essay, name_essay
from tests.workbench.bench import DISCLOSURE, Bench, canvas_gradebook, table, text_of
from tests.workbench.quiz_class import GAS, ICE, PUDDLE, SPOON, address, forms_export, total_of

EXPORTS = Path(__file__).parents[1] / "inputs/quizzes"
THREE = (PUDDLE, GAS, SPOON)
STUDENTS = range(7, 11)


@pytest.fixture
def quiz(bench):
    bench.add("quiz.csv", forms_export(THREE, STUDENTS))
    return bench


def mark_all(quiz, questions=THREE):
    for question, asked in zip(quiz.questions, questions, strict=True):
        for stored in question.essays:
            if stored.characters and not stored.is_graded:
                question.mark(stored.essay.id, str(asked.marks.get(stored.essay.text, 0)))


def totals(students=STUDENTS, questions=THREE):
    return {address(student): str(total_of(questions, student)) for student in students}


def change(bench, **changes):
    old = bench.assignment
    answers = changes.pop("answers", None)
    change_setup(
        bench.store, bench.id, old.setup.changed(**changes), old.setup_version, None, answers
    )


@pytest.mark.parametrize(
    "name", ["canvas", "google-forms-scores", "microsoft-forms", "blackboard-by-question"]
)
def test_each_platforms_export_is_one_assignment_that_keeps_its_marks(bench, name):
    highest = [{"name": f"Q{n}", "high": high} for n, high in enumerate((2, 1, 3), start=1)]
    bench.add("quiz.csv", (EXPORTS / f"{name}.csv").read_bytes(), highest)
    assert bench.assignment.setup.main.span == "0 to 6"
    assert len(bench.client.get("../..").text.split('<li class="card">')) == 2
    # Only Chloe has a total, since she left the unmarked question blank.
    assert list(bench.standing().values()) == ["", "", "3", ""]
    assert [list(q.standing().values()) for q in bench.questions] == [
        ["2", "1", "2", "2"],
        ["1", "0", "1", "1"],
        ["", "", "0", ""],
    ]
    bench.add("again.csv", (EXPORTS / f"{name}.csv").read_bytes())
    assert len(bench.essays) == len(bench.questions[0].essays) == 4


def test_the_teacher_checks_the_columns_and_is_asked_what_the_file_does_not_say(store):
    quiz = Bench(store, create_quiz(store, Setup(name="Heat", criteria=[{"name": "Grade"}])))
    export = (EXPORTS / "moodle-responses.csv").read_bytes()
    with pytest.raises(InputError, match="Say how many marks 'Why does a puddle"):
        quiz.add("quiz.csv", export)
    assert quiz.questions == quiz.essays == []
    assert "Carbon dioxide" in text_of(quiz.page("essays").xpath("//textarea")[1])
    said = [{"name": "Q1", "high": 2, "step": 0.5}, {"name": "Q2", "high": 1}]
    quiz.add("quiz.csv", export, [*said, {"name": "Q3", "is_question": False}])
    assert quiz.assignment.setup.main.span == "0 to 3 in steps of 0.5"
    assert quiz.questions[1].assignment.setup.question.model_answers == ("Carbon dioxide",)
    assert not quiz.preview("later.csv", export).preview.questions[2].is_question

    quiz.questions[0].mark("ana@example.org", "1.5")
    quiz.add("quiz.csv", export, [{"name": "Q3", "is_question": True, "high": 3}])
    assert (len(quiz.essays), len(quiz.questions)) == (4, 3)
    assert quiz.questions[0].standing()["ana@example.org"] == "1.5"
    assert "export" in quiz.preview("essay.txt", b"An essay.").preview.problem


def test_moodles_marks_come_from_its_other_report(bench):
    highest = [{"name": f"Q{n}", "high": high} for n, high in enumerate((2, 1, 3), start=1)]
    bench.add("quiz.csv", (EXPORTS / "moodle-responses.csv").read_bytes(), highest)
    report = (EXPORTS / "moodle-grades.csv").read_bytes()
    bench.preview("grades.csv", report)
    assert "Add these marks" in text_of(bench.page("essays"))
    marks = bench.add("grades.csv", report)
    assert list(bench.questions[1].standing().values()) == ["1", "0", "1", "1"]
    assert list(bench.standing().values()) == ["", "", "3", ""]
    bench.remove(marks)
    assert not any(bench.questions[1].standing().values())


def test_late_answers_that_are_all_numbers_are_not_taken_for_marks(store):
    quiz = Bench(store, create_quiz(store, Setup(name="Sums", criteria=[{"name": "Grade"}])))
    header = ["Name", "What is half of two?", "What is two less two?"]
    said = [{"name": name, "high": 1} for name in ("Q1", "Q2")]
    quiz.add("quiz.csv", table(header, ["Ann Avery", 1, 0]), said, also=header[1:])
    quiz.add("late.csv", table(header, ["Ann Avery", 1, 0], ["Bo Brandt", 0, 1]))
    assert [(s.essay.text, s.written) for s in quiz.questions[0].essays] == [("1", {}), ("0", {})]


def test_the_teacher_can_add_a_column_that_did_not_look_like_a_question(bench):
    def export(*students):
        rows = ([f"Pupil {n}", PUDDLE.answer(n), SPOON.answer(n), "Ice"] for n in students)
        return table(["Name", PUDDLE.task, SPOON.task, "Solid"], *rows)

    assert bench.preview("quiz.csv", export(0, 1, 2)).preview.spare[-1] == "Solid"
    assert bench.page("essays").xpath("//*[@data-also='Solid']")
    said = [{"name": f"Q{n}", "high": 1} for n in (1, 2, 3)]
    bench.add("quiz.csv", export(0, 1, 2), said, also=["Solid"])
    bench.add("late.csv", export(3))
    assert [stored.essay.text for stored in bench.questions[2].essays] == ["Ice"] * 4


def test_a_student_who_answered_nothing_gets_no_total_until_the_teacher_says(bench):
    blank = {(8, 0): "", (8, 1): ""}
    bench.add("quiz.csv", forms_export((PUDDLE, SPOON), range(9), blank))
    assert (bench.standing()[address(8)], bench.reasons()[address(8)]) == ("", ["No answers"])
    bench.questions[0].review(address(8), "0")
    assert bench.standing()[address(8)] == "0"


def test_an_export_can_still_be_read_as_one_column_of_essays(bench):
    bench.add(
        "quiz.csv",
        forms_export(THREE, STUDENTS),
        as_quiz=False,
        text=SPOON.task,
        grades={"Grade": ""},
    )
    assert not bench.assignment.is_quiz
    assert [stored.essay.text for stored in bench.essays] == list(map(SPOON.answer, STUDENTS))


def test_a_total_goes_out_only_with_every_mark_and_into_every_download(quiz):
    mark_all(quiz)
    quiz.questions[2].undo(address(8))
    expected = totals() | {address(8): ""}
    assert quiz.standing() == expected
    book = quiz.add("book.csv", table(["Email", "Total"], *([who, "1"] for who in expected)))
    quiz.questions[0].mark(address(7), "2", comment="<b>Well</b> put")
    quiz.finish("none")
    assert {row[0]: row[1] for row in quiz.filled(book)[1:]} == expected
    assert [row[2:6] for row in quiz.workbook()] == [
        (4, 2, 0, 2),
        (None, 0, 1, None),
        (0, 0, 0, 0),
        (6, 2, 1, 3),
    ]
    assert quiz.on_pages() == {who: total for who, total in expected.items() if total}
    page = text_of(quiz.pages()[address(7)])
    assert all(asked.task in page and asked.answer(7) in page for asked in THREE)
    assert "<b>Well</b> put" in page
    assert "Not marked" in text_of(quiz.pages()[address(8)])


def test_finishing_and_reopening_are_for_the_whole_quiz(quiz):
    first = quiz.questions[0]
    mark_all(quiz)
    shown = digest_of(quiz.lines)
    # The total stays as it was.
    first.mark(address(7), "1")
    quiz.questions[2].mark(address(7), "3")
    with pytest.raises(ConflictError, match="just changed"):
        finish(quiz.store, quiz.id, "none", shown)
    for refused in (lambda: first.finish("none"), lambda: quiz.mark(address(7), "6")):
        with pytest.raises(InputError, match="question"):
            refused()
    quiz.finish("none")
    with pytest.raises(ConflictError, match="Reopen"):
        first.mark(address(7), "2")
    quiz.reopen()
    first.mark(address(7), "2")
    quiz.finish("none")
    assert [change[1:] for change in quiz.assignment.changes] == [
        (address(7), "Total 4", "Total 5, with a change in question 1")
    ]


def test_a_newer_export_adds_late_and_changed_answers_and_loses_no_grade(quiz):
    mark_all(quiz)
    change(quiz.questions[0], task="Reworded here", name="Salt")
    newer = forms_export(THREE, range(7, 12), {(8, 2): "Wood is an insulator."}, minute=30)
    assert "2 new responses, with 1 second submission" in quiz.add("b.csv", newer).preview.outcome
    assert quiz.standing() == totals() | {address(8): "", address(11): ""}
    # The answer that was sent again unchanged keeps its mark, and tests the scorer only once.
    again = quiz.questions[0].essay(address(8))
    assert (again.written, again.marks.blind_grades) == ({"Mark": "0"}, ())
    mark_all(quiz)
    assert quiz.standing() == totals(range(7, 12)) | {address(8): "3"}

    with pytest.raises(InputError, match="has the answers to 'Why does a metal"):
        quiz.add("other.csv", forms_export((PUDDLE, GAS, ICE), [12]))
    with pytest.raises(InputError, match="everyone's answers"):
        quiz.add("more.csv", forms_export((*THREE, ICE), [12]))
    retitled = forms_export((PUDDLE, GAS, SPOON._replace(task="Why is metal cold?")), [12])
    [*_, column] = quiz.preview("late.csv", retitled).preview.questions
    quiz.add("late.csv", retitled, [{"name": column.name, "question": quiz.questions[2].id}])
    assert quiz.questions[2].essay(address(12)).essay.text == SPOON.answer(12)


def test_a_late_students_wrong_choice_keeps_the_platforms_zero(quiz):
    quiz.add("late.csv", forms_export(THREE, [11]))
    assert [question.standing()[address(11)] for question in quiz.questions] == ["", "0", ""]


def test_an_issued_total_stands_until_the_teacher_counts_the_new_response(quiz):
    mark_all(quiz)
    quiz.finish("none")
    quiz.reopen()
    quiz.add("b.csv", forms_export(THREE, [9], {(9, 2): "Wood is an insulator."}, minute=30))
    mark_all(quiz)
    assert quiz.standing() == totals()
    assert "1 student sent new answers" in text_of(quiz.page("finish"))
    quiz.post(f"essays/{quiz.essay(address(9)).id}/count")
    assert quiz.standing() == totals() | {address(9): "2"}
    assert "sent new answers" not in text_of(quiz.page("finish"))


def test_a_concern_in_one_answer_heads_every_page_and_holds_the_students_page(bench):
    bench.add("quiz.csv", forms_export(THREE, STUDENTS, {(8, 2): DISCLOSURE}))
    mark_all(bench)
    first, _, last = bench.questions
    stored = last.essay(address(8))
    for page in (bench.page("questions"), first.page("review"), bench.page("../..")):
        assert "at risk" in text_of(page.get_element_by_id("concerned"))
    assert bench.client.get("queue").url.path.endswith(f"/a/{last.id}/essays/{stored.id}")
    bench.finish("none")
    assert address(8) not in bench.pages()
    assert "concern" not in str(bench.workbook()).lower()
    mark_read(bench.store, last.id, stored.id, list(map(concern_key, stored.concerns)))
    assert address(8) in bench.pages()
    assert [address(8)] in bench.notes("pages").values()


def test_a_concern_counts_in_an_earlier_attempt_and_in_a_question_out_of_nothing(bench):
    asked = [*THREE, ICE._replace(high=0)]
    last = forms_export(asked, STUDENTS, {(8, 3): DISCLOSURE}, minute=30)
    _, first = forms_export(asked, [7], {(7, 2): DISCLOSURE}).splitlines(keepends=True)
    preview = bench.add("quiz.csv", last + first).preview
    assert bench.reasons() == {address(7): ["Concern"]}
    assert any(address(8) in warning and DISCLOSURE in warning for warning in preview.warnings)
    mark_all(bench)
    assert bench.standing() == totals()
    # Forms gives a question no points unless it is told to.
    again = bench.preview("quiz.csv", last, also=[ICE.task]).preview
    assert [column.task for column in again.questions] == [each.task for each in asked]


def test_namesakes_are_two_students_until_the_teacher_joins_them(bench):
    rows = [[name, PUDDLE.answer(n), SPOON.answer(n)] for n, name in enumerate(["Al", "Bo", "Al"])]
    export = table(["Name", f"{PUDDLE.task} (2 marks)", f"{SPOON.task} (3 marks)"], *rows)
    for name in ("quiz.csv", "again.csv"):
        bench.add(name, export)
        assert bench.counting() == [True] * 3
    join_essay(bench.store, bench.id, bench.essays[1].id, "Al")
    bench.add("once more.csv", export)
    assert bench.counting() == [False, True, True]


def test_a_quiz_may_have_only_one_written_question(store):
    quiz = Bench(store, create_quiz(store, Setup(name="Quiz", criteria=[{"name": "Total"}])))
    quiz.add("quiz.csv", forms_export([GAS, PUDDLE], STUDENTS))
    assert [question.assignment.setup.task for question in quiz.questions] == [
        GAS.task,
        PUDDLE.task,
    ]


def test_moodles_marks_are_refused_where_a_column_has_several_questions(bench):
    head, first, second, *_ = (EXPORTS / "moodle-responses.csv").read_text().splitlines()
    cells = second.split(",")
    cells[8:11], cells[14:17] = cells[14:17], cells[8:11]
    highest = [{"name": f"Q{number}", "high": high} for number, high in enumerate((2, 1, 3), 1)]
    bench.add("responses.csv", "\n".join([head, first, ",".join(cells)]).encode(), highest)
    with pytest.raises(InputError, match="were set different questions"):
        bench.add("grades.csv", (EXPORTS / "moodle-grades.csv").read_bytes())


def test_a_gradebooks_code_excuses_a_student_even_after_finishing(bench):
    bench.add("quiz.csv", (EXPORTS / "canvas.csv").read_bytes())
    for student in ("7000", "7001", "7003"):
        bench.questions[2].mark(student, "3")
    bench.finish("none")
    cells = {"7000": "3", "7001": "EX", "7002": "3", "7003": "3"}
    book = bench.add("book.csv", canvas_gradebook(cells))
    assert not bench.questions[0].assignment.finished
    bench.finish("none")
    assert [row[-1] for row in bench.filled(book)[2:]] == ["6", "EX", "3", "6"]
    assert bench.workbook()[1][2:6] == (None,) * 4


def test_questions_drawn_at_random_add_up_to_what_each_student_was_set(bench):
    header = ["name", "id", "attempt"]
    for number, asked in enumerate((PUDDLE, SPOON, ICE)):
        header += [f"88{number}: {asked.task}", "2.0"]
    cells = {"Ann Avery": "xx-", "Bo Brandt": "x-x", "Cy Costa": "-xx"}
    rows = [
        [
            name,
            70 + n,
            1,
            *(c for x in had for c in ([f"It is {name}'s idea", n] if x == "x" else ["", ""])),
            0,
        ]
        for n, (name, had) in enumerate(cells.items())
    ]
    bench.add("quiz.csv", table([*header, "n correct"], *rows), zeros="scores")
    assert bench.assignment.setup.main.span == "0 to 4"
    bench.finish("none")
    assert [row[2:6] for row in bench.workbook()] == [
        (0, 0, 0, None),
        (2, 1, None, 1),
        (4, None, 2, 2),
    ]
    assert SPOON.task not in text_of(bench.pages()["Bo Brandt"])


def test_a_questions_scale_can_change_and_a_question_can_go(quiz):
    mark_all(quiz)
    doubled = [{"name": "Mark", "low": 0, "high": 2}]
    change(quiz.questions[1], criteria=doubled, answers={"Mark": {"0": "0", "1": "2"}})
    assert (quiz.assignment.setup.main.span, quiz.standing()[address(10)]) == ("0 to 7", "7")
    with pytest.raises(InputError, match="are out of 1, and its scale is 0 to 2"):
        quiz.add("again.csv", forms_export(THREE, STUDENTS))
    with pytest.raises(InputError, match="is a number"):
        change(quiz.questions[1], criteria=[{"name": "Mark", "labels": ["No", "Yes"]}])
    delete_assignment(quiz.store, quiz.questions[1].id)
    assert quiz.standing() == totals(questions=(PUDDLE, SPOON))
    quiz.add("again.csv", forms_export(THREE, STUDENTS), [{"name": "Q2", "is_question": False}])
    assert len(quiz.essays) == 4


def test_removing_the_file_keeps_marked_responses_and_deleting_leaves_nothing(quiz):
    quiz.questions[2].mark(address(7), "2", comment="A private remark")
    name_essay(quiz.store, quiz.id, quiz.essay(address(7)).id, "", "Ann Avery")
    quiz.questions[0].mark(address(8), "0")
    quiz.remove(quiz.uploads[0])
    assert [stored.who for stored in quiz.questions[2].essays] == ["Ann Avery", address(8)]
    assert list(quiz.questions[1].standing().values()) == ["", ""]
    quiz.add("quiz.csv", forms_export(THREE, STUDENTS))
    assert (len(quiz.essays), quiz.questions[2].standing()[address(7)]) == (4, "2")

    folders = [quiz.store.files_of(each.id) for each in (quiz, *quiz.questions)]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    quiz.post("delete")
    assert not any(folder.exists() for folder in folders)
    left = b"".join(path.read_bytes() for path in quiz.store.folder.rglob("*") if path.is_file())
    assert [words for words in ("A private remark", "insulator") if words.encode() in left] == []


def test_every_address_of_a_quiz_and_of_a_question_opens(quiz):
    steps = ["", "essays", "grade", "groups", "review?search=wood", "queue", "finish", "settings"]
    for _ in range(2):
        for each in (quiz, quiz.questions[0]):
            blank = each.essay(address(9)).id
            for path in (
                *steps,
                "parts",
                f"essays/{blank}",
                f"grade/{blank}",
                f"essays/{blank}/page",
            ):
                each.page(path or f"../{each.id}")
        quiz.finish("none")
