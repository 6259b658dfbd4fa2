"""Any learner works under each validation. `toy/` has a new one: one file, and its YAML."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import aes_lightning
from aes_lightning import InputError
from aes_lightning.core.rubric import Rubric, ScoreScale
from aes_lightning.experiments.combine import combine_runs
from aes_lightning.experiments.run import train
from aes_lightning.training import learners, validation
from aes_lightning.training.fitting import fit
from aes_lightning.training.settings import CONF
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of
from tests.running import COMMAND, read_json, read_rows, sample_rows, tiny_settings, write_asap
from tests.tables import verb

pytestmark = pytest.mark.slow

TOY = Path(__file__).parent / "toy"
CHOSEN = [f"hydra.searchpath=['file://{TOY / 'conf'}']", "objective=by_rank", "cache_dir=null"]
TEXTS = [row["essay"] for row in sample_rows()]
NEW = [*TEXTS[:5], "Build a park.", ""]


@pytest.fixture(autouse=True)
def _with_the_toy(monkeypatch):
    monkeypatch.setattr(learners, "__path__", [*learners.__path__, str(TOY)])


@pytest.fixture
def asap(tmp_path):
    return write_asap(tmp_path / "asap", sample_rows())


def run_toy(folder, *overrides):
    return train(compose_settings([*CHOSEN, *overrides]), folder, own_folder=False)[0]


@pytest.mark.parametrize("kind", ["holdout", "k-fold", "unseen prompt"])
def test_the_toy_gets_intervals_flags_and_a_saved_scorer(kind, asap, tmp_path):
    overrides = {
        "holdout": ["dataset.score=[overall,ideas]"],
        "k-fold": ["dataset.score=[overall,ideas]", "protocol=cv"],
        "unseen prompt": [*asap, "split=cross_prompt", "prompt=3"],
    }[kind]
    settings = compose_settings([*CHOSEN, *overrides])
    fitted = fit(task_of(settings), settings)
    main = fitted.predictions.where(split="test", trait=fitted.scorer.rubric.main.name)
    assert np.corrcoef(main.column("human"), main.column("raw"))[0, 1] > 0.5
    assert len(fitted.beside["length"]) == len(fitted.predictions)
    assert (fitted.agreement is not None) == (kind == "k-fold")
    low, human, high = map(main.column, ("low", "human", "high"))
    if kind == "unseen prompt":
        assert np.isnan(low).all()
    else:
        assert np.mean((low <= human) & (human <= high)) > 0.8

    results = fitted.scorer.score(NEW, pass_mark=2)
    assert [result.flags for result in results[-2:]] == [("too_short",), ("empty",)]
    assert results[0].p_pass is not None
    fitted.scorer.save(tmp_path / "scorer")
    assert aes_lightning.load(tmp_path / "scorer").score(NEW, pass_mark=2) == results
    saved = read_json(tmp_path / "scorer/scorer.json")
    assert (saved["format"], saved["learner"]) == (4, "by_rank")
    assert "RankModel" not in json.dumps(saved)


def test_the_toy_reads_the_rubric_and_scores_the_ungraded_essays():
    scores = [row["overall"] if n < 60 else None for n, row in enumerate(sample_rows()[:80])]
    scorer = aes_lightning.fit(TEXTS[:80], scores, overrides=[*CHOSEN[:2], "decode=expected"])
    # Its quantiles are in points, so only the rubric says where they lie on a wider scale.
    wider = replace(scorer.rubric.main, scale=ScoreScale(-10, 90))
    raws = [
        [result.raw for result in each.score(TEXTS[:9])]
        for each in (scorer, replace(scorer, rubric=Rubric((wider,))))
    ]
    assert raws[1] == pytest.approx(raws[0])

    settings = compose_settings([*CHOSEN, "protocol=cv", "train_fraction=0.2"])
    task = task_of(settings)
    ungraded = [replace(essay, grades=(), text=f"{essay.text} Yes.") for essay in task.split.train]
    fitted = fit(replace(task, ungraded=ungraded), settings)
    again = fitted.scorer.score(essay.text for essay in ungraded)
    assert [result.raw for result in fitted.ungraded] == [result.raw for result in again]


def test_the_toys_runs_report_and_combine_by_prompt_and_refuse_the_rest(asap, tmp_path):
    runs = [run_toy(tmp_path / prompt, *asap, f"prompt={prompt}") for prompt in "34"]
    verb("report", runs[0], "-o", tmp_path / "report")
    combine_runs(runs, tmp_path / "both")
    alone = aes_lightning.load(runs[1])
    assert aes_lightning.load(tmp_path / "both").score(NEW, "4") == alone.score(NEW)

    other = run_toy(tmp_path / "other", *asap, "prompt=3", "objective.quantiles=3")
    with pytest.raises(InputError, match="cannot join an ensemble"):
        combine_runs([runs[0], other], tmp_path / "ensemble")
    with pytest.raises(InputError, match="'by_rank' gives scores, but cannot explain"):
        alone.explain(NEW)
    for override, message in [
        ("objective.quantiles=0", "objective.quantiles=0: input should be greater than 0"),
        ("+objective.mse=1", "The setting objective.mse is not one of this run's"),
        ("objective.fit=by_rnak", "no learner 'by_rnak'. Choose from: by_rank, closed_form, gra"),
    ]:
        with pytest.raises(InputError, match=message):
            compose_settings([*CHOSEN, override])


def test_adding_the_toy_is_two_new_files_and_no_edit(tmp_path):
    package = Path(aes_lightning.__file__).parent
    copy = shutil.copytree(package, tmp_path / "site/aes_lightning")
    shutil.copytree(CONF, copy / "conf", dirs_exist_ok=True)
    shutil.copy(TOY / "by_rank.py", copy / "training/learners")
    shutil.copy(TOY / "conf/objective/by_rank.yaml", copy / "conf/objective")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(copy.parent)}, "text": True}

    printed = subprocess.check_output([*COMMAND, "objective=by_rank", "hydra.run.dir=r"], **options)
    assert printed.startswith("Test QWK: ")
    program = (
        "import json, sys, aes_lightning; [result] = aes_lightning.load('r').score([sys.argv[1]]);"
        "print(json.dumps([result.raw_for_files, list(sys.modules)]))"
    )
    row = read_rows(tmp_path / "r/predictions.csv")[0]
    [text] = [essay["essay"] for essay in sample_rows() if essay["id"] == row["id"]]
    printed = subprocess.check_output([sys.executable, "-c", program, text], **options)
    raw, loaded = json.loads(printed)
    assert raw == float(row["raw"])
    assert not {"pytorch_lightning", "hydra", "torchmetrics", "gensim", "wandb"} & set(loaded)


def test_a_scorer_whose_learner_is_missing_says_so(tmp_path, monkeypatch):
    run = run_toy(tmp_path)
    monkeypatch.undo()
    with pytest.raises(InputError, match="There is no learner 'by_rank'"):
        aes_lightning.load(run)


def test_k_fold_takes_the_neural_learner(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "MANY_FOLDS", 2)
    overrides = ["+model=mixed_bilstm", "embedding=random", "trainer.max_epochs=1"]
    # The settings would turn protocol=cv into holdout for so slow a learner.
    settings = tiny_settings(tmp_path, *overrides, "train_fraction=0.15")
    settings = settings.model_copy(update={"protocol": "cv"})
    task = task_of(settings)
    fitted = fit(task, settings)
    assert [row.id for row in fitted.predictions] == [essay.id for essay in task.split.train]
    assert np.isfinite(fitted.predictions.column("low")).all()
    assert (fitted.details["folds"], len(fitted.agreement.learning_curve)) == (2, 3)
    fitted.scorer.save(tmp_path / "scorer")
    assert aes_lightning.load(tmp_path / "scorer").score(NEW) == fitted.scorer.score(NEW)
    assert read_json(tmp_path / "scorer/scorer.json")["format"] == 3
