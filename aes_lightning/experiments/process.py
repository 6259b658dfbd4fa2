"""Training in a process of its own, which knows nothing of Hydra.

DDP starts each further rank by running its process's command again; under `--multirun` that would
be the whole sweep, and ranks would train different configs. A sweep's jobs run here too, so that
each gets its own GPU and memory, and a crash ends only that job.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from aes_lightning.errors import InputError
from aes_lightning.experiments import gpus
from aes_lightning.runs.names import METRICS
from aes_lightning.settings.schema import Settings
from aes_lightning.training import hardware

# Marks the worker's last words among whatever libraries print.
FAILED = "aes_lightning failed: "


def train_apart(settings: Settings, folder: Path, log_prefix: str) -> None:
    """Train the run whose config is in `folder`, and wait for it."""
    environment = dict(os.environ)
    if log_prefix:
        environment["TTY_COMPATIBLE"] = "0"  # Bars of jobs side by side would garble each other.
    with ExitStack() as held:
        if (
            hardware.can_use_gpu(settings)
            and hardware.choose_accelerator(settings.trainer) == "cuda"
        ):
            count = hardware.count_devices(settings.trainer)
            taken = held.enter_context(gpus.claimed(gpus.visible_gpus(), count))
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(taken)
        command = [
            sys.executable,
            "-m",
            "aes_lightning.experiments.worker",
            str(folder),
            log_prefix,
        ]
        # A file, since a pipe would not end while a rank still waited for one that had failed.
        output = held.enter_context(tempfile.TemporaryFile())
        # Leaving this block closes the worker's input, and every rank ends when that does.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, env=environment
        ) as worker:
            status = worker.wait()
        output.seek(0)
        printed = output.read().decode(errors="replace").splitlines()
    if not (folder / METRICS).exists():
        causes = [line.removeprefix(FAILED) for line in printed if line.startswith(FAILED)]
        ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise InputError(causes[0] if causes else f"The process training {folder} {ending}.")
