"""REINFORCE on QWK by packed evaluation (Wang et al., 2018).

An action is a score for one essay, sampled from the classifier's softmax. Its reward is the QWK of
a pack: that essay and other training essays of its prompt, averaged over several packs. The others'
scores are sampled from a table of the model's latest probabilities, so packs cost no forward pass.
"""

import math
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer
from torch import Tensor
from torch.distributions import Categorical

from aes_lightning.heads import MISSING, HeadOutput
from aes_lightning.training.neural.callbacks import BestEpoch, Phase
from aes_lightning.training.neural.datamodule import FILLER, Batch, Examples
from aes_lightning.training.neural.modules import ScoringModule, Terms
from aes_lightning.training.settings.schema import ReinforceSettings

RL = "rl"
NOBODY = -1


def draw_packs(targets: Tensor, prompts: Tensor, packs: int, pack_size: int) -> Tensor:
    """Draw `[targets, packs, pack_size - 1]` other essays of each target's prompt, none twice.

    They come from the whole training set, whose `prompts` are `[essays]`. A batch would not do: its
    essays are of like length, so of like score, and QWK among them is near zero. A prompt with too
    few essays fills its packs with NOBODY.
    """
    rng = np.random.default_rng(int(torch.randint(2**62, ())))
    prompt_of = prompts.numpy()
    essays_of = {p: np.flatnonzero(prompt_of == p) for p in set(prompts[targets].tolist())}
    others = np.full((len(targets), packs, pack_size - 1), NOBODY)
    for target, its_packs in zip(targets.tolist(), others, strict=True):
        essays = essays_of[prompt_of[target]]
        size = min(pack_size, len(essays)) - 1
        for pack in its_packs:
            drawn = rng.choice(len(essays) - 1, size, replace=False)
            pack[:size] = essays[drawn + (essays[drawn] >= target)]  # Steps over the target.
    return torch.from_numpy(others)


def action_rewards(gold: Tensor, others_gold: Tensor, others_given: Tensor, actions: int) -> Tensor:
    """Give the packs' mean QWK for each score open to a target: `[targets, traits, actions]`.

    `gold` is `[targets, traits]`. The others' categories are `[targets, packs, others, traits]`,
    with MISSING gold for those that don't count. For gold scores a and given scores b,

        QWK = 2 (n Σab - Σa Σb) / (n Σa² + n Σb² - 2 Σa Σb),

    so an action adds one term to each of a pack's sums. Integers keep the sums exact.
    """
    counts = others_gold != MISSING
    a, b = others_gold * counts, others_given * counts
    target_a, target_b = gold[:, None, :, None], torch.arange(actions)

    def total(of_others: Tensor, of_target: Tensor | int) -> Tensor:
        """Give `[targets, packs, traits, actions]`, or a shape that broadcasts to it."""
        return of_others.sum(2)[..., None] + of_target

    n = total(counts, 1)
    chance = total(a, target_a) * total(b, target_b)
    agreement = 2 * (n * total(a * b, target_a * target_b) - chance)
    spread = n * (total(a * a, target_a**2) + total(b * b, target_b**2)) - 2 * chance
    # Where QWK is undefined both are zero. The reward is then 0, as for that pack's other actions.
    return (agreement / spread.clamp(min=1)).mean(1)


def reinforce(log_probs: Tensor, rewards: Tensor, settings: ReinforceSettings) -> Terms:
    """Sample actions. The gradient of the term `rl` estimates that of minus the expected reward.

    Both arguments are `[targets, traits, actions]`.
    """
    policy = log_probs.detach().exp()
    action = Categorical(policy, validate_args=False).sample()[..., None]
    reward = rewards.gather(-1, action).squeeze(-1)
    if settings.estimator == "baseline":
        # One essay moves its pack's QWK by about 1 / pack_size. The rest is the others' doing,
        # which adds only noise.
        signal = (reward - (policy * rewards).sum(-1)) * settings.pack_size
    else:
        signal = reward
    return {"rl": -signal * log_probs.gather(-1, action).squeeze(-1), "reward": reward}


class PackedReinforce(BestEpoch):
    """Follows pretraining with an RL phase from its best weights, within the same `fit`."""

    def __init__(
        self,
        max_epochs: int,
        patience: int,
        settings: ReinforceSettings,
        train: Examples,
        watch_loss: bool = False,
    ) -> None:
        super().__init__(max_epochs, patience, watch_loss)
        self.settings = settings
        self.train = train
        self.table = torch.empty(0)
        """The latest `[training essays, traits, categories]` probabilities, on the CPU."""

    def on_phase_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self.phase.name == RL:
            return
        # A new phase has no best epoch, so the pretrained weights cannot pass for its result.
        max_epochs = self.settings.max_epochs or math.ceil(self.phase.max_epochs / 2)
        self.phases.append(Phase(RL, max_epochs, self.settings.patience, self.phase.epochs))
        assert isinstance(module, ScoringModule)
        log_probs = module.network.predict_prepared(self.train.prepared).log_probs
        assert log_probs is not None
        self.table = trainer.strategy.broadcast(log_probs.exp())
        for optimizer in trainer.optimizers:
            # Adam's moments belong to the last epoch's weights, not to those just restored.
            optimizer.state.clear()
            for group in optimizer.param_groups:
                group["lr"] = self.settings.lr

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        if self.phase.name == RL:
            assert isinstance(module, ScoringModule)
            module.loss_weights = self.settings.loss_weights
            module.further_terms = lambda output, batch: self._step(module, output, batch)

    def _step(self, module: ScoringModule, output: HeadOutput, batch: Batch) -> Terms:
        assert output.log_probs is not None
        self._update_table(module, batch.indices, output.log_probs.detach().exp())
        # A filler gets essay 0's packs. It has no labels, so its terms are never counted.
        targets = batch.indices.cpu().clamp(min=0)
        others = draw_packs(
            targets, self.train.prompts, self.settings.packs, self.settings.pack_size
        )
        others_gold = self.train.labels[others].masked_fill(others[..., None] == NOBODY, MISSING)
        others_given = Categorical(self.table[others], validate_args=False).sample()
        gold = self.train.labels[targets].clamp(min=0)
        rewards = action_rewards(gold, others_gold, others_given, self.table.shape[-1])
        return reinforce(output.log_probs, rewards.to(module.device), self.settings)

    def _update_table(self, module: ScoringModule, indices: Tensor, probs: Tensor) -> None:
        """Enter every process's essays, so that all processes hold the same table."""
        gather = module.trainer.strategy.all_gather
        indices = gather(indices).flatten().cpu()
        probs = gather(probs).reshape(-1, *self.table.shape[1:]).cpu()
        self.table[indices[indices != FILLER]] = probs[indices != FILLER]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"table": self.table}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self.table = state_dict["table"]
