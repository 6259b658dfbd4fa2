"""Comparing the names that people give to things, and pieces of messages."""

import re
from collections.abc import Iterable

from aes_lightning.normal_forms import normalized


def name_key(name: str) -> str:
    """What is left of a name without its case and spacing, so `Full Text` is `full_text`."""
    return " ".join(normalized("NFKC", name).casefold().replace("_", " ").split())


def natural_order(name: str) -> tuple[str, str]:
    """As a file manager lists them, with 2 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()), name


def quoted(cell: str) -> str:
    """For a message, which should not hold a whole essay."""
    return repr(cell if len(cell) <= 40 else f"{cell[:37]}...")


def listed(names: Iterable[str], most: int = 5) -> str:
    """For a message: the first few, and how many more."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
