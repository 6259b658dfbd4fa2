"""Every way in reads the same essays, students and grades from the files that people bring."""

import csv
import io
import shutil

import numpy as np
import pytest
from fastapi.testclient import TestClient

import aes_lightning
from aes_lightning import InputError
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.web.grader import create_app
from aes_lightning.workbench.store import Store
from tests.reports import report
from tests.running import sample_rows
from tests.tables import INPUTS, save, typed, verb
from tests.workbench.bench import Bench

pytestmark = pytest.mark.slow

SCORER = INPUTS.parent / "stored/run-1-train/run"
HALVES = {"low": 1, "high": 6, "step": 0.5}
# Each table with its column of grades, their scale, and how many essays have one.
GRADED = {
    "clean.csv": ("score", HALVES, 6),
    "excel-europe.csv": ("score", HALVES, 6),
    "excel-unicode.txt": ("score", HALVES, 6),
    "title-rows.xlsx": ("score", HALVES, 6),
    "essays.jsonl": ("score", HALVES, 6),
    "office/title-rows.ods": ("score", HALVES, 6),
    "office/title-rows.xls": ("score", HALVES, 6),
    "score-codes.csv": ("score", {"low": 0, "high": 6}, 3),
    "exports/google-forms.csv": (None, {"low": 1, "high": 5}, 30),
    "exports/canvas-student-analysis.csv": (None, {"low": 0, "high": 5}, 30),
    "exports/letter-grades.csv": ("Grade", {"labels": list("FDCBA")}, 30),
}
ESSAYS = [
    *GRADED,
    "formulas.csv",
    "open-quote.tsv",
    "cut-short.docx",
    *(f"exports/{name}.csv" for name in ("plain", "commas-and-lines", "escaped-returns")),
    *(f"exports/{name}.csv" for name in ("edx-ora", "moodle-worksheet", "qualtrics")),
    *(f"exports/{name}" for name in ("blackboard", "canvas-submissions", "moodle-submissions")),
    *(f"exports/{name}" for name in ("hard-wrapped", "headings", "hidden-text.docx")),
    *sorted(f"documents/{path.name}" for path in (INPUTS / "documents").iterdir()),
    *sorted(f"gradebooks/{path.name}" for path in (INPUTS / "gradebooks").glob("*.zip")),
]
JOINS = [
    ("accented-names.zip", "accented-names-grades.csv"),
    ("essays-by-name.zip", "teams-grades-out-of-100.csv"),
    ("essays-by-name.zip", "moodle-course-export.csv"),
    ("essays-by-name.zip", "moodle-scale-worksheet.csv"),
    ("essays-by-name.zip", "blackboard-grade-center.xls"),
    ("essays-by-name.zip", "shared-formula.xlsx"),
    ("zip-names-cp850.zip", "zip-names-cp850-grades.csv"),
]


@pytest.fixture(scope="module")
def scorer():
    return aes_lightning.load(SCORER)


@pytest.fixture(scope="module")
def grader(scorer):
    return TestClient(create_app(scorer, None))


@pytest.fixture
def store(tmp_path):
    (tmp_path / "workbench").mkdir()
    with Store(tmp_path / "workbench").opened() as opened:
        yield opened


def as_upload(path, folder):
    """Give a file as it is, and a folder as a ZIP, since a page takes no folder."""
    if path.is_dir():
        return folder / shutil.make_archive(folder / path.name, "zip", path.parent, path.name)
    return path


