import json
import math
import shutil

import pytest

from aes_lightning.metrics.agreement import fisher_mean
from tests.running import read_json
from tests.table_runs import HUMAN, grid, grids, refusal, run_table, sheet, write_run

RL = {"rl": {"weight": 1.0}, "pretrained_model": "penalty"}
ASAP = {"dataset": "asap", "trait": "domain1_score"}


def test_a_real_run_gives_the_figures_of_its_metrics(sample_run):
    metrics = read_json(sample_run / "metrics.json")
    rows = [row for row in sheet(sample_run) if row["kind"] == "qwk"]
    cells = {row["model"].split()[0]: float(row["value"]) for row in rows}
    assert cells["rl_dilated"] == pytest.approx(metrics["test"]["qwk"])
    assert cells["penalty_dilated"] == pytest.approx(metrics["pretrained"]["test"]["qwk"])


def test_cells_are_means_with_their_spread_and_prompts_are_in_order(tmp_path):
    for prompt, kappas in {"10": (1.0, 0.5), "2": (0.5, 0.5)}.items():
        for fold, kappa in enumerate(kappas):
            write_run(tmp_path / "deep" / "down", "a", kappa, prompts=[prompt], fold=fold)
    assert grid(tmp_path) == {
        "Model": ["2", "10", "Mean"],
        "a": ["0.500 ± 0.000", "0.750 ± 0.354", "0.625"],
    }
    fisher = math.tanh((math.atanh(0.5) + math.atanh(0.75)) / 2)
    assert grid(tmp_path, "--fisher")["a"][-1] == f"{fisher:.3f}" == "0.642"


def test_the_fisher_mean_is_kaggles(shared):
    reference = json.loads((shared / "reference" / "mean_kappa.json").read_bytes())
    for case in reference["cases"]:
        if case["weights"] is None:
            mean = fisher_mean(case["kappas"])
            assert mean == pytest.approx(case["expected"], abs=reference["tolerance"])


def test_a_fold_with_more_seeds_weighs_no_more(tmp_path):
    for fold, seed, kappa in [(0, 0, 1.0), (0, 1, 1.0), (0, 2, 1.0), (1, 0, 0.5)]:
        write_run(tmp_path, "a", kappa, fold=fold, seed=seed)
    assert grid(tmp_path)["a"] == ["0.750 ± 0.250", "0.750"]


def test_a_run_found_twice_or_copied_counts_once(tmp_path):
    first = write_run(tmp_path, "a", 1.0)
    write_run(tmp_path, "a", 0.5, fold=1)
    before = run_table(tmp_path).stdout
    shutil.copytree(first, tmp_path / "copy")
    (shutil.copytree(first, tmp_path / "0-early") / "metrics.json").unlink()
    (tmp_path / "loop").symlink_to(tmp_path)
    after = run_table(tmp_path, first)
    assert (after.stdout, after.stderr) == (before, "")


def test_a_repeat_with_another_result_is_noted(tmp_path):
    write_run(tmp_path / "cpu", "a", 1.0)
    other = write_run(tmp_path / "gpu", "a", 0.5)
    cell, mean = sheet(tmp_path)
    assert (cell["value"], cell["runs"]) == ("1", "1")
    assert f"left out: 1, such as {other / 'predictions.csv'}" in mean["note"]


def test_gaps_show_and_never_shift_a_mean(tmp_path):
    for prompt in "12":
        for fold in (0, 1):
            write_run(tmp_path, "full", 0.5, prompts=[prompt], fold=fold)
    for prompt, fold in [("1", 0), ("1", 1), ("2", 0)]:
        write_run(tmp_path, "short", 0.75, prompts=[prompt], fold=fold)
    write_run(tmp_path, "holed", 1.0)
    unfinished = write_run(tmp_path, "started", finished=False)
    assert grid(tmp_path) == {
        "Model": ["1", "2", "Mean"],
        "full": ["0.500 ± 0.000", "0.500 ± 0.000", "0.500"],
        "holed": ["1.000 (1 of 2)", "missing", "missing"],
        "short": ["0.750 ± 0.000", "0.750 (1 of 2)", "0.750 (partial)"],
        "started": ["missing", "missing", "missing"],
    }
    assert run_table(tmp_path).stderr == f"Unfinished, and so missing: {unfinished}\n"


def test_runs_that_leave_test_unscored_are_named_and_left_out(tmp_path):
    keys = {"settings": {"score_test": False}}
    path = write_run(tmp_path, "trial", **keys) / "predictions.csv"
    path.write_text(path.read_text().replace("test", "dev"))
    write_run(tmp_path, "trial", fold=1, finished=False, **keys)
    assert "has finished and scored test" in refusal(tmp_path)
    write_run(tmp_path, "a", 0.75)
    assert grid(tmp_path) == {"Model": ["1", "Mean"], "a": ["0.750", "0.750"]}
    assert str(path.parent) in run_table(tmp_path).stderr


