"""`train --rubric`, and the same under Hydra and in Python."""

import shutil
from pathlib import Path

import pytest

import aes_lightning
from aes_lightning import InputError
from aes_lightning.experiments.resuming import describe_run
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of
from tests.running import read_json, read_rows, sample_rows
from tests.tables import read, save, verb

ROWS = sample_rows()[:24]
LEVELS = ["Beginning", "Developing", "Proficient", "Excellent"]
GRADES = [(min(n, 4), max(n - 2, 1)) for n in (int(row["overall"]) for row in ROWS)]
TRAIN = ("train", "class.csv", "--rubric", "rubric.csv", "-o", "run", "--model", "length")


def write_rubric(*criteria):
    header = ["Criterion", *(f"{name} ({n})" for n, name in enumerate(LEVELS, start=1))]
    rows = (
        [name, *(f"The work is {level.lower()} here." for level in LEVELS)] for name in criteria
    )
    save(Path("rubric.csv"), [header, *rows])


@pytest.fixture(autouse=True)
def _with_a_rubric(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rubric("Ideas (x2)", "Style")


def sheet(headings, grades, name="class.csv"):
    grades = [*grades, *[[""] * len(headings)] * len(ROWS)]
    rows = ([row["id"], row["essay"], *cells] for row, cells in zip(ROWS, grades, strict=False))
    return save(Path(name), [["id", "essay", *headings], *rows])


def scores(headings, *rows, **keys):
    dataset = read(sheet(headings, rows), rubric="rubric.csv", **keys)
    return [[grade.value for grade in essay.grades] for essay in dataset.essays]


@pytest.mark.slow
def test_the_verb_hydra_and_python_train_one_scorer_whose_scores_add_up():
    sheet(["style", "IDEAS"], [(LEVELS[b - 1], a) for a, b in GRADES[:12]])
    verb(*TRAIN)
    rows = read_rows(Path("run/scores.csv"))
    given = [[float(row[f"{key}score"]) for key in ("", "Ideas_", "Style_")] for row in rows]
    assert len(given) == 12
    assert all(total == 2 * ideas + style for total, ideas, style in given)
    scorer = aes_lightning.load("run")
    assert [(t.name, t.weight) for t in scorer.traits] == [("Total", 0), ("Ideas", 2), ("Style", 1)]
    assert scorer.traits[1].level_of(3).name == "Proficient"
    verb("report", "run", "-o", "report")

    def run_id(rubric):
        keys = ["dataset=table", "dataset.path=class.csv", f"dataset.rubric={rubric}"]
        settings = compose_settings(["model=length", "protocol=cv", *keys])
        return describe_run(settings, task_of(settings)).id

    essays, blank = [row["essay"] for row in ROWS], [None] * 12
    columns = {"Style": [b for _, b in GRADES[:12]], "Ideas": [a for a, _ in GRADES[:12]]}
    for grades in (
        {k: [*v, *blank] for k, v in columns.items()},
        [*GRADES[:12], *[[None] * 2] * 12],
    ):
        fitted = aes_lightning.fit(essays, grades, model="length", rubric="rubric.csv")
        assert fitted.score(essays) == scorer.score(essays)

    shutil.copy("rubric.csv", "moved.csv")
    Path("rubric.csv").write_text(Path("moved.csv").read_text().replace("The work", "The essay"))
    assert run_id("moved.csv") == read_json(Path("run/run.json"))["id"] != run_id("rubric.csv")


@pytest.mark.slow
@pytest.mark.parametrize("headings", [[], ["Ideas", "Style", "Total"]])
def test_with_no_grades_a_rubric_is_enough_to_be_told_what_to_grade(headings):
    sheet(headings, [])
    assert "Grade 5 essays" in verb(*TRAIN)
    assert len(read_rows(Path("run/to-grade.csv"))) == len(ROWS)


def test_a_total_is_checked_added_up_or_taken_alone():
    assert scores(
        ["Ideas /4", "Style score", "Total"],
        *((3, 2, 8), ("excellent.", "1 - Beginning", ""), ("", "", 7), ("3/4", "2,0", "8 / 12")),
        # What a spreadsheet's formula gives for unfinished rows, and an absent student.
        *(("", "", 0), (3, "", 6), (3, "", ""), ("ABS", "ABS", "")),
    ) == [[8, 3, 2], [9, 4, 1], [7, None, None], [8, 3, 2]]
    assert len(read(Path("class.csv"), rubric="rubric.csv").ungraded) == len(ROWS) - 5


def test_half_points_between_levels_divide_the_scales(caplog):
    assert scores(["Ideas", "Style"], (3, 2.5), (1, 1)) == [[8.5, 3, 2.5], [3, 1, 1]]
    assert "line 2: Style is 2.5, between the rubric's levels" in caplog.text
    rubric = read(Path("class.csv"), rubric="rubric.csv").rubric
    assert [trait.scale.step for trait in rubric.traits] == [0.5] * 3


def test_columns_with_other_names_are_given_in_the_rubrics_order():
    assert scores(["b", "a"], (2, 3), score=["a", "b"]) == [[8, 3, 2]]
    assert scores(["Style", "Ideas"], (2, 3), score=["Style", "Ideas"]) == [[8, 3, 2]]
    assert scores(["Ideas", "Style", "sum"], ("", "", 5), score="sum") == [[5, None, None]]


def test_a_holistic_score_is_graded_and_not_summed():
    write_rubric("Overall", "Ideas", "Style")
    assert scores(["Ideas", "Style", "Grade"], (3, 2, "Proficient"), (1, 1, "")) == [[3, 3, 2]]
    with pytest.raises(InputError, match="no column for the rubric's 'Overall'"):
        scores(["Ideas", "Style"], (3, 2))


def test_the_grades_may_be_in_a_gradebook():
    rows = [[ROWS[1]["id"], 2, "Proficient"], ["nobody", 1, 1]]
    save(Path("book.csv"), [["id", "Style", "Ideas"], *rows])
    dataset = read(sheet([], []), rubric="rubric.csv", grades="book.csv")
    assert [(essay.id, essay.scores) for essay in dataset.essays] == [(ROWS[1]["id"], (8, 3, 2))]
    assert dataset.left_out[-1].cause == "a grade but no essay"


@pytest.mark.parametrize(
    ("headings", "row", "options", "message"),
    [
        (["Ideas", "Style", "Total"], (3, 2, 5), [], r"line 2: Total is '5'.*2 x 3 .* is 8"),
        (["Ideas", "Style", "Total"], ("", "", 40), [], r"line 2: Total is '40'.*3 to 12"),
        (["Ideas", "Style"], (3, 5), [], r"line 2: Style is '5'.*1 to 4"),
        (["Ideas", "Style"], (3, 2.3), [], r"line 2: Style is '2.3'"),
        (["Ideas", "Style"], ("Profecient", 1), [], r"'Profecient'.*levels Beginning, Developing"),
        (["Ideas", "Stile"], (3, 2), [], "no column for the rubric's 'Style'"),
        (["Ideas", "Stile", "sum"], (1, 1, 3), ["--score", "sum"], "the rubric's 'Style'"),
        (["Ideas", "Style"], (3, 2), ["--high", "4"], "a rubric gives the scales"),
        (["Ideas", "Style"], (3, 2), ["--rubric", "class.csv"], r"class\.csv"),
    ],
)
def test_what_does_not_fit_the_rubric_is_named(headings, row, options, message):
    sheet(headings, [row])
    with pytest.raises(InputError, match=message):
        verb(*TRAIN, *options)
    assert not Path("run").exists()
