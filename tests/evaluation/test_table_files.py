import subprocess
import sys

import pytest

from tests.running import read_rows
from tests.table_runs import grid, noisy_scores, refusal, run_table, sheet, write_run

HEADER = "dataset,split,model,variant,prompt,trait,fold,seed,qwk,commit\n"


def test_records_read_back_to_the_same_figures(tmp_path):
    runs, records = tmp_path / "runs", tmp_path / "results" / "all.csv"
    human = noisy_scores(0)
    for prompts in (["=1+1"], ["2"], ["2", "3"]):
        for fold, seed in [(0, 0), (0, 1), (1, 0)]:
            a, p, length = (noisy_scores(1, prompts, fold, key) for key in (seed, seed + 2, "l"))
            place = {"prompts": prompts, "fold": fold, "seed": seed, "human": human}
            write_run(runs, "rl", a, pretrained=p, length=length, rl={"weight": 1}, **place)
    write_run(runs, "rl", prompts=["2"], fold=2, finished=False, rl={"weight": 1})
    write_run(runs, "flat", prompts=["4"], human=[2] * 6)
    write_run(runs, "a", 0.5, data="other data")
    run_table(runs, "--format", "records", "-o", records)

    assert records.read_text(encoding="utf-8-sig").startswith(HEADER)
    assert {"", "nan", "0.5"} < {row["qwk"] for row in read_rows(records)}
    expected = [row for row in sheet(runs) if row["kind"] != "difference"]
    for source in (records, records.parent):
        for ours, theirs in zip(sheet(source), expected, strict=True):
            for column, cell in theirs.items():
                if cell and column in ("value", "sd"):
                    assert float(ours[column]) == pytest.approx(float(cell), abs=1e-10)
                else:
                    assert ours[column] == cell
    assert sheet(runs, records) == sheet(runs)


def test_a_record_never_joins_a_row_of_runs(tmp_path):
    write_run(tmp_path, "a", 1.0)
    (tmp_path / "old.csv").write_text(HEADER + "essays,folds,a,,1,overall,1,0,0.25,abc\n")
    (tmp_path / "essays.csv").write_bytes(b"id,essay\n1,caf\xe9\n")
    rows = grid(tmp_path)
    assert (rows["a"][0], rows["a (recorded)"][0]) == ("1.000 (1 of 2)", "0.250 (1 of 2)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,essay\n", "has no column 'dataset'"),
        (HEADER, "has a header and no results"),
        (HEADER + "d,folds,a,,1,t,0,0,high,c\n", "line 2: qwk is 'high', not a number"),
        (HEADER + "d,folds,a,,1,t,0,0,71.2,c\n", "line 2: qwk is 71.2, and a kappa lies"),
        (HEADER + "d,folds,a,,1,t,one,0,.7,c\n", "line 2: fold is 'one', not a whole number"),
        (HEADER + "d,folds,a,,1,t,0,0,0,7,c\n", "line 2: its fields do not match the header"),
        (HEADER + "d,folds,a,,1,t,0,0,.7,c\nd,folds,a,,1,t,0,0,.8,c\n", "has another QWK for a"),
    ],
)
def test_a_bad_record_is_refused(tmp_path, text, message):
    path = tmp_path / "results.csv"
    path.write_text(text)
    assert refusal(path).startswith(str(path))
    assert message in refusal(path)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("run.json", lambda text: text[:40], "it is not a JSON object"),
        ("run.json", lambda text: text.replace('"row"', '"line"'), "row: field required"),
        ("run.json", lambda text: text.replace('"format": 1', '"format": 2'), "this release"),
        ("metrics.json", lambda text: "[]", "it is not a JSON object"),
        ("predictions.csv", lambda text: "", "has no column 'id'"),
        ("predictions.csv", lambda text: text.replace("test", "dev"), "has no test rows"),
        ("predictions.csv", lambda text: text + text.splitlines()[-1], "has 7 test essays"),
        ("predictions.csv", lambda text: text[:-2] + "inf\n", "line 8: score is 'inf'"),
        (
            "predictions.csv",
            lambda text: "".join(text.splitlines(keepends=True)[:-1]),
            "has 5 test essays, and its run had 6",
        ),
    ],
)
def test_a_damaged_run_is_refused_and_the_output_left_alone(tmp_path, name, change, message):
    path = write_run(tmp_path, "a") / name
    path.write_text(change(path.read_text(encoding="utf-8-sig")))
    (output := tmp_path / "table.md").write_text("before")
    said = refusal(tmp_path, "-o", output)
    assert str(path) in said
    assert message in said
    assert output.read_text() == "before"


