"""Corrections that are safe to show a student: few, and right."""

import re

from aes_lightning.text.corrections.kinds import HINTS, KINDS, Correction
from aes_lightning.text.languages import ENGLISH

__all__ = ["HINTS", "KINDS", "Correction", "find_corrections"]

_RULES = (
    (r"(?<!\S)i(?= [a-z])", "I", "capitals"),
    (r"\bdont\b", "don't", "apostrophe"),
    (r"\balot\b", "a lot", "spelling"),
)


def find_corrections(text: str, language: str | None) -> list[Correction]:
    """Find a text's errors, in order and without overlaps. A `language` of None is English."""
    if (language or ENGLISH) != ENGLISH:
        return []
    return sorted(
        Correction(*found.span(), suggestion, kind)
        for pattern, suggestion, kind in _RULES
        for found in re.finditer(pattern, text)
    )
