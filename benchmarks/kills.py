"""Kill commands at random moments, and check that nothing is lost, mixed or left behind.

python benchmarks/kills.py [KILLS] > benchmarks/results/kills.csv

Each trial kills one command, runs it again, and compares the whole working folder with that of an
unbroken command. Commands are forked with their imports done, so that kills land in the work.
It needs Linux, to fork a process that has used torch.
"""

import contextlib
import csv
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import torch

from aes_lightning.__main__ import main as run_command
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.outputs import RECORD

NEURAL = [
    *("+model=rl_dilated", "trainer=cpu", "hydra.run.dir=out", "train_fraction=0.25"),
    *("encoder.hidden=6", "embedding.size=50", "embedding.epochs=1", "trainer.precision=32-true"),
    *("trainer.max_epochs=3", "trainer.patience=9", "objective.rl.max_epochs=3"),
]
TRAIN = ["train", "../graded.csv", "--score", "overall", "--model", "ridge", "-o", "out"]
REPORT = ["report", "../graded.csv", "--human", "overall", "-o", "out", "--system"]
# Each command, after one whose output it is to replace.
COMMANDS = {
    "Hydra": (None, NEURAL),
    "train": (None, TRAIN),
    "score": (
        ["score", "../scorer", "../graded.csv", "--notes", "-o", "out/scores.csv"],
        ["score", "../scorer", "../graded.csv", "-o", "out/scores.csv"],
    ),
    "report": ([*REPORT, "old"], [*REPORT, "new"]),
}

Files = dict[str, bytes]


def main(kills: int) -> None:
    torch.set_num_threads(1)
    rng, faults = random.Random(0), 0
    with tempfile.TemporaryDirectory() as scratch:
        prepare(root := Path(scratch))
        print("command,kills,in_a_write,faults,cpu_seconds", flush=True)
        for name in COMMANDS:
            before = cpu_seconds()
            seen = trials(name, kills // len(COMMANDS), root, rng)
            counts = f"{seen['kills']},{seen['in_a_write']},{seen['faults']}"
            print(f"{name},{counts},{cpu_seconds() - before:.0f}", flush=True)
            faults += seen["faults"]
    sys.exit(faults > 0)


def cpu_seconds() -> float:
    """Give the CPU time of this process and its children."""
    return sum(os.times()[:4])


def trials(name: str, kills: int, root: Path, rng: random.Random) -> Counter[str]:
    earlier, command = COMMANDS[name]
    (start := root / f"{name}-start").mkdir()
    if earlier:
        finish(earlier, start)
    began = time.perf_counter()
    finish(command, unbroken := shutil.copytree(start, root / f"{name}-unbroken"))
    seconds, seen = time.perf_counter() - began, Counter[str]()
    while seen["kills"] < kills:
        folder = shutil.copytree(start, root / "trial")
        began = time.perf_counter()
        if kill(command, folder, began + seconds * rng.random(), at_a_write=seen["kills"] % 2 == 1):
            seen.update(kills=1, in_a_write=int(is_writing(folder)))
            if fault := fault_in(folder, command, files_in(start), files_in(unbroken)):
                seen.update(faults=1)
                print(f"{name}, kill {seen['kills']}: {fault}", file=sys.stderr, flush=True)
        else:
            # The machine may be less busy than it was.
            seconds = time.perf_counter() - began
        shutil.rmtree(folder)
    return seen


def prepare(root: Path) -> None:
    """Write the inputs, and run each command here once, for its imports."""
    with SAMPLE_FILE.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[:60]
    with (root / "graded.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["essay", "overall", "old", "new"])
        for n, row in enumerate(rows):
            grade = row["overall"] if n < 45 else ""
            writer.writerow([row["essay"], grade, rows[n - 1]["overall"], row["overall"]])
    for name, (_, command) in COMMANDS.items():
        (folder := root / f"{name}-first").mkdir()
        run_here(command, folder)
        if command is TRAIN:
            shutil.copytree(folder / "out/scorer", root / "scorer")


def run_here(command: list[str], folder: Path) -> None:
    sys.argv[1:] = command
    with (
        contextlib.chdir(folder),
        Path(os.devnull).open("w") as quiet,
        contextlib.redirect_stdout(quiet),
        contextlib.redirect_stderr(quiet),
    ):
        try:
            run_command()
        except SystemExit as ending:
            if ending.code:
                raise


def fork(command: list[str], folder: Path) -> int:
    if child := os.fork():
        return child
    try:
        run_here(command, folder)
    except BaseException as error:
        print(repr(error), file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)


def finish(command: list[str], folder: Path) -> None:
    if os.waitpid(fork(command, folder), 0)[1]:
        sys.exit(f"This failed: {' '.join(command)}")


def kill(command: list[str], folder: Path, moment: float, *, at_a_write: bool) -> bool:
    """Kill a command, or give False if it ended first. Writes are brief, so it may await one."""
    child = fork(command, folder)
    while time.perf_counter() < moment or (at_a_write and not is_writing(folder)):
        if os.waitpid(child, os.WNOHANG)[0]:
            return False
        time.sleep(0.002)
    os.kill(child, signal.SIGKILL)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def is_writing(folder: Path) -> bool:
    return any(name.endswith(".partial") for _, _, names in os.walk(folder) for name in names)


def fault_in(folder: Path, command: list[str], old: Files, new: Files) -> str | None:
    """Find a fault in what the killed command left, or in what it leaves when run again."""
    left = files_in(folder)
    # While files are moved in, the folder's record rightly lists both the old and the new.
    old = {name: content for name, content in old.items() if not name.endswith(RECORD)}
    outputs = {name for name in old if name in left}
    if not any(all(left[name] == whole[name] for name in outputs) for whole in (old, new)):
        return f"It left a mixture of old and new in {sorted(outputs)}."
    if lost := [
        name for name in old if left.get(name) != new[name] and old[name] not in left.values()
    ]:
        return f"It lost {lost}."
    if (checkpoint := folder / "out/last.ckpt").exists():
        saved = torch.load(checkpoint, weights_only=True)["epoch"] + 1
        if saved < left["out/curves.csv"].count(b"\n") - 1:
            return "It lost more than the epoch that it came in."
    finish(command, folder)
    again = files_in(folder)
    if wrong := sorted(name for name in again.keys() | new if again.get(name) != new.get(name)):
        return f"After the command was run again, these differ: {wrong}"
    return None


def files_in(folder: Path) -> Files:
    """Read a folder's files without each epoch's seconds, which depend on the clock."""
    files = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        content = path.read_bytes()
        if path.name == "curves.csv":
            rows = [line.split(b",") for line in content.splitlines()]
            content = b"\n".join(b",".join(row[:2] + row[3:]) for row in rows)
        files[path.relative_to(folder).as_posix()] = content
    return files


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
