"""Small models of the platforms' importers of grades. No live platform was tried.

Each names the source or help page that its rules were taken from, and marks those that are assumed.
Each gives what the platform would then hold, and raises `RefusedError` where the import would end.
"""

import csv
import io
import re
from typing import NamedTuple

import lxml.html


class RefusedError(Exception):
    pass


class Imported(NamedTuple):
    grades: dict
    """By the platform's item, and then by the student. Empty cells are left out."""
    comments: dict
    """What each student would read."""
    new_items: list
    """The columns that would become new assignments."""


def _number(cell):
    return float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else None


def _rows(text, separator=","):
    return [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) if row]


def _in_a_browser(markup):
    """Show HTML as text: only a tag ends a line, and unknown tags vanish."""
    markup = re.sub(r"\s*<br>\s*", "<br>", " ".join(markup.split())).replace("<br>", "&#10;")
    return lxml.html.fragment_fromstring(markup, create_parent="div").text_content()


def canvas(content, assignments):
    """Model `lib/gradebook_importer.rb` of instructure/canvas-lms, at commit 01c4c24.

    `assignments` are the course's ids. Assumed: the file must be UTF-8, and an id is the number in
    brackets that ends a heading.
    """
    text = content.decode()
    first = text.splitlines()[0]
    header, *rows = _rows(text, ";" if first.count(";") > first.count(",") else ",")
    students = 3 + sum(name.startswith(("SIS ", "Integration ID")) for name in header)
    if not ("Student" in header[0] and "ID" in header[1] and "Section" in header[students - 1]):
        raise RefusedError("Invalid header row")
    rows = [
        row
        for row in rows
        if "Points Possible" not in row[0]
        and not all(re.fullmatch(r"\s*(Muted|Manual Posting.*)?\s*", cell) for cell in row)
    ]
    imported = Imported({}, {}, [])
    for column, name in list(enumerate(header))[students:]:
        if re.search("(Current|Final) (Score|Points|Grade)|Override (Score|Grade)", name):
            continue
        item = re.fullmatch(r".* \((\d+)\)", name)
        if not item or int(item[1]) not in assignments:
            imported.new_items.append(name)
            continue
        cells = {row[1]: row[column].strip() for row in rows if row[column].strip()}
        imported.grades[int(item[1])] = {
            student: "EX" if cell.upper() == "EX" else _number(cell.replace(",", "."))
            for student, cell in cells.items()
        }
    return imported


def _moodle_rows(content):
    """Model `load_csv_content` in `lib/csvlib.class.php` of moodle/moodle, at commit 03bdb0a.

    Assumed: the form's encoding and separator are left at UTF-8 and the comma, bytes that are not
    UTF-8 are dropped, and PHP's `fgetcsv` takes a quote after a backslash for part of the cell.
    """
    text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", "ignore")).strip()
    header, *rows = _rows(text.replace('\\"', '\\""'))
    if any(len(row) != len(header) for row in rows):
        raise RefusedError("csvweirdcolumns")
    return [dict(zip(header, row, strict=True)) for row in rows]


def moodle_worksheet(content, *, most=None, scale=None):
    """Model `importgradeslib.php` (452e36f) and `locallib.php` (070d431) in Moodle's
    `mod/assign/feedback/offline`. `mod/assign/feedback/comments/locallib.php` (0e30590) keeps a
    comment as HTML, unchanged. Other columns, and grades that it cannot use, are passed over.
    """
    rows, grades = _moodle_rows(content), {}
    if not {"Identifier", "Grade", "Last modified (grade)"} <= set(rows[0]):
        raise RefusedError("invalidgradeimport")
    comments = {}
    for row in rows:
        student, cell = row["Identifier"].removeprefix("Participant "), row["Grade"]
        if scale and cell in scale:
            grades[student] = scale.index(cell) + 1
        elif not scale and _number(cell) is not None and 0 <= _number(cell) <= most:
            grades[student] = _number(cell)
        if row.get("Feedback comments"):
            comments[student] = _in_a_browser(row["Feedback comments"])
    return Imported({"Grade": grades}, comments, [])


def moodle_grades(content, item, feedback=None):
    """Model Moodle's `grade/import/csv/classes/load_data.php`, at commit 0289d8c.

    The teacher has mapped the addresses, the column `item` and the column `feedback`. Assumed:
    feedback is shown as HTML.
    """
    grades, comments = {}, {}
    for row in _moodle_rows(content):
        if row[item] not in ("", "-"):
            if _number(row[item]) is None:
                raise RefusedError("badgrade")
            grades[row["Email address"]] = _number(row[item])
        if feedback and row[feedback]:
            comments[row["Email address"]] = _in_a_browser(row[feedback])
    return Imported({item: grades}, comments, [])


def blackboard(content, name):
    """Model Blackboard's "Uploading or Downloading Grade Center Items for Working Offline", at
    library.blackboard.com: tabs in .xls and commas in .csv, a record on each line, students known
    by their user names, and a new column for each heading that has no id.

    Assumed: the names of the columns for students and for feedback, which are as in its downloads,
    and that feedback is HTML where `Feedback Format` says so.
    """
    text = content.decode("utf-16" if content[:2] == b"\xff\xfe" else "utf-8-sig")
    header, *rows = _rows(text, "\t" if name.endswith(".xls") else ",")
    if "Username" not in header or len(text.splitlines()) != len(rows) + 1:
        raise RefusedError("It needs a user name, and one record on each line.")
    known = "(Last|First) Name|Username|Student ID|Last Access|Availability"
    known += "|Grading Notes|Notes Format|Feedback to Learner|Feedback Format"
    records = {row[header.index("Username")]: dict(zip(header, row, strict=True)) for row in rows}
    imported = Imported({}, {}, [])
    for heading in header:
        if item := re.search(r"\|(\d+)$", heading):
            cells = {user: _number(row[heading]) for user, row in records.items() if row[heading]}
            imported.grades[int(item[1])] = cells
        elif not re.fullmatch(known, heading):
            imported.new_items.append(heading)
    for user, row in records.items():
        if said := row.get("Feedback to Learner"):
            is_html = row["Feedback Format"] == "HTML"
            imported.comments[user] = _in_a_browser(said) if is_html else said
    return imported


def brightspace(content, most):
    """Model D2L's "Importing grades", at community.d2l.com/brightspace/kb/articles/3538: students
    are known by `Username` or `OrgDefinedId`, an item's heading has `Points Grade`, and a grade
    past the maximum is capped. That `#` ends each record is from kb.wisc.edu/page.php?id=4330.

    Assumed: names and totals are passed over, and any other column ends the import.
    """
    header, *rows = _rows(content.decode("utf-8-sig"))
    if header[-1] != "End-of-Line Indicator" or any(row[-1] != "#" for row in rows):
        raise RefusedError("A record does not end with its indicator.")
    known = "OrgDefinedId|Username|(Last|First) Name|Email|.* (Numerator|Denominator)"
    user, grades = header.index("Username"), {}
    for column, heading in enumerate(header[:-1]):
        if item := re.fullmatch("(.*) Points Grade( <.*>)?", heading):
            cells = {row[user].removeprefix("#"): row[column] for row in rows if row[column]}
            grades[item[1]] = {student: min(float(cell), most) for student, cell in cells.items()}
        elif not re.fullmatch(known, heading):
            raise RefusedError(f"Unknown column: {heading}")
    return Imported(grades, {}, [])
