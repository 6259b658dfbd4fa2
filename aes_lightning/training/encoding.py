"""Fitting an encoder to a task's text, and preparing each essay for it once."""

import functools
import logging
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from aes_lightning.core.essay import Essay
from aes_lightning.encoders import Config, fit_encoder
from aes_lightning.encoders.base import Corpus, WordVectors, no_word_vectors
from aes_lightning.heads import HEADS
from aes_lightning.scoring.model import Network
from aes_lightning.text.readings import Reader
from aes_lightning.training.embeddings import word_vectors
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.task import Task

log = logging.getLogger(__name__)


class Encoded:
    """An untrained network whose encoder is fitted, with the essays that it has prepared so far."""

    def __init__(
        self, encoder: Config, head: str, task: Task, corpus: Corpus, read: Reader
    ) -> None:
        fitted = fit_encoder(encoder, corpus)
        categories = [trait.scale.categories for trait in task.traits]
        self.network = Network(fitted, HEADS[head](fitted.width, categories))
        self.corpus = corpus
        self.read = read

    def texts(self, essays: Iterable[Essay]) -> list[str]:
        return [self.read(essay.text).text for essay in essays]

    def prepared(self, essays: Sequence[Essay]) -> list[Any]:
        return self.corpus.prepare_all(self.network.encoder, self.texts(essays))


def encode(task: Task, recipe: Recipe, read: Reader, essays: Sequence[Essay]) -> Encoded:
    """`essays` are those whose text the encoder is fitted on."""
    language = recipe.corpus_language

    @functools.cache
    def vectors() -> WordVectors:
        if recipe.embedding is None:
            no_word_vectors()
        whole = task.whole_split
        train = [read(essay.text).text for essay in whole.train]
        held_out = (read(essay.text).text for essay in whole.dev + whole.test)
        return word_vectors(recipe.embedding, train, held_out, recipe.cache_dir, language)

    torch.manual_seed(recipe.seed)
    texts = [read(essay.text).text for essay in essays]
    corpus = Corpus(texts, vectors, recipe.cache_dir, language, recipe.trainer.accelerator)
    encoded = Encoded(recipe.encoder, recipe.head.name, task, corpus, read)
    asked = any(override.startswith("embedding") for override in recipe.variant.split())
    if asked and recipe.embedding is not None and not vectors.cache_info().misses:
        log.warning("This encoder reads no word vectors, so `embedding` changes nothing.")
    return encoded