def under_hydra(path, *keys):
    return compose_settings(["dataset=table", f"dataset.path={path}", *keys]).dataset


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("name", ESSAYS)
def test_all_read_the_same_essays_or_refuse_for_the_same_cause(
    name, scorer, grader, store, tmp_path
):
    path = INPUTS / name if (INPUTS / name).exists() else typed(tmp_path, "PK", name)
    upload = as_upload(path, tmp_path)
    answer = grader.post("/score-file", params={"name": upload.name}, content=upload.read_bytes())
    bench = Bench(store)
    preview = bench.preview(upload.name, upload.read_bytes(), grades={"Grade": ""}).preview
    source = under_hydra(path).model_copy(update={"score": []})
    if name == "cut-short.docx":
        for way_in in (source.read_rows, lambda: verb("score", SCORER, path)):
            with pytest.raises(InputError) as refusal:
                way_in()
            cause = str(refusal.value).replace(str(path), path.name)
            assert answer.json()["detail"] == preview.problem == cause
        return

    essays = source.read_rows()[0].essays
    bench.add(upload.name, upload.read_bytes(), grades={"Grade": ""})
    with store.reading() as db:
        stored = [kept.essay for kept in db.essays(bench.assignment)]
    assert [(e.id, e.name, e.text) for e in stored] == [(e.id, e.name, e.text) for e in essays]

    # A raw score stands for its text, which neither of these gives back.
    raws = pytest.approx([r.raw or 0 for r in scorer.score(e.text for e in essays)], abs=1e-3)
    sent = answer.json()
    assert [(s["id"], name) for s, name in zip(sent["scores"], sent["names"], strict=True)] == [
        (essay.id, essay.name) for essay in essays
    ]
    assert [score["raw"] or 0 for score in sent["scores"]] == raws
    scored = rows_of(verb("score", SCORER, path))
    assert scored == rows_of(sent["csv"].removeprefix("\ufeff"))


@pytest.mark.parametrize("name", GRADED)
def test_all_read_the_same_grades(name, scorer, store, tmp_path):
    path, (column, scale, count) = INPUTS / name, GRADED[name]
    intake, dataset = under_hydra(
        path, *([f"dataset.score={column}"] if column else [])
    ).read_rows()
    grades = {essay.id: essay.scores[0] for essay in dataset.essays}
    assert len(grades) == count
    assert f"Essays: {count}\n" in verb("check", path, *(["--score", column] if column else []))

    bench = Bench(store, criteria=[{"name": "Grade", **scale}])
    bench.add(path.name, path.read_bytes(), grades={"Grade": dataset.traits[0]} if column else {})
    trait = bench.assignment.setup.rubric.main
    given = zip(bench.essays, bench.grades(), intake.essays, strict=True)
    taken = {kept.essay.id: trait.score_of(grade) for kept, grade, e in given if grade and e.text}
    assert taken == grades

    if not trait.labels:
        made = report(tmp_path, path, "--human", dataset.traits[0], "--scorer", SCORER)
        assert made.figure("n") == count
        raws = [result.raw for result in scorer.score(essay.text for essay in dataset.essays)]
        errors = np.subtract(raws, list(grades.values()))
        assert made.figure("rmse") == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-3)


@pytest.mark.parametrize(("essays", "book"), JOINS)
def test_all_match_the_same_students(essays, book, store):
    essays, book = INPUTS / "gradebooks" / essays, INPUTS / "gradebooks" / book
    source = under_hydra(essays, f"dataset.grades={book}").model_copy(update={"score": []})
    intake, _ = source.read_rows()
    matched = len(intake.essays) - len(intake.unmatched)
    assert matched > 0

    bench = Bench(store)
    bench.add(essays.name, essays.read_bytes())
    preview = bench.preview(book.name, book.read_bytes(), text="", grades={"Grade": ""}).preview
    assert (preview.problem, preview.count) == (None, matched)
    unmatched = [intake.essays[index].id for index in intake.unmatched]
    assert all(essay in " ".join(preview.warnings) for essay in unmatched)


def test_all_take_bob_for_robert_by_his_id_and_fill_the_same_cells(store, tmp_path):
    download = SCORER.parent / "submissions.zip"
    book = SCORER.parent / "gradebook.csv"
    into = rows_of(verb("score", SCORER, download, "--into", book, "--column", "Essay 1"))
    [robert] = [row for row in into if row["Student"] == "Smith, Robert"]
    assert robert["Essay 1 (4401)"]

    filled = typed(tmp_path, verb("score", SCORER, download, "--into", book, "--column", "Essay 1"))
    dataset = under_hydra(download, f"dataset.grades={filled}", "dataset.score=Essay 1").read()
    grades = {essay.id: f"{essay.scores[0]:g}" for essay in dataset.essays}
    assert grades[robert["ID"]] == robert["Essay 1 (4401)"]

    bench = Bench(store)
    bench.add(download.name, download.read_bytes())
    picks = {"grades": {"Grade": "Essay 1 (4401)"}, "says_who_graded": False}
    upload = bench.add(book.name, book.read_bytes(), **picks)
    for essay, grade in grades.items():
        bench.mark(essay, grade)
    bench.learn()
    bench.finish()
    header, *rows = bench.filled(upload)
    assert [dict(zip(header, row, strict=True)) for row in rows] == into


