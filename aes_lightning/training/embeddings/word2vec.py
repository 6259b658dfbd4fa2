"""word2vec on the essays, cached by its inputs so that a sweep trains it once for each fold."""

import logging
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from aes_lightning.cache import entry_path, locked_entry, read_entry, write_entry
from aes_lightning.encoders.base import WordVectors
from aes_lightning.encoders.words import tokenize
from aes_lightning.errors import InputError
from aes_lightning.training.settings.schema import Word2VecEmbedding

log = logging.getLogger(__name__)

# Raise it with any change to the tokens or to the training below, or old caches will be used.
_RECIPE = 3


def word2vec(texts: Sequence[str], settings: Word2VecEmbedding, cache: Path | None) -> WordVectors:
    """From cleaned texts."""
    words, vectors = _train(texts, settings) if cache is None else _cached(texts, settings, cache)
    return WordVectors(words, torch.tensor(vectors), settings.trainable)


def _cached(
    texts: Sequence[str], settings: Word2VecEmbedding, cache: Path
) -> tuple[list[str], NDArray]:
    options = settings.model_dump(exclude={"text", "trainable"})
    path = entry_path(cache, "word2vec", [_RECIPE, version("gensim"), options, texts])
    with locked_entry(path):
        if {"words", "vectors"} <= (entry := read_entry(path) or {}).keys():
            return entry["words"].tobytes().decode().split(), entry["vectors"]
        words, vectors = _train(texts, settings)
        encoded = np.frombuffer(" ".join(words).encode(), np.uint8)
        write_entry(path, {"words": encoded, "vectors": vectors})
    return words, vectors


def _train(texts: Sequence[str], settings: Word2VecEmbedding) -> tuple[list[str], NDArray]:
    from gensim.models import Word2Vec  # Slow to import, and not needed when the cache has them.

    log.info(f"Training word2vec on {len(texts):,} essays.")
    sentences = [tokenize(text) for text in texts]
    # One worker and a fixed seed: only then does word2vec repeat exactly.
    model = Word2Vec(
        vector_size=settings.size,
        window=settings.window,
        min_count=settings.min_count,
        sg=1,
        workers=1,
        seed=0,
    )
    model.build_vocab(sentences)
    if len(model.wv) < 2:
        raise InputError(
            f"Too few words occur {settings.min_count} times in the essays to train word vectors."
        )
    model.train(sentences, total_examples=len(sentences), epochs=settings.epochs)
    # On few essays the vectors are tiny and all point one way. Centred and at one spread, they
    # suit the same learning rate whatever the corpus.
    centred = model.wv.vectors - model.wv.vectors.mean(0)
    return model.wv.index_to_key, (centred * (0.5 / centred.std())).astype(np.float32)
