"""Character n-grams, weighted by tf-idf. They carry content, word forms and spelling at once.

N-grams are known by a hash, so a saved scorer lists none as text, and an essay takes a few
array operations instead of a Python step for each of its thousands of n-grams.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.errors import InputError
from aes_lightning.schema import Schema

_HASH_BITS = 24
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class CharacterNgrams(Encoder):
    name = "ngrams"

    class Settings(Schema):
        sizes: list[PositiveInt] = Field(min_length=1)
        most: PositiveInt
        """How many to keep: those in the most training essays, and in two at least."""

    hashes: Tensor
    idf: Tensor

    def __init__(self, settings: Settings, width: int) -> None:
        super().__init__(settings)
        self.sizes = settings.sizes
        self.width = width
        self.register_buffer("hashes", torch.zeros(width, dtype=torch.int32))
        self.register_buffer("idf", torch.zeros(width))

    @classmethod
    def fit(cls, settings: Settings, corpus: Corpus) -> Self:
        essays_with = np.zeros(1 << _HASH_BITS, dtype=np.int32)
        for text in corpus.texts:
            # An index that repeats is still raised only once.
            essays_with[_hashes(text, settings.sizes)] += 1
        shared = np.flatnonzero(essays_with > 1)
        if not shared.size:
            raise InputError("The training essays have no run of characters in common.")
        kept = np.sort(shared[np.argsort(-essays_with[shared], kind="stable")[: settings.most]])
        encoder = cls(settings, len(kept))
        encoder.hashes.copy_(torch.from_numpy(kept))
        encoder.idf.copy_(torch.from_numpy(1 + np.log(len(corpus.texts) / essays_with[kept])))
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        return {"width": self.width}

    def column_keys(self) -> Tensor:
        return self.hashes.long()

    def prepare(self, text: str) -> tuple[Tensor, Tensor]:
        """The columns of the essay's known n-grams, and how often it has each."""
        hashes, counts = np.unique(_hashes(text, self.sizes), return_counts=True)
        known = self.hashes.cpu().numpy()
        columns = known.searchsorted(hashes).clip(max=self.width - 1)
        found = known[columns] == hashes
        return torch.from_numpy(columns[found]).int(), torch.from_numpy(counts[found]).float()

    def collate(self, prepared: Sequence[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
        counts = torch.zeros(len(prepared), self.width)
        for row, (columns, its_counts) in zip(counts, prepared, strict=True):
            row[columns] = 1 + its_counts.log()
        return {"log_counts": counts}

    def forward(self, log_counts: Tensor) -> Tensor:
        return nn.functional.normalize(log_counts * self.idf)


def _hashes(text: str, sizes: Sequence[int]) -> NDArray[np.int32]:
    """One for each n-gram of the text in lower case, with its spacing evened out."""
    spaced = f" {' '.join(text.lower().split())} "
    characters = np.frombuffer(spaced.encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    rolling, found = np.ones(len(characters), dtype=np.uint64), []
    for size in range(1, max(sizes) + 1):
        last = characters[size - 1 :]
        rolling = ((rolling[: len(last)] ^ (rolling[: len(last)] >> 32)) + last) * _MULTIPLIER
        if size in sizes:
            found.append(rolling >> (64 - _HASH_BITS))
    return np.concatenate(found).astype(np.int32)
