"""An essay's words weighted by tf-idf, and narrowed by a tanh layer."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.encoders.words.base import end_to_end
from aes_lightning.errors import InputError
from aes_lightning.schema import Schema
from aes_lightning.text.languages.codes import ENGLISH
from aes_lightning.text.tokens import tokenize


class TfIdf(Encoder):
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
        """The essay's tf-idf vector, of length 1: its rows that are not zero, and their values."""
        tokens = tokenize(text, self.language)
        counts = Counter(self.rows[token] for token in tokens if token in self.rows)
        rows = torch.tensor(list(counts), dtype=torch.long)
        values = torch.tensor(list(counts.values())) * self.idf.cpu()[rows]
        return rows, nn.functional.normalize(values, dim=0)

    def collate(self, prepared: Sequence[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
        return end_to_end(prepared)

    def forward(self, rows: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
        return (self.layer(rows, starts, weights) + self.bias).tanh()
