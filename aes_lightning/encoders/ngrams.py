"""Character n-grams, weighted by tf-idf. They carry content, word forms and spelling at once.

An essay's vector has a length of 1, and says what the essay is like. A short answer earns its marks
by what it mentions, however often and among however much else. So there each n-gram that is present
adds a fixed amount, which is greater for a long one from a rare word.

N-grams are known by a hash, so a saved scorer lists none as text, and an essay takes a few
array operations instead of a Python step for each of its thousands of n-grams. Those that
only names have are left out, since their hashes would confirm a guess at a name.
"""

import re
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
from aes_lightning.text.languages import Language, language_for
from aes_lightning.text.proper_names import without_names
from aes_lightning.text.words import FEWEST_ESSAY_WORDS, WORD, count_words, with_spaces

# The length of a typical short answer's vector, and the greatest, past which more text earns
# nothing. Saved weights depend on the second.
_TYPICAL_LENGTH, _GREATEST_LENGTH = 2.5, 5.0
# A word's rarity is how far it lies below the top of the Zipf scale: 1 for "of", 5 for "osmosis".
_TOP_ZIPF, _LEAST_RARITY, _MOST_RARITY = 8, 1.0, 5.0
_WORD_OR_NUMBER = re.compile(rf"{WORD}|\d+")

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
    worth: Tensor
    """Only by presence: what each n-gram adds to a vector."""

    def __init__(self, settings: Settings, width: int, by_presence: bool = False) -> None:
        super().__init__(settings)
        self.sizes = settings.sizes
        self.width = width
        self.by_presence = by_presence
        self.register_buffer("hashes", torch.zeros(width, dtype=torch.int32))
        self.register_buffer("idf", torch.zeros(width))
        if by_presence:
            self.register_buffer("worth", torch.zeros(width))

    @classmethod
    def fit(cls, settings: Settings, corpus: Corpus) -> Self:
        essays_with = np.zeros(1 << _HASH_BITS, dtype=np.int32)
        texts = without_names(corpus.texts, corpus.language, _NAME)
        for text in texts:
            # An index that repeats is still raised only once.
            essays_with[_hashes(text, settings.sizes)[_are_nameless(text, settings.sizes)]] += 1
        shared = np.flatnonzero(essays_with > 1)
        by_presence = settings.presence and median_words(corpus.texts) < FEWEST_ESSAY_WORDS
        if not shared.size:
            if by_presence:
                # One-word answers may share nothing. Its one column is then always 0.
                return cls(settings, 1, by_presence)
            raise InputError("The training essays have no run of characters in common.")
        kept = np.sort(shared[np.argsort(-essays_with[shared], kind="stable")[: settings.most]])
        encoder = cls(settings, len(kept), by_presence)
        encoder.hashes.copy_(torch.from_numpy(kept))
        encoder.idf.copy_(torch.from_numpy(1 + np.log(len(corpus.texts) / essays_with[kept])))
        if by_presence:
            encoder._fit_worth(texts, language_for(corpus.language))
        return encoder

    def _fit_worth(self, texts: Sequence[str], language: Language) -> None:
        """Average each n-gram's worth over its uses.

        Idf would not do: the term that earns the mark is rare in the language, not in the class.
        """
        sums, uses = np.zeros(self.width), np.zeros(self.width)
        for text in texts:
            columns, found = self._columns(_hashes(text, self.sizes))
            np.add.at(sums, columns[found], _worths(text, self.sizes, language)[found])
            np.add.at(uses, columns[found], 1)
        worth = sums / uses
        typical_length = np.sqrt(self._shares() @ worth**2)
        self.worth.copy_(torch.from_numpy(worth * _TYPICAL_LENGTH / typical_length))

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

        worth = (self.worth if self.by_presence else self.idf).numpy()[columns] * found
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
        if self.by_presence:
            return self._shares() * self.worth.numpy()
        shares = self._shares().clip(max=0.999)
        # An essay that has an n-gram at all has it about as often as a Poisson count would.
        values = (1 + np.log(-np.log1p(-shares) / shares)) * self.idf.numpy()
        return shares * values / np.sqrt(shares @ values**2)

    def _counted(self, counts: NDArray) -> Floats:
        """Return what `collate` and `forward` make of these counts, before their weighting."""
        return np.sign(counts) if self.by_presence else np.sign(counts) + np.log(counts.clip(min=1))

    def _shares(self) -> Floats:
        """Return the share of the training essays that have each n-gram."""
        return np.exp(1 - self.idf.numpy().astype(np.float64))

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
        vectors = log_counts.sign() * self.worth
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


def _worths(text: str, sizes: Sequence[int], language: Language) -> Floats:
    """Rate each n-gram by its size and the rarest word that it touches, in `_hashes`' order."""
    spaced, end = _spaced(text), 0
    rarity, worths = np.full(len(spaced), _LEAST_RARITY), []
    for word in _WORD_OR_NUMBER.findall(with_spaces(spaced)):
        start = spaced.index(word, end)
        end = start + len(word)
        rarity[start:end] = _TOP_ZIPF - language.zipf(language.key(word))
    rarity = rarity.clip(_LEAST_RARITY, _MOST_RARITY)
    for size in range(1, max(sizes) + 1):
        if size in sizes:
            worths.append(rarity * size**1.5)
        rarity = np.maximum(rarity[:-1], rarity[1:])
    return np.concatenate(worths)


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
