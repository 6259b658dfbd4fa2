"""Each essay of a platform's download reaches its own student's row, and nobody else's."""

import csv
import io
import struct
import zipfile
import zlib
from datetime import datetime

import pytest

from aes_lightning.errors import InputError
from aes_lightning.intake.students import match_students
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.tables import read_table
from tests.io.making import EXPORTS, ONE, THREE, TWO, reading, words, zip_file
from tests.running import sample_rows, train_tiny
from tests.tables import typed, verb

GRADEBOOKS = EXPORTS.parent / "gradebooks"
CANVAS = 'Student,ID,SIS Login ID,Essay\n"Smith, Robert",701,rs,\n"Lee, Ann",57,al,\n'
WORKSHEET = "Identifier,Grade,Maximum Grade\nParticipant 97,,6\nParticipant 12,,6\n"
NAMED_WORKSHEET = (
    "Identifier,Full name,Grade,Maximum Grade\nParticipant 97,Bo Li,,6\nParticipant 12,Ann Lee,,6\n"
)


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    return train_tiny(tmp_path_factory.mktemp("downloads") / "run", "model=ridge")


def grades_in(scorer, essays, book, column):
    copy = verb("score", scorer, essays, "--into", book, "--column", column)
    table = read_table(InputFile("copy.csv", copy.encode()))
    [place] = [n for n, heading in enumerate(table.columns) if heading.startswith(column)]
    return [row.get(place) for row in table.rows]


def rows_of(essays, book):
    matches = match_students(essays, read_table(InputFile("book.csv", book.encode())))
    return [matches.rows.get(index, matches.causes.get(index)) for index in range(len(essays))]


def download(*paths):
    return reading("download.zip", zip_file(dict.fromkeys(paths, ONE)))[0]


@pytest.mark.parametrize(
    ("essays", "book", "column", "order"),
    [
        ("sakai-download", "sakai", "grade", "javery slee mokafor treyes"),
        ("brightspace-folders", "brightspace", "Essay 1", "104201 104202 104203 104204"),
        ("accented-names", "accented-names", "Essay 1", "Jos Ann Sea Luk Sor Jur Isi Duc Zoë Mar"),
        ("zip-names-cp850", "zip-names-cp850", "Essay 1", "João Álvaro Jürgen Tom"),
        ("zip-names-gbk", "zip-names-gbk", "Essay 1", "王小明 李华 张伟 陈静"),
        ("zip-names-gbk-with-unicode-field", "zip-names-gbk", "Essay 1", "王小明 李华 张伟 陈静"),
    ],
)
def test_a_download_fills_its_gradebook(scorer, caplog, essays, book, column, order):
    essays, book = GRADEBOOKS / f"{essays}.zip", GRADEBOOKS / f"{book}-grades.csv"
    scored = list(csv.DictReader(io.StringIO(verb("score", scorer, essays))))
    theirs = [next(row for row in scored if row["id"].startswith(who)) for who in order.split()]
    expected = ["" if row["flags"] else row["score"] for row in theirs]
    assert len(scored) == len(theirs)
    assert len(set(expected) - {""}) > 1
    assert grades_in(scorer, essays, book, column) == expected
    assert "no sure match" not in caplog.text
    is_guessed = essays.stem in ("zip-names-cp850", "zip-names-gbk")
    assert ("which encoding" in caplog.text) == is_guessed


@pytest.mark.parametrize(
    ("path", "book", "column"),
    [
        ("smithbob_701_text.html", CANVAS, "Essay"),
        ("smithrobert_LATE_701_90001_my essay.txt", CANVAS, "Essay"),
        ("Participant_97_assignsubmission_file_a.txt", WORKSHEET, "Grade"),
        ("Participant_97_assignsubmission_file_a.txt", NAMED_WORKSHEET, "Grade"),
    ],
)
@pytest.mark.parametrize("is_packed", [False, True])
def test_one_late_file_gets_its_grade(scorer, tmp_path, path, book, column, is_packed):
    essay = sample_rows()[0]["essay"]
    text = f"<h1>Essay: Bob Smith</h1><p>{essay}</p>" if path.endswith("html") else essay
    file = tmp_path / ("late.zip" if is_packed else path)
    file.write_bytes(zip_file({path: text}) if is_packed else text.encode())
    grades = grades_in(scorer, file, typed(tmp_path, book, "book.csv"), column)
    assert list(map(bool, grades)) == [True, False]


