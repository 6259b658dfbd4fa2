"""Word vectors for the encoders that read them: by word2vec, from a file, by name, or random."""

import logging
import socket
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray

from aes_lightning.cache import entry_path, locked_entry, read_entry, write_entry
from aes_lightning.encoders.base import WordVectors
from aes_lightning.encoders.pretrained.hub import PATIENCE
from aes_lightning.encoders.words import tokenize
from aes_lightning.errors import InputError
from aes_lightning.text.languages import ENGLISH
from aes_lightning.text.words import with_spaces
from aes_lightning.training.embeddings.vector_file import read_vectors
from aes_lightning.training.settings.schema import (
    Embedding,
    FileEmbedding,
    GensimEmbedding,
    Word2VecEmbedding,
)

log = logging.getLogger(__name__)

# Raise it with any change to the tokens or to the training below, or old entries will be used.
_WORD2VEC_VERSION = 3
# Of word2vec's and of random vectors. It is near GloVe's, so that one learning rate suits them all.
_SPREAD = 0.5


def word_vectors(
    settings: Embedding,
    train: Sequence[str],
    held_out: Iterable[str],
    cache: Path | None,
    language: str = ENGLISH,
) -> WordVectors:
    """Make vectors from every prompt's cleaned essays. Only `text=all` reads `held_out`."""
    if language != ENGLISH:
        train, held_out = list(map(with_spaces, train)), map(with_spaces, held_out)
    match settings:
        case Word2VecEmbedding():
            texts = [*train, *held_out] if settings.text == "all" else train
            return word2vec(texts, settings, cache)
        case FileEmbedding():
            return vectors_from(settings.path, train, settings)
        case GensimEmbedding():
            return vectors_from(downloaded(settings.model), train, settings)
        case _:
            return random_vectors(train, settings)


def word2vec(texts: Sequence[str], settings: Word2VecEmbedding, cache: Path | None) -> WordVectors:
    """Train word2vec on cleaned texts. It is cached, so a sweep trains it once for each fold."""
    if cache is None:
        words, vectors = _train_word2vec(texts, settings)
    else:
        words, vectors = _cached_word2vec(texts, settings, cache)
    return WordVectors(words, torch.tensor(vectors), settings.trainable)


def _cached_word2vec(
    texts: Sequence[str], settings: Word2VecEmbedding, cache: Path
) -> tuple[list[str], NDArray]:
    options = settings.model_dump(exclude={"text", "trainable"})
    path = entry_path(cache, "word2vec", [_WORD2VEC_VERSION, version("gensim"), options, texts])
    with locked_entry(path):
        if entry := read_entry(path):
            return entry["words"].tobytes().decode().split(), entry["vectors"]
        words, vectors = _train_word2vec(texts, settings)
        encoded = np.frombuffer(" ".join(words).encode(), np.uint8)
        write_entry(path, {"words": encoded, "vectors": vectors})
    return words, vectors


def _train_word2vec(texts: Sequence[str], settings: Word2VecEmbedding) -> tuple[list[str], NDArray]:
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
    return model.wv.index_to_key, (centred * (_SPREAD / centred.std())).astype(np.float32)


def random_vectors(texts: Sequence[str], settings: Embedding) -> WordVectors:
    words = list(_counts(texts, settings.min_count))
    vectors = _SPREAD * torch.randn(len(words), settings.size)
    return WordVectors(words, vectors, settings.trainable)


def vectors_from(path: Path, texts: Sequence[str], settings: Embedding) -> WordVectors:
    """Read a file's vectors. A word that it lacks gets a random one, at the others' spread."""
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


def downloaded(name: str) -> Path:
    """Fetch the file alone: gensim's own loading would run downloaded code, and hold every row."""
    from gensim import downloader  # Slow to import.

    folder = Path(downloader.BASE_DIR)
    # gensim would go online for its list even when it has the file.
    if (path := folder / name / f"{name}.gz").is_file():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    # The lock is for a sweep's jobs, and gensim prints its progress among the results.
    with FileLock(folder / f"{name}.lock"), redirect_stdout(sys.stderr), _timing_out():
        try:
            if name in (offered := downloader.info()["models"]):
                log.info(f"Downloading {name} to {folder}.")
                return Path(downloader.load(name, return_path=True))
        except Exception as error:  # It raises a bare Exception for a wrong checksum.
            raise InputError(
                f"Cannot download {name} ({error}). With a copy of the vectors, use "
                "embedding=file embedding.path=FILE."
            ) from error
    names = ", ".join(sorted(model for model in offered if not model.startswith("_")))
    raise InputError(f"gensim's downloader has no vectors {name!r}. It has: {names}.")


@contextmanager
def _timing_out() -> Iterator[None]:
    """Set a time-out for gensim's requests, which have none of their own."""
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE)
    try:
        yield
    finally:
        socket.setdefaulttimeout(before)


def _counts(texts: Sequence[str], least: int) -> Counter[str]:
    """Count the words that occur at least `least` times, the most frequent first."""
    counts = Counter(word for text in texts for word in tokenize(text))
    kept = Counter({word: count for word, count in counts.most_common() if count >= least})
    if not kept:
        raise InputError(f"No word occurs {least} times in the training essays.")
    return kept
