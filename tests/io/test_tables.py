"""Tables as people save and type them give the right essays, or a message."""

import csv
import datetime
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aes_lightning import InputError
from aes_lightning.cli.options import read_files
from aes_lightning.intake.columns import Columns
from aes_lightning.text.cleaning import clean
from tests.tables import HEADER, INPUTS, read, save, triples, typed

CLEAN = [
    (
        "007",
        "Libraries should stay open late. My brother works at a café until six, and he can’t "
        "study at home.",
        3.5,
    ),
    (
        "7",
        'The sign said "closed", so we left.\n\nNext day we came back early; it was worth it.',
        2.5,
    ),
    ("1E5", "NA", 1),
    ("NA", "None", 1),
    (
        "000123",
        "Zoë and I disagree. She thinks longer hours cost too much — about €40 a night — but I "
        "think readers gain more.",
        4,
    ),
    ("A-6", "I like books becuase they are fun, and the library is quite.", 2),
]
CSV = (INPUTS / "clean.csv").read_text(encoding="utf-8")
JSONL = (INPUTS / "essays.jsonl").read_text(encoding="utf-8")
PROSE = "The library should stay open late for all of us"


@pytest.fixture(autouse=True)
def _hear_everything(caplog):
    caplog.set_level("INFO", "aes_lightning")


@pytest.mark.parametrize(
    "name",
    ["clean.csv", "excel-europe.csv", "excel-unicode.txt", "title-rows.xlsx", "essays.jsonl"],
)
@pytest.mark.parametrize("keys", [{}, {"text": "ESSAY", "score": " score", "id": "Id"}])
def test_the_same_six_essays(name, keys):
    assert triples(INPUTS / name, **keys) == CLEAN


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CSV, "utf-8-sig"),
        (CSV.replace("\n", "\r\n"), "cp1252"),
        (CSV.replace("\n", "\r"), "macroman"),
        ("\ufeff" + CSV, "utf-16-be"),
        ("sep=,\n" + CSV, "utf-8"),
        ("Year 8, library essays,,\nTeacher:,Ms Lee,\n,,\n" + CSV + ",,\n\n\x1a", "utf-8"),
        ("Essay\n\n" + CSV, "utf-8"),
        (CSV.replace("id,essay,score", "ID , Essay_Text , Score,"), "utf-8"),
        (CSV.replace(',"', ', "').replace('.",', '." , '), "utf-8"),
        (CSV.replace("1E5,", "\ufeffid,essay,score\n1E5,"), "utf-8"),
        (CSV.replace("007,", '="007",').replace(",3.5", ",'3.50"), "utf-8"),
        (re.sub(r"(\d)\n", r"\1,,\n", CSV), "utf-8"),
    ],
)
def test_other_ways_to_save_a_csv(tmp_path, text, encoding):
    assert triples(typed(tmp_path, text, "Zoë's a=b, c.CSV", encoding)) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
        "[" + ",\n".join(JSONL.splitlines()) + "]",
        JSONL.replace(', "', ',\n  "'),
        JSONL.replace('"essay"', '"Essay"', 2).replace("3.5", '"3,5"'),
        JSONL.replace('"id": "7"', '"tags": [{"a": 1}], "id": 7'),
    ],
)
def test_other_ways_to_save_json(tmp_path, text):
    assert triples(typed(tmp_path, text, "essays.jsonl")) == CLEAN


ESSAYS = st.lists(st.sampled_from([*"\"',;|\n é", "word", "NA", "\u2028"]), max_size=20).map(
    lambda pieces: f"Some {''.join(pieces)}."
)


