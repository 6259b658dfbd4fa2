"""`--grades`: essays in one place, and their grades in another."""

import random

import pytest

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.errors import InputError
from aes_lightning.intake.students import match_students
from aes_lightning.io.rows import Row, Table
from tests.tables import read, save, verb

ROSTER = [
    ["Student", "ID", "Email"],
    ["Doe, Jane", "1001", "jdoe@example.org"],
    ["Smith, Mary Ann", "1002", "msmith@example.org"],
    ["García, José", "007", "jg@example.org"],
    ["Lee, Sam", "1004", "slee1@example.org"],
    ["Lee, Sam", "2", "slee2@example.org"],
]


def matched(essays, rows=ROSTER):
    """Give each essay's place among the students, or why it has none."""
    book = Table("book.csv", "line", rows[0], [Row(n, r) for n, r in enumerate(rows[1:], start=2)])
    matches = match_students(essays, book)
    return [matches.rows.get(index, matches.causes.get(index)) for index in range(len(essays))]


def essay(essay_id, name="", **cells):
    """Make an essay. With a name, it is from a platform's download."""
    if name:
        cells = {"student id": essay_id, "name": name, "file": "a.docx"}
    return Essay(
        essay_id, "Text.", name=name, origin=Origin(cells=cells, id_column=name and "student id")
    )


def files(*paths, rows=ROSTER):
    """Give each file's row, or None."""
    return [row if isinstance(row, int) else None for row in matched(list(map(essay, paths)), rows)]


def folder_of(tmp_path, *names):
    (tmp_path / "class").mkdir()
    for name in names:
        (tmp_path / "class" / name).write_text(f"The essay in {name}.")
    return tmp_path / "class"


@pytest.mark.parametrize(
    ("given", "row"),
    [
        (essay("Jane Doe.docx"), 0),
        (essay("DOE_jane_essay2_final.pdf"), 0),
        (essay("8b/Jane Doe - Why we need parks.docx"), 0),
        (essay("Jane Doe/Essay 2.docx"), 0),
        (essay("essay_1001.txt"), 0),
        (essay("JDoe.txt"), 0),
        (essay("jdoe@example.org.txt"), 0),
        (essay("1002", "smithmaryann"), 1),
        (essay("Mary Ann Smith.txt"), 1),
        (essay("Jose Garcia.txt"), 2),
        (essay("007.txt"), 2),
        (essay("1004", "Sam Lee"), 3),
        (essay("1004", "Samuel Lee"), 3),
        (essay("501", "Jane Doe"), 0),
        (essay("1", **{"Email Address": "slee2@example.org"}), 4),
        (essay("7.txt"), "no match"),
        (essay("Jane.txt"), "no match"),
        (essay("Ann Smith.txt"), "no match"),
        (essay("Jane Dow.txt"), "no match"),
        (essay("Essay 2.docx"), "no match"),
        (essay("2", essay="A row that was only numbered."), "no match"),
        (essay("Sam Lee.txt"), "more than one match, at line 5, 6"),
        (essay("1002", "Jane Doe"), "the id of one student and the name of another"),
        (essay("1004", "Colleen Samson"), "the id of a student with another name"),
        (essay("1002", "Omar Khan"), "the id of a student with another name"),
        (essay("1002", "Omar Smith"), "the id of a student with another name"),
        (essay("1002", "Mary Khan"), "the id of a student with another name"),
        (essay("1002", "smithomar"), "the id of a student with another name"),
        (essay("1002", "M. Smith"), 1),
        (essay("1002", "smithmary"), 1),
        (essay("Lee_Sam_1004.pdf"), 3),
        (essay("1004 - Sam Lee.pdf"), 3),
        (essay("Jane Doe/Jose Garcia.txt"), "a path that names two students"),
    ],
)
def test_an_essay_matches_by_id_or_name_and_a_doubt_is_no_match(given, row):
    assert matched([given]) == [row]


def test_a_namesake_with_another_id_is_another_student():
    essays = [essay("1002", "Mary Ann Smith"), essay("1999", "Jane Doe")]
    assert matched(essays) == [1, "the name of a student with another id"]


def test_two_essays_of_one_student_get_no_grade():
    both = matched([essay("Jane Doe.txt"), essay("1001.txt")])
    assert both == ["one of 2 essays that match line 2"] * 2


@pytest.mark.parametrize(
    "rows",
    [
        [["Last name", "First name"], ["Roe", "Jo"], ["Doe", "Jane"]],
        [["Schüler", "Note"], ["Jo Roe", "1"], ["Doe, Jane", "2"]],
        [["Nr.", "Name", "Vorname"], ["1", "Roe", "Jo"], ["2", "Doe", "Jane"]],
        [["Nr.", "Nachname", "Vorname"], ["1", "Roe", "Jo"], ["2", "Doe", "Jane"]],
        [["File", "Mark"], ["Jo Roe.docx", "1"], ["jane doe.docx", "2"]],
    ],
)
def test_other_ways_to_name_students(rows):
    assert matched([essay("Jane Doe.txt")], rows) == [1]


