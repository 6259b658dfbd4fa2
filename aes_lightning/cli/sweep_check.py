"""Refusing, before any job is queued, a sweep that can only go wrong."""

from itertools import product
from typing import Any

from hydra import compose
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from aes_lightning.console import quiet_log
from aes_lightning.errors import InputError
from aes_lightning.settings.bearing import PLACE
from aes_lightning.settings.composition import SEARCH_PATH, settings_from
from aes_lightning.settings.mistakes import explaining_config_errors


def is_search(config: DictConfig) -> bool:
    return "optuna" in config.hydra.sweeper._target_


class EarlyCheck(Callback):
    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        overrides = OverridesParser.create().parse_overrides(list(config.hydra.overrides.task))
        try:
            if is_search(config):
                _check_search(overrides)
            else:
                paths = [o for o in config.hydra.overrides.hydra if o.startswith(SEARCH_PATH)]
                _check_one_job_can_start(overrides, paths)
        except InputError as error:
            # Hydra turns any other exception from a callback into a warning.
            raise SystemExit(f"Error: {error}") from None


def _check_search(overrides: list[Override]) -> None:
    for key in (override.key_or_group for override in overrides if override.is_sweep_override()):
        if key in PLACE or key.startswith("dataset"):
            raise InputError(
                f"A search would pick the {key} with the best QWK, as if it were a setting. "
                f"Give one {key}, and sweep the best settings over the others afterwards."
            )


def _check_one_job_can_start(overrides: list[Override], search_path: list[str]) -> None:
    """A mistake that all jobs share is said once. One that some have is theirs to fail with."""
    choices = [
        [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
        if override.is_sweep_override()
        else [str(override.input_line)]
        for override in overrides
    ]
    errors, unreadable = [], []
    for job in product(*choices):
        try:
            with explaining_config_errors():
                config = compose("config", [*job, *search_path], return_hydra_config=True)
            source = settings_from(config, config.hydra).dataset
            if source not in unreadable:
                unreadable.append(source)
                with quiet_log():
                    source.read()
                return
        except InputError as error:
            errors.append(error)
    raise errors[0]
