"""`report`, `table` and `plot` on a run of `train`."""

import numpy as np
import pytest

from aes_lightning.core.results import Agreement
from aes_lightning.core.rubric import ScoreScale
from aes_lightning.errors import Notes
from aes_lightning.evaluation.report.page import report_on_fit
from aes_lightning.experiments.run_folder import read_config
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.reader import read_essays
from aes_lightning.scoring.decisions import PassRule
from aes_lightning.training.agreement import sentences_of, warning_of
from aes_lightning.training.fitting import fit
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.ways_in import task_of
from tests.reports import report
from tests.running import read_json, read_rows, sample_rows
from tests.tables import save, verb

pytestmark = pytest.mark.usefixtures("no_charts")


def trained(folder, grades):
    rows = [[row["essay"], grade] for row, grade in zip(sample_rows(), grades, strict=False)]
    path = save(folder / "graded.csv", [["essay", "grade"], *rows])
    verb("train", path, "--model", "ridge", "-o", folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def twenty(tmp_path_factory):
    letters = [["A1", "A2", "B1", "B2", "C1", "C2"][int(r["overall"]) - 1] for r in sample_rows()]
    return trained(tmp_path_factory.mktemp("twenty"), [*letters[:20], *[""] * 5])


def test_twenty_essays_get_the_figure_and_interval_that_train_gave(twenty, tmp_path):
    made, agreement = report(tmp_path, twenty), read_json(twenty / "metrics.json")["agreement"]
    assert "cross-validated on its 20 graded essays" in made.text
    assert "It takes 30 graded essays to judge" in made.printed
    assert all(
        sentence in made.printed for sentence in sentences_of(Agreement.from_json(agreement))
    )
    assert "{qwk:.3f} {low:.3f} to {high:.3f}".format(**agreement) in made.text
    assert "were set on these same essays" in made.text
    assert "on a scale of A" in made.text


def test_no_essay_is_decided_by_a_rule_that_saw_its_grade(twenty, tmp_path):
    rows = read_rows(twenty / "predictions.csv")
    raw, score, human = (np.array([float(r[n]) for r in rows]) for n in ("raw", "score", "human"))
    flagged = np.array([bool(row["flags"]) for row in rows])
    decisions = []
    for one in np.eye(20, dtype=bool):
        rule = PassRule.fit(raw[~one], human[~one], flagged[~one], ScoreScale(1, 6), 4, 0.2)
        decisions.append(rule.decide(raw[one].item(), flagged[one].item(), score[one].item())[1])
    made = report(tmp_path, twenty, "--pass-mark", "b2", "--max-error", 0.2)
    assert made.figure("review") == decisions.count("review") < 20


def test_the_report_says_why_grades_on_one_side_of_the_mark_decide_nothing(tmp_path):
    rows = [[row["essay"], row["overall"]] for row in sample_rows()]
    weak = [row for row in rows if int(row[1]) < 4][:30]
    graded = save(tmp_path / "weak.csv", [["essay", "grade"], *weak])
    verb("train", graded, "--model", "ridge", "--low", 1, "--high", 6, "-o", tmp_path / "run")
    others = save(tmp_path / "others.csv", [["essay", "grade"], *rows[200:]])
    for source in ([tmp_path / "run"], [others, "--scorer", tmp_path / "run", "--human", "grade"]):
        made = report(tmp_path, *source, "--pass-mark", 4)
        assert "Of the 30 graded essays that the scorer was tested on, none reaches" in made.text
        assert "none reaches the pass mark" in made.printed
        assert made.figure("review") == made.figure("n")


def test_a_fit_in_memory_gives_the_page_of_its_run_folder(tmp_path):
    run = trained(tmp_path, [row["overall"] for row in sample_rows()[:40]])
    path = tmp_path / "graded.csv"
    settings = Settings.model_validate(read_config(run))
    essays = read_essays([path], Columns(), Notes())
    fitted = fit(task_of(settings), settings)
    page = report_on_fit(fitted, essays, name="run", model="ridge", pass_mark="4")
    assert page == report(tmp_path, run, "--essays", path, "--pass-mark", 4).page


def test_a_scorer_no_better_than_chance_is_called_so_first(tmp_path):
    run = trained(tmp_path, np.random.default_rng(0).integers(1, 5, 40))
    agreement = Agreement.from_json(read_json(run / "metrics.json")["agreement"])
    made, warning = report(tmp_path, run), warning_of(agreement)
    assert "chance" in warning
    assert made.printed.startswith(warning)
    assert f"<h2>{warning}</h2>" in made.page


def test_table_and_plot_open_it(twenty, tmp_path):
    printed = verb("table", twenty)
    assert ", cv, grade" in printed
    assert f"{read_json(twenty / 'metrics.json')['agreement']['qwk']:.3f}" in printed
    assert "confusion.png" in verb("plot", twenty, "-o", tmp_path)
