"""Run folders with scorers of format 2, and their interface. Never remake `stored/release-1`."""

import shutil
from pathlib import Path

import pytest
import typer
import yaml
from fastapi.testclient import TestClient

import aes_lightning
from aes_lightning.cli.app import app
from aes_lightning.experiments.resuming import describe_run, folder_name
from aes_lightning.experiments.run import train
from aes_lightning.experiments.run_folder import (
    read_predictions,
    write_description,
    write_metrics,
    write_predictions,
)
from aes_lightning.metrics import QuadraticWeightedKappa, qwk
from aes_lightning.training.settings import CONF
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of
from aes_lightning.web.grader import create_app
from tests.running import cli, read_json, read_rows, sample_rows, write_asap
from tests.tables import verb

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "stored/release-1"
INTERFACE = read_json(STORED / "interface.json")
RUNS = sorted(f"outputs/{path.name}" for path in (STORED / "outputs").iterdir())
# The method of the stored runs, for presets that have another today.
PLAIN = ["reading=plain"]
FROZEN = "encoder.parts.frozen"
PLAIN_HYBRID = [*PLAIN, f"{FROZEN}.weight=0.8"]
PLAIN_HYBRID += [f"~{FROZEN}.{key}" for key in ("precision", "multilingual", "detector")]
TODAY = {
    "+model=ridge": "7e54b456fcb03a4a",
    "+model=length": "d72abbe9abd0c02c",
    "+model=hybrid": "98f1d90b35c4eab5",
    f"+model=hybrid {FROZEN}.detector=null": "4a85bd7df2ac99a7",
    "+model=hybrid_large": "7613c7acad840cf7",
    "+model=rl_ordinal": "a8739e225e98958e",
    "+model=transformer": "97e754d0ee113763",
    "protocol=cv": "decf43c64b99db57",
    "protocol=cv prior=none objective.signs=false": "ffd36a5f530c556e",
    "+model=rl_dilated protocol=cv": "bcab7401a51591b4",
}


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def with_stored_method(command):
    """Add the settings that a stored run had. The papers' presets need none."""
    model = compose_settings(command).model
    if model == "hybrid":
        return [*command, *PLAIN_HYBRID]
    is_paper = model not in ("ridge", "length", "rl_ordinal", "transformer")
    return command if is_paper else [*command, *PLAIN]


def run_of(model):
    return Path(next(run for run in RUNS if model in run))


def cells(path):
    """Read every cell, with numbers to the precision in which processors agree."""

    def value(cell):
        try:
            return pytest.approx(float(cell), abs=2e-3)
        except ValueError:
            return cell

    return [{name: value(cell) for name, cell in row.items()} for row in read_rows(Path(path))]


def numbers(path):
    return [{k: getattr(cell, "expected", cell) for k, cell in row.items()} for row in cells(path)]


def contents(folder):
    files = (
        path
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name != ".aes-lightning.lock"
    )
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize("run", RUNS)
def test_a_run_gives_its_scores_and_opens_in_report_and_plot(run):
    verb("score", run, "new.csv", "-o", "scores.csv")
    assert numbers("scores.csv") == cells(f"expected/{Path(run).name}.csv")

    verb("report", run, "-o", "report")
    everyone = read_rows(Path("report/summary.csv"))[0]
    assert float(everyone["qwk"]) == pytest.approx(
        read_json(Path(run, "metrics.json"))["test"]["qwk"]
    )
    assert float(everyone["human_qwk"]) > 0.9

    assert "confusion.png" in verb("plot", run, "-o", "figures")


def test_the_runs_give_their_table():
    verb("table", "outputs", "--format", "records", "-o", "table.csv")
    assert Path("table.csv").read_text() == Path("expected/table.csv").read_text()


def test_the_runs_combine_as_they_did():
    members = [run for run in RUNS if "combined" not in run]
    verb("combine", *members, "-o", "again")
    assert numbers("again/predictions.csv") == cells("outputs/combined/predictions.csv")
    verb("score", "again", "new.csv", "-o", "scores.csv")
    assert numbers("scores.csv") == cells("expected/combined.csv")

    before = contents("outputs")
    verb("combine", *members, "-o", "outputs/combined")
    assert contents("outputs") == before


@pytest.mark.parametrize("model", INTERFACE["commands"])
def test_a_command_with_its_method_skips_a_finished_run(model):
    before = contents("outputs")
    done = cli(*with_stored_method(INTERFACE["commands"][model]))
    assert done.returncode == 0, done.stderr
    assert f"Skipping {run_of(model)}" in done.stderr
    assert contents("outputs") == before


def test_the_same_command_resumes_an_unfinished_run():
    epochs = read_rows(Path("unfinished/curves.csv"))[:2]
    done = cli(*INTERFACE["commands"]["rl_dilated"], "hydra.run.dir=unfinished")
    assert done.returncode == 0, done.stderr
    assert "Resuming unfinished" in done.stderr
    assert "Epoch 0" not in done.stderr
    assert read_rows(Path("unfinished/curves.csv"))[0].items() >= epochs[0].items()
    assert numbers("unfinished/predictions.csv") == cells(run_of("rl_dilated") / "predictions.csv")


