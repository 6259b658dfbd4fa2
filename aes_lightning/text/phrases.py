"""Pieces of messages."""

from collections.abc import Iterable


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
