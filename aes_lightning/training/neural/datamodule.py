"""Training and dev essays, prepared once and served in batches. Test essays never come here."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from pytorch_lightning import LightningDataModule, Trainer
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Trait
from aes_lightning.encoders.base import PREDICTION_BATCH, length_batches
from aes_lightning.heads import MISSING
from aes_lightning.training.learners import Encoded
from aes_lightning.training.settings.schema import Recipe

# An index that fills out one process's share of a batch: an essay with no labels.
FILLER = -1


class Batch(NamedTuple):
    inputs: dict[str, Tensor]
    labels: Tensor
    """The `[essays, traits]` categories, or MISSING."""
    indices: Tensor
    """Each essay's place among its `Examples`, or FILLER."""


class Examples(Dataset[Batch]):
    def __init__(
        self,
        essays: Sequence[Essay],
        encoded: Encoded,
        traits: Sequence[Trait],
        prompts: Sequence[str],
    ) -> None:
        self.encoder = encoded.network.encoder
        self.prepared = encoded.prepared(essays)
        self.lengths = [self.encoder.length(prepared) for prepared in self.prepared]
        # Under split=cross_prompt, the essays' prompts are not the task's.
        every = dict.fromkeys([*prompts, *(essay.prompt for essay in essays)])
        number_of = {prompt: number for number, prompt in enumerate(every)}
        self.prompts = torch.tensor([number_of[essay.prompt] for essay in essays])
        scores = np.array([essay.scores for essay in essays])
        labels = np.full(scores.shape, MISSING)
        for column, trait in enumerate(traits):
            known = ~np.isnan(scores[:, column])
            labels[known, column] = trait.scale.to_category(scores[known, column])
        self.labels = torch.from_numpy(labels)

    def __getitem__(self, batch: list[int]) -> Batch:
        indices = torch.tensor(batch)
        filler = self.encoder.prepare("") if FILLER in batch else None
        inputs = self.encoder.collate([filler if i == FILLER else self.prepared[i] for i in batch])
        labels = self.labels[indices].masked_fill(indices[:, None] == FILLER, MISSING)
        return Batch(inputs, labels, indices)


class EssayData(LightningDataModule):
    trainer: Trainer

    def __init__(
        self,
        train: Sequence[Essay],
        dev: Sequence[Essay],
        encoded: Encoded,
        traits: Sequence[Trait],
        prompts: Sequence[str],
        recipe: Recipe,
    ) -> None:
        super().__init__()
        assert recipe.optimizer is not None
        self.encoded = encoded
        self.train = Examples(train, encoded, traits, prompts)
        self.dev = Examples(dev, encoded, traits, prompts)
        self.settings = recipe.optimizer
        self.seed = recipe.seed

    def train_dataloader(self) -> DataLoader[Batch]:
        """Give this epoch's batches, which depend on the seed and its number alone."""
        rng = np.random.default_rng([self.seed, self.trainer.current_epoch])
        size, noise = self.settings.batch_size, self.settings.length_noise
        batches = length_batches(self.train.lengths, size, rng, noise, self.settings.batch_tokens)
        return self._loader(self.train, batches)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._loader(self.dev, length_batches(self.dev.lengths, PREDICTION_BATCH))

    def _loader(self, examples: Examples, batches: list[list[int]]) -> DataLoader[Batch]:
        """Give each process an equal share of every batch, so that no essay counts twice."""
        rank, processes = self.trainer.global_rank, self.trainer.world_size
        shares = [
            [*batch[rank::processes], FILLER][: math.ceil(len(batch) / processes)]
            for batch in batches
        ]
        # With a generator of its own, the loader leaves dropout's random numbers alone.
        return DataLoader(examples, batch_size=None, sampler=shares, generator=torch.Generator())
