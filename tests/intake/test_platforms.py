"""Further ordinary forms of each platform's tables and downloads."""

import pytest

from aes_lightning import InputError
from aes_lightning.io.tables import read_table
from tests.io.making import ONE, THREE, TWO, reading, word_file, words, zip_file
from tests.tables import save, triples

QUESTION = "Should students be able to learn from home? Give two reasons, with examples."
PRAISE = "This is a good start, and your second reason needs an example"
TIME = "2025-10-06 09:15"

# Each has two essays, with 3 and 4 points where it has points, and then one with no answer.
TABLES = {
    "moodle quiz": [
        ["Last name", "Email address", "State", "Started", "Grade/5", "Question 1", "Response 1"],
        ["", "a", "Finished", TIME, "3.00", QUESTION, ONE],
        ["", "b", "Finished", TIME, "4.00", QUESTION, TWO],
        ["", "c", "Finished", TIME, "-", QUESTION, "-"],
        ["Overall average", "", "", "", "3.50", "", ""],
    ],
    "moodle blind marking": [
        ["Identifier", "Grade", "Maximum Grade", "Online text", "Feedback comments"],
        ["a", "3,00", "5,00", ONE, PRAISE],
        ["b", "4,00", "5,00", TWO, f"{PRAISE} too"],
        ["c", "", "5,00", "", ""],
    ],
    "blackboard test": [
        ["Username", "Question ID 1", "Question 1", "Answer 1", "Auto Score 1", "Manual Score 1"],
        ["a", "Question ID 1", QUESTION, ONE, "0", "3"],
        ["b", "Question ID 1", QUESTION, TWO, "0", "4"],
        ["c", "Question ID 1", QUESTION, "<Unanswered>", "0", ""],
    ],
    "google quiz": [
        ["Timestamp", "Username", "Total score", QUESTION, "Sh [Score]", "Sh [Feedback]"],
        [TIME, "a", "8.00 / 10", ONE, "3.00 / 5", PRAISE],
        [TIME, "b", "5.00 / 10", TWO, "4.00 / 5", f"{PRAISE} too"],
        [TIME, "c", "0.00 / 10", "", "", ""],
    ],
    "microsoft forms": [
        ["ID", "Start time", "Completion time", "Total points", QUESTION, "Points - Sh",
         "Feedback - Sh"],
        ["a", TIME, TIME, "9", ONE, "3", PRAISE],
        ["b", TIME, TIME, "5", TWO, "4", f"{PRAISE} too"],
        ["c", TIME, TIME, "0", "", "", ""],
    ],
    "qualtrics with two headers": [
        ["StartDate", "Progress", "ResponseId", "Q1", "Q2"],
        ["Start Date", "Progress", "Response ID", "Essay", "Score"],
        [TIME, "100", "a", ONE, "3"],
        [TIME, "100", "b", TWO, "4"],
        [TIME, "50", "c", "-99", ""],
    ],
    "surveymonkey": [
        ["Respondent ID", "Collector ID", QUESTION, "Mark"],
        ["", "", "Open-Ended Response", "Response"],
        ["a", "41", ONE, "3"],
        ["b", "41", TWO, "4"],
        ["c", "41", "", ""],
    ],
}  # fmt: skip


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("name", TABLES)
def test_an_export_needs_no_column_named(tmp_path, name, suffix):
    path = save(tmp_path / f"a.{suffix}", TABLES[name])
    essays, _ = reading(path.name, path.read_bytes())
    assert [(essay.id, essay.text) for essay in essays] == [("a", ONE), ("b", TWO), ("c", "")]
    score = "Q2" if name.startswith("qualtrics") else None
    assert triples(path, score=score) == [("a", ONE, 3), ("b", TWO, 4)]


def test_another_questions_points_are_not_the_essays(tmp_path):
    header = ["id", "attempt", QUESTION, "Which is a verb?", "5.0", "n correct"]
    rows = [header, ["a", 1, ONE, "run", 5, 1], ["b", 1, TWO, "table", 0, 0]]
    with pytest.raises(InputError, match="holds the scores"):
        triples(save(tmp_path / "a.csv", rows))


def test_blackboards_xls_is_text(tmp_path):
    text = save(tmp_path / "a.tsv", TABLES["blackboard test"], delimiter="\t").read_text()
    essays, _ = reading("results.xls", text.encode("utf-16"))
    assert [essay.text for essay in essays] == [ONE, TWO, ""]


