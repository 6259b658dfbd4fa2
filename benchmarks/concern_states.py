"""Fitting the screen on a frozen model's states. The states are cached, as reading them is slow."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from concern_text import Labels
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn

from aes_lightning import cache
from aes_lightning.encoders import Corpus, fit_encoder
from aes_lightning.encoders.pretrained.frozen import Frozen
from aes_lightning.encoders.pretrained.screen import StateScreen, sum_scale, token_spans
from aes_lightning.files import fingerprint
from aes_lightning.training.settings.composition import compose_settings

_SIGNS, _UNITS = 192, 64
_EPOCHS, _BATCH, _RATE = 6, 64, 2e-3

States = NDArray[np.float16]


class StateReader:
    """Reads texts with `hybrid`'s frozen model."""

    def __init__(self, folder: Path) -> None:
        config = compose_settings(["model=hybrid"]).encoder["parts"]["frozen"]
        encoder = fit_encoder(config | {"detector": None}, Corpus(["A trial."]))
        assert isinstance(encoder, Frozen)
        self.encoder, self.folder = encoder, folder / "token-states"

    def tokens(self, text: str) -> tuple[States, NDArray[np.intp]]:
        path = self.folder / f"{fingerprint(text)}.safetensors"
        if (entry := cache.read_entry(path)) is None:
            windows, ends = self.encoder._reader.tokens(text)
            entry = {"states": np.concatenate(windows).astype(np.float16), "ends": ends}
            cache.write_entry(path, entry)
        return entry["states"], entry["ends"]

    def passages(self, texts: Sequence[str]) -> Iterator[States]:
        """Yield the tokens' states for each passage of each text in turn."""
        for text in texts:
            states, ends = self.tokens(text)
            states = states[ends > 0]
            yield from (states[start:end] for start, end in token_spans(text, ends))

    def rate(self, screen: StateScreen, text: str) -> NDArray[np.float32]:
        states, ends = self.tokens(text)
        return screen.rate(text, [states.astype(np.float32)], ends)


class Network(nn.Module):
    """`StateScreen`'s arithmetic, with dropout, on standardised states."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = sample.mean(0), sample.std(0)
        self.tokens = nn.Linear(sample.shape[1], _SIGNS)
        self.passages = nn.Linear(2 * _SIGNS, _UNITS)
        self.output = nn.Linear(_UNITS, 1)

    def forward(self, passages: Sequence[States]) -> Tensor:
        def dropped(values: Tensor, share: float) -> Tensor:
            return nn.functional.dropout(values, share, self.training)

        lengths = torch.tensor(list(map(len, passages)))
        states = torch.from_numpy(np.concatenate(passages)).float() - self.mean
        weight = self.tokens.weight * dropped(1 / self.spread, 0.1)
        signs = nn.functional.linear(states, weight, self.tokens.bias).relu()
        scales = torch.tensor([sum_scale(len(passage)) for passage in passages])[:, None]
        highest = torch.segment_reduce(signs, "max", lengths=lengths, initial=0)
        pooled = torch.cat(
            [highest, torch.segment_reduce(signs, "sum", lengths=lengths) * scales], 1
        )
        return self.output(dropped(self.passages(dropped(pooled, 0.2)).relu(), 0.1))[:, 0]

    @torch.no_grad()
    def chances(self, passages: Sequence[States]) -> NDArray[np.float64]:
        self.eval()
        batches = (passages[start : start + 256] for start in range(0, len(passages), 256))
        return expit(torch.cat(list(map(self, batches))).double().numpy())

    def arrays(self) -> dict[str, NDArray]:
        """Give the weights for states as they come. Only the largest array is in half precision."""
        arrays = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        weight = (arrays["tokens.weight"] / self.spread.numpy()).astype(np.float16)
        bias = arrays["tokens.bias"] - weight.astype(np.float32) @ self.mean.numpy()
        return arrays | {"tokens.weight": weight, "tokens.bias": bias}


def fit_states(
    ours: Sequence[States], labels: Labels, honest: Sequence[States]
) -> dict[str, NDArray]:
    """Learn from each concern in every epoch, and from other passages the likelier if hard."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = Network(torch.from_numpy(np.concatenate(ours[::20])).float())
    holders: dict[int, list[States]] = {}
    for row in np.flatnonzero(labels.concern >= 0).tolist():
        holders.setdefault(labels.concern[row], []).append(ours[row])
    counters = [ours[row] for row in np.flatnonzero(labels.is_counter_example).tolist()]
    real = [*honest, *(ours[row] for row in np.flatnonzero(labels.is_of_essay).tolist())]
    # The shortest passage with a counter-example is the one that has it alone.
    brevity = 1 / np.array([len(passage) + 1 for passage in counters])
    hardness = brevity**2, np.ones(len(real))
    count = len(holders)
    optimizer = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.05)
    steps = _EPOCHS * (4 * count // _BATCH + 1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, steps, pct_start=0.15)
    for epoch in range(_EPOCHS):
        if epoch in (1, _EPOCHS // 2):
            hardness = (network.chances(counters) + 0.1) * brevity, network.chances(real) + 0.01
        rows = [
            min(each, key=len) if rng.random() < 0.6 else each[rng.integers(len(each))]
            for each in holders.values()
        ]
        for others, odds, size in zip((counters, real), hardness, (2 * count, count), strict=True):
            rows += [others[row] for row in rng.choice(len(others), size, p=odds / odds.sum())]
        network.train()
        for batch in torch.from_numpy(rng.permutation(len(rows))).split(_BATCH):
            logits = network([rows[row] for row in batch.tolist()])
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(
                logits, (batch < count).float()
            ).backward()
            optimizer.step()
            schedule.step()
    return network.arrays()
