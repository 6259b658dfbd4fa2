"""`table` keeps apart what was measured in another way, or read the essays in another."""

from tests.table_runs import grid, grids, refusal, run_table, write_run

CV, PROSE = {"protocol": "cv"}, {"reading": "prose"}


def test_cross_validated_runs_have_a_table_of_their_own(tmp_path):
    write_run(tmp_path, "ridge", 1.0, length=0.0)
    write_run(tmp_path, "hybrid", 1.0, length=0.75, settings=CV)
    write_run(tmp_path, "hybrid", 0.5, length=0.5, settings=CV, seed=1)
    found = grids(tmp_path)
    assert found["essays, folds, overall"]["length"][0] == "0.000"
    assert found["essays, cv, overall"]["length"][0].startswith("0.625 ±")
    assert list(found["essays, cv, overall"]) == ["Model", "length", "hybrid"]
    printed = run_table(tmp_path).stdout
    assert "Cross-validated QWK" in printed
    assert "essays and training" not in printed
    assert "share no test essays" in refusal(tmp_path, "--compare", "ridge", "hybrid")


def test_two_readings_never_share_a_row(tmp_path):
    write_run(tmp_path / "old", "ridge", 0.75, length=0.0)
    write_run(tmp_path / "new", "ridge", 1.0, length=0.5, settings=PROSE, fold=1)
    expected = {"length": "0.000", "length reading=prose": "0.500"}
    expected |= {"ridge": "0.750", "ridge reading=prose": "1.000"}
    for name in ("old", "new"):
        run_table(tmp_path / name, "--format", "records", "-o", tmp_path / f"{name}.csv")
    for pair in (("old", "new"), ("old.csv", "new.csv")):
        rows = grid(*(tmp_path / name for name in pair))
        assert {name: cells[0][:5] for name, cells in rows.items() if name != "Model"} == expected


def test_the_leader_meets_the_baseline_of_its_own_reading(tmp_path):
    write_run(tmp_path, "lstm", 0.75, length=0.0)
    assert "The leader was picked" not in run_table(tmp_path).stdout
    write_run(tmp_path, "ridge", 1.0, length=0.5, settings=PROSE)
    printed = " ".join(run_table(tmp_path).stdout.split())
    assert "| ridge | length reading=prose | +0.500" in printed
    assert "The leader was picked on the essays that then test it" in printed
