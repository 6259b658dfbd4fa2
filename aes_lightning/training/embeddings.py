"""The options of `embedding=`: where an encoder's word vectors come from."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from aes_lightning.data.task import Task
from aes_lightning.encoders.base import WordVectors
from aes_lightning.schema import Schema


class EmbeddingSettings(Schema):
    name: Literal["word2vec"]
    size: PositiveInt
    window: PositiveInt
    min_count: PositiveInt
    epochs: PositiveInt
    text: Literal["train", "all"]
    trainable: bool

    def vectors(self, task: Task, cache: Path) -> WordVectors:
        # NLTK takes seconds to import, and only some encoders need it.
        from aes_lightning.training.word2vec import task_word_vectors

        return task_word_vectors(task, self, cache)
