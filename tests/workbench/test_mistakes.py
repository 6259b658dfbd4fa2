"""A wrong file, scale or student is put right without losing a grade given by hand."""

import pytest

from aes_lightning.workbench.rescaling import MappingNeededError
from aes_lightning.workbench.students import label_of
from tests.io.making import word_file, zip_file
from tests.workbench.bench import ROWS, Bench, canvas_gradebook, sample_class, table, text_of, work

ONE, TWO, THREE, FOUR = (row["essay"] for row in ROWS[:4])
LETTERS = list("FDCBA")


def workbook(*columns):
    """Make a sheet of three essays. Each column is its heading and its cells."""
    ids, essays = ["id", "s0", "s1", "s2"], ["essay", ONE, TWO, THREE]
    return table(*zip(ids, essays, *columns, strict=True))


def download(**texts):
    """Make Canvas's download. Each student's text comes with the number of its upload."""
    ids = {"leeann": 7001, "raybo": 7002, "foxcy": 7003}
    return zip_file({f"{who}_{ids[who]}_{n}_essay.txt": text for who, (n, text) in texts.items()})


def test_a_gradebooks_grades_leave_with_it(bench):
    bench.add("class.csv", workbook(["Grade", "", "2", ""]))
    wrong = bench.add("wrong.csv", canvas_gradebook({"s0": 6, "s1": 6, "s2": 6}))
    bench.mark("s2", "3")
    assert bench.grades() == ["6", "6", "3"]
    bench.remove(wrong)
    assert bench.grades() == [None, "2", "3"]
    right = bench.add("right.csv", canvas_gradebook({"s0": 4, "s2": 4}))
    assert bench.grades() == ["4", "2", "3"]
    assert "overrules 1." in right.preview.outcome


def test_a_files_grades_that_the_teacher_has_set_aside_are_counted(bench):
    bench.add("class.csv", workbook(["Grade", 4, 5, 6]))
    bench.review("s0", action="clear")
    bench.review("s1", action="no_grade")
    book = bench.add("book.csv", canvas_gradebook({"s0": 4, "s1": 3, "s2": 2}))
    assert (bench.grades(), "overrules 2." in book.preview.outcome) == ([None, None, "2"], True)


def test_the_newer_gradebook_names_the_students(bench):
    bench.add("class.csv", workbook())
    for name in ("Ann Lee", "Bo Ray"):
        bench.add("book.csv", table(["id", "Name", "Grade"], ["s0", name, 3]), text="")
    assert bench.essay("s0").who == "Bo Ray"


@pytest.mark.parametrize("is_removed_first", [True, False])
def test_a_workbook_is_added_again_with_another_column_and_a_new_trait(bench, is_removed_first):
    content = workbook(["First", 1, 1, 1], ["Second", 4, 5, 6], ["Ideas", 2, 3, 4])
    first = bench.add("class.csv", content, grades={"Grade": "First"})
    bench.mark("s1", "2", comment="Say why.")
    bench.change({"name": "Grade"}, {"name": "Ideas"})
    if is_removed_first:
        bench.remove(first)
        assert bench.grades() == ["2"]
    bench.add("class.csv", content, grades={"Grade": "Second"})
    assert {s.essay.id: (*s.written.values(), s.marks.comment) for s in bench.essays} == {
        "s0": ("4", "2", ""),
        "s1": ("2", "3", "Say why."),
        "s2": ("6", "4", ""),
    }


def test_a_kept_essay_takes_its_student_from_the_corrected_file(bench):
    content = workbook(["Class", "9A", "9A", "9B"])
    wrong = bench.add("class.csv", content, id="Class", grades={"Grade": ""})
    bench.mark("9B", "2")
    bench.remove(wrong)
    bench.add("class.csv", content, id="id", grades={"Grade": ""})
    assert bench.standing() == {"s0": "", "s1": "", "s2": "2"}


def test_a_kept_essay_loses_the_grade_of_the_student_that_it_was_taken_for(bench):
    wrong = bench.add("class.csv", table(["id", "essay"], ["s1", ONE], ["s0", TWO]))
    bench.add("book.csv", canvas_gradebook({"s0": 1, "s1": 6}))
    bench.finish("none")
    bench.reopen()
    bench.remove(wrong)
    right = bench.add("class.csv", table(["id", "essay"], ["s0", ONE], ["s1", TWO]))
    assert "2 had another student in a removed file" in right.preview.outcome
    assert bench.standing() == {"s0": "1", "s1": "6"}


