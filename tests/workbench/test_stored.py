"""A workbench whose store is of version 1 opens whole, and the work goes on.

Never remake `stored/workbench-1-two-assignments` or its `expected.json`: they are the record of
what that version held. When the workbench's code changes, change `shown` alone.
"""

import csv
import hashlib
import io
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest

import aes_lightning
from tests.running import read_json, read_rows

STORED = Path(__file__).parents[1] / "stored/workbench-1-two-assignments"


def origin_of(marks):
    """Say, as version 1 did, where the teacher's decision on an essay was made."""
    decision = marks.decision
    if marks.grades and (decision is None or marks.is_skipped):
        return "file"
    return decision and ("review" if decision.saw_scorer else "blind")


def is_read(marks):
    marking = marks.last_marking
    return marking is not None and marking.saw_scorer and marking.action != "clear"


NEWER_KEYS = {"weight", "levels"}


def shown(folder, *, goes_on=False):
    """Open a workbench and describe its assignments, in the plain values of `expected.json`.

    With `goes_on`, first finish Essay 1 again, and in Essay 2 undo a grade and add the late file.
    """
    from aes_lightning.workbench.ledger import as_written
    from aes_lightning.workbench.standing_grade import scorers_grades
    from aes_lightning.workbench.store import Store
    from aes_lightning.workbench.uploads import add_upload
    from tests.workbench.bench import Bench, work

    def of_result(result, assignment):
        ends = [end for end in (result.low, result.high) if end is not None]
        return {
            "grade": as_written(scorers_grades(assignment, result)),
            "raw": result.raw,
            "interval": list(map(assignment.setup.main.written, ends)) or None,
            "flags": list(result.flags),
            "p_pass": result.p_pass,
            "decision": result.decision,
        }

    def of_essay(line, stored, assignment):
        essay, marks, standing = stored.essay, stored.marks, line.standing
        return {
            "id": essay.id,
            "name": essay.name,
            "text_sha256": hashlib.sha256(essay.text.encode()).hexdigest(),
            "is_superseded": not standing.counts,
            "code": marks.code,
            "teachers_grade": stored.written or None,
            "blind_grade": as_written(marks.blind_grades) or None,
            "origin": origin_of(marks),
            "comment": marks.comment,
            "is_read": is_read(marks),
            "can_undo": marks.last_marking is not None,
            "scorers_result": stored.result and of_result(stored.result, assignment),
            "final_grade": standing.written,
            "graded_by": standing.graded_by,
            "unread_when_finished": marks.issued and list(marks.issued.unread),
            "reasons_to_read": [reason.title for reason in line.reasons],
            "shares_words_with": {other.essay.id: words for other, words in line.copies},
            "submissions_of_student": len(standing.submissions),
        }

    def of_assignment(bench):
        assignment, uploads = bench.assignment, bench.uploads
        estimate, essays = assignment.learning.estimate, zip(bench.lines, bench.essays, strict=True)
        downloads = store.files_of(bench.id).glob("downloads/*")
        return {
            "setup": assignment.setup.model_dump(
                exclude={"source": True, "model_answer": True, "criteria": {"__all__": NEWER_KEYS}}
            ),
            "is_finished": bool(assignment.finished),
            "is_up_to_date": assignment.is_up_to_date,
            "learned_from": assignment.learning.graded,
            "agreement": {"qwk": estimate.agreement.qwk, "same": estimate.same},
            "uploads": [[file.name, file.preview.kind, file.state == "added"] for file in uploads],
            "essays": [of_essay(line, stored, assignment) for line, stored in essays],
            "downloads": dict(sorted(read_download(path) for path in downloads)),
        }

    with Store(folder).opened() as store:
        first, second = Bench(store, 1), Bench(store, 2)
        if goes_on:
            first.reopen()
            first.finish("all")
            work(store, ["grades", "sheet", "pages", "report", "scorer"])
            second.undo("s1")
            late = second.uploads[-1]
            add_upload(store, second.id, late.id, late.version)
        return {bench.assignment.setup.name: of_assignment(bench) for bench in (first, second)}


