"""A rubric in each format, and real ones."""

import csv
import io
import random
from contextlib import suppress

import docx
import openpyxl
import pytest

from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.rubric_file import read_rubric
from aes_lightning.io.input_file import InputFile
from tests.io.making import DOCUMENTS, EXPORTS, line, pdf_file, saved, zip_file
from tests.tables import INPUTS

# The title spans the table, and one descriptor spans two levels.
ROWS = [
    ["Essay rubric", "", "", ""],
    ["Criteria", "3", "2", "1"],
    ["Claim (x2)", "Clear, apt.", "Broad.", "Naïve."],
    ["Evidence", "Well chosen.", "Too general.", ""],
]


def word():
    document = docx.Document()
    table = document.add_table(4, 4)
    table.cell(0, 0).merge(table.cell(0, 3))
    table.cell(3, 2).merge(table.cell(3, 3))
    for r, row in enumerate(ROWS):
        for c, text in enumerate(filter(None, row)):
            table.cell(r, c).text = text
    table.cell(2, 1).paragraphs[0].add_run(" Withdrawn.").font.strike = True
    return saved(document)


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Name", "Grade"])
    book.active.append(["Ann Lee", 7])
    sheet = book.create_sheet("Marking")
    for row in ROWS:
        sheet.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    sheet.merge_cells("A1:D1")
    sheet.merge_cells("C4:D4")
    return saved(book)


def marked_up(row_tag, cell):
    def cells(row):
        *others, last = filter(None, row)
        return "".join(cell.format(1, text) for text in others) + cell.format(4 - len(others), last)

    return "".join(f"<{row_tag}>{cells(row)}</{row_tag}>" for row in ROWS)


def open_document(kind):
    cell = '<table-cell number-columns-spanned="{}"><p>{}</p></table-cell>'
    table = f"<table>{marked_up('table-row', cell)}</table>"
    content = f"<document-content><body><{kind}>{table}</{kind}></body></document-content>"
    return zip_file({"content.xml": content})


def unmerged():
    return [*ROWS[:3], [*ROWS[3][:3], ROWS[3][2]]]


def delimited(separator, encoding):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(unmerged())
    return text.getvalue().encode(encoding)


def rich_text():
    rows = ("\\trowd " + "".join(f"{cell}\\cell " for cell in row) + "\\row " for row in unmerged())
    return ("{\\rtf1\\ansi Year 9\\par " + "".join(rows) + "}").replace("ï", "\\'ef").encode()


FILES = {
    "word.docx": word,
    "book.xlsx": workbook,
    "book.ods": lambda: open_document("spreadsheet"),
    "writer.odt": lambda: open_document("text"),
    "page.html": lambda: f"<table>{marked_up('tr', '<td colspan={}>{}</td>')}</table>".encode(),
    "commas.csv": lambda: delimited(",", "utf-8-sig"),
    "semicolons.csv": lambda: delimited(";", "utf-8"),
    "unicode.txt": lambda: delimited("\t", "utf-16"),
    "rich.rtf": rich_text,
}


def read(name, content):
    return read_rubric(InputFile(name, content), Notes())


def summary(rubric):
    return [(t.name, t.weight, [level.descriptor for level in t.levels]) for t in rubric.traits]


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_rubric(name):
    assert summary(read(name, FILES[name]())) == [
        ("Total", 0, []),
        ("Claim", 2, ["Naïve.", "Broad.", "Clear, apt."]),
        ("Evidence", 1, ["Too general.", "Too general.", "Well chosen."]),
    ]


@pytest.mark.parametrize("name", FILES)
def test_damage_gives_a_message_and_no_crash(name):
    content, chance = FILES[name](), random.Random(0)
    for _ in range(10):
        start = chance.randrange(len(content))
        for damaged in (content[:start], content[:start] + content[start + 9 :]):
            with suppress(InputError):
                assert read(name, damaged).traits


