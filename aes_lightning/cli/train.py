"""Training from the command line, under Hydra."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from aes_lightning.cli.config import CONF, explaining_config_errors, for_hydra, settings_from
from aes_lightning.training.run import train


def run_hydra() -> None:
    sys.argv[1:] = for_hydra(sys.argv[1:])
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them.
    with explaining_config_errors():
        hydra.main(str(CONF), "config", version_base="1.3")(job)()


def job(config: DictConfig) -> float | None:
    """Train one run, and give its dev QWK."""
    launch = HydraConfig.get()
    settings = settings_from(config, launch)
    named = any(
        o.startswith(("hydra.run.dir=", "hydra.sweep.subdir=")) for o in launch.overrides.hydra
    )
    place = Path(launch.runtime.output_dir)
    if place.is_relative_to(Path.cwd()):
        place = place.relative_to(Path.cwd())
    folder, metrics = train(settings, place, own_folder=not named)
    print(summary(folder, metrics), flush=True)
    return metrics["dev"]["qwk"]


def summary(folder: Path, metrics: dict[str, Any]) -> str:
    lines = [f"Test QWK: {_figure(metrics['test']['qwk'])} (dev {_figure(metrics['dev']['qwk'])})"]
    if (prompts := len(metrics["test"]["by_prompt"])) > 1:
        left_out = metrics["test"]["prompts_with_one_score"]
        lines[0] += f", the mean over {prompts - len(left_out)} prompts"
        if left_out:
            lines.append(
                f"Not in the mean, as their test essays have one score: {', '.join(left_out)}"
            )
    if before := metrics.get("pretrained"):
        lines.append(
            f"Before the RL phase: {_figure(before['test']['qwk'])} "
            f"(dev {_figure(before['dev']['qwk'])})"
        )
    command = f"python -m aes_lightning score {shlex.quote(str(folder))} ESSAYS.csv"
    return "\n".join([*lines, f"Files: {folder}", f"To score new essays: {command}"])


def _figure(kappa: float | None) -> str:
    return "undefined" if kappa is None else f"{kappa:.3f}"
