"""Which cells of a gradebook are written, which stay, and what `Graded by` then says."""

import io
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import Trait
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.grades import is_code, is_ungraded
from aes_lightning.intake.tables import Intake
from tests.intake.gradebooks import CANVAS, SIX, book_of, cells, example, fill, ods_file
from tests.io.making import saved
from tests.tables import read, typed

IDEAS = Trait("Ideas", SIX.scale)


def given(source, **values):
    return tuple(Grade(trait, value, source) for trait, value in values.items())


def test_every_row_can_be_made_to_agree_with_its_essay():
    book = book_of("Name,Essay\nAl,3\nBo,4.0\nCy,5\nDi,\nEd,2\n")
    grades = {"Al": 2, "Bo": 4, "Cy": None, "Di": given("person", Grade=6)}
    filled = fill(book, "Essay", grades, overwrite="everything")
    assert [row[1:] for row in cells(filled)] == [
        ["Essay", "Graded by"],
        ["2", "scorer"],
        ["4.0", "scorer"],
        ["", ""],
        ["6", "teacher"],
        ["2", ""],
    ]
    assert filled.changed == ["Al (Grade: 3 to 2)", "Cy (Grade: 5 to no grade)"]
    assert (filled.kept, filled.blank) == ([], [2])


def test_by_default_a_grade_stays_and_is_the_teachers():
    filled = fill(
        book_of("Name,Essay\nAl,3\nBo,4\nCy,5\n"), "Essay", {"Al": 2, "Bo": 4, "Cy": None}
    )
    assert [row[1:] for row in cells(filled)[1:]] == [[grade, "teacher"] for grade in "345"]
    assert filled.kept == ["Al (Grade: 3)", "Cy (Grade: 5)"]


@pytest.mark.parametrize("code", ["EX", "Excused", "ABS", "N/A", "A", "?"])
def test_a_code_is_never_written_over_and_its_row_gets_no_traits(code):
    book = book_of(f"Name,Essay,Ideas\nAl,{code},\nBo,{code},\n")
    grades = {"Al": given("person", Grade=4, Ideas=3), "Bo": None}
    filled = fill(book, "Essay", grades, [SIX, IDEAS], overwrite="everything")
    assert [row[1:3] for row in cells(filled)[1:]] == [[code, ""]] * 2
    assert (filled.changed, filled.kept) == ([], [f"Al (Grade: {code})"])


def test_a_person_who_has_seen_a_code_can_overrule_it():
    book = book_of("Name,Essay,Ideas\nAl,EX,\nBo,EX,\nCy,EX,\n")
    grades = dict.fromkeys(["Al", "Bo"], given("person", Grade=4, Ideas=3)) | {"Cy": None}
    options = {"overwrite": "everything", "overruled_codes": [0, 2]}
    filled = fill(book, "Essay", grades, [SIX, IDEAS], **options)
    assert [row[1:3] for row in cells(filled)[1:]] == [["4", "3"], ["EX", ""], ["EX", ""]]
    assert filled.changed == ["Al (Grade: EX to 4)"]


def test_a_code_is_read_from_a_gradebook():
    essays = [Essay(name, "Text.", name=name) for name in ("Jo Avery", "Sam Lee")]
    intake = book_of(CANVAS).read(Intake("essays", essays), Columns(score=["Essay 1"]))
    assert [is_ungraded(essay.grades[0]) for essay in intake.essays] == [True, False]
    assert is_code(SIX, intake.essays[1].grades[0].written)
    assert not any(is_code(SIX, cell) for cell in ("-", "'-", "Needs Grading", "4", "85"))


def test_half_filled_rows_are_completed_and_each_column_says_whose(tmp_path):
    book = book_of("Name,essay,Grade,Ideas\nAl,One.,3,\nBo,Two.,,2\nCy,Three.,4,4\n")
    grades = dict.fromkeys(["Al", "Bo", "Cy"], given("scorer", Grade=5, Ideas=6))
    filled = fill(book, "Persuasion", grades, [SIX, IDEAS])
    assert [row[2:] for row in cells(filled)] == [
        ["Grade", "Ideas", "Graded by (Grade)", "Graded by (Ideas)"],
        ["3", "6", "teacher", "scorer"],
        ["5", "2", "scorer", "teacher"],
        ["4", "4", "teacher", "teacher"],
    ]
    path = typed(tmp_path, filled.file.content.decode())
    both = read(path, score=["Grade", "Ideas"]).essays
    assert [[grade.value for grade in essay.grades] for essay in both] == [[3, None], [4, 4]]
    assert [essay.name for essay in read(path, score="Ideas").essays] == ["Bo", "Cy"]
    again = fill(book_of(filled.file.content), "Persuasion", grades, [SIX, IDEAS])
    assert again.file.content == filled.file.content


