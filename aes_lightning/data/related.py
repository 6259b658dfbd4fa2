"""Essays that must not be parted by a split: duplicates, and one student's."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from ftfy.fixes import uncurl_quotes
from numpy.typing import NDArray

from aes_lightning.data.essays import Essay
from aes_lightning.normal_forms import normalized


def duplicate_sets(texts: Iterable[str]) -> list[list[int]]:
    """The indices of each text that is there more than once, whatever its case or spacing."""
    return [members for members in _by_key(map(_text_key, texts)) if len(members) > 1]


def related_sets(essays: Sequence[Essay]) -> list[list[int]]:
    """Every index once, in order. A copied essay joins both its students' essays in one set."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and scoring does without it.

    joined = DisjointSet(range(len(essays)))
    by_student = _by_key(essay.student or index for index, essay in enumerate(essays))
    for first, *others in duplicate_sets(essay.text for essay in essays) + by_student:
        for other in others:
            joined.merge(first, other)
    return _by_key(joined[index] for index in range(len(essays)))


def text_hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    """Equal for duplicates. Saved scorers hold these, so they must stay as they are."""
    return np.frombuffer(b"".join(_text_key(text)[:8] for text in texts), "<i8").copy()


def _text_key(text: str) -> bytes:
    plain = text if text.isascii() else normalized("NFKC", uncurl_quotes(text))
    return hashlib.sha256("".join(plain.casefold().split()).encode(errors="replace")).digest()


def _by_key(keys: Iterable[Hashable]) -> list[list[int]]:
    members = defaultdict(list)
    for index, key in enumerate(keys):
        members[key].append(index)
    return list(members.values())
