"""Essays that join a class: whose they are, and which of a student's came last."""

import io
import zipfile
from dataclasses import replace
from datetime import datetime

import pytest

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.intake.resubmissions import order_submitted, with_students
from tests.io.making import ONE, THREE, TWO, reading, zip_file


def sheet(ids, text="The first class wrote", heading="id", names=None, file="class.csv"):
    header = f"{heading},{'name,' if names else ''}essay\n"
    cells = [f"{n},{name}" for n, name in zip(ids, names, strict=True)] if names else ids
    rows = [f"{cell},{text} answer {n}.\n" for n, cell in zip(ids, cells, strict=True)]
    return reading(file, header + "".join(rows), id=heading)[0]


def document(name, text):
    return reading(name, text)[0]


def download(files, time=(2025, 10, 6, 9, 0, 0)):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name, time), text)
    return reading("download.zip", content.getvalue())[0]


def students(*files):
    """Add the files one by one, and number their essays' students as they appear."""
    added, numbers, found = [], {}, []
    for essays in files:
        essays = with_students(essays, added)
        added += essays
        found.append([numbers.setdefault(essay.student, len(numbers)) for essay in essays])
    return found


@pytest.mark.parametrize("form", ["{}", "S{}", "{:03}"])
def test_two_classes_numbered_alike_stay_apart_and_each_is_known_again(form):
    ids = [form.format(n) for n in range(1, 16)]
    first, second = sheet(ids), sheet(ids, "The second class wrote", file="other.csv")
    corrected = [replace(second[0], text="A new answer."), *second[1:]]
    one, two = list(range(15)), list(range(15, 30))
    assert students(first, second, first, second, corrected) == [one, two, one, two, two]


def test_two_classes_in_one_sheet_or_one_zip_stay_apart():
    assert students(sheet([1, 2, 3, 1, 2, 3])) == [[0, 1, 2, 3, 4, 5]]
    assert students(sheet([1, 2, 3, 2])) == [[0, 1, 2, 1]]
    tables = {name: f"id,essay\n1,{name} one\n2,{name} two\n" for name in ("a.csv", "b.csv")}
    assert students(reading("both.zip", zip_file(tables))[0]) == [[0, 1, 2, 3]]


def test_one_short_answer_in_common_makes_no_student():
    first, second = sheet([1, 2, 3]), sheet([1, 2, 3], "Others wrote")
    assert students(first, [first[0], *second[1:]])[1] == [3, 4, 5]


def test_a_class_with_names_is_not_one_with_only_numbers():
    named = sheet([1, 2], "Others wrote", names=["Ann Lee", "Bo Li"])
    assert students(sheet([1, 2]), named) == [[0, 1], [2, 3]]


def test_real_ids_and_full_names_are_known_in_late_work():
    assert students(sheet([7001, 7002]), sheet([7002], "Later")) == [[0, 1], [1]]
    assert students(sheet(["s1", "s2", "s3"]), sheet(["s3"], "Later"))[1] == [2]
    first = sheet([1, 2, 3], names=["Ann Lee", "Bo Li", "Sam"])
    assert students(first, sheet([1, 2], "Later", names=["Bo Li", "Sam"]))[1] == [1, 3]


def test_a_form_that_was_sent_twice_is_one_students():
    rows = [
        "ID,Start time,Completion time,Email,Name,essay",
        "1,,,al@example.org,Ann Lee,First",
        "2,,,al2@example.org,Ann Lee,Another's",
        "3,,,al@example.org,Ann Lee,Second",
    ]
    assert students(reading("form.csv", "\n".join(rows))[0]) == [[0, 1, 0]]


@pytest.mark.parametrize(
    "name",
    ["Essay", "Essay 2 final", "Untitled document", "Persuasive essay", "Book Report", "IMG_0042",
     "3", "Why we need parks", "Essay (1)", "Aufsatz", "Macbeth Essay"],
)  # fmt: skip
def test_two_students_may_give_their_files_one_name(name):
    first, second = (document(f"{name}.txt", f"{t} Macbeth fell. {t}") for t in (ONE, TWO))
    assert students(first, second, first, second) == [[0], [1], [0], [1]]


@pytest.mark.parametrize(
    "name", ["Jo Avery", "Sam Lee", "avery_jo_essay", "jdoe", "700123", "王小明"]
)
def test_a_file_named_after_its_student_is_theirs(name):
    assert students(document(f"{name}.txt", ONE), document(f"{name}.txt", TWO)) == [[0], [0]]