def test_a_workbook_added_again_is_not_read_on_a_new_scale_unless_the_first_is_removed(bench):
    content = workbook(["Grade", 4, 5, 6])
    first = bench.add("class.csv", content)
    bench.mark("s2", "3")
    answers = {"Grade": {"3": "50", "4": "67", "5": "83", "6": "100"}}
    bench.change({"name": "Grade", "low": 0, "high": 100}, answers=answers)
    assert "scale that this assignment had" in bench.preview("class.csv", content).preview.problem
    bench.add("class.csv", content, takes_grades=False)
    corrected = bench.add("class.csv", workbook(["Grade", 70, 83, 100]))
    assert bench.grades() == ["70", "83", "50"]
    for upload in (first, corrected):
        bench.remove(upload)
    bench.add("class.csv", content)
    assert bench.grades() == ["4", "5", "50"]


def test_an_issued_workbook_removed_and_added_again_loses_nothing(bench):
    content = workbook(["Grade", 4, 5, ""])
    first = bench.add("class.csv", content)
    bench.finish("none")
    bench.reopen()
    bench.remove(first)
    bench.add("class.csv", content)
    assert bench.standing() == {"s0": "4", "s1": "5", "s2": ""}
    bench.change({"name": "Grade", "labels": LETTERS}, answers={"Grade": {"4": "C", "5": "B"}})
    bench.remove(bench.uploads[-1])
    bench.add("class.csv", workbook(["Grade", "C", "A", ""]))
    assert bench.standing() == {"s0": "C", "s1": "A", "s2": ""}


def test_what_the_teacher_overruled_stays_so_when_its_file_gives_way_to_a_copy(bench):
    content = workbook(["Grade", 6, "EX", ""])
    first = bench.add("class.csv", content)
    bench.review("s0", action="clear")
    bench.review("s1", "3")
    bench.add("copy.csv", content)
    bench.remove(first)
    assert bench.standing() == {"s0": "", "s1": "3", "s2": ""}


def test_an_essay_stays_while_a_file_has_it_and_handwork_goes_only_when_confirmed(bench):
    both = {"leeann": (90001, ONE), "raybo": (90002, TWO)}
    first, later = bench.add("a.zip", download(**both)), bench.add("b.zip", download(**both))
    bench.mark("7002", "3")
    bench.remove(first)
    assert bench.grades() == [None, "3"]
    bench.remove(later)
    assert bench.grades() == ["3"]
    [form] = bench.page("essays").xpath("//form[button[@id='delete-kept']]")
    assert "Delete 1 essay, with the grades and comments that you gave by hand to 1" in form.get(
        "data-confirm"
    )
    assert bench.client.post("kept/delete", json={"essays": 1, "by_hand": 0}).status_code == 409
    bench.post("kept/delete", **form.fields)
    assert bench.essays == []


def proposals(bench, *criteria, **more):
    with pytest.raises(MappingNeededError) as needed:
        bench.change(*criteria, **more)
    return {q.trait: {old: new for old, _, new in q.grades} for q in needed.value.questions}


@pytest.mark.parametrize(
    ("scale", "proposed"),
    [
        ({"labels": LETTERS}, {"1": "F", "4": "C", "6": "A"}),
        ({"high": 4}, {"1": "1", "4": "3", "6": "4"}),
        ({"low": 0, "high": 100}, {"1": "17", "4": "67", "6": "100"}),
    ],
)
def test_a_new_scale_maps_every_grade_as_the_teacher_says(store, scale, proposed):
    bench = Bench(store, pass_mark="4")
    sheet = bench.add("class.csv", workbook(["Grade (out of 6)", 1, 4, ""]))
    bench.mark("s2", "6")
    bench.mark("s2", "4", "review")
    bench.finish("none")
    bench.reopen()
    assert proposals(bench, {"name": "Grade", **scale}) == {"Grade": proposed}
    low, middle, high = (answers := proposed | {"1": proposed["6"]}).values()
    bench.change({"name": "Grade", **scale}, answers={"Grade": answers})
    assert (bench.grades(), bench.assignment.setup.pass_mark) == ([low, middle, middle], middle)
    assert f"Grade 4 became Grade {middle}" in text_of(bench.page_of("s1"))
    assert "class.csv had Grade 4." in text_of(bench.page_of("s1"))
    bench.undo("s2")
    bench.finish("none")
    assert [row[3] for row in bench.filled(sheet)] == ["Grade", low, middle, high]


