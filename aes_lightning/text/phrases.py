"""Comparing and sorting the names that people give to things, and wording pieces of messages."""

import re
from collections.abc import Iterable

from aes_lightning.normal_forms import normalized


def name_key(name: str) -> str:
    """Drop a name's case and spacing, so that `Full Text` equals `full_text`."""
    return " ".join(normalized("NFKC", name).casefold().replace("_", " ").split())


def natural_order(name: str) -> tuple[str, str]:
    """Return a key that sorts names as a file manager does, with 2 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()), name


def quoted(cell: str) -> str:
    """Quote the start of a cell for a message, which should not hold a whole essay."""
    return repr(cell if len(cell) <= 40 else f"{cell[:37]}...")


def listed(names: Iterable[str], most: int = 5) -> str:
    """List the first few names for a message, and say how many more there are."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(number: int, thing: str) -> str:
    """Put a number before a noun, as in "1 essay" and "1,200 essays"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
