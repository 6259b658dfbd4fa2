"""A LightningModule for each way of scoring, and Wang et al.'s supervised losses.

Each loss gives `[essays, traits]` values. `labels` are `[essays, traits]` zero-based categories,
and `top` is each trait's highest.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torchmetrics import MeanMetric

from aes_lightning.core.rubric import Trait
from aes_lightning.heads import MISSING, Head, HeadOutput
from aes_lightning.metrics import QuadraticWeightedKappa
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.model import Network
from aes_lightning.training.neural.datamodule import Batch, Examples
from aes_lightning.training.settings.schema import Recipe

Terms = dict[str, Tensor]
"""Named `[essays, traits]` values. All are logged, and those with a weight make up the loss."""


class ScoringModule(LightningModule, ABC):
    """The steps of training and of scoring dev. A subclass gives the losses."""

    top: Tensor

    def __init__(
        self,
        network: Network,
        traits: Sequence[Trait],
        dev: Examples,
        settings: Recipe,
        loss_weights: dict[str, float],
    ) -> None:
        super().__init__()
        assert settings.optimizer is not None
        self.network = network
        self.traits = traits
        self.settings, self.optimizer_settings = settings, settings.optimizer
        # The RL callback replaces these two when its phase begins.
        self.loss_weights = loss_weights
        self.further_terms: Callable[[HeadOutput, Batch], Terms] | None = None

        self.register_buffer("top", torch.tensor(network.head.categories) - 1, persistent=False)
        self.means: dict[str, MeanMetric] = {}
        self.dev_prompts = dev.prompts
        # QWK says nothing where the raters gave one score only, whatever the model does.
        self.dev_cells = [
            (prompt, trait)
            for prompt in dev.prompts.unique().tolist()
            for trait in range(len(traits))
            if len(set(dev.labels[dev.prompts == prompt, trait].tolist()) - {MISSING}) > 1
        ]
        scales = (traits[trait].scale for _, trait in self.dev_cells)
        self.dev_kappas = [QuadraticWeightedKappa(s.low, s.high, s.step) for s in scales]
        self.add_module("kappas", nn.ModuleList(self.dev_kappas))  # They follow it to its device.

    @abstractmethod
    def losses(self, output: HeadOutput, labels: Tensor) -> Terms: ...

    def configure_optimizers(self) -> torch.optim.Optimizer:
        settings = self.optimizer_settings
        return torch.optim.Adam(
            (weights for weights in self.parameters() if weights.requires_grad),
            lr=settings.lr,
            weight_decay=settings.weight_decay,
            # In mixed precision, Lightning cannot clip a fused optimiser's gradients.
            fused=self.trainer.precision == "32-true" or None,
        )

    def on_train_epoch_start(self) -> None:
        # An epoch's random state follows from its number, so a resumed run draws the same values.
        entropy = np.random.SeedSequence([self.settings.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        self.means.clear()

    def training_step(self, batch: Batch) -> Tensor:
        output = self.network(batch.inputs)
        terms = self.losses(output, batch.labels.clamp(min=0))
        if self.further_terms is not None:
            terms |= self.further_terms(output, batch)
        # Over the full batch size, so that essays in smaller batches weigh no more than others.
        full_size = self.optimizer_settings.batch_size * len(self.traits) / self.trainer.world_size
        return self._weigh("train", terms, batch).sum() / full_size

    def validation_step(self, batch: Batch) -> None:
        with self.network.predicting():
            output = self.network(batch.inputs)
        self._weigh("dev", self.losses(output, batch.labels.clamp(min=0)), batch)
        scores = Decoder(self.settings.decoding).decode(output, self.traits).score
        labels, prompts = batch.labels.cpu().numpy(), self.dev_prompts[batch.indices.cpu()].numpy()
        for (prompt, trait), kappa in zip(self.dev_cells, self.dev_kappas, strict=True):
            rows = (prompts == prompt) & (labels[:, trait] != MISSING)
            kappa.update(
                scores[rows, trait], self.traits[trait].scale.from_category(labels[rows, trait])
            )

    def on_validation_epoch_end(self) -> None:
        values = {name: mean.compute() for name, mean in self.means.items()}
        kappas = [kappa.compute() for kappa in self.dev_kappas]
        # A small fold's dev essays may all have one score. The loss then chooses the epoch.
        values["dev/qwk"] = torch.stack(kappas or [torch.zeros((), device=self.device)]).mean()
        self.log_dict(values, logger=False)
        for kappa in self.dev_kappas:
            kappa.reset()

    def _weigh(self, part: str, terms: Terms, batch: Batch) -> Tensor:
        """Give the loss of each label that is present. Every term goes into the epoch's means."""
        present = batch.labels != MISSING
        weights = {name: w for name, w in self.loss_weights.items() if w and name in terms}
        nothing = torch.zeros(present.shape, device=self.device)
        loss = sum((weight * terms[name] for name, weight in weights.items()), nothing)
        for name, term in (terms | {"loss": loss}).items():
            if (key := f"{part}/{name}") not in self.means:
                self.means[key] = MeanMetric(nan_strategy="disable").to(self.device)
            self.means[key].update(term.detach()[present])
        return loss.where(present, 0)


class RegressionModule(ScoringModule):
    def losses(self, output: HeadOutput, labels: Tensor) -> Terms:
        assert output.regression is not None
        return {"mse": squared_error(output.regression, labels, self.top)}


class ClassificationModule(ScoringModule):
    def losses(self, output: HeadOutput, labels: Tensor) -> Terms:
        assert output.log_probs is not None
        return {
            "cross_entropy": cross_entropy(output.log_probs, labels),
            "penalty": penalty(output.log_probs, labels, self.top),
        }


class MixedModule(RegressionModule, ClassificationModule):
    def losses(self, output: HeadOutput, labels: Tensor) -> Terms:
        regression = RegressionModule.losses(self, output, labels)
        return regression | ClassificationModule.losses(self, output, labels)


def module_for(head: Head) -> type[ScoringModule]:
    if not head.has_probabilities:
        return RegressionModule
    return MixedModule if head.has_regression else ClassificationModule


def squared_error(position: Tensor, labels: Tensor, top: Tensor) -> Tensor:
    """Square the errors of scores that are scaled to [0, 1]."""
    return (position - labels / top) ** 2


def cross_entropy(log_probs: Tensor, labels: Tensor) -> Tensor:
    return -log_probs.gather(-1, labels[..., None]).squeeze(-1)


def penalty(log_probs: Tensor, labels: Tensor, top: Tensor) -> Tensor:
    """Average QWK's weight for each category's distance from the label, by its probability."""
    categories = torch.arange(log_probs.shape[-1], device=log_probs.device)
    distances = (categories - labels[..., None]) / top[:, None]
    return (log_probs.exp() * distances**2).sum(-1)