def test_essays_that_share_an_id_each_count(tmp_path):
    for name, essay_id in (("own", None), ("shared", "Ann")):
        for fold in (0, 1):
            write_run(tmp_path / name, "a", 0.75, fold=fold, length=0.5, essay_id=essay_id)
    assert grid(tmp_path / "shared")["a"] == ["0.750 ± 0.000", "0.750"]
    assert run_table(tmp_path / "shared").stdout == run_table(tmp_path / "own").stdout


def test_an_unfinished_seed_makes_its_cell_partial(tmp_path):
    write_run(tmp_path, "a", 0.5)
    write_run(tmp_path, "a", seed=1, finished=False)
    assert grid(tmp_path)["a"] == ["0.500 (1 of 2)", "0.500 (partial)"]


def test_a_prompt_with_one_human_score_is_left_out_of_every_mean_openly(tmp_path):
    write_run(tmp_path, "a", 0.5)
    write_run(tmp_path, "a", prompts=["2"], human=[2] * 6)
    assert grid(tmp_path) == {
        "Model": ["1", "2", "Mean of 1"],
        "a": ["0.500", "undefined", "0.500"],
    }
    assert sheet(tmp_path)[-1]["note"].endswith("no row has a defined QWK: 2.")


def test_a_cell_undefined_for_one_model_withholds_its_mean(tmp_path):
    for model, second in {"a": 0.5, "b": [None] * 6}.items():
        write_run(tmp_path, model, 1.0)
        write_run(tmp_path, model, second, prompts=["2"])
    assert grid(tmp_path)["b"] == ["1.000", "undefined", "undefined"]


def test_the_mean_over_traits_is_of_those_that_each_prompt_has(tmp_path):
    runs, records = tmp_path / "runs", tmp_path / "records.csv"
    write_run(runs, "a", 1.0, traits={"ideas": (HUMAN, 0.5), "voice": (HUMAN, 0.0)})
    write_run(runs, "a", 0.75, prompts=("2",), traits={"ideas": (HUMAN, 1.0)})
    write_run(runs, "b", 1.0, prompts=("2",), traits={"ideas": (HUMAN, 0.5)})
    write_run(runs, "b", prompts=("1",), finished=False)
    run_table(runs, "--format", "records", "-o", records)
    tables = grids(runs)
    assert grids(records) == tables
    assert tables["essays, folds, voice"] == {
        "Model": ["1", "Mean"],
        "a": ["0.000", "0.000"],
        "b": ["missing", "missing"],
    }
    assert list(tables)[-1] == "essays, folds, mean over traits"
    assert tables["essays, folds, mean over traits"] == {
        "Model": ["1", "2", "Mean"],
        "a": ["0.500", "0.875", "0.688"],
        "b": ["missing", "0.750", "missing"],
    }


def test_a_prompt_is_not_missing_from_a_trait_that_it_lacks(tmp_path):
    runs = tmp_path / "runs"
    write_run(runs, "a", traits={"voice": (HUMAN, 0.5)})
    write_run(runs, "a", prompts=("2",), finished=False)
    run_table(runs, "--format", "records", "-o", tmp_path / "early.csv")
    write_run(runs, "a", prompts=("2",), traits={"ideas": (HUMAN, 0.0)})
    run_table(runs, "--format", "records", "-o", tmp_path / "late.csv")
    assert grids(tmp_path / "early.csv", tmp_path / "late.csv") == grids(runs)
    assert grids(runs)["essays, folds, voice"] == {"Model": ["1", "Mean"], "a": ["0.500", "0.500"]}


def test_traits_have_a_table_each_without_unlabelled_or_unscored_essays(tmp_path):
    ideas = ([None, *HUMAN[1:]], [3, *HUMAN[1:]])
    write_run(tmp_path, "a", [*HUMAN[:5], None], traits={"ideas": ideas, "none": ([None] * 6, 0.5)})
    assert [(heading, rows["a"]) for heading, rows in grids(tmp_path).items()] == [
        ("essays, folds, overall", ["1.000", "1.000"]),
        ("essays, folds, ideas", ["1.000", "1.000"]),
        ("essays, folds, mean over traits", ["1.000", "1.000"]),
    ]
    notes = [row["note"] for row in sheet(tmp_path) if row["kind"] == "mean"]
    assert notes == ["Test essays left out as unscored, over all its runs: 1.", "", ""]


def test_other_settings_make_other_rows_with_other_labels(tmp_path):
    write_run(tmp_path, "a", 1.0, settings={"optimizer": {"lr": 0.1}})
    write_run(tmp_path, "a", 0.5, settings={"optimizer": {"lr": 0.2}})
    write_run(tmp_path, "a", 0.0, settings={"decode": "argmax"}, variant="decode=argmax")
    assert {label: cells[0] for label, cells in grid(tmp_path).items()} == {
        "Model": "1",
        "a decode=argmax": "0.000",
        "a optimizer.lr=0.1": "1.000",
        "a optimizer.lr=0.2": "0.500",
    }