@pytest.mark.parametrize("first", [["Zeitstempel", TIME, TIME], ["Name", "Ann", "Bo"]])
def test_a_long_question_is_a_header(tmp_path, first):
    path = save(tmp_path / "a.csv", zip(first, [QUESTION, ONE, TWO], strict=True))
    assert [essay.text for essay in reading("a.csv", path.read_bytes())[0]] == [ONE, TWO]


@pytest.mark.parametrize("first", [[TIME] * 3, ["Ann", "Bo", "Cy"], ["Absent", "3", "4"]])
def test_an_essay_is_no_header(tmp_path, first):
    path = save(tmp_path / "a.csv", zip(first, [THREE, ONE, TWO], strict=True))
    with pytest.raises(InputError, match="no header"):
        reading("a.csv", path.read_bytes())


def test_two_questions_need_a_choice(tmp_path):
    rows = [["Timestamp", QUESTION, f"Why? {QUESTION}"], [TIME, ONE, TWO], [TIME, TWO, THREE]]
    content = save(tmp_path / "a.csv", rows).read_bytes()
    with pytest.raises(InputError, match="holds the essays"):
        reading("a.csv", content)
    assert [essay.text for essay in reading("a.csv", content, text="why")[0]] == [TWO, THREE]


def test_a_worksheet_of_file_submissions_has_no_essays(tmp_path):
    rows = [row[:3] + row[4:] for row in TABLES["moodle blind marking"]]
    with pytest.raises(InputError, match="holds the essays"):
        reading("a.csv", save(tmp_path / "a.csv", rows).read_bytes())


def test_a_gradebooks_own_rows(tmp_path):
    rows = [
        ["Student", "ID", "SIS Login ID", "Essay (1)"],
        ["", "", "", "Manual Posting"],
        ["    Points Possible", "", "", "10"],
        ["Lee, Ann", "7", "al", "6"],
        ["Student, Test", "9", "x", "10"],
    ]
    assert [row.cells for row in read_table(save(tmp_path / "a.csv", rows)).rows] == [rows[3]]


def students(files):
    essays, notes = reading("download.zip", zip_file(files))
    return {essay.id: essay for essay in essays}, notes


def receipt(user, text="There is no student submission text data for this assignment."):
    return (
        f"Name: Ann Lee ({user})\r\nAssignment: Essay_1\r\nCurrent Mark: Needs Marking\r\n\r\n"
        f"Submission Field:\r\n{text}\r\n\r\nComments:\r\nSorry it is late.\r\n\r\nFiles:\r\n"
    )


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (
            "Zoë O'Neil_12_assignsubmission_file/a.txt",
            "Bo Li_13_assignsubmission_file/a.txt",
            [("12", "Zoë O'Neil"), ("13", "Bo Li")],
        ),
        (
            "Bo Li_12_assignsubmission_file_my_essay.txt",
            "Bo Li_13_assignsubmission_file_a.txt",
            [("12", "Bo Li"), ("13", "Bo Li")],
        ),
        (
            "8b/leeann_12_90001_essay_2_2025_a.txt",
            "8b/libo_late_13_90002_a-1.txt",
            [("12", "leeann"), ("13", "libo")],
        ),
        ("anon_aB3xZ_90001_a.txt", "LATE_anon_q7Rt2_90002_a.txt", [("aB3xZ", ""), ("q7Rt2", "")]),
        (
            "Task 1_al_attempt_2025-10-06-09-15-00_a.txt",
            "Task 1_bl_poging_2025-10-06-09-15-00_a.txt",
            [("al", ""), ("bl", "")],
        ),
    ],
)
def test_the_student_comes_from_the_path(first, second, expected):
    found, _ = students({first: ONE, second: TWO})
    assert [(e.id, e.name, e.text) for _, e in sorted(found.items())] == [
        (*student, text) for student, text in zip(expected, (ONE, TWO), strict=True)
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["essay_1_2025_ann.txt", "essay_1_2025_bo.txt"],
        ["essay_1_1001_ann.txt", "essay_1_1002_bo.txt"],
        ["ann_8_1001_a.txt", "bo_8_1002_a.txt"],
        ["essay_1_1001_ann.txt", "essay_2_1002_bo.txt"],
        ["ann_7_1001_a.txt"],
        ["essay_1_1001_ann.txt", "essay_1_1002_bo.txt", "story_2_1003_ann.txt"],
        ["ann_411_20251014_draft.txt", "ann_411_20251101_essay.txt", "bo_412_20251015_essay.txt"],
        ["ann_411_101425_draft.txt", "ann_411_110125_essay.txt", "bo_412_101525_essay.txt"],
        ["Hale_101_50001_ann.txt", "Hale_101_50002_bo.txt", "Price_102_50003_cy.txt"],
        [f"hale_101_5000{n}_a.txt" for n in range(6)] + ["price_102_60001_a.txt"],
        ["hale_1_1001_essays/ann.txt", "hale_1_1001_essays/bo.txt", "price_2_1002_essays/cy.txt"],
        ["chapter_1_text.html"],
        ["essay_8b_ann_2025-10-06-09-15-00.txt", "essay_8b_bo_2025-10-06-09-16-00.txt"],
    ],
)
def test_peoples_own_names_for_files_are_no_download(names):
    assert list(students(dict.fromkeys(names, ONE))[0]) == names


