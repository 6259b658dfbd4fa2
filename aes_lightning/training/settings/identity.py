"""What a run's id depends on: its settings, and the user's own code that they name."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any

from aes_lightning.encoders import ENCODERS
from aes_lightning.files import content_hash, expand_home
from aes_lightning.heads import HEADS
from aes_lightning.scoring.saved import DESCRIPTION, scorer_folder
from aes_lightning.training.settings.parts import TARGET, target_of, targets_in
from aes_lightning.training.settings.schema import Settings
from aes_lightning.user_code import code_hash

# Where a run trains, logs and finds its files does not affect its result; the files' content does.
_NOT_IN_RUN_ID: dict[str, Any] = {
    "variant": True,
    "label": True,
    "pretrained_model": True,
    "imports": True,
    "dataset": {"path", "more_paths", "grades", "rubric", "task", "sources", "folds", "traits"},
    "trainer": {
        *("accelerator", "devices", "jobs_per_gpu", "keep_checkpoint", "detect_anomaly"),
        *("enable_model_summary", "enable_progress_bar", "log_every_n_steps", "profiler"),
    },
    "logger": True,
    "loggers": True,
    "cache_dir": True,
}
# These place a run within a row of a table.
PLACE = ("prompt", "fold", "seed")


def affects_run_id(key: str, settings: Settings) -> bool:
    """Say whether overriding this dotted key makes a variant of a preset, with ids of its own.

    The preset, the data and the place in a table are part of the id too, but are named apart.
    """
    group, inner = [*key.split("."), ""][:2]
    if group in ("model", "dataset", "split", "protocol", *PLACE) or key == "trainer":
        return False
    left_out = _not_in_run_id(settings).get(group, set())
    return left_out is not True and inner not in left_out


def settings_in_run_id(settings: Settings) -> dict[str, Any]:
    """Dump what a run's id depends on. Defaults are left out, so that a new key changes no id."""
    left_out = _not_in_run_id(settings) | dict.fromkeys(PLACE, True)
    dumped = settings.model_dump(mode="json", exclude=left_out, exclude_defaults=True)
    if settings.prior not in ("auto", "none"):
        dumped["prior"] = content_hash(scorer_folder(expand_home(settings.prior)) / DESCRIPTION)
    if settings.split == "cross_prompt" and settings.objective.trains_by_epochs:
        # Runs that rounded the other prompts' scores have no such key, and are another method.
        dumped["targets"] = "continuous"
    if code := _code_in(dumped):
        dumped["code"] = code
    return dumped


def _not_in_run_id(settings: Settings) -> dict[str, Any]:
    if settings.objective.trains_by_epochs:
        return _NOT_IN_RUN_ID
    return _NOT_IN_RUN_ID | {"trainer": True, "optimizer": True}


def _code_in(dumped: dict[str, Any]) -> dict[str, str]:
    """Hash each part that is not ours. A corpus needs no hash: its essays have one."""
    hashes = {target: _hash_of_target(target) for target in targets_in(dumped)}
    for registry in (ENCODERS, HEADS):
        for name in _names_in(dumped[registry.kind]):
            if name not in registry.built_in and registry.is_known(name):
                hashes[f"{registry.kind} {name}"] = code_hash(registry[name])
    return {key: hashed for key, hashed in hashes.items() if hashed}


def _hash_of_target(target: str) -> str | None:
    found = target_of({TARGET: target})
    defined: Any = found if inspect.isclass(found) or inspect.isfunction(found) else type(found)
    module = target.replace(":", ".")
    while module not in sys.modules:
        module = module.rpartition(".")[0]
    return code_hash(defined, None if inspect.isclass(found) else module)


def _names_in(config: Any) -> Iterator[str]:
    if isinstance(config, dict):
        yield str(config.get("name"))
        for inner in config.values():
            yield from _names_in(inner)