def test_a_lone_canvas_file_is_told_from_a_teachers():
    [late] = download("leeann_LATE_701_90001_essay_1_2024_final.txt")
    assert (late.id, late.name, late.origin.serial) == ("701", "leeann", 90001)
    for path in ("essay_1_2024_final.txt", "essay_701_90001_a.txt", "ann_701_20241104_a.txt"):
        assert [(essay.id, essay.name) for essay in download(path)] == [(path, "")]
        assert rows_of(download(path), CANVAS) == ["no match"]
    # Short numbers need the gradebook to bear them out.
    assert rows_of(download("leeann_57_9001_a.txt"), CANVAS) == [1]
    assert rows_of(download("libo_57_9001_a.txt"), CANVAS) == ["no match"]


def test_a_teachers_numbered_files_are_not_one_students():
    paths = ["hale_101_50001_ann.txt", "hale_101_50002_bo.txt"]
    assert [essay.id for essay in download(*paths)] == paths


GROUPS = "Identifier,Group,Grade,Maximum Grade\nParticipant 97,Lee,,6\nParticipant 12,Team_B,,6\n"


@pytest.mark.parametrize(
    ("group", "book", "cause"),
    [
        ("Lee_12", GROUPS, "a group's work"),
        ("Team B_97", GROUPS, "a group's work"),
        ("Lee_12", "Identifier,Full name,Group\nParticipant 12,Ann Lee,B\nParticipant 9,Al,Lee\n",
         "a group's work"),
        ("Team Lee_12", WORKSHEET, "may be a group's"),
        ("Team Blue_12", NAMED_WORKSHEET, "another name"),
    ],
)  # fmt: skip
def test_a_moodle_groups_number_is_no_participants(group, book, cause):
    [found] = rows_of(download(f"{group}_assignsubmission_file/a.txt"), book)
    assert cause in found


def test_a_groups_work_fills_no_cell(scorer, tmp_path):
    (file := tmp_path / "a.zip").write_bytes(zip_file({"Lee_12_assignsubmission_file/a.txt": ONE}))
    with pytest.raises(InputError, match="a group's work"):
        grades_in(scorer, file, typed(tmp_path, GROUPS, "book.csv"), "Grade")


def test_an_older_moodle_gives_each_member_the_groups_work():
    folder = "{}_assignsubmission_file_/a.txt".format
    assert rows_of(download(folder("Lee-Participant_97")), GROUPS) == [0]
    assert rows_of(download(folder("Team B-Ann Lee_12")), NAMED_WORKSHEET) == [1]


def test_brightspaces_last_attempt_counts_and_its_number_is_not_the_schools():
    files = {
        "501-9 - Ann Lee - Mar 10, 2025 102 PM - my - essay.txt": TWO,
        "501-9 - Ann Lee - Mar 9, 2025 1159 PM - a.txt": ONE,
        "502-9 - Bo Li-Wu - 3 maart, 2025 1412/a.txt": THREE,
        "index.html": "<p>The list</p>",
    }
    essays, _ = reading("a.zip", zip_file(files))
    assert [(e.name, e.text, e.origin.submitted) for e in essays] == [
        ("Ann Lee", TWO, datetime(2025, 3, 10, 13, 2)),
        ("Bo Li-Wu", THREE, datetime(2025, 3, 3, 14, 12)),
    ]
    for ids in ("OrgDefinedId", "Student number"):
        assert rows_of(essays, f"{ids},Essay\n#502,\n#501,\n") == ["no match"] * 2
    assert rows_of(essays, "Name,ID\nBo Li-Wu,501\nAnn Lee,500\n") == [1, 0]


