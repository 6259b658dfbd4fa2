"""Tables as people keep them: other encodings, merged cells, subtotals and scores turned dates."""

import openpyxl
import pytest

from aes_lightning import InputError
from aes_lightning.cli.options import read_files
from aes_lightning.intake.columns import Columns
from aes_lightning.io.editing import editor_of
from aes_lightning.io.input_file import InputFile, load_file, read_text
from aes_lightning.io.tables import read_table
from tests.io.making import DOCUMENTS, reading
from tests.reports import SCORES, report
from tests.running import read_rows
from tests.tables import INPUTS, read, save, typed, verb


@pytest.mark.parametrize(("name", "encoding"), [("windows-1251", "cp1251"), ("gb18030", "gb18030")])
def test_other_alphabets(name, encoding):
    path = DOCUMENTS / f"{name}.csv"
    essays = read_files([path], Columns())
    assert len(essays) == 2
    assert all(essay.text in path.read_bytes().decode(encoding) for essay in essays)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    text = "We need a park, and soon.\n" * 20_000 + "Zoë’s café"
    assert read_text(InputFile("a.txt", text.encode(encoding))) == text


def test_a_strict_workbook_is_read_and_filled():
    file = load_file(DOCUMENTS / "strict.xlsx")
    table = read_table(file)
    assert len(table.rows) == 12
    editor = editor_of(file, table)
    assert editor.top_rows()[0] == ["id", "essay", "score"]
    filled = InputFile("a.xlsx", editor.filled({2: {2: 6}}, "."))
    assert read_table(filled).rows[0].cells[2] == "6"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_fraction_that_became_a_date(suffix):
    with pytest.raises(InputError, match=r"(row|line) 2.*a date\. A spreadsheet makes .* 1/4"):
        read(DOCUMENTS / f"fraction-became-date.{suffix}")


@pytest.mark.parametrize("date", ["Jan-04", "4-Jan", "03. Mai", "1/4/2026", "2026-01-04 00:00:00"])
def test_a_date_is_no_code_however_it_is_spelt(tmp_path, date):
    with pytest.raises(InputError, match="a date"):
        read(typed(tmp_path, f"id,essay,score\na,One.,2\nb,Two.,{date}\n"))


def test_control_characters_do_not_reach_the_terminal(caplog):
    path = DOCUMENTS / "control-characters.csv"
    assert "a\\x1b[2J\\x1b]0;TITLE\\x07b" in verb("check", path)
    read_files([path, path], Columns())
    assert "repeated" in caplog.text
    assert not any("\x1b" in message for message in caplog.messages)


def merged_workbook(path):
    book = openpyxl.Workbook()
    rows = [[f"s{n}", {0: "Parks", 3: "Zoos"}.get(n), f"Essay {n}.", n % 3] for n in range(6)]
    for row in [["Year 9"], ["id", "task", "essay", "score"], *rows]:
        book.active.append(row)
    for cells in ("A1:D1", "B3:B5", "B6:B7"):
        book.active.merge_cells(cells)
    book.save(path)
    return path


MERGED_PROMPTS = ["Parks"] * 3 + ["Zoos"] * 2 + [""]


def test_merged_prompts_are_filled_down_and_blank_ones_are_not(tmp_path):
    essays = read_files([merged_workbook(tmp_path / "a.xlsx")], Columns(prompt="task"))
    assert [essay.prompt for essay in essays] == MERGED_PROMPTS


@pytest.mark.parametrize(
    "labels",
    [
        None,
        ["{} Average", "Grand Average"],
        ["Mean of {}", "Overall mean"],
        ["Average", "Average"],
    ],
)
def test_subtotals_are_no_prompts(tmp_path, labels):
    path = INPUTS / "ratings/subtotals.csv"
    if labels:
        rows = [list(row.values()) for row in read_rows(path)]
        for place, task, essays in ((50, "Narrative", 50), (101, "Argument", 50), (102, "", 100)):
            means = [int(total) / essays for total in rows[place][2:]]
            rows[place] = ["", labels[not task].format(task), *means]
        path = save(tmp_path / "means.csv", [["id", "task", "human", "system"], *rows])
    made = report(tmp_path, path, *SCORES, "--prompt", "task")
    found = [(row["prompt"], row["n"], round(float(row["qwk"]), 4)) for row in made.rows]
    assert found == [("Argument", "50", 0.918), ("Narrative", "50", 0.9483)]
    assert all(f"line {number} (" in made.printed for number in (52, 103, 104))


def test_a_prompt_whose_name_has_another_columns_value_is_no_subtotal(tmp_path):
    rows = [[f"s{n}", "Parks", "Social", 1 + n % 4, 1 + n % 3] for n in range(40)]
    rows.append(["s40", "Social Media", "Science", 2, 2])
    path = save(tmp_path / "a.csv", [["id", "task", "subject", "human", "system"], *rows])
    made = report(tmp_path, path, *SCORES, "--prompt", "task")
    assert [row["prompt"] for row in made.rows] == ["Parks", "Social Media"]


@pytest.mark.parametrize(
    "heading", ["Your name", "Student Name:", "Username", "What is your name?", "Student's name *"]
)
def test_a_name_as_a_form_asks_for_it(heading):
    essays, _ = reading("a.csv", f"{heading},essay\nAnn Lee,One.\nBo Tan,Two.\n")
    assert [essay.id for essay in essays] == ["Ann Lee", "Bo Tan"]