def test_graded_by_is_about_one_assignment_of_several(tmp_path):
    book = book_of("Name,essay,First,Second\nAl,One.,3,\nBo,Two.,4,5\n")
    path = typed(tmp_path, fill(book, "Second", {"Al": 2}).file.content.decode())
    assert [len(read(path, score=column).essays) for column in ("First", "Second")] == [2, 1]


def test_a_graded_by_that_names_no_column_is_a_question_where_it_matters(tmp_path):
    text = "id,essay,Words,First,Second,Graded by\n1,One.,9,{},2,scorer\n2,Two.,9,4,5,teacher\n"
    with pytest.raises(InputError, match=r"may be about 'First', 'Second'.*'Graded by \(First\)'"):
        read(typed(tmp_path, text.format(3)), score="First")
    assert len(read(typed(tmp_path, text.format(3)), score=["First", "Second"]).essays) == 1
    assert len(read(typed(tmp_path, text.format("")), score="Second").essays) == 1


def test_graded_by_is_kept_true_where_no_column_is_added():
    book = book_of("Name,Essay,Graded by\nAl,,\nBo,3,Ms Oz\nCy,4,teacher\n")
    filled = fill(book, "Essay", {"Al": 2, "Bo": 2}, says_who_graded=False)
    assert [row[2] for row in cells(filled)[1:]] == ["scorer", "Ms Oz", "teacher"]


def test_a_column_of_teachers_names_is_not_ours():
    filled = fill(book_of("Name,Essay,Graded by\nAl,,Ms Oz\n"), "Essay", {"Al": 2})
    assert cells(filled) == [
        ["Name", "Essay", "Graded by", "Graded by (Essay)"],
        ["Al", "2", "Ms Oz", "scorer"],
    ]


def test_no_platforms_file_gains_a_column_by_default():
    text = "Timestamp,Name,Score\n10/6/2025,Al,\n"
    assert len(cells(fill(book_of(text), "A", {"Al": 2}, comments={"Al": "Good"}))[0]) == 3
    asked = fill(book_of(text), "A", {"Al": 2}, comments={"Al": "Good"}, says_who_graded=True)
    assert cells(asked)[1][2:] == ["2", "scorer", "Good"]


def test_a_teachers_csv_gets_comments_with_their_lines_and_no_formula():
    comments = {"Al": "One ✓\nTwo", "Bo": "=1+1"}
    filled = fill(
        book_of("Name,Essay,,\nAl,,,\nBo\n"), "Essay", {"Al": 2, "Bo": 3}, comments=comments
    )
    assert filled.file.content.decode() == (
        "\ufeffName,Essay,Graded by,Teacher's comment\n"
        'Al,2,scorer,"One ✓\nTwo"\nBo,3,scorer,\'=1+1\n'
    )


def test_a_lone_carriage_return_starts_no_row():
    filled = fill(book_of("Name,Essay\nAl,\n"), "Essay", {"Al": 2}, comments={"Al": "So\r=1+1"})
    assert cells(filled)[1:] == [["Al", "2", "scorer", "So\r=1+1"]]


def test_comments_on_other_work_stay():
    grades = {"Al": 2, "Bo": 3}
    book = book_of("Name,Poem,Story\nAl,,\nBo,,\n")
    book = book_of(fill(book, "Poem", grades, comments={"Al": "Rhymes"}).file.content)
    both = fill(book, "Story", grades, comments={"Al": "Long", "Bo": "Short"})
    assert [row[4::2] for row in cells(both)] == [
        ["Teacher's comment", "Teacher's comment (Story)"],
        ["Rhymes", "Long"],
        ["", "Short"],
    ]
    book = book_of(both.file.content)
    again = fill(book, "Story", grades, comments={"Al": "Fine"})
    assert cells(again)[1][4::2] == ["Rhymes", "Fine"]
    again = fill(book, "Poem", grades, comments={"Al": "Scans"}, earlier_comments={0: ["Rhymes"]})
    assert cells(again)[1][4::2] == ["Scans", "Long"]


MOODLE = "Username,Quiz: A (Real),Quiz: A (Percentage),Quiz: B (Real)\nal,-,-,90\nbo,{},{},80"
TEAMS = "First Name,Last Name,Email Address,A,Points,Feedback\nAl,X,a@x,,{},\nBo,Y,b@x,,,"


