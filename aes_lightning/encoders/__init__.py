"""From an essay's text to a vector. Each encoder is the file of its name."""

import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any

from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.errors import InputError
from aes_lightning.schema import Schema

Config = Mapping[str, Any]
"""An encoder's `name` and its settings, as in `conf/encoder/`."""


def checked_config(config: Config) -> dict[str, Any]:
    """Without the schema's defaults, so that a key added later changes no run's identity."""
    kind, settings = _resolve(config)
    return {"name": kind.name} | settings.model_dump(mode="json", exclude_defaults=True)


def fit_encoder(config: Config, corpus: Corpus) -> Encoder:
    kind, settings = _resolve(config)
    return kind.fit(settings, corpus)


def rebuild_encoder(config: Config, fitted: Mapping[str, Any]) -> Encoder:
    """A saved encoder, ready for its state dict."""
    kind, settings = _resolve(config)
    return kind(settings, **fitted)


def _resolve(config: Config) -> tuple[type[Encoder], Schema]:
    """Import one encoder. Only this package's own files can be named, so a name runs no code."""
    keys = dict(config)
    name = keys.pop("name", "")
    if name in [module.name for module in pkgutil.iter_modules(__path__)]:
        for member in vars(importlib.import_module(f"{__name__}.{name}")).values():
            is_encoder = isinstance(member, type) and issubclass(member, Encoder)
            if is_encoder and getattr(member, "name", None) == name:
                return member, member.Settings(**keys)
    raise InputError(f"There is no encoder {name!r}.")
