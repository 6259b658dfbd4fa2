"""Finding the run that the first release made for a command whose preset has since changed."""

import copy
import logging
import re
from pathlib import Path

from aes_lightning.encoders import configs_named
from aes_lightning.errors import InputError
from aes_lightning.experiments.resuming import describe_run, folder_name
from aes_lightning.experiments.run_folder import read_description
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import Task

log = logging.getLogger(__name__)

_NEW_TO_FROZEN = ("precision", "multilingual")
_WEIGHT_THEN, _WEIGHT_NOW = 0.8, 1.2
_OWN_WEIGHT = re.compile(r"(frozen|encoder)\.weight=")
_NEW_KEYS = ("reading=", "language=", "frozen.precision=", "encoder.precision=", ".multilingual")


def as_first_released(
    settings: Settings, task: Task, place: Path, own_folder: bool
) -> Settings | None:
    """That run's settings, if it is there."""
    released = released_form(settings)
    is_new = settings.protocol == "cv" or settings.score_ungraded or _has_new_key(settings.variant)
    if released == settings or is_new:
        return None
    run = describe_run(released, task)
    folder = place / folder_name(run) if own_folder else place
    try:
        earlier = read_description(folder)
    except InputError:
        return None
    if earlier.id != run.id or _has_new_key(earlier.variant):
        return None
    log.warning(
        f"{folder} is this command's run from an earlier release, which read essays with their "
        "markup, headings and line breaks. For a new run without those, add reading=prose"
        + ("." if own_folder else " and name another folder.")
    )
    return released


def released_form(settings: Settings) -> Settings:
    """What the same command came to in the first release."""
    encoder = copy.deepcopy(settings.encoder)
    for frozen in configs_named("frozen", encoder):
        for key in _NEW_TO_FROZEN:
            frozen.pop(key, None)
        if frozen["weight"] == _WEIGHT_NOW and not _OWN_WEIGHT.search(settings.variant):
            frozen["weight"] = _WEIGHT_THEN
    return settings.model_copy(update={"reading": "plain", "encoder": encoder})


def _has_new_key(variant: str) -> bool:
    return any(key in variant for key in _NEW_KEYS)