def test_predictions_may_start_with_a_bom(tmp_path):
    path = write_run(tmp_path, "a", 0.75) / "predictions.csv"
    path.write_text(path.read_text(encoding="utf-8-sig"), encoding="utf-8-sig")
    assert grid(tmp_path)["a"] == ["0.750", "0.750"]


def test_mistaken_arguments_are_refused(tmp_path):
    assert "There is no folder or file" in refusal(tmp_path / "absent")
    assert "holds no run" in refusal(tmp_path)
    write_run(tmp_path, "a", finished=False)
    assert "has finished" in refusal(tmp_path)
    run = write_run(tmp_path, "a")
    assert "does not end in .md, .csv or .tex" in refusal(run, "-o", tmp_path / "table.xlsx")
    assert "is a folder" in refusal(run, "-o", tmp_path, "--format", "csv")
    assert "do not apply" in refusal(run, "--format", "records", "--fisher")
    (run / "predictions.csv").unlink()
    assert f"Cannot read {run / 'predictions.csv'}" in refusal(run)


def test_an_input_is_never_written_over(tmp_path):
    run, records = write_run(tmp_path, "a"), tmp_path / "records.csv"
    run_table(run, "--format", "records", "-o", records)
    (link := tmp_path / "link.csv").symlink_to(run / "predictions.csv")
    for path in (run / "predictions.csv", records, link):
        before = path.read_bytes()
        assert "one of the files to read" in refusal(tmp_path, "-o", path)
        assert path.read_bytes() == before


def test_the_extension_picks_the_format_and_names_stay_text(tmp_path):
    write_run(tmp_path, "a_b", 0.5, prompts=["=A1|<b>*x*\n50% [y](z)"], trait="_t_ & \\input{f}")
    for name in ("t.md", "t.tex", "t.csv", "t.csv"):
        assert run_table(tmp_path, "-o", tmp_path / name).stdout == ""

    heading, _, header, _, row, *_ = (tmp_path / "t.md").read_text().splitlines()
    assert heading == r"## essays, folds, \_t\_ \& \\input{f}"
    assert header == r"| Model | =A1\|\<b>\*x\* 50% [y\](z) | Mean  |"
    assert row.split() == ["|", "a_b", "|", "0.500", "|", "0.500", "|"]
    assert (tmp_path / "t.tex").read_text().splitlines()[:10] == [
        r"\subsection*{essays, folds, \_t\_ \& \textbackslash{}input\{f\}}",
        "",
        r"\begingroup\providecommand{\resizebox}[3]{#3}\noindent"
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        r"\begin{tabular}{lcc}",
        r"\hline",
        r"Model & =A1\textbar{}\textless{}b\textgreater{}{*}x{*} 50\% {[}y{]}(z) & Mean \\",
        r"\hline",
        r"a\_b & 0.500 & 0.500 \\",
        r"\hline",
        r"\end{tabular}}\endgroup",
    ]
    cell, _ = read_rows(tmp_path / "t.csv")
    assert (cell["prompt"], cell["value"]) == ("'=A1|<b>*x*\n50% [y](z)", "0.5")


def test_a_table_loads_no_training_library(tmp_path):
    script = (
        "import sys; from pathlib import Path; from aes_lightning.cli.evaluation import table;"
        "assert 'scipy' not in sys.modules; table([Path(sys.argv[1])]);"
        "assert not {'torch', 'hydra', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, write_run(tmp_path, "a")], check=True)
