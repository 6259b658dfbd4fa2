"""Encoders that read an essay's words: their tokens, their base, mean word vectors, and tf-idf."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import torch
from nltk.tokenize import RegexpTokenizer
from pydantic import PositiveInt
from torch import Tensor, nn

from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.errors import InputError
from aes_lightning.registry import Schema
from aes_lightning.text.languages import ENGLISH
from aes_lightning.text.words import with_spaces

# ASAP's placeholders (@CAPS1), then words (don't), then single marks. It needs no downloaded data.
_TOKENIZER = RegexpTokenizer(r"@[a-z]+[0-9]*|\w+(?:'\w+)*|\S")

# The row of every word outside the vocabulary. It also pads: lengths say what is real.
UNKNOWN = 0


def tokenize(text: str, language: str = ENGLISH) -> list[str]:
    """Split cleaned text into lower-case tokens. Saved vocabularies depend on this as it is."""
    return _TOKENIZER.tokenize((text if language == ENGLISH else with_spaces(text)).lower())


class WordEncoder(Encoder):
    """An encoder that looks up a vector for each token."""

    def __init__(
        self, settings: Schema, words: list[str], vector_size: int, language: str = ENGLISH
    ) -> None:
        super().__init__(settings)
        self.language = language
        self.rows = {word: row for row, word in enumerate(words, start=UNKNOWN + 1)}
        self.embedding = nn.Embedding(len(words) + 1, vector_size)

    @classmethod
    def fit(cls, settings: Schema, corpus: Corpus) -> Self:
        words, vectors, trainable = corpus.word_vectors()
        encoder = cls(settings, words, vectors.shape[1], corpus.language)
        with torch.no_grad():
            encoder.embedding.weight[UNKNOWN] = 0
            encoder.embedding.weight[UNKNOWN + 1 :] = vectors
        encoder.embedding.requires_grad_(trainable)
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        size = self.embedding.embedding_dim
        return {"words": list(self.rows), "vector_size": size, "language": self.language}

    def prepare(self, text: str) -> Tensor:
        return torch.tensor(
            [self.rows.get(token, UNKNOWN) for token in tokenize(text, self.language)] or [UNKNOWN]
        )

    def collate(self, prepared: Sequence[Tensor]) -> dict[str, Tensor]:
        """Give `tokens` as `[time, essays]`, padded at the end, and `lengths` as `[essays]`."""
        return {
            "tokens": nn.utils.rnn.pad_sequence(list(prepared), padding_value=UNKNOWN),
            "lengths": torch.tensor([len(tokens) for tokens in prepared]),
        }

    def length(self, prepared: Tensor) -> int:
        return len(prepared)


class Bag(WordEncoder):
    """The mean of an essay's word vectors."""

    name = "bag"

    class Settings(Schema):
        distinct: bool = False
        """Whether a word counts once, however often it is used. The few words that are in every
        essay then weigh less in a longer one, so the mean shows length."""

    def __init__(
        self, settings: Settings, words: list[str], vector_size: int, language: str = ENGLISH
    ) -> None:
        super().__init__(settings, words, vector_size, language)
        self.distinct = settings.distinct
        self.width = vector_size

    def prepare(self, text: str) -> Tensor:
        """Return `[2, words]`: the row of each different word, and how often it counts."""
        rows, counts = super().prepare(text).unique(return_counts=True)
        return torch.stack([rows, torch.ones_like(counts) if self.distinct else counts])

    def collate(self, prepared: Sequence[Tensor]) -> dict[str, Tensor]:
        return _end_to_end([(rows, counts / counts.sum()) for rows, counts in prepared])

    def length(self, prepared: Tensor) -> int:
        """Count every essay as 1. Nothing is padded, so batches need not be of like length."""
        return 1

    def forward(self, rows: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
        return nn.functional.embedding_bag(
            rows, self.embedding.weight, starts, mode="sum", per_sample_weights=weights
        )


class TfIdf(Encoder):
    """One tanh layer on an essay's tf-idf vector."""

    name = "tfidf"

    class Settings(Schema):
        units: PositiveInt
        most: PositiveInt
        """How many words to keep: the most frequent of those in two training essays or more."""

    idf: Tensor

    def __init__(self, settings: Settings, words: list[str], language: str = ENGLISH) -> None:
        super().__init__(settings)
        self.language = language
        self.rows = {word: row for row, word in enumerate(words)}
        self.width = settings.units
        self.register_buffer("idf", torch.zeros(len(words)))
        # A linear layer that reads only the rows of the words that an essay has.
        self.layer = nn.EmbeddingBag(len(words), settings.units, mode="sum")
        self.bias = nn.Parameter(torch.zeros(settings.units))
        nn.init.xavier_uniform_(self.layer.weight)

    @classmethod
    def fit(cls, settings: Settings, corpus: Corpus) -> Self:
        from sklearn.feature_extraction.text import TfidfVectorizer  # Scoring does without it.

        tokens_of = partial(tokenize, language=corpus.language)
        vectorizer = TfidfVectorizer(analyzer=tokens_of, min_df=2, max_features=settings.most)
        try:
            vectorizer.fit(corpus.texts)
        except ValueError:
            raise InputError("The training essays have no word in common.") from None
        encoder = cls(settings, vectorizer.get_feature_names_out().tolist(), corpus.language)
        encoder.idf.copy_(torch.from_numpy(vectorizer.idf_))
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        return {"words": list(self.rows), "language": self.language}

    def prepare(self, text: str) -> tuple[Tensor, Tensor]:
        """Return the rows and values of the essay's sparse tf-idf vector, which has length 1."""
        tokens = tokenize(text, self.language)
        counts = Counter(self.rows[token] for token in tokens if token in self.rows)
        rows = torch.tensor(list(counts), dtype=torch.long)
        values = torch.tensor(list(counts.values())) * self.idf.cpu()[rows]
        return rows, nn.functional.normalize(values, dim=0)

    def collate(self, prepared: Sequence[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
        return _end_to_end(prepared)

    def forward(self, rows: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
        return (self.layer(rows, starts, weights) + self.bias).tanh()


def _end_to_end(essays: Sequence[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
    """Join each essay's rows and their weights with no padding, as `embedding_bag` takes them."""
    rows, weights = zip(*essays, strict=True)
    starts = torch.tensor([0, *map(len, rows[:-1])]).cumsum(0)
    return {"rows": torch.cat(rows), "starts": starts, "weights": torch.cat(weights)}
