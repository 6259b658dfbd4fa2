"""What any way of fitting starts from, and what it gives back."""

from dataclasses import dataclass
from typing import Any

from aes_lightning.data.task import Task
from aes_lightning.data.text import clean
from aes_lightning.encoders import encoder_class
from aes_lightning.encoders.base import Corpus, WordVectors
from aes_lightning.heads import HEADS
from aes_lightning.scoring.network import Network
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.training.settings import Settings
from aes_lightning.training.word2vec import word2vec


@dataclass(frozen=True)
class Fitted:
    scorer: Scorer
    pretrained: Scorer | None
    """The scorer from before the RL phase, where there was one."""
    chosen: dict[str, Any]
    """What was chosen on dev, for `metrics.json`."""


def build_network(settings: Settings, task: Task) -> Network:
    """An untrained network, whose encoder is fitted to the training essays' text."""
    corpus = Corpus(
        [clean(essay.text) for essay in task.split.train], lambda: _word_vectors(settings, task)
    )
    keys = dict(settings.encoder)
    kind = encoder_class(keys.pop("name"))
    encoder = kind.fit(kind.Settings(**keys), corpus)
    categories = [trait.scale.categories for trait in task.traits]
    return Network(encoder, HEADS[settings.head.name](encoder.width, categories))


def _word_vectors(settings: Settings, task: Task) -> WordVectors:
    whole = task.whole_split
    essays = whole.train + (whole.dev + whole.test if settings.embedding.text == "all" else [])
    return word2vec([essay.text for essay in essays], settings.embedding, settings.cache_dir)
