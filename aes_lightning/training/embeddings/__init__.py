"""Word vectors for the encoders that read them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from aes_lightning.encoders.base import WordVectors
from aes_lightning.text.languages import ENGLISH
from aes_lightning.text.words import with_spaces
from aes_lightning.training.settings import schema


def word_vectors(
    settings: schema.Embedding,
    train: Sequence[str],
    held_out: Iterable[str],
    cache: Path | None,
    language: str = ENGLISH,
) -> WordVectors:
    """From the cleaned essays of every prompt. Only `embedding.text=all` reads `held_out`."""
    # Imported here, since NLTK and gensim take seconds to import.
    from aes_lightning.training.embeddings.vocabulary import random_vectors, vectors_from
    from aes_lightning.training.embeddings.word2vec import word2vec

    if language != ENGLISH:
        train, held_out = list(map(with_spaces, train)), map(with_spaces, held_out)
    match settings:
        case schema.Word2VecEmbedding():
            texts = [*train, *held_out] if settings.text == "all" else train
            return word2vec(texts, settings, cache)
        case schema.FileEmbedding():
            return vectors_from(settings.path, train, settings)
        case schema.GensimEmbedding():
            from aes_lightning.training.embeddings.downloads import downloaded

            return vectors_from(downloaded(settings.model), train, settings)
        case _:
            return random_vectors(train, settings)
