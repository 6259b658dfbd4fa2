"""How fast `hybrid` scores and trains, beside a baseline in fp32, and beside a busy core.

    make bench-hybrid

The essays are set 2 of the ASAP file under `$AES_TEST_DATA` if that is there, and otherwise the
built-in sample. Each time is a whole command's, on two cores unless it says one. It needs Linux,
and a clone with its history, from which it takes the baseline's commit.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import pandas as pd
from ridge_and_scoring import ASAP, OURS, measure

from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.intake.corpora.asap import read_asap

HERE = Path(__file__).resolve().parent
BASELINE_COMMIT = "d68d4c0"  # It runs the frozen model in fp32.
SCORED, BESIDE_BUSY = 60, 200
CORES = sorted(os.sched_getaffinity(0))[:2]
MAKE_RUN = ("+model=rl_dilated", "objective.rl.max_epochs=4")


def run(code: Path, *arguments: str, cores: int = 2) -> tuple[float, float]:
    """Run a command of the package in `code`, and give its seconds and peak gigabytes."""
    os.environ["PYTHONPATH"] = str(code)
    os.sched_setaffinity(0, CORES[:cores])
    return measure(*OURS, *arguments)


def train(code: Path, folder: str, *settings: str) -> tuple[float, float]:
    return run(code, *settings, f"hydra.run.dir={folder}", f"cache_dir={folder}-cache")


@contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
        try:
            yield
        finally:
            loop.kill()


def say(line: str) -> None:
    print(line, flush=True)


def report_training(baseline: Path, ours: Path, dataset: list[str]) -> None:
    before, now = (train(code, code.name, "+model=hybrid", *dataset) for code in (baseline, ours))
    say(f"Training from a cold cache: {now[0]:.0f} s in {now[1]:.2f} GB.")
    say(f"  The baseline: {before[0]:.0f} s in {before[1]:.2f} GB.")
    say(f"  So it takes {now[0] / before[0]:.0%} of the time.")
    commands = [*OURS, "score", ours.name, "1.csv"], ["-c", "import torch"]
    rounds = [[measure(*command)[0] for command in commands] for _ in range(3)]
    start, torch_alone = map(median, zip(*rounds, strict=True))
    say(f"One essay from a cold start: {start:.2f} s. Importing torch: {torch_alone:.2f} s.")


def report_scoring(baseline: Path, ours: Path) -> None:
    def rate(code: Path, cores: int) -> float:
        one, many = (run(code, "score", code.name, f"{n}.csv", cores=cores) for n in (1, SCORED))
        return (SCORED - 1) / (many[0] - one[0])

    def of_the_model(what: str, *arguments: object) -> str:
        command = [sys.executable, str(HERE / "frozen_model.py"), what, f"{SCORED}.csv"]
        return subprocess.check_output([*command, *map(str, arguments)], text=True).rstrip()

    for cores in (1, 2):
        before, now = rate(baseline, cores), rate(ours, cores)
        other = float(of_the_model("sentence-transformers"))
        say(f"Scoring on {cores} of the cores: {now:.2f} essays a second.")
        say(f"  {now / before:.2f} times the baseline's {before:.2f}.")
        say(f"  {now / other:.2f} times the {other:.2f} that sentence-transformers only encodes.")
        if cores == 1:
            say(of_the_model("profile", now))


def report_sharing(baseline: Path, ours: Path) -> None:
    hybrid = "+model=hybrid", "dataset=table", f"dataset.path={BESIDE_BUSY}.csv"
    for name, settings in (("hybrid", hybrid), ("make run", MAKE_RUN)):
        idle, _ = train(ours, f"{name[0]}-idle", *settings)
        with busy_core():
            busy, _ = train(ours, f"{name[0]}-busy", *settings)
        say(f"{name}: {idle:.0f} s idle, and {busy / idle:.2f} times that beside a busy core.")
    before, _ = train(baseline, "m-baseline", *MAKE_RUN)
    say(f"  Idle, it takes {idle / before:.2f} times the baseline's {before:.0f} s.")


def main(asap: Path) -> None:
    if asap.is_file():
        dataset = ["dataset=asap", f"dataset.path={asap}", "prompt=2"]
        rows = [(e.text, e.scores[0]) for e in read_asap(asap).essays if e.prompt == "2"]
    else:
        dataset, rows = [], list(pd.read_csv(SAMPLE_FILE)[["essay", "overall"]].itertuples(False))
    for count in (1, SCORED, BESIDE_BUSY):
        pd.DataFrame(rows[:count], columns=["essay", "score"]).to_csv(f"{count}.csv", index=False)
    baseline, ours = Path("code/baseline").resolve(), Path("code/ours").resolve()
    baseline.mkdir(parents=True)
    ours.symlink_to(HERE.parent)
    archive = subprocess.check_output(["git", "-C", HERE.parent, "archive", BASELINE_COMMIT])
    subprocess.run(["tar", "-x", "-C", baseline], input=archive, check=True)
    for code in (baseline, ours):  # So that no time goes on compiling them, or on a download.
        subprocess.run([sys.executable, "-m", "compileall", "-q", code / "aes_lightning"])
    train(ours, "warm", "+model=hybrid", "train_fraction=0.1", "score_test=false")
    say(" ".join(dataset) or "dataset=sample")
    report_training(baseline, ours, dataset)
    report_scoring(baseline, ours)
    report_sharing(baseline, ours)


if __name__ == "__main__":
    asap_file = ASAP.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(asap_file)
