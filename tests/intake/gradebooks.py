"""Gradebooks to fill, and the steps by which the workbench fills one."""

import csv
import io
from xml.sax.saxutils import escape

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import Rubric, ScoreScale, Trait
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import distinct_names
from aes_lightning.io.tables import read_table
from tests.io.making import zip_file
from tests.tables import INPUTS

GRADEBOOKS = INPUTS / "gradebooks"
SIX = Trait("Grade", ScoreScale(1, 6))
HUNDRED = Trait("Grade", ScoreScale(0, 100))
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Essay 1 (41),Essay 10 (42),Essay 1 draft (43),"
    "Essays Current Score,Current Score,Final Score\n"
    ",,,,,Manual Posting,,,,,\n"
    "    Points Possible,,,,,6.00,6.00,6.00,(read only),(read only),(read only)\n"
    '"Avery, Jo",7001,s1,javery,English,,2.00,,33.33,33.33,11.11\n'
    '"Lee, Sam",7002,s2,slee,English,EX,3.00,,50.00,50.00,25.00\n'
    '"Okafor, Mina",7003,s3,mokafor,English,,4.00,,66.67,66.67,22.22\n'
    '"Student, Test",7999,,test,English,,,,,,0.00\n'
)


def book_of(content, name="book.csv"):
    file = InputFile(name, content.encode() if isinstance(content, str) else content)
    return Gradebook(file, read_table(file))


def example(name):
    return book_of((GRADEBOOKS / name).read_bytes(), name)


def fill(book, title, grades, traits=(SIX,), *, picked=None, comments=None, **options):
    """Guess the columns, match the students and fill. `grades` and `comments` are by name.

    A student has the scorer's main grade, None, or a tuple of `Grade`s.
    """
    rubric = Rubric(tuple(traits))
    essays = []
    for name, given in grades.items():
        if not isinstance(given, tuple):
            given = () if given is None else (Grade(rubric.main.name, given, "scorer"),)
        essays.append(Essay(name, "Text.", given, name=name))
    in_row = {row: essays[index] for index, row in book.match(essays).rows.items()}
    headings = book.guess_trait_columns(rubric, title, picked or {}, [None, None])
    columns = {trait: distinct_names(book.table).get(name) for trait, name in headings.items()}
    for trait in traits:
        if columns[trait.name] is not None:
            assert book.column(columns[trait.name], trait).misfit(trait) is None
    said = {row: (comments or {}).get(essay.name, "") for row, essay in in_row.items()}
    return book.fill(in_row, rubric, columns, comments=said, **options)


def cells(filled, encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(filled.file.content.decode(encoding), newline="")))


def ods_file(rows):
    def cell(text):
        return f"<t:table-cell><x:p>{escape(text)}</x:p></t:table-cell>"

    body = "".join(f"<t:table-row>{''.join(map(cell, row))}</t:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in (("o", "office"), ("t", "table"), ("x", "text"))
    )
    sheet = f'<o:body><o:spreadsheet><t:table t:name="Grades">{body}</t:table></o:spreadsheet>'
    return zip_file(
        {"content.xml": f"<o:document-content {spaces}>{sheet}</o:body></o:document-content>"}
    )