def test_a_download_with_several_files_of_one_student_is_still_known():
    names = ["leeann_701_90001_a.txt", "leeann_701_90002_b.txt", "libo_702_90003_a.txt"]
    assert list(students(dict.fromkeys(names, ONE))[0]) == ["701", "702"]
    start = "Task_al_forsøk_2025-10-06-09-15-00"
    assert list(students({f"{start}.txt": receipt("al"), f"{start}_a.txt": ONE})[0]) == ["al"]


def test_several_files_make_one_row_and_are_named():
    found, notes = students(
        {
            "Ann_1_assignsubmission_file/cover.txt": "My essay, by Ann.",
            "Ann_1_assignsubmission_file/work.zip": zip_file({"essay.docx": word_file(ONE)}),
            "Ann_1_assignsubmission_onlinetext/onlinetext.html": "<p><br></p>",
            "Bo_2_assignsubmission_file/page.jpg": b"\xff\xd8",
            "Bo_2_assignsubmission_onlinetext/onlinetext.html": "<p>See my photo.</p>",
        }
    )
    assert list(found) == ["1", "2"]
    assert words(found["1"].text) == words(ONE)
    assert (
        "Ann (1): The student sent 2 files. Only the longest, essay.docx, was read. "
        "Left out: cover.txt." in notes
    )
    assert (found["2"].origin.is_unreadable, found["2"].text) == (True, "")
    assert "a scan or a photo" in found["2"].notes[0]


def test_blackboards_receipts_and_attempts():
    found, _ = students(
        {
            "Essay_1_a_lee_attempt_2025-10-06-09-15-00.txt": receipt("a_lee", ONE),
            "Essay_1_a_lee_attempt_2025-10-07-08-00-00.txt": receipt(
                "a_lee", f"{TWO}\nComments:\nA"
            ),
            "Essay_1_b_lee_attempt_2025-10-06-09-15-00.txt": receipt("b_lee"),
            "Essay_1_c_poging_2025-10-06-09-15-00.txt": f"Naam: Cy (c)\nInzending:\n{ONE}",
        }
    )
    assert [(essay.id, essay.text, essay.origin.is_unreadable) for essay in found.values()] == [
        ("a_lee", f"{TWO}\nComments:\nA", False),
        ("b_lee", "", False),
        ("c", "", True),
    ]
    assert found["a_lee"].notes == ("This is the last of 2 attempts.",)


def test_canvas_pages_give_only_what_the_student_typed():
    page = "<html><body><h1>Unit 2: Essay: Ann Lee</h1><div>{}</div></body></html>"
    found, _ = students(
        {
            "leeann_1_text.html": page.format(ONE),
            "libo_2_text.html": page.format(""),
            "wucy_3_link.html": page.format("This submission was a URL."),
        }
    )
    assert [(essay.text, essay.origin.is_unreadable) for essay in found.values()] == [
        (words(ONE), False),
        ("", False),
        ("", True),
    ]
    assert found["1"].name == found["1"].origin.cells["name"] == "Ann Lee"


def test_two_assignments_are_not_one_submission():
    files = {f"{task}/Ann_1_assignsubmission_file/a.txt": task for task in ("first", "second")}
    essays, notes = reading("both.zip", zip_file(files))
    assert [essay.text for essay in essays] == ["first", "second"]
    assert "1 id repeated" in notes
