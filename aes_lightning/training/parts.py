"""What any way of fitting starts from, and what it gives back."""

import functools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch

from aes_lightning.data.task import Task
from aes_lightning.data.text import clean
from aes_lightning.encoders import Config, fit_encoder
from aes_lightning.encoders.base import Corpus, WordVectors
from aes_lightning.errors import InputError
from aes_lightning.heads import HEADS
from aes_lightning.scoring.decoding import FITTED, Decoder, Decoding
from aes_lightning.scoring.network import Network
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.training.settings import RidgeObjective, Settings
from aes_lightning.training.teacher import stand_in_essays

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitted:
    scorer: Scorer
    chosen: dict[str, Any]
    """What was chosen on dev or by the machine, for `metrics.json`."""
    pretrained: Scorer | None = None
    """The scorer from before the RL phase, where there was one."""


def no_word_vectors() -> NoReturn:
    raise InputError("This encoder reads word vectors: add embedding=word2vec.")


def build_network(
    encoder: Config,
    head: str,
    task: Task,
    word_vectors: Callable[[], WordVectors] = no_word_vectors,
    cache: Path | None = None,
    texts: Sequence[str] | None = None,
) -> Network:
    """An untrained network, whose encoder is fitted to `texts`, or else the training essays'."""
    texts = [clean(text) for text in texts or (essay.text for essay in task.split.train)]
    fitted = fit_encoder(encoder, Corpus(texts, word_vectors, cache))
    categories = [trait.scale.categories for trait in task.traits]
    return Network(fitted, HEADS[head](fitted.width, categories))


def network_of(settings: Settings, task: Task) -> Network:
    @functools.cache
    def word_vectors() -> WordVectors:
        if settings.embedding is None:
            no_word_vectors()
        return settings.embedding.vectors(task, settings.cache_dir)

    torch.manual_seed(settings.seed)
    # A closed-form fit for an unseen prompt learns from that prompt's own text.
    closed_form = isinstance(settings.objective, RidgeObjective)
    texts = task.unseen.texts if task.unseen and closed_form else None
    head, cache = settings.head.name, settings.cache_dir
    network = build_network(settings.encoder, head, task, word_vectors, cache, texts)
    asked = any(override.startswith("embedding") for override in settings.variant.split())
    if asked and settings.embedding is not None and not word_vectors.cache_info().misses:
        log.warning("This encoder reads no word vectors, so `embedding` changes nothing.")
    return network


def build_scorer(network: Network, decoding: Decoding, task: Task) -> Scorer:
    """A trained network with its decoder, which is fitted on dev where it needs fitting."""
    decoder = Decoder(decoding)
    if decoding in FITTED:
        dev = stand_in_essays(task) if task.unseen else task.split.dev
        output = network.predict([network.encoder.prepare(clean(essay.text)) for essay in dev])
        decoder = Decoder.fit(decoding, output, task.traits, np.array([e.scores for e in dev]))
    return Scorer(network.eval(), task.traits, task.prompts, decoder)
