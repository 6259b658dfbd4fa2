"""Training from the command line, under Hydra."""

import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from aes_lightning.cli.summary import summary
from aes_lightning.console import show_log
from aes_lightning.errors import InputError, message_of
from aes_lightning.experiments.run import train
from aes_lightning.files import fingerprint
from aes_lightning.training.settings import CONF
from aes_lightning.training.settings.composition import (
    explaining_config_errors,
    for_hydra,
    settings_from,
    with_plugins,
)


def run_hydra() -> None:
    arguments = for_hydra(sys.argv[1:])
    sys.argv[1:] = with_plugins(arguments)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    with explaining_config_errors():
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
        folder, metrics = train(settings, place, own_folder=not is_named, job_prefix=prefix)
        print("\n".join(prefix + line for line in summary(folder, metrics)), flush=True)
        return metrics["dev" if "dev" in metrics else "test"]["qwk"]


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