@pytest.mark.parametrize(
    ("book", "column", "fault"),
    [
        (book_of(MOODLE.format("5.00", "25.00 %")), 1, "has a maximum of 20, going by the percen"),
        (book_of(MOODLE.format("4", "67 %")), 1, None),
        (book_of(MOODLE.format("0.00", "0.00 %")), 1, None),
        (book_of(TEAMS.format(100)), 3, "has a maximum of 100"),
        (book_of(TEAMS.format(6)), 3, None),
        (book_of("Username,A [Total Pts: 6 Percentage] |9\nal,"), 1, "has a maximum of 100"),
        (book_of("Name,Essay 1 %\nAl,"), 1, "has a maximum of 100"),
        (book_of("Name,Essay 20 %\nAl,"), 1, None),
        (book_of("Name,Essay 2 pt 1\nAl,"), 1, None),
        (
            book_of(ods_file([["Max points", "20"], ["Name", "Essay"], ["Al", ""]]), "a.ods"),
            1,
            "has a maximum of 20",
        ),
    ],
)
def test_a_maximum_is_heeded_however_it_shows(book, column, fault):
    found = book.column(column).misfit(SIX)
    assert found.startswith(fault) if fault else found is None


def test_a_comment_that_the_encoding_lacks_is_named():
    book = book_of("Name,Essay\nZoë,\nBo,\n".encode("cp1252"))
    filled = fill(book, "Essay", {"Zoë": 2, "Bo": 3}, comments={"Zoë": "Très bien", "Bo": "✓"})
    assert [row[1::2] for row in cells(filled, "cp1252")[1:]] == [["2", "Très bien"], ["3", ""]]
    assert filled.notes == [
        "The comment for Bo is left out: the file's encoding has no '✓'; save it as UTF-8."
    ]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


def filled_sheet(book, grades, **options):
    filled = fill(book_of(saved(book), "a.xlsx"), "Essay", grades, **options)
    return filled, openpyxl.load_workbook(io.BytesIO(filled.file.content)).active


def test_a_shared_formula_and_its_results_outlast_new_columns():
    grades = {"Jo Avery": 5, "Kim Lee": 3}
    filled = fill(example("shared-formula.xlsx"), "Essay", grades, overwrite="everything")
    assert filled.kept == ["Jo Avery (Grade: a formula)", "Kim Lee (Grade: a formula)"]
    content = io.BytesIO(filled.file.content)
    assert openpyxl.load_workbook(content).active["C2"].value == '=IF(B2="","",B2)'
    assert openpyxl.load_workbook(content, data_only=True).active["C7"].value == 4


def test_a_sums_saved_result_goes_when_it_may_reach_new_grades():
    book = example("shared-formula.xlsx")
    filled = fill(book, "Essay", {"Jo Avery": 5}, picked={"Grade": ""})
    assert (
        openpyxl.load_workbook(io.BytesIO(filled.file.content), data_only=True).active["C7"].value
        is None
    )


def test_no_cell_of_an_array_formula_or_a_csvs_formula_is_written():
    book, sheet = workbook(["Name", "Essay"], ["Al"], ["Bo"], ["Cy"])
    sheet["B2"] = ArrayFormula("B2:B3", "=Z2:Z3")
    filled, copy = filled_sheet(book, {"Al": 1, "Bo": 2, "Cy": 3}, picked={"Grade": "Essay"})
    assert (filled.formulas, copy["B3"].value, copy["B4"].value) == ([0, 1], None, 3)
    book = book_of("Name,Essay\nAl,=C2\nBo,\n")
    assert cells(fill(book, "Essay", {"Al": 1}, overwrite="everything"))[1][1] == "=C2"


def test_new_columns_join_a_table_and_the_sheets_dimension():
    book, sheet = workbook(["Class 8b"], ["Name", "Essay"], ["Al"], ["Bo"])
    sheet.add_table(Table(displayName="Marks", ref="A2:B4"))
    filled, copy = filled_sheet(book, {"Al": 2}, comments={"Al": "=1+1\n\x07Two"})
    table = copy.tables["Marks"]
    assert (table.ref, table.autoFilter.ref) == ("A2:D4", "A2:D4")
    assert table.column_names == [cell.value for cell in copy[2]]
    assert len({column.id for column in table.tableColumns}) == 4
    assert (copy["D3"].value, copy["D3"].data_type) == ("=1+1\n_x0007_Two", "s")
    with zipfile.ZipFile(io.BytesIO(filled.file.content)) as archive:
        assert b'<dimension ref="A1:D4"' in archive.read("xl/worksheets/sheet1.xml")


def test_new_columns_follow_the_last_filled_one_and_join_its_filter():
    book, sheet = workbook(["Name", "Essay"], ["Al"], ["Bo"])
    sheet["B1"].font = sheet["XFD1"].font = Font(bold=True)
    sheet.auto_filter.ref = "A1:B3"
    _, copy = filled_sheet(book, {"Al": 2})
    assert (copy["C1"].value, copy["C1"].font.bold, copy["C2"].value) == (
        "Graded by",
        True,
        "scorer",
    )
    assert (copy.max_column, copy.auto_filter.ref) == (16_384, "A1:C3")
    sheet["XFD1"] = "Last"
    with pytest.raises(InputError, match="no room for another column"):
        filled_sheet(book, {"Al": 2})
