"""The verb `plot`, and the values in its figures."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread
from sklearn.metrics import confusion_matrix
from typer.testing import CliRunner

from aes_lightning import InputError
from aes_lightning.cli.app import app
from aes_lightning.evaluation.plots import figures_of
from aes_lightning.experiments.run_folder import read_run
from tests.running import read_json, read_rows
from tests.table_runs import write_run


def plot(*arguments):
    return CliRunner().invoke(app, ["plot", *map(str, arguments)], catch_exceptions=False)


def first_figure(folder):
    return next(figures_of([read_run(run) for run in folder.iterdir()], None))


def lines_of(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


@pytest.fixture(scope="module")
def figures(sample_run):
    return dict(figures_of([read_run(sample_run)], None))


def test_each_figure_is_written_as_png_and_svg_with_no_model(sample_run, tmp_path):
    run = shutil.copytree(sample_run, tmp_path / "run", ignore=shutil.ignore_patterns("scorer"))
    written = plot(run, run, "-o", tmp_path / "new").stdout.split()
    names = [
        f"run-{kind}.{form}" for kind in ("epochs", "confusion", "pca") for form in ("png", "svg")
    ]
    assert written == [str(tmp_path / "new" / name) for name in names]
    assert all(imread(path).std() > 0 for path in written[::2])
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in written[1::2])


def test_the_curves_are_the_runs_with_the_switch_and_the_kept_epochs(sample_run, figures):
    rows, metrics = read_rows(sample_run / "curves.csv"), read_json(sample_run / "metrics.json")
    loss, kappa = figures["run-epochs"].axes

    def drawn(axes, label, axis):
        return [
            x for line in axes.lines if line.get_label() == label for x in line.get_data()[axis]
        ]

    assert drawn(loss, "Dev", 1) == [float(row["dev/loss"]) for row in rows]
    assert set(drawn(loss, "Switch to RL", 0)) == {metrics["first_epoch"]["rl"] - 0.5}
    assert drawn(kappa, "Best on dev", 0) == list(metrics["best_epoch"].values())


def test_the_confusion_matrix_counts_the_test_essays(sample_run, figures):
    rows = [row for row in read_rows(sample_run / "predictions.csv") if row["split"] == "test"]
    expected = confusion_matrix(*([row[column] for row in rows] for column in ("human", "score")))
    assert np.array_equal(figures["run-confusion"].axes[0].images[0].get_array(), expected)


def test_the_pca_sets_the_highest_scores_against_the_lowest(sample_run, figures):
    rows, (left, right, _) = read_rows(sample_run / "pca.csv"), figures["run-pca"].axes
    for points, scores in zip(lines_of(left).values(), ("56", "1"), strict=True):
        expected = [[float(row["x"]), float(row["y"])] for row in rows if row["human"] in scores]
        assert sorted(points) == sorted(expected) != []
    assert right.collections[0].get_array().tolist() == [float(row["human"]) for row in rows]


def test_a_point_is_the_mean_of_the_folds_that_every_share_has(tmp_path):
    for share, fold, kappa in [(0.5, 0, 0.0), (0.5, 1, 0.5), (1, 0, 0.5), (1, 1, 1.0), (1, 2, 0.0)]:
        more = {"settings": {"train_fraction": share}, "variant": f"train_fraction={share}"}
        write_run(tmp_path, "a", kappa, fold=fold, length=0.75, **more)
    write_run(tmp_path, "one share only")
    name, figure = first_figure(tmp_path)
    loss, kappa = map(lines_of, figure.axes)
    assert name == "train-fraction"
    assert kappa == {"a": [[0.5, 0.25], [1, 0.75]], "Word count": [[0.5, 0.75], [1, 0.75]]}
    assert loss["a"] == [[0.5, pytest.approx(2 / 3)], [1, pytest.approx(1 / 3)]]


def test_fixed_and_trained_vectors_get_a_line_each_and_pooled_qwk_its_baseline(tmp_path):
    for size, trainable, kappa in [
        (5, False, 0.0),
        (9, False, 0.5),
        (5, True, 0.75),
        (9, True, 1.0),
    ]:
        embedding = {"size": size, "trainable": trainable, "content": f"file of {size}"}
        write_run(
            tmp_path, "a", kappa, prompts=("1", "2"), no_text=0.0, settings={"embedding": embedding}
        )
    name, figure = first_figure(tmp_path)
    assert (name, figure.axes[2].get_ylabel()) == ("vector-size", "Pooled QWK")
    assert lines_of(figure.axes[2]) == {
        "a (fixed vectors)": [[5, 0], [9, 0.5]],
        "a (trained vectors)": [[5, 0.75], [9, 1]],
        "No text": [[5, 0], [9, 0]],
    }


def test_one_run_that_left_test_alone_puts_the_whole_figure_on_dev(tmp_path):
    write_run(tmp_path, "a")
    write_run(tmp_path, "a", settings={"train_fraction": 0.5, "score_test": False})
    _, figure = first_figure(tmp_path)
    assert figure.get_suptitle().endswith("dev essays")
    assert lines_of(figure.axes[0]) == {"a": [[0.5, 4], [1, 4]]}


def test_a_mistake_is_named(tmp_path):
    run = write_run(tmp_path, "a", finished=False)
    for arguments, message in [
        (["-o", tmp_path], "has anything to draw yet"),
        (["-o", tmp_path, "--prompt-name", "9"], "No run has the prompt '9'. They have: 1"),
        (["-o", run / "run.json"], "is not a folder that you can write in"),
    ]:
        with pytest.raises(InputError, match=message):
            plot(run, *arguments)
