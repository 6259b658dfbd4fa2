"""What a run prints at its end."""

import re
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Any

from aes_lightning.cli.concerns import not_screened, read_at_once, to_read
from aes_lightning.core.results import Agreement
from aes_lightning.experiments.run_folder import (
    CONCERNS,
    METRICS,
    SCORER,
    SCORES,
    TO_GRADE,
    read_config,
    read_findings,
)
from aes_lightning.text.phrases import counted, listed
from aes_lightning.training.agreement import sentences_of, warning_of
from aes_lightning.training.first_essays import FIRST_ESSAYS

_BESIDE = {
    "pretrained": "Before the RL phase",
    "length": "By word count alone",
    "length_by_prompt": "By word count, fitted to each prompt",
}
_BESIDE_POOLED = {"no_text": "By each prompt's mean score, with no text", **_BESIDE}
_MOST_QUESTIONS = 30
_NO_ESSAYS = "There are no graded {} essays, so nothing shows how good this scorer is."


def summary(folder: Path, metrics: dict[str, Any]) -> list[str]:
    if "first_to_grade" in metrics:
        return _to_grade(folder, metrics)
    if "no_scorer" in metrics:
        return _quiz_to_grade(folder, metrics)
    part = "test" if "test" in metrics else "dev"
    if "agreement" in metrics:
        agreement = Agreement.from_json(metrics["agreement"])
        judged = [*filter(None, [warning_of(agreement)]), *sentences_of(agreement)]
    elif part not in metrics:
        judged = []
    elif metrics[part]["by_prompt"]:
        judged = _results(metrics, part)
    else:
        judged = [_NO_ESSAYS.format(part)]
    if "questions" in metrics:
        judged += _questions(metrics["questions"])
    elif cause := metrics.get("unproven"):
        judged.insert(0, f"{cause} Its scores are drafts.")
    if ungraded := metrics.get("essays", {}).get("ungraded"):
        judged += [
            f"Scores of the {counted(ungraded, 'ungraded essay')}: {folder / SCORES}",
            f"The order in which to grade more: {folder / TO_GRADE}",
        ]
    by_prompt = any((folder / SCORER).glob("member-*"))
    essays = "ESSAYS --prompt COL" if by_prompt else "ESSAYS"
    if "questions" in metrics:
        column = read_config(folder)["dataset"].get("prompt")
        essays = "ANSWERS --prompt COL" if column else "QUIZ"
    command = f"python -m aes_lightning score {_quoted(folder)} {essays} -o scores.csv"
    concerns = _concerns(folder, in_full="ungraded" in metrics.get("essays", {}))
    return [*concerns, *judged, f"Files: {folder}", f"To score new essays: {command}"]


def _questions(questions: dict[str, dict[str, Any]]) -> list[str]:
    """Give a line for each question, or for so many of them as fit on a screen."""
    lines = []
    # Those with no scorer come first, since a person must see to them.
    for name in sorted(questions, key=lambda name: "no_scorer" not in questions[name]):
        record = questions[name]
        if "no_scorer" in record:
            lines.append(f"  {name}: no scorer. {record['no_scorer']}")
            continue
        qwk = f", QWK {record['agreement']['qwk']:z.2f}" if "agreement" in record else ""
        drafts = " Not yet shown to beat chance, so its scores are drafts."
        line = f"  {name}: {record['scale']}, {record['graded']:,} graded{qwk}."
        lines.append(line + drafts if "unproven" in record else line)
    if len(lines) > _MOST_QUESTIONS:
        lines[_MOST_QUESTIONS:] = [f"  and {len(lines) - _MOST_QUESTIONS:,} more, in {METRICS}"]
    return ["Questions:", *lines]


def _quiz_to_grade(folder: Path, listing: dict[str, Any]) -> list[str]:
    return [
        *(to_read(listing["concerns"]) if listing["concerns"] else []),
        *listing["no_scorer"].splitlines(),
        "Put each question's marks in a column after its answers, headed Mark, or in a table named "
        "by --grades. Then run the same command again. If only one column has essays, name it with "
        "--text.",
        f"The order in which to grade: {folder / TO_GRADE}",
    ]


def _to_grade(folder: Path, listing: dict[str, Any]) -> list[str]:
    first, concerns = listing["first_to_grade"], listing["concerns"]
    return [
        *(to_read(concerns) if concerns else []),
        f"There is no scorer yet: it takes {FIRST_ESSAYS} graded essays, and there are "
        f"{listing['graded'] or 'none'}.",
        f"Grade {counted(len(first), 'essay')}, chosen to span the class: {listed(first)}",
        "Put the grades beside the essays, or in a gradebook named by --grades. Then run the same "
        "command again, and it will draft the others' scores.",
        f"The order in which to grade: {folder / TO_GRADE}",
    ]


def _concerns(folder: Path, *, in_full: bool) -> list[str]:
    """Tell of the essays to read. An experiment on a corpus only says where they are listed."""
    concerns, unscreened = read_findings(folder)
    lines = []
    if concerns and in_full:
        private = (
            f"They are listed in {folder / CONCERNS}. Delete that before you share the folder."
        )
        lines = [*to_read(concerns), private]
    elif concerns:
        lines = [f"{read_at_once(len(concerns))}: {folder / CONCERNS}"]
    return [*lines, not_screened(unscreened)] if unscreened else lines


def _quoted(path: Path) -> str:
    """Quote a path for the shell. cmd.exe takes a single quote as part of the name."""
    if sys.platform != "win32":
        return shlex.quote(str(path))
    return str(path) if re.fullmatch(r"[\w.:\\/-]+", str(path)) else f'"{path}"'


def _results(metrics: dict[str, Any], part: str) -> list[str]:
    lines = [f"{part.capitalize()} QWK: {_figures(metrics)}"]
    if (prompts := len(metrics[part]["by_prompt"])) > 1:
        left_out = metrics[part]["prompts_with_one_score"]
        lines[0] += f", the mean over {prompts - len(left_out)} prompts"
        if left_out:
            lines.append(
                f"Not in the mean, as all their essays have one score: {', '.join(left_out)}"
            )
    for name in (name for name in metrics if name.startswith("test_")):
        lines.append(f"On {name}: {_figure(metrics[name]['qwk'])}")
    lines += [
        f"{label}: {_figures(metrics[key])}" for key, label in _BESIDE.items() if key in metrics
    ]
    if "pooled_qwk" in metrics[part]:
        pooled = partial(_figures, key="pooled_qwk", digits=4)
        lines.append(f"Pooled QWK, which also rewards telling the prompts apart: {pooled(metrics)}")
        lines += [
            f"  {label}: {pooled(metrics[key])}"
            for key, label in _BESIDE_POOLED.items()
            if key in metrics
        ]
    return lines


def _figure(kappa: float | None, digits: int = 3) -> str:
    return "undefined" if kappa is None else f"{kappa:.{digits}f}"


def _figures(metrics: dict[str, Any], key: str = "qwk", digits: int = 3) -> str:
    def figure(part: str) -> str:
        return _figure(metrics[part][key], digits)

    if "test" not in metrics:
        return figure("dev")
    if not metrics["dev"]["by_prompt"]:
        return figure("test")
    return f"{figure('test')} (dev {figure('dev')})"
