"""The base of encoders that read a sequence of word vectors."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.schema import Schema
from aes_lightning.text.languages.codes import ENGLISH
from aes_lightning.text.tokens import tokenize

# The row of every word outside the vocabulary. It also pads: lengths say what is real.
UNKNOWN = 0


class WordEncoder(Encoder):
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
        """`tokens` is `[time, essays]`, padded at the end, and `lengths` is `[essays]`."""
        return {
            "tokens": nn.utils.rnn.pad_sequence(list(prepared), padding_value=UNKNOWN),
            "lengths": torch.tensor([len(tokens) for tokens in prepared]),
        }

    def length(self, prepared: Tensor) -> int:
        return len(prepared)


def end_to_end(essays: Sequence[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
    """Each essay's rows and their weights with no padding, as `embedding_bag` takes them."""
    rows, weights = zip(*essays, strict=True)
    starts = torch.tensor([0, *map(len, rows[:-1])]).cumsum(0)
    return {"rows": torch.cat(rows), "starts": starts, "weights": torch.cat(weights)}
