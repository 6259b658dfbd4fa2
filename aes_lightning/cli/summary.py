"""What a run prints at its end."""

import shlex
from pathlib import Path
from typing import Any

_BESIDE = {"pretrained": "Before the RL phase", "length": "By word count alone"}


def summary(folder: Path, metrics: dict[str, Any]) -> list[str]:
    part = "test" if "test" in metrics else "dev"
    lines = [f"{part.capitalize()} QWK: {_figures(metrics)}"]
    if (prompts := len(metrics[part]["by_prompt"])) > 1:
        left_out = metrics[part]["prompts_with_one_score"]
        lines[0] += f", the mean over {prompts - len(left_out)} prompts"
        if left_out:
            lines.append(
                f"Not in the mean, as all their essays have one score: {', '.join(left_out)}"
            )
    lines += [
        f"{label}: {_figures(metrics[key])}" for key, label in _BESIDE.items() if key in metrics
    ]
    command = f"python -m aes_lightning score {shlex.quote(str(folder))} ESSAYS -o scores.csv"
    return [*lines, f"Files: {folder}", f"To score new essays: {command}"]


def _figures(metrics: dict[str, Any]) -> str:
    dev = _figure(metrics["dev"]["qwk"])
    return f"{_figure(metrics['test']['qwk'])} (dev {dev})" if "test" in metrics else dev


def _figure(kappa: float | None) -> str:
    return "undefined" if kappa is None else f"{kappa:.3f}"