@given(
    texts=st.lists(ESSAYS, min_size=1, max_size=5),
    order=st.permutations(range(3)),
    suffix=st.sampled_from([".csv", ".csv", ".xlsx", ".jsonl"]),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_is_saved_is_read(tmp_path_factory, texts, order, suffix, delimiter, quoting):
    essays = [(f"0{n}", text, n / 2) for n, text in enumerate(texts)]
    rows = [[row[column] for column in order] for row in (HEADER, *essays)]
    path = tmp_path_factory.getbasetemp() / f"saved{suffix}"
    assert triples(save(path, rows, delimiter=delimiter, quoting=quoting)) == essays


def test_an_open_quote_in_a_tsv_loses_no_essay():
    essays = triples(INPUTS / "open-quote.tsv")
    assert [score for *_, score in essays] == [2, 1, 3, 4]
    assert essays[1][1] == '"Reading is the best thing, my aunt says.'


def test_two_stray_quotes_in_a_tsv_join_no_rows(tmp_path):
    path = typed(tmp_path, 'id\tessay\tscore\nAnn\t"One\t1\nBo\tTwo\t2\nCy\tThree"\t3\n')
    assert triples(path) == [("Ann", '"One', 1), ("Bo", "Two", 2), ("Cy", 'Three"', 3)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('1,Fine,2\n2,"Open,1\n3,Next,3\n', "line 3: a cell opens a quote"),
        ('1,"He said "no" to me",2\n', "line 2: a cell opens a quote"),
        ("1,Fine,2\n2,Books, and films,1\n", "line 3 has 4 cells, and the header has 3"),
        ("1,Fine,2\n2,Books, and films,\n3,Fine,1\n", "line 3 has 4 cells"),
        ("1,Fine,3,5\n", "line 2 has 4 cells"),
        ("1,First part\nSecond part,2\n", "line 3 may be the rest of the essay"),
        ('1,Fine,"1,250"\n', "may mean 1.250 or 1250"),
        ("1,#NAME?,2\n", "line 2: the essay is #NAME?"),
        ("1,Fi\0ne,2\n", "line 2 has a NUL"),
        ("", "There are no essays"),
    ],
)
def test_an_ambiguous_csv_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=re.escape(message)) as error:
        read(typed(tmp_path, "id,essay,score\n" + rows))
    assert "essays.csv" in str(error.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", CSV.partition("\n")[2], "no header"),
        ("a.csv", f"{PROSE}\n{PROSE} too\n", "no header"),
        ("a.csv", "\n", "it is empty"),
        ("a.csv", "essay,essay,score\nA,B,1\n", "holds the essays"),
        ("a.csv", f"essay,work,score\n1,{PROSE},1\n", "holds the essays"),
        ("a.csv", "essay,grade,content\nA,8,3\n", "holds the scores"),
        ("a.csv", "essay,age,mark 1,mark 2\nA,8,3,3\n", "'age', 'mark 1', 'mark 2'"),
        ("a.csv", "id,essay\n1,A\n", "no column with scores"),
        ("a.csv", "essay_id,essay_set,essay\n1,3,A\n", "no column with scores"),
        ("a.csv", "essay,Word count,Age\nA,1,13\n", "no column with scores"),
        ("a.csv", "essay,Total words,Level\nA,1,3\n", "holds the scores"),
        ("a.csv", CSV + "id,score,essay\n8,1,A\n", "two headers that differ, at line 10"),
        ("a.csv", "id,essay\n8,A\n" + CSV, "two headers that differ, at line 1 and line 3"),
        ("a.md", f"# Books\n\n{PROSE}\n\n{PROSE}\n", "may be one essay"),
        ("a.csv", "PK\x03\x04", "not plain text"),
        ("a.xls", "<html><table>", "save it as XLSX or CSV"),
        ("a.ods", CSV, "is not ODS"),
        ("a.xlsx", CSV, "is not XLSX"),
        ("a.jsonl", JSONL[:-9], "line 6 is not valid JSON"),
        ("a.jsonl", "[" + JSONL, "cut short"),
        ("a.jsonl", '{"essay": ["A", "B"], "score": 1}', "line 1: essay holds a list"),
        ("a.jsonl", '{"essay": "A", "score": 1, "score": 2}', "key 'score' twice"),
    ],
)
def test_other_refusals(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(typed(tmp_path, text, name))


def test_rows_left_out_of_training():
    dataset = read(INPUTS / "score-codes.csv")
    assert [(e.id, *e.scores) for e in dataset.essays] == [("1", 3), ("5", 0), ("6", 2)]
    assert [(row.place[-6:], row.id, row.cause) for row in dataset.left_out] == [
        ("line 3", "2", "the code 'OT'"),
        ("line 4", "3", "no text"),
        ("line 5", "4", "no score"),
    ]


def test_a_row_may_stop_before_its_empty_cells(tmp_path):
    dataset = read(typed(tmp_path, "id,essay,score\n1,No score\n2,Nor here\n3,Fine,\u22121\n"))
    assert [row.cause for row in dataset.left_out] == ["no score"] * 2
    assert dataset.essays[0].scores == (-1,)


def test_columns_in_another_language_are_found_and_announced(tmp_path, caplog):
    path = typed(tmp_path, f"Klasse 8\nAufsatz;Punkte\n{PROSE};3,5\n{PROSE}, too;2\n")
    assert triples(path) == [("1", PROSE, 3.5), ("2", f"{PROSE}, too", 2)]
    assert "taking the scores from the column 'Punkte'" in caplog.text
    assert "'Klasse 8' is above the header" in caplog.text


def test_a_student_called_mark_is_no_header(tmp_path):
    text = f"First name,Writing,Level\nAnn,{PROSE} too,2\nMark,Absent,X\nBo,{PROSE},1"
    essays = read_files([typed(tmp_path, text)], Columns())
    assert [essay.text for essay in essays] == [f"{PROSE} too", "Absent", PROSE]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_cells_under_no_name_are_reported(tmp_path, caplog, suffix):
    rows = [["", "score", "essay", ""], [0, 1, "A", ""], [1, 2, "Books", "and films"]]
    read(save(tmp_path / f"a.{suffix}", rows))
    assert re.search(r"has cells in (line|row) 3\.", caplog.text)


def test_a_guessed_encoding_is_announced(caplog):
    read(INPUTS / "clean.csv")
    read(INPUTS / "excel-unicode.txt")
    assert "is read as" not in caplog.text
    read(INPUTS / "excel-europe.csv")
    assert "is read as windows-1252" in caplog.text


def test_a_repeated_id_is_reported_and_kept(tmp_path, caplog):
    assert len(triples(typed(tmp_path, CSV.replace("A-6", "007")))) == 6
    assert re.search("1 id repeated: '007'.*line 2.*line 9", caplog.text)


def test_optional_columns_count_only_when_named(tmp_path):
    header = [*HEADER, "prompt", "student", "Human", "words"]
    rows = [header, [1, "A", 1, "Zoos", "Ann", "2,5", "x"], [2, "B", 2, " zoos", "", "OT", "X"]]
    path = save(tmp_path / "a.csv", [*rows, [3, "C", 3, "", "Bo", 1, "y"]])
    assert {(e.prompt, e.student, *e.extras) for e in read(path).essays} == {("all", "")}
    dataset = read(path, prompt="prompt", student="student", rater2="Human", groups="words")
    assert [(e.prompt, e.student, e.extras) for e in dataset.essays] == [
        ("Zoos", "Ann", {"rater2_Human": "2.5", "group_words": "x"}),
        ("Zoos", "", {"rater2_Human": "", "group_words": "x"}),
    ]
    assert [row.cause for row in dataset.left_out] == ["no prompt"]


def test_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read the rubric first."])
    sheet = book.create_sheet("Year 8")
    for row in (HEADER, *CLEAN):
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert triples(path) == CLEAN
    book.copy_worksheet(sheet).title = "Year 9"
    book["Year 9"]["C2"] = 1
    book.save(path)
    assert triples(path, sheet="year 9")[0][2] == 1
    with pytest.raises(InputError, match=r"Which sheet.*Year 8, Year 9"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'Year 7'"):
        read(path, sheet="Year 7")


def test_cells_are_read_as_they_are_shown(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in (HEADER, [7, "One_x000D_\nTwo", "=1+2"], [8.0, "=Good books", 0.1 + 0.2]):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"row 2: score is '=1\+2'"):
        read(path)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"2</f><v ?(/>|></v>)", b"2</f><v>3</v>", old.read(name)))
    assert triples(tmp_path / "b.xlsx") == [("007", "One\nTwo", 3), ("8", "=Good books", 0.3)]
    assert "B3 have no saved result" in caplog.text


def test_a_score_that_became_a_date_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 2: score is '2024-05-03'"):
        read(save(tmp_path / "a.xlsx", [HEADER, [1, "A", datetime.date(2024, 5, 3)]]))


def test_unseen_characters_change_no_essay():
    assert clean("\u200bLi\u00adbraries\u00a0are good") == "Libraries are good"
