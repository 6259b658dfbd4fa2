"""Real sweeps through the command line. Those about launchers use the quickest model."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest
import torch
from hydra.core.utils import JobReturn, JobStatus
from omegaconf import OmegaConf

from aes_lightning.cli.hydra_command import FailedJobs
from aes_lightning.experiments import process
from aes_lightning.training.settings.composition import first_choices
from tests.running import (
    TINY,
    cli,
    qwk_of,
    read_json,
    read_rows,
    tiny_settings,
    train_tiny,
    untrained,
)

pytestmark = pytest.mark.slow


def runs_in(folder):
    return sorted(path.parent for path in folder.glob("*/metrics.json"))


@pytest.mark.parametrize(
    ("setting", "value"),
    [("encoder.hidden", 16), ("optimizer.lr", 0.5), ("objective.rl.estimator", "plain")],
)
def test_a_sweep_over_presets_takes_a_key_that_only_they_have(setting, value):
    swept = ["model=length,rl_bilstm,rl_dilated", f"{setting}={value}"]
    assert first_choices(["-m", *swept]) == ["model=rl_bilstm"]
    assert first_choices(["-m", "model=glob(rl_d*)", swept[1]]) == ["model=rl_dilated"]


def test_each_job_of_a_ddp_sweep_trains_its_own_config_on_both_ranks(tmp_path):
    # Odd sizes, so that the ranks' shares of a batch and of dev are uneven.
    uneven = ["optimizer.batch_size=13", "dataset.dev_fraction=0.2125"]
    overrides = [
        "objective.rl.estimator=plain",
        "encoder.dropout=0",
        "trainer.max_epochs=2",
        *uneven,
    ]
    overrides += ["embedding=random", "train_fraction=0.5"]
    ddp = ["trainer=ddp", "trainer.accelerator=cpu", "trainer.keep_checkpoint=true"]
    done = cli("-m", *TINY, *overrides, *ddp, "+model=rl_bilstm,rl_dilated", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Training on 2 cpu") == 2

    models = ["+model=rl_bilstm", "+model=rl_dilated"]
    for job, (model, run) in enumerate(zip(models, runs_in(tmp_path / "outputs"), strict=True)):
        curves, rows = read_rows(run / "curves.csv"), read_rows(run / "predictions.csv")
        assert [row["phase"] for row in curves] == ["supervised", "supervised", "rl"]
        assert read_json(run / "metrics.json")["essays"]["dev"] == 51
        assert float(curves[-1]["dev/qwk"]) == pytest.approx(qwk_of(rows, "dev"), abs=1e-5)
        assert f"[job {job}] Test QWK: {qwk_of(rows):.3f}" in done.stdout

        # With no dropout, two ranks that share each batch pretrain just as one process does.
        alone = train_tiny(tmp_path / f"alone{job}", *overrides, model)
        for ours, expected in zip(curves[:2], read_rows(alone / "curves.csv"), strict=False):
            for column in ("train/loss", "dev/loss"):
                assert float(ours[column]) == pytest.approx(float(expected[column]), rel=2e-3)

        # The first rank's table has moved on for every essay, the other rank's too.
        saved = torch.load(run / "last.ckpt", weights_only=True)["callbacks"]["PackedReinforce"]
        settings = tiny_settings(alone, *overrides, model)
        module, data = untrained(settings)
        module.load_state_dict(saved["phases"][0]["best_weights"])
        at_the_switch = module.network.predict_prepared(data.train.prepared).log_probs.exp()
        unmoved = (saved["table"] - at_the_switch).abs().amax((1, 2)) < 1e-6
        assert unmoved.sum() <= 13  # The phase's first batch still has the switch's weights.


@pytest.mark.parametrize("launcher", ["basic", "parallel", "submitit_local"])
def test_a_failed_job_is_listed_and_the_rest_still_run(tmp_path, launcher):
    sweep = [f"hydra/launcher={launcher}", "hydra.sweep.dir=my sweep", "fold=7,1"]
    done = cli("-m", "+model=length", *sweep, cwd=tmp_path)
    assert done.returncode == 1
    assert (
        "1 of the sweep's jobs failed:\n  Job 0 (model=length fold=7): There is no fold 7"
        in done.stderr
    )
    assert "Traceback" not in done.stderr
    (run,) = runs_in(tmp_path / "my sweep")
    assert read_json(run / "run.json")["fold"] == 1
    assert [path.name for path in tmp_path.iterdir()] == ["my sweep"]


def test_a_search_outlives_a_failing_trial_and_never_scores_test(tmp_path):
    # Seeded, the trials draw both decodings, and this head has no argmax.
    search = ["hydra/sweeper=search", "hydra.sweeper.n_trials=3", "decode=argmax,expected"]
    tiny = ["encoder.hidden=6", "embedding=random", "trainer.max_epochs=1", "train_fraction=0.3"]
    done = cli("-m", "+model=regression_bilstm", *tiny, *search, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "of the sweep's jobs failed" in done.stderr
    trials = [read_json(run / "metrics.json") for run in runs_in(tmp_path / "outputs")]
    assert not any("test" in metrics for metrics in trials)
    best = max(metrics["dev"]["qwk"] for metrics in trials)
    assert f"Best dev QWK: {best:.3f}, with optimizer.lr=" in done.stdout


def test_the_slurm_config_allows_requeues(tmp_path):
    done = cli("hydra/launcher=slurm", "--cfg", "hydra", "-p", "hydra.launcher", cwd=tmp_path)
    assert "SlurmLauncher" in done.stdout
    assert "max_num_timeout: 10" in done.stdout


def test_a_job_that_slurm_is_already_requeueing_has_not_failed(tmp_path):
    config = OmegaConf.create({"hydra": {"sweep": {"dir": str(tmp_path)}, "job": {"num": 0}}})
    failed_jobs, job = FailedJobs(), JobReturn(status=JobStatus.FAILED)
    failed_jobs.on_multirun_start(config)
    job.return_value = subprocess.CalledProcessError(1, ["scontrol", "requeue", "1_0"])
    with pytest.raises(SystemExit, match="Pre-empted"):
        failed_jobs.on_job_end(config, job)
    assert not list(tmp_path.iterdir())


def test_a_job_gets_whichever_gpu_is_free_and_waits_when_none_is(tmp_path):
    names = [f"{tmp_path}-a", f"{tmp_path}-b"]
    got = []

    def job():
        with process.claimed(names, 1) as taken:
            got.extend(taken)

    waiting = threading.Thread(target=job)
    with process.claimed(names, 1) as first:
        with process.claimed(names, 1) as second:
            assert first + second == names
            waiting.start()
            waiting.join(0.3)
            assert got == []
        waiting.join(30)
        assert got == second


JOB = """
import sys
from aes_lightning.experiments.process import claimed

with claimed(sys.argv[1:], 1, places=2) as [gpu]:
    print(gpu, flush=True)
    sys.stdin.read()
"""


def test_jobs_share_the_cards_evenly_and_one_that_is_killed_frees_its_place(tmp_path):
    names, pipes = [f"{tmp_path}-a", f"{tmp_path}-b"], dict.fromkeys(("stdin", "stdout"), -1)
    with ExitStack() as held, ThreadPoolExecutor(1) as pool:

        def claim():
            return held.enter_context(process.claimed(names, 1, places=2))

        taken = claim()
        with subprocess.Popen([sys.executable, "-c", JOB, *names], text=True, **pipes) as other:
            taken += [other.stdout.readline().strip(), *claim(), *claim()]
            assert taken == names * 2
            fifth = pool.submit(claim)
            assert not wait([fifth], 0.3).done
            other.kill()
        assert fifth.result(30) == names[1:]
