"""From an essay's text to a vector. Each encoder is the file of its name."""

import importlib
import pkgutil

from aes_lightning.encoders.base import Encoder
from aes_lightning.errors import InputError


def encoder_class(name: str) -> type[Encoder]:
    """Import one encoder. Only this package's own files can be named, so a name runs no code."""
    if name in {module.name for module in pkgutil.iter_modules(__path__)}:
        for member in vars(importlib.import_module(f"{__name__}.{name}")).values():
            is_encoder = isinstance(member, type) and issubclass(member, Encoder)
            if is_encoder and getattr(member, "name", None) == name:
                return member
    raise InputError(f"There is no encoder {name!r}.")
