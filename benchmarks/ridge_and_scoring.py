"""How `ridge` and `score` grow with the number of essays, and how soon `score` starts.

    python benchmarks/ridge_and_scoring.py ASAP_FILE

Each figure is a whole command, from a cold start. The essays are all of ASAP's, and every tenth of
them, with each set's scores brought to one scale.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from aes_lightning.intake.corpora.asap import SCALES, read_asap
from aes_lightning.io.writing import write_table

OURS = ["-m", "aes_lightning"]
ASAP = Path(os.environ.get("AES_TEST_DATA", "../shared"), "data/asap/training_set_rel3.tsv")


def measure(*arguments: str) -> tuple[float, float]:
    """Run a Python command, and give its seconds and peak gigabytes."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *arguments], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: python {' '.join(arguments)}")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def report(name: str, *arguments: str, against: float | None = None) -> float:
    seconds, peak = measure(*arguments)
    ratio = f"{seconds / against:6.1f} times" if against else ""
    print(f"{name:36}{seconds:7.1f} s{peak:6.1f} GB{ratio}", flush=True)
    return seconds


def main(asap: Path) -> None:
    rows = [
        (essay.id, essay.text, round(10 * float(SCALES[essay.prompt].to_unit(essay.scores[0]))))
        for essay in read_asap(asap).essays
    ]
    files = {"few.csv": rows[::10], "many.csv": rows, "one.csv": rows[:1]}
    for name, its_rows in files.items():
        write_table(Path(name), ["id", "essay", "score"], its_rows)

    report("Train ridge on set 1", *OURS, "dataset=asap", f"dataset.path={asap}", "prompt=1")
    train = [*OURS, "dataset=table"]
    few, many = (f"{len(files[name]):,} essays" for name in ("few.csv", "many.csv"))
    base = report(f"Train ridge on {few}", *train, "dataset.path=few.csv", "hydra.run.dir=ridge")
    report(f"Train ridge on {many}", *train, "dataset.path=many.csv", against=base)
    base = report(f"Score {few}", *OURS, "score", "ridge", "few.csv")
    report(f"Score {many}", *OURS, "score", "ridge", "many.csv", against=base)

    measure(*OURS, "+model=rl_dilated", "trainer.max_epochs=1", "hydra.run.dir=rl_dilated")
    starts = {"import torch": ["-c", "import torch"]} | {
        f"Score one essay with {model}": [*OURS, "score", model, "one.csv"]
        for model in ("ridge", "rl_dilated")
    }
    rounds = [[measure(*command)[0] for command in starts.values()] for _ in range(3)]
    medians = [median(seconds) for seconds in zip(*rounds, strict=True)]
    for name, seconds in zip(starts, medians, strict=True):
        print(f"{name:36}{seconds:7.1f} s{'':9}{seconds / medians[0]:6.1f} times")


if __name__ == "__main__":
    asap_file = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(asap_file)
