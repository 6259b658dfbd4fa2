"""Training under Hydra: one run, and the callbacks that check a sweep and outlast its failures."""

import logging
import os
import secrets
import shutil
import signal
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any, NoReturn

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobReturn, JobStatus
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, read_write

from aes_lightning.cli.summary import summary
from aes_lightning.console import quiet_log, say, show_log
from aes_lightning.errors import InputError, message_of
from aes_lightning.experiments.run import train
from aes_lightning.files import fingerprint, write_text
from aes_lightning.training.settings import CONF
from aes_lightning.training.settings.composition import (
    SEARCH_PATH,
    before_overrides,
    explaining_config_errors,
    first_choices,
    for_hydra,
    parse_overrides,
    settings_from,
    with_plugins,
)
from aes_lightning.training.settings.identity import PLACE

log = logging.getLogger(__name__)


def run_hydra() -> None:
    arguments = for_hydra(sys.argv[1:])
    sys.argv[1:] = with_plugins(arguments)
    if "-m" in arguments or "--multirun" in arguments:
        if showing := {"-c", "--cfg", "-i", "--info"} & {a.partition("=")[0] for a in arguments}:
            raise InputError(
                f"{min(showing)} shows one run's settings. Leave out -m, and give each key one "
                "value."
            )
        with explaining_config_errors():
            sys.argv[1:] = before_overrides(first_choices(sys.argv[1:]), sys.argv[1:])
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    with explaining_config_errors(sys.argv[1:]):
        hydra.main(str(CONF), "config", version_base="1.3")(Job(_sweep_name(arguments)))()


@dataclass
class Job:
    """What Hydra calls for each run, here or in a launcher's process."""

    sweep_name: str

    def __call__(self, config: DictConfig) -> float | None:
        """Train one run, and give its dev QWK, or under `protocol=cv` its cross-validated one."""
        in_sweep = HydraConfig.get().mode == RunMode.MULTIRUN
        try:
            return self._run(config, in_sweep)
        except (InputError, OSError) as error:
            if in_sweep:
                raise
            # Past Hydra, which would put a line of its own before the message.
            sys.exit(f"Error: {message_of(error)}")

    def _run(self, config: DictConfig, in_sweep: bool) -> float | None:
        launch = HydraConfig.get()
        prefix = f"[job {launch.job.num}] " if in_sweep else ""
        show_log(prefix)
        if in_sweep and config.logger.get("group", "") is None:
            config.logger.group = self.sweep_name
        settings = settings_from(config, launch)

        folder_key = "hydra.sweep.subdir" if in_sweep else "hydra.run.dir"
        is_named = any(o.lstrip("+").startswith(f"{folder_key}=") for o in launch.overrides.hydra)
        place = Path(launch.runtime.output_dir)
        if place.is_relative_to(Path.cwd()):
            place = place.relative_to(Path.cwd())
        # What is cached is made from the essays, so it stays where the user has sent the runs.
        runs = Path(launch.sweep.dir) if in_sweep else place
        cache_in = runs if config.cache_dir == "auto" else None
        folder, metrics = train(
            settings, place, own_folder=not is_named, job_prefix=prefix, cache_in=cache_in
        )
        say(*(prefix + line for line in summary(folder, metrics)))
        return metrics.get("dev" if "dev" in metrics else "test", {}).get("qwk")


def _sweep_name(arguments: list[str]) -> str:
    """Name a sweep, in the same way when it is started again with whatever launcher."""
    kept = [a for a in arguments if not a.startswith(("-", "hydra/launcher", "hydra.launcher"))]
    return f"sweep-{fingerprint(sorted(kept))[:8]}"


def _stop(number: int, _: object) -> NoReturn:
    if "submitit" in sys.modules:
        words = "Stopped waiting. Submitted jobs go on; on Slurm, scancel stops them."
    else:
        words = "Stopped. The same command goes on from the last whole epoch."
    os.write(2, f"\n{words}\n".encode())
    sys.exit(128 + number)


def _is_search(config: DictConfig) -> bool:
    return "optuna" in config.hydra.sweeper._target_


class EarlyCheck(Callback):
    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        overrides = parse_overrides(config.hydra.overrides.task)
        # The first choices have let the sweep start, and are not among its jobs' settings.
        swept_at = {o.key_or_group: n for n, o in enumerate(overrides) if o.is_sweep_override()}
        overrides = [o for n, o in enumerate(overrides) if n >= swept_at.get(o.key_or_group, 0)]
        with read_write(config.hydra.overrides):
            config.hydra.overrides.task = [override.input_line for override in overrides]
        try:
            if _is_search(config):
                _check_search(overrides)
            else:
                paths = [o for o in config.hydra.overrides.hydra if o.startswith(SEARCH_PATH)]
                _check_one_job_can_start(overrides, paths)
        except InputError as error:
            # Hydra turns any other exception from a callback into a warning.
            raise SystemExit(f"Error: {message_of(error)}") from None


def _check_search(overrides: list[Override]) -> None:
    for key in (override.key_or_group for override in overrides if override.is_sweep_override()):
        if key in PLACE or key.startswith("dataset"):
            raise InputError(
                f"A search would pick the {key} with the best QWK, as if it were a setting. "
                f"Give one {key}, and sweep the best settings over the others afterwards."
            )


def _check_one_job_can_start(overrides: list[Override], search_path: list[str]) -> None:
    """Say once a mistake that all jobs share. One that some have is theirs to fail with."""
    choices = [
        [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
        if override.is_sweep_override()
        else [str(override.input_line)]
        for override in overrides
    ]
    errors, unreadable = [], []
    for job in product(*choices):
        try:
            with explaining_config_errors([*job, *search_path]):
                config = hydra.compose("config", [*job, *search_path], return_hydra_config=True)
            source = settings_from(config, config.hydra).dataset
            if source not in unreadable:
                unreadable.append(source)
                with quiet_log():
                    source.read()
                return
        except InputError as error:
            errors.append(error)
    raise errors[0]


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
        if _is_search(config):
            # Finding settings that fail is part of a search's job.
            if failures:
                log.warning(listing)
            best: Any = OmegaConf.load(self.notes.with_name("optimization_results.yaml"))
            settings = " ".join(f"{key}={value}" for key, value in best.best_params.items())
            print(f"Best dev QWK: {best.best_value:.3f}, with {settings}")
        elif failures:
            # Hydra turns any other exception from a callback into a warning.
            raise SystemExit(f"Error: {listing}")