@pytest.mark.parametrize("command", INTERFACE["runs"])
def test_a_command_still_knows_its_run(command):
    write_asap(Path("asap"), sample_rows())
    settings = compose_settings(with_stored_method(command.split()))
    task, released = task_of(settings), INTERFACE["runs"][command]
    run = describe_run(settings, task)
    assert {"id": run.id, "row": run.row, "folder": folder_name(run)} == released

    # Any whole scorer and predictions will do. Without them the run would be made again.
    folder = shutil.copytree(run_of("ridge"), Path("finished", released["folder"]))
    write_description(folder, run)
    write_metrics(folder, {})
    assert train(settings, folder.parent, own_folder=True) == (folder, {})
    assert train(settings, folder, own_folder=False) == (folder, {})


@pytest.mark.parametrize("command", TODAY)
def test_a_command_keeps_its_run_id(command):
    settings = compose_settings(command.split())
    assert describe_run(settings, task_of(settings)).id == TODAY[command]


def test_a_changed_method_is_a_new_run_beside_the_released_one():
    command = INTERFACE["commands"]["ridge"]
    folder, _ = train(compose_settings(command), Path("outputs"), own_folder=True)
    assert folder != run_of("ridge")
    assert aes_lightning.load(folder).reading == "prose"
    assert aes_lightning.load(run_of("ridge")).reading == "plain"
    verb("table", folder, run_of("ridge"), "--format", "records", "-o", "both.csv")
    rows = read_rows(Path("both.csv"))
    assert len({row["variant"] for row in rows if row["model"] == "ridge"}) == 2

    # As if the essays had Chinese in them, which the stored runs counted by its spaces.
    recounted = [row._replace(words=1) for row in read_predictions(folder / "predictions.csv")]
    write_predictions(folder / "predictions.csv", recounted)
    verb("combine", folder, run_of("rl_dilated"), "-o", "mixed")
    essays = {row["id"]: row["essay"] for row in read_rows(Path("graded.csv"))}
    rows = read_rows(Path("mixed/predictions.csv"))[::2]
    results = aes_lightning.load("mixed").score(essays[row["id"]] for row in rows)
    assert [r.raw for r in results] == pytest.approx([float(row["raw"]) for row in rows], abs=2e-3)


def dotted(node, prefix=""):
    for key, value in node.items():
        yield from dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]


def test_every_flag_and_config_key_is_still_there():
    commands = typer.main.get_command(app).commands
    for name, flags in INTERFACE["verbs"].items():
        assert set(flags.split()) <= {flag for p in commands[name].params for flag in p.opts}
    for file, keys in INTERFACE["conf"].items():
        assert set(keys.split()) <= set(dotted(yaml.safe_load((CONF / file).read_bytes())))


def test_the_routes_answer_as_documented():
    client = TestClient(create_app(aes_lightning.load(run_of("ridge")), None))
    for route in ("/", "/docs", "/openapi.json"):
        assert client.get(route).status_code == 200
    assert client.get("/health").json() == {"status": "ok"}

    essay, expected = read_rows(Path("new.csv"))[0], Path(f"expected/{run_of('ridge').name}.csv")
    body = {"essays": [{"id": essay["id"], "text": essay["essay"], "prompt": "all"}]}
    [scored] = client.post("/score", json=body).json()["scores"]
    assert set(scored) >= {"id", "score", "raw", "low", "high", "flags", "traits"}
    assert scored["raw"] == cells(expected)[0]["raw"]
    assert scored["traits"]["ideas"]["score"] == cells(expected)[0]["ideas_score"]

    route = "/score-file?name=new.csv&text=essay&id=id&prompt_name=all"
    answer = client.post(route, content=Path("new.csv").read_bytes()).json()
    assert set(answer) >= {"scores", "prompts", "notes", "csv"}
    assert answer["scores"][0] == scored
    assert answer["csv"].splitlines()[0] == expected.read_text().splitlines()[0]


def test_python_works_as_documented():
    scorer = aes_lightning.load(path=str(run_of("ridge") / "scorer"))
    essay, expected = (
        read_rows(Path("new.csv"))[0],
        cells(f"expected/{run_of('ridge').name}.csv")[0],
    )
    result, empty = scorer.score(essays=[essay["essay"], ""], prompt=None)
    assert not scorer.needs_prompt
    assert [result.score, result.raw, result.low, result.high] == list(expected.values())[1:5]
    assert (result.flags, result.traits["ideas"].raw) == ((), expected["ideas_raw"])
    assert (empty.score, empty.flags) == (None, ("empty",))

    assert qwk(a=[1, 2, 1], b=[1, 2, 2]) == pytest.approx(0.4)
    metric = QuadraticWeightedKappa(low=1, high=5, step=0.5)
    metric.update(preds=[1, 2.1, 2], target=[1, 2, 1])
    assert float(metric.compute()) == pytest.approx(0.4)
    assert issubclass(aes_lightning.InputError, ValueError)
