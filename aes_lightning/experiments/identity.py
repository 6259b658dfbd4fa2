"""What makes two runs the same run, and which code made one."""

import re
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path

from aes_lightning.data.essays import ONLY_PROMPT
from aes_lightning.data.task import Task
from aes_lightning.files import fingerprint
from aes_lightning.runs.description import Code, RunDescription
from aes_lightning.settings.bearing import bearing_settings
from aes_lightning.settings.schema import Settings

_PACKAGE = Path(__file__).parents[1]


def describe_run(settings: Settings, task: Task) -> RunDescription:
    bearing = bearing_settings(settings)
    row = fingerprint([bearing, task.data_hash])
    return RunDescription(
        id=fingerprint([row, task.prompts, settings.fold, settings.seed]),
        row=row,
        data=task.data_hash,
        dataset=settings.dataset.label,
        split=settings.split,
        model=settings.model,
        variant=settings.variant,
        pretrained_model=settings.pretrained_model,
        prompts=task.prompts,
        fold=settings.fold,
        seed=settings.seed,
        settings=bearing,
        code=code_version(),
    )


def folder_name(run: RunDescription) -> str:
    """Readable and repeatable, such as `asap-rl_dilated-prompt3-fold0-seed0-1a2b3c4d`."""
    prompts = re.sub(r"[^\w+]+", "_", "+".join(run.prompts))[:30]
    prompt = "" if prompts == ONLY_PROMPT else f"-prompt{prompts}"
    place = f"{prompt}-fold{run.fold}-seed{run.seed}"
    return f"{run.dataset.replace(' ', '-')}-{run.model}{place}-{run.id[:8]}"


@cache
def code_version() -> Code:
    """The release, a hash of the source, and the commit where the source is a git checkout."""
    sources = [path.read_text(encoding="utf-8") for path in sorted(_PACKAGE.rglob("*.py"))]
    commit = ""
    if (_PACKAGE.parent / ".git").exists():
        describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        try:
            commit = subprocess.check_output(describe, cwd=_PACKAGE, text=True).strip()
        except (OSError, subprocess.CalledProcessError):
            commit = ""
    return Code(version=version("aes_lightning"), source=fingerprint(sources), commit=commit)