def test_a_zip_of_scans_is_known_again():
    scans = download({"1.jpg": "", "2.jpg": ""})
    assert students(scans, scans) == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("first", "again", "namesake"),
    [
        ("leeann_701_90001_a.txt", "leeann_LATE_701_90009_b.txt", "leeann_702_90010_a.txt"),
        tuple(f"Ann Lee_{n}_assignsubmission_file_{f}.txt" for n, f in ("5a", "5b", "6a")),
        tuple(f"{n}_assignsubmission_file_a.txt" for n in ("Participant_5", "Al_5", "Al_6")),
        tuple(f"T_{n}_attempt_2025-10-06-09-15-00_{f}.txt" for n, f in ("xa", "xb", "ya")),
        tuple(f"{n}-9 - Ann Lee - Mar 3, 2025 914 AM - {f}.txt" for n, f in ("5a", "5b", "6a")),
    ],
)
def test_a_platforms_number_is_its_students_whatever_the_file(first, again, namesake):
    files = document(first, ONE), document(again, TWO), document(namesake, THREE)
    assert students(*files) == [[0], [0], [1]]


def test_short_numbers_count_only_beside_a_download():
    whole = download({"leeann_71_9001_a.txt": ONE, "libo_72_9002_a.txt": TWO})
    late = document("leeann_LATE_71_9009_b.txt", THREE)
    assert students(whole, late) == [[0, 1], [0]]
    assert students(late, whole) == [[0], [0, 1]]
    assert students(download({"hale_1_1001_ann.txt": ONE, "hale_1_1002_bo.txt": TWO})) == [[0, 1]]


def test_keys_and_files_as_the_first_release_stored_them_still_match():
    lone = "leeann_701_90001_a.txt"
    stored = [
        Essay(lone, ONE, student="leeann 701 90001 a.txt|", origin=Origin(lone)),
        replace(sheet([1])[0], student="1|"),
    ]
    whole = download({lone: ONE, "libo_702_90002_a.txt": TWO})
    assert [e.student for e in with_students(whole, stored)] == [stored[0].student, "702|libo"]
    assert with_students(sheet([1]), stored)[0].student == "1|"


def last(*files):
    essays = [essay for essays in files for essay in essays]
    return essays[order_submitted([essay.origin for essay in essays])[-1]].text


@pytest.mark.parametrize(
    ("older", "newer", "year_packed"),
    [
        ("leeann_701_99999_a.txt", "leeann_701_100001_a.txt", 2024),
        (
            "T_al_attempt_2025-09-30-23-59-00_a.txt",
            "T_al_attempt_2025-10-01-00-01-00_a.txt",
            2024,
        ),
        ("5-9 - Al - Sep 30, 2025 914 AM/a.txt", "5-9 - Al - Oct 1, 2025 1201 AM/a.txt", 2024),
        ("Al_5_assignsubmission_file/a.txt", "Al_5_assignsubmission_file/b.txt", 2026),
        ("Ann Lee.txt", "Ann Lee.txt", 2026),
    ],
)
def test_the_one_submitted_last_counts_in_any_order(older, newer, year_packed):
    old, new = download({older: "Old"}), download({newer: "New"}, (year_packed, 1, 1, 0, 0, 0))
    assert last(old, new) == last(new, old) == "New"


def test_without_a_time_the_order_of_adding_decides():
    old, new = (Origin(submitted=datetime(2025, month, 1)) for month in (3, 4))
    assert order_submitted([Origin(), Origin(), old, old]) == [0, 1, 2, 3]
    assert order_submitted([new, Origin(), old]) == [2, 0, 1]


@pytest.mark.parametrize(
    "heading",
    ["Timestamp", "Last modified (submission)", "submitted", "Completion time", "EndDate",
     "Date/Time Response Submitted", "Submission date", "Last Modified"],
)  # fmt: skip
def test_a_tables_rows_have_their_times(heading):
    rows = [
        f"Last modified (grade),{heading},essay",
        "1/1/2026 1:00,3/4/2025 9:10:00,One",
        "1/1/2026 1:00,13/4/2025 9:11:00,Two",
        "1/1/2026 1:00,-,Three",
    ]
    times = [essay.origin.submitted for essay in reading("a.csv", "\n".join(rows))[0]]
    assert times == [datetime(2025, 4, 3, 9, 10), datetime(2025, 4, 13, 9, 11), None]
