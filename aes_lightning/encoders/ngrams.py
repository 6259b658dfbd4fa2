"""Character n-grams, weighted by tf-idf. They carry content, word forms and spelling at once.

An essay's vector has a length of 1, and says what the essay is like. A short answer earns its marks
by what it mentions, however often and among however much else. So there each n-gram that is present
adds a fixed amount.

N-grams are known by a hash, so a saved scorer lists none as text, and an essay takes a few
array operations instead of a Python step for each of its thousands of n-grams. Those that
only names have are left out, since their hashes would confirm a guess at a name.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt, SerializerFunctionWrapHandler, model_serializer
from torch import Tensor, nn

from aes_lightning.encoders.base import Corpus, Encoder, owners_of
from aes_lightning.errors import InputError
from aes_lightning.metrics.agreement import Floats
from aes_lightning.registry import Schema
from aes_lightning.text.proper_names import without_names
from aes_lightning.text.words import count_words

# As a median. Texts with fewer words are short answers, which are graded on their facts.
FEWEST_ESSAY_WORDS = 60
# The length of a typical short answer's vector, and the greatest, past which more text earns
# nothing. Saved weights depend on both.
_TYPICAL_LENGTH, _GREATEST_LENGTH = 2.5, 5.0

_NAME = "\0"
_HASH_BITS = 24
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class CharacterNgrams(Encoder):
    name = "ngrams"

    class Settings(Schema):
        sizes: list[Annotated[int, Field(ge=1, le=100)]] = Field(min_length=1, max_length=100)
        most: PositiveInt
        """How many n-grams to keep: those in the most training essays, and in two at least."""
        presence: bool = True
        """Whether in short answers an n-gram counts by its presence, and not its frequency."""

        @model_serializer(mode="wrap")
        def _without_usual_key(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
            """Leave out the default, which format 3 does not know. `fitted` says what was done."""
            return {key: x for key, x in dump(self).items() if key != "presence" or not x}

    hashes: Tensor
    idf: Tensor

    def __init__(self, settings: Settings, width: int, by_presence: bool = False) -> None:
        super().__init__(settings)
        self.sizes = settings.sizes
        self.width = width
        self.by_presence = by_presence
        self.register_buffer("hashes", torch.zeros(width, dtype=torch.int32))
        self.register_buffer("idf", torch.zeros(width))

    @classmethod
    def fit(cls, settings: Settings, corpus: Corpus) -> Self:
        essays_with = np.zeros(1 << _HASH_BITS, dtype=np.int32)
        for text in without_names(corpus.texts, corpus.language, _NAME):
            # An index that repeats is still raised only once.
            essays_with[_hashes(text, settings.sizes)[_are_nameless(text, settings.sizes)]] += 1
        shared = np.flatnonzero(essays_with > 1)
        if not shared.size:
            raise InputError("The training essays have no run of characters in common.")
        kept = np.sort(shared[np.argsort(-essays_with[shared], kind="stable")[: settings.most]])
        is_short = median_words(corpus.texts) < FEWEST_ESSAY_WORDS
        encoder = cls(settings, len(kept), by_presence=settings.presence and is_short)
        encoder.hashes.copy_(torch.from_numpy(kept))
        encoder.idf.copy_(torch.from_numpy(1 + np.log(len(corpus.texts) / essays_with[kept])))
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        return {"width": self.width} | ({"by_presence": True} if self.by_presence else {})

    @property
    def needs_format_4(self) -> bool:
        return self.by_presence or "presence" in self.settings.model_dump()

    @property
    def identity(self) -> dict[str, Any]:
        """The identity however it counts, so that one class can be a prior for a wordier one."""
        return {key: x for key, x in super().identity.items() if key != "presence"}

    def column_keys(self) -> Tensor:
        return self.hashes.long()

    def prepare(self, text: str) -> tuple[Tensor, Tensor]:
        """Return the columns of the essay's known n-grams, and how often it has each."""
        hashes, counts = np.unique(_hashes(text, self.sizes), return_counts=True)
        columns, found = self._columns(hashes)
        return torch.from_numpy(columns[found]).int(), torch.from_numpy(counts[found]).float()

    def prepare_omitting(
        self, pieces: Sequence[str], weights: Floats
    ) -> tuple[tuple[Tensor, Tensor], Floats]:
        """Find each piece's loss. An n-gram goes with the piece in which it starts."""
        text, count = "".join(pieces), len(pieces)
        spaced = [len(" ".join(piece.lower().split())) + piece[-1:].isspace() for piece in pieces]
        owner_at = owners_of(np.arange(len(_spaced(text))), spaced)
        owners = [owner_at[: max(len(owner_at) - n + 1, 0)] for n in sorted(set(self.sizes))]
        # Each n-gram that a piece has, with how often it is in that piece and in the essay.
        keys = _hashes(text, self.sizes).astype(np.int64) * count + np.concatenate(owners)
        keys, in_piece = np.unique(keys, return_counts=True)
        is_first = np.diff(keys // count, prepend=-1) > 0
        columns, found = self._columns((keys[is_first] // count).astype(np.int32))
        which = is_first.cumsum() - 1
        counts = np.bincount(which, in_piece)

        worth = self._worth().numpy()[columns] * found
        whole = self._counted(counts) * worth
        without = self._counted(counts[which] - in_piece) * worth[which]
        cut, used_weights = np.zeros((count, len(whole))), weights[columns]
        cut[keys % count, which] = whole[which] - without
        lost_squares = np.bincount(keys % count, whole[which] ** 2 - without**2, count)
        lengths = np.sqrt((whole @ whole - np.append(0, lost_squares)).clip(min=1e-6))
        divisors = (lengths / _GREATEST_LENGTH).clip(min=1) if self.by_presence else lengths
        product = whole @ used_weights
        losses = product / divisors[0] - (product - cut @ used_weights) / divisors[1:, None]
        prepared = torch.from_numpy(columns[found]).int(), torch.from_numpy(counts[found]).float()
        return prepared, losses

    def typical_vector(self) -> Floats:
        """Estimate the training essays' mean vector, from the share of them with each n-gram."""
        idf = self.idf.numpy().astype(np.float64)
        shares = np.exp(1 - idf).clip(max=0.999)
        if self.by_presence:
            return shares * self._worth().numpy()
        # An essay that has an n-gram at all has it about as often as a Poisson count would.
        values = (1 + np.log(-np.log1p(-shares) / shares)) * idf
        return shares * values / np.sqrt(shares @ values**2)

    def _counted(self, counts: Floats) -> Floats:
        """Return what `collate` and `forward` make of these counts, before their weighting."""
        return np.sign(counts) if self.by_presence else np.sign(counts) + np.log(counts.clip(min=1))

    def _worth(self) -> Tensor:
        """Return what each n-gram adds to a vector by being there once, before any scaling down."""
        if not self.by_presence:
            return self.idf
        # With the whole idf, a rare slip would outweigh a term that half of the class gives.
        shares = (1 - self.idf).exp()
        return _TYPICAL_LENGTH * (self.idf / (shares @ self.idf)).sqrt()

    def _columns(self, hashes: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return each hash's column, and whether it has one."""
        known = self.hashes.cpu().numpy()
        columns = known.searchsorted(hashes).clip(max=self.width - 1)
        return columns, known[columns] == hashes

    def collate(self, prepared: Sequence[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
        counts = torch.zeros(len(prepared), self.width)
        for row, (columns, its_counts) in zip(counts, prepared, strict=True):
            row[columns] = 1 + its_counts.log()
        return {"log_counts": counts}

    def forward(self, log_counts: Tensor) -> Tensor:
        if not self.by_presence:
            return nn.functional.normalize(log_counts * self.idf)
        vectors = log_counts.sign() * self._worth()
        return vectors / (vectors.norm(dim=1, keepdim=True) / _GREATEST_LENGTH).clamp(min=1)


def median_words(texts: Iterable[str]) -> float:
    """Return the median number of words in the texts that have any."""
    return float(np.median([count_words(text) for text in texts if text] or [0]))


def _spaced(text: str) -> str:
    return f" {' '.join(text.lower().split())} "


def _are_nameless(text: str, sizes: Sequence[int]) -> NDArray[np.bool_]:
    """Mark the n-grams that have no part of a name in them, in the order of `_hashes`."""
    characters = np.frombuffer(_spaced(text).encode("utf-32-le", "replace"), "<u4")
    names = np.append(0, np.cumsum(characters == ord(_NAME)))
    return np.concatenate([names[size:] == names[:-size] for size in sorted(set(sizes))])


def _hashes(text: str, sizes: Sequence[int]) -> NDArray[np.int32]:
    """Hash each n-gram: those of the smallest size in their order, then the next size."""
    spaced = _spaced(text)
    characters = np.frombuffer(spaced.encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    rolling, found = np.ones(len(characters), dtype=np.uint64), []
    for size in range(1, max(sizes) + 1):
        last = characters[size - 1 :]
        rolling = ((rolling[: len(last)] ^ (rolling[: len(last)] >> 32)) + last) * _MULTIPLIER
        if size in sizes:
            found.append(rolling >> (64 - _HASH_BITS))
    return np.concatenate(found).astype(np.int32)
