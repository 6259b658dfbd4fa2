"""What `-o` may replace, and that nothing of the essays is left anywhere else."""

import shutil
import stat
import sys

import pytest

from aes_lightning import InputError, outputs
from aes_lightning.scoring.scorer import Scorer
from tests.reports import SCORES
from tests.running import cli, sample_rows
from tests.tables import INPUTS, save, verb

RATINGS = INPUTS / "ratings-half-points.csv"
ROWS = [[f"s{n}", row["essay"], row["overall"]] for n, row in enumerate(sample_rows()[:44])]


def class_file(path):
    return save(path, [["id", "essay", "score"], *ROWS[:40], *([*r[:2], ""] for r in ROWS[40:])])


def train(essays, folder, *more):
    return verb("train", essays, "--model", "length", "--prior", "none", "-o", folder, *more)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    train(class_file(folder / "class.csv"), folder / "run")
    return folder / "run"


@pytest.fixture
def command(run, tmp_path):
    new = save(tmp_path / "new.csv", [["id", "essay"], *(row[:2] for row in ROWS[:2])])
    given = {"report": [RATINGS, *SCORES], "explain": [run, new], "plot": [run]}
    return lambda name, folder: verb(name, *given[name], "-o", folder)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *(("report", file) for file in ("summary.csv", "report.html")),
        *(("explain", file) for file in ("explanations.jsonl", "index.html", "002-s1.html")),
    ],
)
def test_a_file_of_the_users_or_an_edited_one_is_a_refusal_before_any_work(
    command, tmp_path, monkeypatch, name, file
):
    command(name, out := tmp_path / "out")
    (out / "mine.txt").write_text("Mine")
    command(name, out)
    (own := tmp_path / "own").mkdir()
    monkeypatch.delattr(Scorer, "explain")
    for folder, cause in ((out, "has been edited"), (own, "is not on record")):
        (folder / file).write_text("Mine")
        before = contents(folder)
        with pytest.raises(InputError, match=f"{file} {cause}"):
            command(name, folder)
        assert before.items() <= contents(folder).items()


def test_an_edited_figure_stays(command, tmp_path):
    figure = tmp_path / command("plot", tmp_path / "out").splitlines()[-1]
    figure.write_text("Mine")
    with pytest.raises(InputError, match="has been edited"):
        command("plot", tmp_path / "out")
    assert figure.read_text() == "Mine"


def test_a_renamed_page_stays_and_the_last_class_goes(command, run, tmp_path):
    command("explain", out := tmp_path / "out")
    (out / "001-s0.html").rename(out / "for Ann.html")
    verb("explain", run, save(tmp_path / "b.csv", [["id", "essay"], ROWS[5][:2]]), "-o", out)
    assert {path.name for path in out.glob("*.html")} == {
        "for Ann.html",
        "001-s5.html",
        "index.html",
    }


def test_two_commands_do_not_share_a_folder(command, run, tmp_path):
    out = tmp_path / "out"
    with outputs.locked(out), pytest.raises(InputError, match="Another process is writing"):
        command("explain", out)
    command("report", out)
    with pytest.raises(InputError, match="has the files that report wrote"):
        command("explain", out)
    with pytest.raises(InputError, match="has the files that report wrote"):
        train(run.parent / "class.csv", out)
    with pytest.raises(InputError, match="is a run's folder"):
        command("report", run)


def test_a_stop_among_the_moves_leaves_only_files_on_record(command, tmp_path, monkeypatch):
    command("report", out := tmp_path / "out")
    replace = type(out).replace

    def stopping(path, target):
        if path.parent.name.endswith("drafts") and path.name == "summary.csv":
            raise OSError("The disk has gone")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(type(out), "replace", stopping)
        with pytest.raises(InputError, match="The disk has gone"):
            verb("report", INPUTS / "ratings-negative-gap.csv", *SCORES, "-o", out)
    assert [path.name for path in out.glob("[!.]*")] == ["report.html"]
    command("report", out)


def test_a_refusal_leaves_no_folder(tmp_path):
    with pytest.raises(InputError, match="no column"):
        verb("report", RATINGS, "--human", "nobody", "--system", "system", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["predictions.csv", "scores.csv", "scorer/../to-grade.csv"])
@pytest.mark.parametrize("command", ["score", "probe", "copies", "table"])
def test_no_file_of_a_run_is_replaced(run, name, command):
    essays = run.parent / "class.csv"
    given = {"copies": [essays], "table": [run]}.get(command, [run, essays])
    with pytest.raises(InputError, match=r"part of a run|files to read"):
        verb(command, *given, "-o", run / name)


def test_a_named_file_is_replaced_unless_it_gave_essays(run, tmp_path):
    essays = class_file(tmp_path / "class.csv")
    (tmp_path / "mine.csv").write_text("Mine")
    verb("score", run, essays, "-o", tmp_path / "mine.csv")
    assert (tmp_path / "mine.csv").read_text().startswith("id,score")
    with pytest.raises(InputError, match="one of the files to read"):
        verb("score", run, tmp_path, "-o", essays)


def test_an_edited_page_of_copies_stays(run, tmp_path):
    arguments = "copies", run.parent / "class.csv", "-o", tmp_path / "pairs.csv"
    for _ in range(2):
        verb(*arguments)
    page = tmp_path / "pairs.html"
    page.write_bytes(page.read_bytes().replace(b"<body", b"Mine <body"))
    with pytest.raises(InputError, match="has been edited"):
        verb(*arguments)


@pytest.mark.parametrize("name", ["length-predictions.csv", "pca.csv", "places.csv"])
def test_training_replaces_no_file_of_the_users(run, tmp_path, name):
    (tmp_path / name).write_text("Mine")
    with pytest.raises(InputError, match=f"{name} that no run of ours wrote"):
        train(run.parent / "class.csv", tmp_path)


def test_results_that_are_made_again_keep_what_was_typed_into_them(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / "to-grade.csv").write_text("id,My grade\ns41,5\n")
    (copy / "predictions.csv").unlink()
    train(run.parent / "class.csv", copy)
    assert (copy / "to-grade-earlier.csv").read_text() == "id,My grade\ns41,5\n"
    assert (copy / "to-grade.csv").read_bytes() == (run / "to-grade.csv").read_bytes()
    assert not (copy / "scores-earlier.csv").exists()


def test_edited_predictions_are_kept_when_results_are_made_again(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    edited = (run / "predictions.csv").read_bytes().replace(b",s0,", b",Ann,") + b"\n"
    (copy / "predictions.csv").write_bytes(edited)
    (copy / "metrics.json").unlink()
    train(run.parent / "class.csv", copy)
    assert (copy / "predictions-earlier.csv").read_bytes() == edited


def test_training_keeps_no_cache_unless_it_is_asked_to(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(class_file(tmp_path / "class.csv"), "one")
    assert {path.name for path in tmp_path.iterdir()} == {"class.csv", "one"}
    assert not list(tmp_path.rglob(".cache"))
    train("class.csv", "two", "--cache-dir", "kept")
    assert list(tmp_path.glob("kept/pool-*"))
    assert sys.platform == "win32" or stat.S_IMODE((tmp_path / "kept").stat().st_mode) == 0o700


@pytest.mark.slow
def test_hydras_cache_stays_among_the_runs_and_leaves_a_named_one(tmp_path):
    data = "dataset=table", f"dataset.path={class_file(tmp_path / 'class.csv')}"
    for more, caches in (["hydra.run.dir=mine"], []), ([], [tmp_path / "outputs/.cache"]):
        done = cli("+model=length", "protocol=cv", *data, *more, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert list(tmp_path.rglob(".cache")) == caches