def test_renames_and_rewordings_need_no_step(store):
    bench = Bench(
        store, criteria=[{"name": "Grade", "labels": list("CBA")}, {"name": "Ideas"}], pass_mark="B"
    )
    sheet = bench.add("class.csv", workbook(["Grade", "A", "", ""], ["Ideas", 2, "", ""]))
    bench.mark("s1", {"Grade": "b", "Ideas": "5"})
    bench.change({"name": "Grade", "labels": LETTERS}, {"name": "Ideas", "step": 0.5})
    assert bench.lines[1].standing.main.value == 4
    reworded = {"name": "Mark", "labels": ["F", "D", "C", "Good", "A"]}
    bench.change(reworded, {"name": "Content", "step": 0.5}, was=["Grade", "Ideas"])
    assert bench.essay("s1").written == {"Mark": "Good", "Content": "5"}
    assert bench.assignment.setup.pass_mark == "Good"
    bench.finish("none")
    assert [row[2:4] for row in bench.filled(sheet)[1:3]] == [["A", "2"], ["Good", "5"]]


def test_a_trait_with_grades_is_dropped_only_once_that_is_confirmed(store):
    bench = Bench(store, criteria=[{"name": "Grade"}, {"name": "Ideas"}])
    bench.add("class.csv", workbook(["Grade", 3, "", ""], ["Ideas", 2, "", ""]))
    assert list(proposals(bench, {"name": "Grade"})) == ["Ideas"]
    bench.change({"name": "Grade"}, answers={"Ideas": {}})
    bench.change({"name": "Grade"}, {"name": "Ideas", "labels": LETTERS})
    assert bench.essay("s0").written == {"Grade": "3"}


def test_two_classes_numbered_alike_are_thirty_students(bench):
    for first in (0, 15):
        rows = ([n + 1, ROWS[first + n]["essay"]] for n in range(15))
        assert (
            bench.add("class.csv", table(["id", "essay"], *rows)).preview.outcome
            == "15 new essays."
        )
    assert bench.counting() == [True] * 30


def test_the_teacher_names_two_students_files_of_one_name(bench):
    for text in (ONE, TWO):
        bench.add("Essay.docx", word_file(text))
    bench.add("Cy Fox.txt", THREE.encode())
    book = bench.add(
        "book.csv", table(["Name", "Grade"], ["Ann Lee", ""], ["Bo Ray", 5], ["Cy Fox", ""])
    )
    bench.mark("Essay.docx", "2")
    for stored, name in zip(bench.essays, ("Bo Ray", "Lee, Ann"), strict=False):
        bench.post(f"essays/{stored.id}/name", name=name)
    bench.finish("none")
    assert [row[:2] for row in bench.filled(book)[1:3]] == [["Ann Lee", "2"], ["Bo Ray", "5"]]
    assert bench.on_pages() == {"Bo Ray": "5", "Lee, Ann": "2"}
    bench.reopen()
    outcomes = [
        bench.add(f"{who}.txt", ONE.encode()).preview.outcome for who in ("Bo Ray", "Di Ode")
    ]
    assert outcomes == ["0 new essays. 1 already here.", "1 new essay."]


def test_a_resubmission_under_another_name_is_joined_to_its_student_and_parted_again(bench):
    bench.add("a.zip", download(leeann=(90001, ONE), raybo=(90002, TWO)))
    bench.add("final.txt", THREE.encode())
    book = bench.add("book.csv", canvas_gradebook({7001: "", 7002: ""}))
    for essay, grade in (("7001", "2"), ("final.txt", "5")):
        bench.mark(essay, grade)
    bench.finish("none")
    bench.reopen()
    late = bench.essay("final.txt").id
    assert bench.client.post(f"essays/{late}/join", json={"whose": "Nobody"}).status_code == 422
    bench.post(f"essays/{late}/join", whose=label_of(bench.essay("7001")))
    bench.add("final.txt", THREE.encode())
    bench.finish("none")
    assert (bench.filled(book)[2][3], bench.on_pages()) == ("5", {"leeann": "5"})
    assert [change[1:] for change in bench.assignment.changes] == [("leeann", "Grade 2", "Grade 5")]
    bench.reopen()
    bench.post(f"essays/{late}/part")
    bench.finish("none")
    assert (bench.filled(book)[2][3], bench.counting()) == ("2", [True] * 3)


def test_an_older_download_added_after_a_newer_one_does_not_count(bench):
    bench.add("new.zip", download(leeann=(90011, THREE), raybo=(90012, FOUR)))
    bench.add("old.zip", download(leeann=(90001, ONE), raybo=(90002, TWO)))
    assert bench.counting() == [True, True, False, False]


def test_a_late_students_grade_is_taken_from_the_gradebook_that_was_added_before(bench):
    bench.add("class.csv", sample_class(2, 0))
    bench.add("book.csv", canvas_gradebook({"s0": "", "s7": 5}))
    bench.add("late.csv", sample_class(1, 0, first=7))
    work(bench.store, ["match"])
    assert bench.standing()["s7"] == "5"