def test_no_essay_ever_gets_another_students_row():
    chance = random.Random(0)
    words = ["Ann", "Lee", "Ann Lee", "Jo", "Martin", "James", "Li"]
    found = 0
    for _ in range(200):
        names = [(chance.choice(words), chance.choice(words)) for _ in range(8)]
        rows = [["Name"], *([f"{last}, {first}"] for first, last in names)]
        writers = chance.sample(range(8), 5)
        rows_found = matched([essay("{} {}.txt".format(*names[n])) for n in writers], rows)
        pairs = [p for p in zip(writers, rows_found, strict=True) if isinstance(p[1], int)]
        assert all(writer == row for writer, row in pairs)
        found += len(pairs)
    assert found > 500


def test_a_folder_takes_its_grades_and_groups_from_the_gradebook(tmp_path, caplog):
    folder = folder_of(tmp_path, "Jane Doe.txt", "1002.txt", "007.txt", "Sam Lee.txt", "Zed.txt")
    more = [["Grade", "Class"], ["B", "8a"], ["a", "8b"], ["", "8a"], ["C", "8a"], ["", "8b"]]
    book = save(tmp_path / "book.xlsx", [a + b for a, b in zip(ROSTER, more, strict=True)])
    dataset = read(folder, grades=book, groups="Class")
    assert [(e.id, *e.scores, e.extras["Class"]) for e in dataset.essays] == [
        ("1002.txt", 5, "8b"),
        ("Jane Doe.txt", 4, "8a"),
    ]
    assert [essay.id for essay in dataset.ungraded] == ["007.txt", "Sam Lee.txt", "Zed.txt"]
    assert "Sam Lee.txt (more than one match, at row 5, 6), Zed.txt (no match)" in caplog.text
    assert "1 grade with no sure match among the essays: Lee, Sam" in caplog.text
    said = verb("check", folder, "--grades", book)
    assert "(id Lee, Sam): a grade but no essay" in said


def test_a_table_of_essays_takes_its_grades_from_the_gradebook(tmp_path):
    essays = [["Code", "essay", "Task", "score"], ["x", "One.", "a", 9], ["y", "Two.", "b", 9]]
    book = save(tmp_path / "book.csv", [["Row", "code", "Mark"], [1, "Y", "3/5"], [2, "x", "4/5"]])
    path = save(tmp_path / "essays.csv", essays)
    dataset = read(path, grades=book, id="Code", prompt="Task", score="Mark")
    assert [(e.id, e.prompt, *e.scores) for e in dataset.essays] == [("x", "a", 4), ("y", "b", 3)]


def test_a_named_column_of_ids_is_the_only_one_used(tmp_path):
    essays = [["essay id", "student id", "essay"], [1, 2, "One."], [2, 1, "Two."]]
    book = save(tmp_path / "book.csv", [["Student ID", "Mark"], [1, 3], [2, 4]])
    path = save(tmp_path / "essays.csv", essays)
    assert [e.scores for e in read(path, grades=book).essays] == [(4,), (3,)]
    book = save(tmp_path / "book.csv", [["Student ID", "Essay ID", "Mark"], [1, 1, 3], [2, 2, 4]])
    with pytest.raises(InputError, match="more than one match"):
        read(path, grades=book)
    assert [e.scores for e in read(path, grades=book, id="student id").essays] == [(4,), (3,)]


def test_a_gradebook_of_another_class_is_refused(tmp_path):
    book = save(tmp_path / "book.csv", [["Name", "Score"], ["Jo Roe", 3]])
    with pytest.raises(InputError, match=r"No essay has a sure match .* going by 'Name'"):
        read(folder_of(tmp_path, "Jane Doe.txt"), grades=book)


