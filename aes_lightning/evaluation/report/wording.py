"""Numbers and names as the page shows them. What is undefined is said in words."""

import math

UNDEFINED = "undefined"
_LONGEST_LABEL = 80


def figure(value: float, digits: int = 3) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:z.{digits}f}"


def signed(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:+z.3f}"


def percent(share: float) -> str:
    return UNDEFINED if math.isnan(share) else f"{share:z.1%}"


def label(name: str) -> str:
    """A prompt, a group or an id. A prompt's cell may hold its whole text."""
    if len(name) > _LONGEST_LABEL:
        return f"{name[: _LONGEST_LABEL - 1]}…"
    return name or "(not given)"
