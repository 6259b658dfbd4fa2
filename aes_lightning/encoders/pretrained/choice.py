"""A frozen model's settings, and which model and arithmetic they come to for given essays."""

import logging
from typing import Any

from pydantic import PositiveFloat

from aes_lightning.encoders.pretrained.int8.files import read_config, runs_in_int8
from aes_lightning.encoders.pretrained.loading import (
    ModelSource,
    PretrainedSettings,
    exact_revision,
    folder_of,
    reading_files,
)
from aes_lightning.encoders.pretrained.reader import Precision
from aes_lightning.text.languages.codes import ENGLISH, language_name

log = logging.getLogger(__name__)

CHOSEN = ("model", "revision", "layers", "precision")


class Multilingual(ModelSource):
    replaces: str
    """The English model that it stands in for. Any other was the user's own choice, and stays."""


class FrozenSettings(PretrainedSettings):
    weight: PositiveFloat
    """The length of a typical essay's vector. An n-gram vector's is 1."""
    by_length: bool = False
    """Whether essays of different lengths get different weights."""
    copy_in: bool = False
    """Whether the scorer holds the model itself, and not only its name and revision."""
    precision: Precision = "fp32"
    multilingual: Multilingual | None = None


def with_choice(settings: FrozenSettings, chosen: dict[str, Any]) -> FrozenSettings:
    return FrozenSettings.model_validate(settings.model_dump() | {"multilingual": None} | chosen)


def settled(settings: FrozenSettings, language: str) -> tuple[FrozenSettings, str]:
    """With nothing left to choose; and the model's exact revision."""
    other = settings.multilingual
    if language != ENGLISH and other and other.replaces == settings.model:
        log.info(
            f"For {language_name(language)}, {other.model} takes the place of {settings.model}."
        )
        settings = with_choice(settings, other.model_dump(exclude={"replaces"}))
    revision = exact_revision(settings)
    if settings.precision == "int8":
        with reading_files(folder := folder_of(settings, revision)):
            config = read_config(folder)
        if not runs_in_int8(config):
            log.warning(f"{settings.model} is no plain BERT or RoBERTa, so it runs in fp32.")
            settings = with_choice(settings, {"precision": "fp32"})
    return settings, revision
