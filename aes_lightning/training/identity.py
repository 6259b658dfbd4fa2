"""What makes two runs the same run, and which code made one."""

import re
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aes_lightning.data.essays import ONLY_PROMPT
from aes_lightning.data.task import Task
from aes_lightning.files import fingerprint
from aes_lightning.training.settings import RidgeObjective, Settings

RUN_FORMAT = 1
_PACKAGE = Path(__file__).parents[1]

# Where a run trains, logs and finds its files has no bearing on its result; the files' content has.
_NO_BEARING: dict[str, Any] = {
    "variant": True,
    "pretrained_model": True,
    "dataset": {"path", "folds", "traits"},
    "trainer": {"accelerator", "devices", "keep_checkpoint"},
    "logger": True,
    "cache_dir": True,
}
# These place a run within a row of a table.
PLACE = ("prompt", "fold", "seed")


def _no_bearing(settings: Settings) -> dict[str, Any]:
    closed_form = isinstance(settings.objective, RidgeObjective)
    return _NO_BEARING | ({"trainer": True, "optimizer": True} if closed_form else {})


def has_bearing(key: str, settings: Settings) -> bool:
    """Whether overriding this dotted key makes a variant of a preset."""
    group, _, inner = key.partition(".")
    if group in ("model", "dataset", "split", *PLACE) or key == "trainer":
        return False
    without = _no_bearing(settings).get(group, set())
    return without is not True and inner not in without


def describe_run(settings: Settings, task: Task) -> dict[str, Any]:
    """The content of `run.json`. Runs with one `row` differ only in prompt, fold and seed."""
    # Without the schema's defaults, so that a key added in a later release changes no identity.
    bearing = settings.model_dump(
        mode="json",
        exclude=_no_bearing(settings) | dict.fromkeys(PLACE, True),
        exclude_defaults=True,
    )
    row = fingerprint([bearing, task.data_hash])
    return {
        "format": RUN_FORMAT,
        "id": fingerprint([row, task.prompts, settings.fold, settings.seed]),
        "row": row,
        "data": task.data_hash,
        "dataset": settings.dataset.label,
        "split": settings.split,
        "model": settings.model,
        "variant": settings.variant,
        "pretrained_model": settings.pretrained_model,
        "prompts": task.prompts,
        "fold": settings.fold,
        "seed": settings.seed,
        "settings": bearing,
        "code": code_version(),
    }


def folder_name(run: dict[str, Any]) -> str:
    """Readable and repeatable, such as `asap-rl_dilated-prompt3-fold0-seed0-1a2b3c4d`."""
    prompts = re.sub(r"[^\w+]+", "_", "+".join(run["prompts"]))[:30]
    prompt = "" if prompts == ONLY_PROMPT else f"-prompt{prompts}"
    place = f"{prompt}-fold{run['fold']}-seed{run['seed']}"
    return f"{run['dataset'].replace(' ', '-')}-{run['model']}{place}-{run['id'][:8]}"


@cache
def code_version() -> dict[str, str]:
    """The release, a hash of the source, and the commit where the source is a git checkout."""
    sources = [path.read_text(encoding="utf-8") for path in sorted(_PACKAGE.rglob("*.py"))]
    commit = ""
    if (_PACKAGE.parent / ".git").exists():
        describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        try:
            commit = subprocess.check_output(describe, cwd=_PACKAGE, text=True).strip()
        except (OSError, subprocess.CalledProcessError):
            commit = ""
    return {"version": version("aes_lightning"), "source": fingerprint(sources), "commit": commit}