@pytest.mark.parametrize(
    ("paths", "rows"),
    [
        (["Zed Ox - Jane Doe.docx"], [None]),
        (["Jane Doe - Zed Ox.docx"], [None]),
        (["Zed Ox - 1001.docx", "Jose Garcia - Parks.docx", "1002 - Rain.docx"], [None, 2, 1]),
        (["Zed Ox - Jane Doe.txt", "Jose Garcia - Parks.txt", "1004 - Rain.txt"], [None, 2, 3]),
        (["Parks - Jane Doe.docx", "Rain - Jose Garcia.docx", "1002 - Zed Ox.docx"], [0, 2, None]),
        (["Jane Doe - Jose Garcia.txt", "Jose Garcia - Jane Doe.txt"], [None, None]),
        (["Jane Doe/Zed Ox.docx"], [None]),
        (["2/Zed Ox.docx", "2/Jane Doe.docx", "3/Jose Garcia.docx"], [None, 0, 2]),
        (["1001/Zed Ox.txt", "1001/Jose Garcia.txt", "1002/Al Ek.txt"], [None, 2, None]),
        (["1/Zed Ox.txt", "2/Al Ek.txt"], [None, None]),
        (["Jane Doe/Zed.txt", "Jane Doe/Jose Garcia.txt", "Jane Doe/jdoe.txt"], [None, None, 0]),
        (["Jane Doe/Zed.txt", "Jane Doe/Jose Garcia.txt", "Jane Doe/msmith.txt"], [None, 2, 1]),
        (["Jane Doe/Parks.txt", "Jose Garcia/2.txt", "Zed Ox/1002.txt"], [0, 2, None]),
        (["8b/Jane Doe/Unit 1/Version 1/a.txt", "8b/1002/Unit 1/Version 1/b.txt"], [0, 1]),
        (["Jane Doe/a.txt", "Jane Doe/b.txt", "Jose Garcia/a.txt"], [None, None, 2]),
    ],
)
def test_a_folder_or_a_title_is_not_taken_for_the_student(paths, rows):
    assert files(*paths) == rows


def test_an_id_that_was_saved_as_a_decimal_is_the_same():
    assert files("1002.txt", rows=[["ID"], ["1001.0"], ["1002.0"]]) == [1]


def test_a_given_name_is_nobodys_if_two_students_have_it():
    rows = [["Name", "Email"], ["Sam Lee", "sam@example.org"], ["Sam Ox", "so@example.org"]]
    assert files("Sam.txt", "so.txt", rows=rows) == [None, 1]
    assert files("Sam.txt", rows=[["Name"], ["Sam"], ["Sam Ox"]]) == [None]
    rows = [["Name", "Surname"], ["Sam", "Lee"], ["Jo", "Ox"]]
    assert files("Sam.txt", "Jo Ox.txt", rows=rows) == [None, 1]


TIME = "2025-10-06 09:15"
FORM = ["ID", "Start time", "Completion time", "Email", "Name", "essay"]
NUMBERED = [["ID", "Name", "Mark"], [1, "Al Smith", 3], [2, "Bo Smith", 4], [3, "Cy Wu", 5]]


def grades_of(tmp_path, essays, book, **keys):
    path, book = save(tmp_path / "essays.csv", essays), save(tmp_path / "book.csv", book)
    found = read(path, grades=book, text="essay", score="Mark", **keys).essays
    return {essay.text: essay.scores[0] for essay in found}


def test_a_forms_id_only_counts_its_responses(tmp_path):
    names = ["Bo Smith", "Zed Smith", "", "Al Smith"]
    form = [FORM, *([n, TIME, TIME, "", name, f"By {name}."] for n, name in enumerate(names, 1))]
    assert grades_of(tmp_path, form, NUMBERED) == {"By Bo Smith.": 4, "By Al Smith.": 3}
    with pytest.raises(InputError, match="No essay"):
        grades_of(tmp_path, form, [["ID", "Mark"], [1, 3], [2, 4]])
    assert files("1.txt", rows=[FORM, ["1", TIME, TIME, "", "", ""]]) == [None]


@pytest.mark.parametrize(
    "essays",
    [
        [["essay", "paragraphs"], ["One.", 1], ["Two.", 2]],
        [["ID", "essay"], [1, "One."], [2, "Two."]],
        [["Response ID", "essay"], [1, "One."], [2, "Two."]],
        [["Question ID", "essay"], [1, "One."], [2, "Two."]],
    ],
)
def test_a_rows_number_is_no_students_id(tmp_path, essays):
    with pytest.raises(InputError, match="No essay"):
        grades_of(tmp_path, essays, NUMBERED)


def test_small_ids_match_where_both_tables_surely_mean_the_same(tmp_path):
    essays, expected = [["ID", "essay"], [2, "Two."], [1, "One."]], {"One.": 3, "Two.": 4}
    assert grades_of(tmp_path, essays, NUMBERED, id="ID") == expected
    assert grades_of(tmp_path, essays, [["id", "Mark"], [1, 3], [2, 4]]) == expected
    essays[0][0] = "Student number"
    assert grades_of(tmp_path, essays, [["Student ID", "Name", "Mark"], *NUMBERED[1:]]) == expected


def test_a_table_that_is_its_own_gradebook_needs_no_ids(tmp_path):
    form = [[*FORM, "Mark"], *([n, TIME, TIME, "anonymous", "", f"No {n}.", n] for n in (1, 2))]
    path = save(tmp_path / "form.csv", form)
    assert [e.scores for e in read(path, grades=path, score="Mark").essays] == [(1,), (2,)]
