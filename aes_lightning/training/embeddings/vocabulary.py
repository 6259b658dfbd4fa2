"""The training essays' words, with vectors that are random or come from a file."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from aes_lightning.encoders.base import WordVectors
from aes_lightning.encoders.words import tokenize
from aes_lightning.errors import InputError
from aes_lightning.training.embeddings.vector_file import read_vectors
from aes_lightning.training.settings.schema import Embedding

log = logging.getLogger(__name__)

# As word2vec's are scaled, and near GloVe's own, so that one learning rate suits them all.
_SPREAD = 0.5


def random_vectors(texts: Sequence[str], settings: Embedding) -> WordVectors:
    words = list(_counts(texts, settings.min_count))
    return WordVectors(words, _SPREAD * torch.randn(len(words), settings.size), settings.trainable)


def vectors_from(path: Path, texts: Sequence[str], settings: Embedding) -> WordVectors:
    """A word that the file lacks gets a random vector, at the spread of those that it has."""
    counts = _counts(texts, settings.min_count)
    found = read_vectors(path, counts, settings.size)
    if not found:
        raise InputError(f"{path} has none of the training essays' {len(counts):,} words.")
    uses = sum(counts[word] for word in found) / counts.total()
    log.info(
        f"{path} has {len(found):,} of the vocabulary's {len(counts):,} words "
        f"({len(found) / len(counts):.1%}), and {uses:.1%} of their uses. "
        "The others get random vectors."
    )
    given = torch.from_numpy(np.stack([found[word] for word in counts if word in found]))
    vectors = given.std(correction=0) * torch.randn(len(counts), settings.size)
    vectors[torch.tensor([word in found for word in counts])] = given
    return WordVectors(list(counts), vectors, settings.trainable)


def _counts(texts: Sequence[str], least: int) -> Counter[str]:
    """Of the words that occur at least `least` times, the most frequent first."""
    counts = Counter(word for text in texts for word in tokenize(text))
    kept = Counter({word: count for word, count in counts.most_common() if count >= least})
    if not kept:
        raise InputError(f"No word occurs {least} times in the training essays.")
    return kept