def test_word_tables_under_headings_with_lists_and_merged_rows():
    document = docx.Document()
    for name in ("Claim", "Evidence"):
        document.add_heading(name, 2)
        document.add_paragraph("Circle one")
        table = document.add_table(3, 2)
        table.cell(0, 0).merge(table.cell(1, 0)).text = "Score 2"
        table.cell(2, 0).text = "Score 1"
        for row, text in enumerate(("Is there", "Is apt", "Is lacking")):
            table.cell(row, 1).add_paragraph(text, "List Bullet")
    levels = ["• Is lacking", "• Is there\n• Is apt"]
    assert summary(read("a.docx", saved(document)))[1:] == [
        ("Claim", 1, levels),
        ("Evidence", 1, levels),
    ]


def test_a_pdf_is_read_by_its_lines():
    texts = ["Essay rubric", "Score 2: The claim is", "clear.", "Score 1: There is no", "claim."]
    page = "".join(line(text, 600 - 14 * n) for n, text in enumerate(texts))
    assert summary(read("a.pdf", pdf_file(page))) == [
        ("Overall", 0, ["There is no claim.", "The claim is clear."])
    ]


def test_ranges_from_canvas_reach_down_to_the_next_level():
    header = (
        "Criteria Name,Criteria Enable Range" + ",Rating Name,Rating Description,Rating Points" * 2
    )
    claim = read("a.csv", f"{header}\nClaim,true,Good,Clear,10,Poor,Vague,6".encode()).main
    assert ([level.score for level in claim.levels], str(claim.scale)) == ([0, 7], "0 to 10")


def test_a_cell_that_claims_a_vast_span_is_refused():
    with pytest.raises(InputError, match="limit of 20,000 cells"):
        read("a.html", b"<table><tr><td colspan=999999999>a<tr><td>b</table>")


def test_essays_and_gradebooks_are_no_rubrics():
    paths = [path for folder in (INPUTS, DOCUMENTS, EXPORTS) for path in folder.glob("*.*")]
    assert len(paths) > 20
    for path in paths:
        with pytest.raises(InputError, match=r"Found no rubric|Cannot read|past the limit"):
            read_rubric(path, Notes())


def test_ellipse_has_a_holistic_score_and_six_criteria(shared):
    rubric = read_rubric(shared / "data/ellipse/rubric.docx", Notes())
    assert rubric.names == (
        *("Overall", "Cohesion", "Syntax", "Vocabulary"),
        *("Phraseology", "Grammar", "Conventions"),
    )
    assert rubric.summed == ()
    for trait in rubric.traits:
        assert [level.score for level in trait.levels] == [1, 2, 3, 4, 5]
        for words in (level.descriptor for level in trait.levels):
            assert len(words) > 20
            assert words == " ".join(words.split())


@pytest.mark.parametrize(
    ("number", "main", "weights", "is_doubted"),
    [
        (1, "1 to 6", {}, False),
        (2, "2 to 10", {"Writing Applications": 1, "Language Conventions": 1}, True),
        (3, "0 to 3", {}, False),
        (4, "0 to 3", {}, False),
        (5, "0 to 4", {}, False),
        (6, "0 to 4", {}, False),
        (7, "0 to 15", {"Ideas": 2, "Organization": 1, "Style": 1, "Conventions": 1}, False),
    ],
)
def test_asap_descriptions(shared, number, main, weights, is_doubted):
    notes = Notes()
    rubric = read_rubric(shared / f"data/asap/descriptions/set-{number}.docx", notes)
    assert (str(rubric.main.scale), {t.name: t.weight for t in rubric.summed}) == (main, weights)
    assert any(note.is_warning for note in notes) == is_doubted
    for trait in rubric.summed or rubric.traits:
        assert sum(bool(level.descriptor) for level in trait.levels) == trait.scale.categories


def test_a_formula_for_the_total_is_pointed_out(shared):
    notes = Notes()
    assert len(read_rubric(shared / "data/asap/descriptions/set-8.docx", notes).summed) == 6
    assert [note.is_warning for note in notes if "how the total is made" in note.text] == [True]
