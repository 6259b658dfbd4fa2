"""Comparing and ordering the names that people give to columns, prompts and files."""

import re

from aes_lightning.normal_forms import normalized


def name_key(name: str) -> str:
    """What is left of a name without its case and spacing, so `Full Text` is `full_text`."""
    return " ".join(normalized("NFKC", name).casefold().replace("_", " ").split())


def natural_order(name: str) -> tuple[str, str]:
    """As a file manager lists them, with 2 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()), name