def test_none_writes_the_scorers_grade_over_what_a_person_typed(store, tmp_path):
    rows = sample_rows()[:14]
    cells = [[f"s{n}", row["essay"], row["overall"]] for n, row in enumerate(rows)]
    cells[0][2], cells[1][2], cells[2][2] = "N/A", "-", "NA"
    sheet = save(tmp_path / "class.csv", [["id", "essay", "Grade"], *cells])
    into = rows_of(verb("score", SCORER, sheet, "--into", sheet, "--column", "Grade"))

    bench = Bench(store)
    upload = bench.add(sheet.name, sheet.read_bytes())
    bench.learn()
    bench.finish()
    for kept, *filled in (
        [row["Grade"] for row in into[:3]],
        [r[2] for r in bench.filled(upload)[1:4]],
    ):
        assert kept == "N/A"
        assert set(filled) <= set("123456")
    assert [essay.id for essay in under_hydra(sheet).read().ungraded] == ["s1", "s2"]


def test_a_downloads_files_named_one_by_one_are_its_students_in_training_too():
    files = sorted((INPUTS / "exports/canvas-submissions").iterdir())
    scored = [row["id"] for row in rows_of(verb("score", SCORER, *files))]
    assert scored == ["7001", "7003", "7002"]
    assert f"Ids: {', '.join(scored)}" in verb("check", *files)


def test_graded_by_speaks_only_of_the_grades_to_its_left(store, tmp_path):
    header = ["id", "essay", "First", "Graded by", "Second"]
    rows = [[f"s{n}", f"Essay {n}.", 2, by, 3] for n, by in enumerate(["teacher", "scorer"])]
    sheet = save(tmp_path / "class.csv", [header, *rows])
    for column, graded in (("First", 1), ("Second", 2)):
        assert len(under_hydra(sheet, f"dataset.score={column}").read().essays) == graded
        bench = Bench(store)
        upload = bench.add(sheet.name, sheet.read_bytes(), grades={"Grade": column})
        assert upload.preview.graded == graded

    bench.learn()
    bench.finish()
    assert bench.filled(upload) == [
        [*header, "Graded by (Second)"],
        *([*map(str, row), "teacher"] for row in rows),
    ]


def test_a_prompt_called_all_is_a_prompt_beside_a_gradebook(tmp_path):
    essays = typed(tmp_path, "id,essay,topic\ns1,One.,all\ns2,Two.,b\n")
    book = typed(tmp_path, "id,Mark\ns1,2\ns2,3\n", "book.csv")
    dataset = under_hydra(essays, f"dataset.grades={book}", "dataset.prompt=topic").read()
    assert [essay.prompt for essay in dataset.essays] == ["all", "b"]


def test_each_table_to_score_needs_the_column_of_prompts(tmp_path):
    first = typed(tmp_path, "id,essay,topic\ns1,One.,all\n")
    second = typed(tmp_path, "id,essay\ns2,Two.\n", "late.csv")
    with pytest.raises(InputError, match=r"late\.csv has no column 'topic'"):
        verb("score", SCORER, first, second, "--prompt", "topic")


def test_a_held_student_is_listed_though_named_like_a_total(tmp_path, caplog):
    essays = typed(tmp_path, "Name,essay,Grade\nSum,,\nAl,Build a park.,\n")
    verb("score", SCORER, essays, "--into", essays, "--column", "Grade")
    assert "Sum (flagged: empty)" in caplog.text


def test_a_gradebook_whose_essays_were_replaced_is_given_back_as_it_is(store):
    bench = Bench(store)
    first = bench.add("class.csv", b"id,essay\ns1,One.\n")
    book = bench.add("book.csv", b"id,Grade\ns1,\n", text="", says_who_graded=False)
    bench.remove(first)
    bench.add("other.csv", b"id,essay,Grade\nt1,Another.,3\n")
    bench.learn()
    bench.finish()
    assert bench.filled(book) == [["id", "Grade"], ["s1", ""]]
