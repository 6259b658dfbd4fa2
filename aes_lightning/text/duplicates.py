"""Texts that are the same but for their case, spacing and quotes."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np
from ftfy.fixes import uncurl_quotes
from numpy.typing import NDArray

from aes_lightning.normal_forms import normalized


def duplicate_sets(texts: Iterable[str]) -> list[list[int]]:
    """The indices of each text that is there more than once, whatever its case or spacing."""
    return [members for members in indices_by_key(map(_text_key, texts)) if len(members) > 1]


def text_hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    """Equal for duplicates. Saved scorers hold these, so they must stay as they are."""
    return np.frombuffer(b"".join(_text_key(text)[:8] for text in texts), "<i8").copy()


def _text_key(text: str) -> bytes:
    plain = text if text.isascii() else normalized("NFKC", uncurl_quotes(text))
    return hashlib.sha256("".join(plain.casefold().split()).encode(errors="replace")).digest()


def indices_by_key(keys: Iterable[Hashable]) -> list[list[int]]:
    members = defaultdict(list)
    for index, key in enumerate(keys):
        members[key].append(index)
    return list(members.values())