def test_other_data_or_splits_make_other_tables(tmp_path):
    write_run(tmp_path, "a", 1.0, data="aaaaaaaaaaaa")
    write_run(tmp_path, "a", 0.75, data="bbbbbbbbbbbb")
    write_run(tmp_path, "a", 0.5, dataset_settings={"split_seed": 7})
    write_run(tmp_path, "a", 0.0, split="cross_prompt")
    assert {heading: rows["a"][0] for heading, rows in grids(tmp_path).items()} == {
        "essays data=aaaaaaaa, folds, overall": "1.000",
        "essays data=bbbbbbbb, folds, overall": "0.750",
        "essays split_seed=7, folds, overall": "0.500",
        "essays, cross_prompt, overall": "0.000",
    }


def test_one_model_of_two_prompts_is_not_a_model_of_each(tmp_path):
    write_run(tmp_path, "a", 1.0, prompts=["3"])
    write_run(tmp_path, "a", 0.5, prompts=["3", "4"])
    rows = grid(tmp_path)
    assert rows["a"] == ["1.000", "missing", "missing"]
    assert rows["a (3+4 together)"] == ["0.500", "0.500", "0.500"]


def test_runs_by_other_code_share_a_row_with_a_note(tmp_path):
    write_run(tmp_path, "a", commit="old")
    write_run(tmp_path, "a", fold=1, commit="new")
    note = "Row a: Its runs were made by 2 versions of the code (commits: new, old)."
    assert note in run_table(tmp_path).stdout


def test_rl_runs_and_a_real_run_share_one_p_row(tmp_path):
    control = RL | {"rl": {"weight": 0.0}, "variant": "objective.rl.weight=0"}
    for fold, kappa in enumerate((0.5, 0.0)):
        write_run(tmp_path, "rl", 1.0, fold=fold, pretrained=kappa, **RL)
        write_run(tmp_path, "rl", 0.75, fold=fold, pretrained=kappa, **control)
    write_run(tmp_path, "penalty", 0.5)
    cells = [(r["model"], r["value"], r["runs"]) for r in sheet(tmp_path) if r["kind"] == "qwk"]
    assert cells == [
        ("penalty", "0.25", "2"),
        ("rl", "1", "2"),
        ("rl objective.rl.weight=0", "0.75", "2"),
    ]


def test_a_p_row_keeps_its_other_settings_and_may_have_no_name_of_its_own(tmp_path):
    more = {"settings": {"decode": "argmax"}, "variant": "decode=argmax objective.rl.packs=3"}
    write_run(tmp_path, "rl", pretrained=0.5, **RL | more)
    write_run(tmp_path, "penalty", 0.0)
    write_run(tmp_path, "own", pretrained=0.75, rl={"weight": 1.0})
    rows = grid(tmp_path)
    labels = ["penalty", "penalty decode=argmax", "own (pretrained)"]
    assert [rows[label][0] for label in labels] == ["0.000", "0.500", "0.750"]


def test_the_baseline_is_one_row_that_counts_each_fold_once(tmp_path):
    for fold, kappa in enumerate((0.5, 0.0)):
        for seed in (0, 1):
            write_run(tmp_path, "a", fold=fold, seed=seed, length=kappa)
            write_run(tmp_path, "b", fold=fold, seed=seed, length=kappa if seed else None)
    write_run(tmp_path, "length", 0.5, seed=3)
    rows = grid(tmp_path)
    assert list(rows) == ["Model", "length", "a", "b"]
    assert rows["length"] == ["0.250 ± 0.354", "0.250"]


def test_a_baseline_from_fewer_training_essays_is_another_row(tmp_path):
    write_run(tmp_path, "a", length=0.75)
    half = {"settings": {"train_fraction": 0.5}, "variant": "train_fraction=0.5"}
    write_run(tmp_path, "a", length=0.5, **half)
    rows = grid(tmp_path)
    assert (rows["length"][0], rows["length train_fraction=0.5"][0]) == ("0.750", "0.500")


def test_published_means_cover_the_same_prompts_as_ours(tmp_path):
    for prompt in "34":
        write_run(tmp_path, "a", prompts=[prompt], **ASAP)
    rows = grid(tmp_path)
    assert rows["Wang et al. RL1 (reported)"] == ["0.688", "0.778", "0.733"]
    assert "NPCR (reported)" not in rows

    for prompt in "125678":
        write_run(tmp_path, "a", prompts=[prompt], **ASAP)
    rows = grid(tmp_path)
    assert rows["NPCR (reported)"] == [""] * 8 + ["0.817"]
    assert "PAES (reported)" not in rows
    for label, (*cells, mean) in rows.items():
        if label.startswith("Wang"):
            assert sum(map(float, cells)) / 8 == pytest.approx(float(mean), abs=0.00051)
    assert "NPCR (reported)" not in grid(tmp_path, "--fisher")


def test_published_rows_are_for_asaps_overall_score_alone(tmp_path):
    write_run(tmp_path, "a", dataset="asap", trait="content")
    write_run(tmp_path, "a", dataset="table", trait="domain1_score")
    assert [list(rows) for rows in grids(tmp_path).values()] == [["Model", "a"]] * 2