def read_download(path):
    """Tell a download's kind by its content, and give that kind with what is pinned of it."""
    content = path.read_bytes()
    if not zipfile.is_zipfile(path):
        text = content.decode("utf-8-sig")
        if "<html" in text:
            return "report", "Essay 1" in text
        return "gradebook", list(csv.reader(io.StringIO(text)))
    with zipfile.ZipFile(path) as archive:
        names = sorted(archive.namelist())
    if "xl/workbook.xml" in names:
        sheet = openpyxl.load_workbook(io.BytesIO(content)).active
        return "grades", [list(row) for row in sheet.values]
    return "pages" if names[0].endswith(".html") else "scorer", names


@pytest.fixture
def expected():
    return read_json(STORED / "expected.json")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "workbench", tmp_path / "workbench")


def assert_same(found, expected):
    """Compare part by part, so that a failure names the essay or the download."""
    assert list(found) == list(expected)
    for name, assignment in expected.items():
        for essay, stored in zip(found[name]["essays"], assignment["essays"], strict=True):
            assert essay == stored, name
        for part, stored in assignment.items():
            assert found[name][part] == stored, f"{name}: {part}"


def test_it_shows_what_it_showed_each_time_it_is_opened(folder, expected):
    for _ in range(2):
        assert_same(shown(folder), expected["as_stored"])


def test_the_work_goes_on(folder, expected):
    found, after = shown(folder, goes_on=True), expected["after_going_on"]
    essays, downloads = after["Essay 1"]["essays"], after["Essay 1"]["downloads"]

    # What follows is all that version 1 did otherwise. It left empty the teacher's empty traits.
    downloads["grades"][0][4:5] = ["Graded by (Grade)", "Graded by (Ideas)"]
    for essay, row in zip(essays, downloads["grades"][1:], strict=True):
        row.insert(5, row[4])
        if list(essay["final_grade"]) == ["Grade"]:
            essay["final_grade"]["Ideas"] = essay["scorers_result"]["grade"]["Ideas"]
            row[3], row[5] = int(essay["final_grade"]["Ideas"]), "scorer"
    # It gave Canvas columns that Canvas does not know, and missed that Bob is Robert.
    header, maximum, *rows = downloads["gradebook"] = [row[:5] for row in downloads["gradebook"]]
    assert (header[4], maximum[4], rows[1][0]) == ("Essay 1 (4401)", "6.00", "Smith, Robert")
    rows[1][4] = "4"
    # It knew students only by their files' names, and gave two pages for two submissions.
    names = {row[1]: " ".join(reversed(row[0].split(", "))) for row in rows} | {"7002": "Bob Smith"}
    for row in downloads["grades"][1:]:
        row[1] = names[row[0]]
    counting = [names[essay["id"]] for essay in essays if not essay["is_superseded"]]
    downloads["pages"] = [
        f"{n:03}-{'-'.join(name.split())}.html" for n, name in enumerate(counting, 1)
    ]
    assert_same(found, after)


def test_the_uploaded_files_are_kept(folder):
    uploads = {path.read_bytes() for path in folder.glob("assignments/*/uploads/*")}
    assert len(uploads) == 5
    shown(folder)
    assert uploads <= {path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_scorer_gives_the_result_that_was_stored(folder, expected):
    texts = {row["id"]: row["essay"] for row in read_rows(folder / "assignments/2/uploads/4")}
    [saved] = folder.glob("assignments/2/scorer-*")
    essays = expected["as_stored"]["Essay 2"]["essays"]
    scored = [essay for essay in essays if essay["graded_by"] == "scorer"]
    assert scored
    results = aes_lightning.load(saved).score([texts[essay["id"]] for essay in scored])
    for result, essay in zip(results, scored, strict=True):
        assert result.raw == pytest.approx(essay["scorers_result"]["raw"], abs=2e-3)
        assert result.label == essay["final_grade"]["Grade"]
