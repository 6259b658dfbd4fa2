"""What `score` adds to the scores: labels, kept columns, notes and decisions."""

import json

import pytest

import aes_lightning
from aes_lightning.core.essay import Essay, Origin
from aes_lightning.errors import InputError
from aes_lightning.io.writing import write_table
from aes_lightning.scoring.marking import Extras, Marker
from tests.lettered import HEADING, LETTER_OF, lettered_scorer
from tests.running import read_rows, sample_rows
from tests.tables import save, verb

TEXTS = [row["essay"] for row in sample_rows()[:40]]


@pytest.fixture
def score(tmp_path):
    def rows(*arguments):
        verb("score", lettered_scorer(), *arguments, "-o", tmp_path / "out.csv")
        return read_rows(tmp_path / "out.csv")

    return rows


def test_labels_come_back_for_the_traits_that_have_them(score, tmp_path):
    *rows, empty = score(save(tmp_path / "a.csv", [["id", "essay"], *enumerate([*TEXTS, ""])]))
    assert [name for name in empty if "label" in name] == ["label", "ideas_label"]
    assert all(row["label"] == LETTER_OF[row["score"]] for row in rows)
    assert all(row["ideas_label"] == f"Level {row['ideas_score']}" for row in rows)
    assert empty["label"] == ""


def test_kept_columns_follow_the_id(score, tmp_path):
    first = [["id", "Class", "essay", "score"], ["007", "=8b", TEXTS[0], "2"]]
    first = save(tmp_path / "a.csv", first)
    second = save(tmp_path / "b.xlsx", [["class", "essay", "Age"], ["8c", TEXTS[1], 13]])
    rows = score(first, second, "--keep", "age", "--keep", "CLASS")
    assert list(rows[0])[:4] == ["id", "Age", "Class", "score"]
    assert [(row["Age"], row["Class"]) for row in rows] == [("", "'=8b"), ("13", "8c")]
    (row,) = score(first, "--keep-all")
    assert list(row.items())[:4] == [
        *(("id", "007"), ("Class", "'=8b")),
        *(("essay", TEXTS[0]), ("input_score", "2")),
    ]
    with pytest.raises(InputError, match="no column 'Teacher'"):
        score(first, "--keep", "Teacher")


def test_a_kept_column_is_found_by_the_letter_that_a_spreadsheet_shows(score, tmp_path):
    path = save(tmp_path / "a.csv", [["", "essay", "Class", "Age"], [0, TEXTS[0], "8b", 13]])
    assert list(score(path, "--keep", "C")[0].items())[1] == ("Class", "8b")


def test_a_kept_essay_is_never_cut_short(tmp_path):
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(tmp_path / "out.xlsx", ["essay"], [["a" * 40_000]])


def test_notes_say_what_was_set_aside(score, tmp_path):
    path = save(tmp_path / "a.csv", [["id", "essay"], [1, HEADING + TEXTS[0]], [2, TEXTS[0]]])
    assert "notes" not in score(path)[0]
    headed, plain = score(path, "--notes")
    assert ("heading" in headed["notes"], plain["notes"]) == (True, "")


def test_an_unreadable_file_has_its_flag_and_cause_and_goes_to_review():
    marker = Marker(aes_lightning.load(lettered_scorer()))
    marker = marker.with_extras(Extras(notes=True, pass_mark="C"))
    essay = Essay("a.pdf", "", origin=Origin(is_unreadable=True), notes=("It is a scan.",))
    row = dict(zip(marker.columns, marker.row(essay, *marker.results([essay])), strict=True))
    said = [row[name] for name in ("score", "flags", "decision", "notes")]
    assert said == [None, "unreadable", "review", "It is a scan."]


def test_an_unreadable_file_does_not_stop_a_folder(score, tmp_path):
    (folder := tmp_path / "class").mkdir()
    (folder / "Al.txt").write_text(TEXTS[0])
    (folder / "Bo.docx").write_text("No Word file.")
    read, unread = score(folder, "--notes")
    assert (bool(read["label"]), unread["score"], unread["flags"]) == (True, "", "unreadable")
    assert "is not DOCX" in unread["notes"]
    assert "Unreadable: 1 (Bo.docx)" in verb("check", folder)


def test_decisions_are_those_of_python(tmp_path):
    texts, output = [*TEXTS, "Short.", ""], tmp_path / "out.jsonl"
    path = save(tmp_path / "a.csv", [["id", "essay"], *enumerate(texts)])
    verb("score", lettered_scorer(), path, "--pass-mark", "c", "--max-error", 0.1, "-o", output)
    rows = list(map(json.loads, output.read_text().splitlines()))
    expected = aes_lightning.load(lettered_scorer()).score(texts, pass_mark=4, max_error=0.1)
    assert [(r["p_pass"], r["decision"]) for r in rows] == [
        (r.p_pass, r.decision) for r in expected
    ]
    assert {row["decision"] for row in rows} == {"pass", "fail", "review"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pass-mark B+", r"^'B\+' is not on the scale of overall, which is F to A"),
        ("--pass-mark C --max-error 5", "between 0 and"),
        ("--max-error 0.1", "Give a pass mark too"),
    ],
)
def test_a_wrong_pass_mark_is_refused(score, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        score(save(tmp_path / "a.csv", [["essay"], TEXTS[:1]]), *options.split())
