"""Keeping a sweep going past a failed job, and listing the failures at its end."""

import logging
import secrets
import shutil
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from hydra.core.utils import JobReturn, JobStatus
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from aes_lightning.cli.sweep_check import is_search
from aes_lightning.errors import InputError, message_of
from aes_lightning.files import write_text

log = logging.getLogger(__name__)


class FailedJobs(Callback):
    """A copy runs with each job, perhaps on another node, so failures are noted in files."""

    def __init__(self) -> None:
        self.notes: Path | None = None

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        self.notes = Path(config.hydra.sweep.dir).resolve() / f".failed-{secrets.token_hex(4)}"

    def on_job_end(self, config: DictConfig, job_return: JobReturn, **_: Any) -> None:
        if self.notes is None or job_return.status != JobStatus.FAILED:
            return
        # Hydra would raise the first failure and skip `on_multirun_end`. With no value instead, a
        # plain sweep goes on, and a search counts a failed trial.
        job_return.status = JobStatus.COMPLETED
        error, job_return.return_value = job_return.return_value, None
        if isinstance(error, CalledProcessError) and error.cmd[:2] == ["scontrol", "requeue"]:
            # submitit's request fails when Slurm is already requeueing a pre-empted job. Ending
            # with no result leaves the sweep waiting for the job's next turn.
            raise SystemExit(f"Pre-empted: {error}")
        is_expected = isinstance(error, InputError | OSError)
        cause = message_of(error)
        log.error(f"Failed: {cause}", exc_info=None if is_expected else error)
        number, overrides = config.hydra.job.num, " ".join(job_return.overrides or [])
        write_text(self.notes / f"{number:06}.txt", f"  Job {number} ({overrides}): {cause}")

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        assert self.notes is not None
        failures = [note.read_text(encoding="utf-8") for note in sorted(self.notes.glob("*.txt"))]
        shutil.rmtree(self.notes, ignore_errors=True)
        listing = "\n".join([f"{len(failures)} of the sweep's jobs failed:", *failures])
        if is_search(config):
            # Finding settings that fail is part of a search's job.
            if failures:
                log.warning(listing)
            best: Any = OmegaConf.load(self.notes.with_name("optimization_results.yaml"))
            settings = " ".join(f"{key}={value}" for key, value in best.best_params.items())
            print(f"Best dev QWK: {best.best_value:.3f}, with {settings}")
        elif failures:
            # Hydra turns any other exception from a callback into a warning.
            raise SystemExit(f"Error: {listing}")
