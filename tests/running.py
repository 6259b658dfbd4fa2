"""Real runs that take a second, in this process or through the command line."""

import csv
import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "aes_lightning"]
TINY = [
    "encoder.hidden=6",
    "embedding.size=8",
    "optimizer.lr=0.03",
    "trainer.max_epochs=3",
    "trainer.precision=32-true",
]


def cli(*arguments, cwd=None):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=300)


def tiny_settings(folder, *overrides):
    from aes_lightning.cli.config import compose_settings

    return compose_settings([*TINY, "trainer=cpu", f"cache_dir={folder}-cache", *overrides])


def train_tiny(folder, *overrides):
    from aes_lightning.training.run import train

    train(tiny_settings(folder, *overrides), folder, own_folder=False)
    return folder


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_json(path):
    return json.loads(path.read_bytes())