def test_attempts_that_cannot_be_ordered_are_left_to_a_person():
    files = {"5-9 - Al - 3 marca 2025 1412/a.txt": ONE, "5-9 - Al - 4 marca 2025 1412/a.txt": TWO}
    [essay], _ = reading("a.zip", zip_file(files))
    assert essay.origin.is_guess


ANONYMOUS = "0f8fad5b-d9cb-469f-a165-70867728950e (Anonymous)"


@pytest.mark.parametrize(
    ("student", "essay", "expected"),
    [
        ("Lee, Ann(al)/", "Submission attachment(s)/comments.txt", ("al", "Lee, Ann")),
        ("Lee, Ann(al)_", "Submission attachment(s)_a.txt", ("al", "Lee, Ann")),
        ("Lee, Ann(al)/", "Adjuntos de la entrega/a.txt", ("al", "Lee, Ann")),
        ("Cher,(c)/", "Cher,(c)_submissionText.html", ("c", "Cher")),
        (f"{ANONYMOUS}/", "Submission attachment(s)/a.txt", (ANONYMOUS, "")),
    ],
)
def test_only_what_sakais_student_sent_is_read(student, essay, expected):
    teachers = ["comments.txt", "feedbackText.html", "Feedback Attachment(s)/marked.txt"]
    files = dict.fromkeys(teachers, f"{ONE} {TWO}")
    files |= {essay: ONE, "timestamp.txt": "2025-03-03T09:14:00Z"}
    [read], _ = reading("a.zip", zip_file({f"Task/{student}{p}": c for p, c in files.items()}))
    assert (read.id, read.name, words(read.text)) == (*expected, words(ONE))
    assert (read.origin.is_guess, read.origin.submitted) == (False, datetime(2025, 3, 3, 9, 14))


@pytest.mark.parametrize(
    "folder",
    [
        "2024-2025 - English 10 - Sep 2024 to 2025",
        "2024-25 - Year 8 - 3 March 2025 0900",
        "Essays (2025)",
        "Hale, J(8b)/drafts",
    ],
)
def test_a_teachers_folder_is_no_students(folder):
    assert len(download(*(f"{folder}/{name}.txt" for name in ("Al", "Bo", "comments")))) == 3


def packed(names, extra=b""):
    """Make a ZIP whose files have these bytes for names."""
    stand_ins = [chr(ord("A") + n) * len(name) for n, name in enumerate(names)]
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for stand_in in stand_ins:
            part = zipfile.ZipInfo(stand_in)
            part.extra = extra
            archive.writestr(part, "Text.")
    made = content.getvalue()
    for stand_in, name in zip(stand_ins, names, strict=True):
        made = made.replace(stand_in.encode(), name)
    return made


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp437", "Jürgen Weiß,José Núñez"),
        ("cp850", "Søren Møller,Álvaro"),
        ("cp852", "Łukasz Wróbel,Paweł Zając"),
        ("cp1252", "José García,Zoë"),
        ("cp866", "Иван Петров,Анна"),
        ("cp949", "김민준,이서연"),
        ("cp932", "山田太郎,さくら"),
        ("big5", "王小明,陳靜,張偉"),
    ],
)
def test_names_in_windows_encodings(encoding, names):
    files = [f"{name}.txt" for name in names.split(",")]
    essays, notes = reading("a.zip", packed([file.encode(encoding) for file in files]))
    assert {essay.id for essay in essays} == set(files)
    assert "which encoding" in notes


@pytest.mark.parametrize(("named", "expected"), [(b"_uc.txt", "Đức.txt"), (b"old.txt", "_uc.txt")])
def test_the_unicode_field_counts_unless_the_file_was_renamed(named, expected):
    field = struct.pack("<BL", 1, zlib.crc32(named)) + "Đức.txt".encode()
    extra = struct.pack("<HH2sHH", 0xCAFE, 2, b"up", 0x7075, len(field)) + field
    essays, notes = reading("a.zip", packed([b"_uc.txt"], extra))
    assert ([essay.id for essay in essays], notes) == ([expected], "")
