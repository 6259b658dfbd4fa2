"""The essay, apart from its packaging."""

from aes_lightning.text.prose.finding import Prose, find_prose

__all__ = ["Prose", "find_prose"]
