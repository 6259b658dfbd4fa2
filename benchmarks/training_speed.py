"""Training speed of the dilated LSTM, beside the same model in plain PyTorch.

    make bench ARGS="dataset=asap dataset.path=FILE prompt=1"

The arguments are a training run's. With none, it takes set 1 of the ASAP file under
`$AES_TEST_DATA` if that is there, and otherwise the built-in sample. Only real tokens count, never
padding. Each contender has a fresh process, so that none inherits another's allocator settings.
"""

import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from torch import Tensor, nn

from aes_lightning.cli.config import compose_settings
from aes_lightning.data.task import load_task
from aes_lightning.training.datamodule import Batch, EssayData
from aes_lightning.training.machine import choose_accelerator, choose_precision, tune_allocator
from aes_lightning.training.modules import ScoringModule
from aes_lightning.training.neural import build_module, build_trainer, ignoring_advice
from aes_lightning.training.settings import Settings

# Random batches are all alike, so a dozen give the rate. Buckets differ, and get a whole epoch.
BASELINE_BATCHES = 12


class PlainDilatedLSTM(nn.Module):
    """Stock bidirectional LSTMs on a padded batch.

    The backward direction wrongly starts in the padding. That favours the baseline: the stock way
    to get it right, packed sequences, is far slower on a CPU.
    """

    def __init__(self, words: int, categories: int, settings: Settings) -> None:
        super().__init__()
        assert settings.embedding is not None
        size, hidden = settings.embedding.size, settings.encoder["hidden"]
        self.skips = settings.encoder["skips"]
        self.embedding = nn.Embedding(words, size)
        self.dropout = nn.Dropout(settings.encoder["dropout"])
        self.layers = nn.ModuleList(
            nn.LSTM(2 * hidden if depth else size, hidden, bidirectional=True)
            for depth in range(len(self.skips))
        )
        self.head = nn.Linear(2 * hidden * len(self.skips), categories)

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        steps, essays = tokens.shape
        real = (torch.arange(steps, device=tokens.device)[:, None] < lengths)[..., None]
        states, means = self.dropout(self.embedding(tokens)), []
        for skip, lstm in zip(self.skips, self.layers, strict=True):
            states = lstm(states.view(steps // skip, skip * essays, -1))[0].view(steps, essays, -1)
            means.append((states * real).sum(0) / lengths[:, None])
        return self.head(self.dropout(torch.cat(means, -1)))


class Stopwatch(Callback):
    """Tokens a second from the end of the first batch, which warms up, to the end of the epoch."""

    def __init__(self) -> None:
        self.ends: list[float] = []
        self.tokens: list[int] = []

    def lap(self, batch: Batch) -> None:
        if torch.accelerator.is_available():
            torch.accelerator.synchronize()
        self.tokens.append(int(batch.inputs["lengths"].sum()))
        self.ends.append(time.perf_counter())

    def on_train_batch_end(
        self, trainer: Trainer, module: Any, loss: Any, batch: Batch, index: int
    ) -> None:
        self.lap(batch)

    @property
    def rate(self) -> float:
        return sum(self.tokens[1:]) / (self.ends[-1] - self.ends[0])


def _build(settings: Settings) -> tuple[ScoringModule, EssayData]:
    return build_module(settings, load_task(settings.dataset, settings.prompt, settings.fold))


def baseline(settings: Settings) -> float:
    module, data = _build(settings)
    device = choose_accelerator(settings.trainer)
    words = len(module.network.encoder.fitted["words"]) + 1
    model = PlainDilatedLSTM(words, module.network.head.categories[0], settings).to(device)
    optimizer = torch.optim.Adam(model.parameters())
    rng, watch = np.random.default_rng(0), Stopwatch()
    for _ in range(1 + BASELINE_BATCHES):
        drawn = rng.choice(len(data.train.lengths), data.settings.batch_size, replace=False)
        batch = data.train[drawn.tolist()]
        logits = model(**{name: x.to(device) for name, x in batch.inputs.items()})
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, batch.labels[:, 0].to(device)).backward()
        optimizer.step()
        watch.lap(batch)
    return watch.rate


def ours(settings: Settings) -> float:
    tune_allocator()
    watch = Stopwatch()
    trainer = build_trainer(settings, [watch])
    trainer.fit_loop.max_epochs, trainer.limit_val_batches = 1, 0
    with ignoring_advice():
        trainer.fit(*_build(settings))
    return watch.rate


def _measure(contender: Callable[[Settings], float], settings: Settings) -> tuple[float, float]:
    rate = contender(settings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return rate, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main(arguments: list[str]) -> None:
    asap = Path(os.environ.get("AES_TEST_DATA", "../shared"), "data/asap/training_set_rel3.tsv")
    if not arguments and asap.is_file():
        arguments = ["dataset=asap", f"dataset.path={asap}", "prompt=1"]
    settings = compose_settings(["model=penalty_dilated", *arguments])
    contenders = [("plain PyTorch, fp32", baseline, settings)]
    for precision in dict.fromkeys(["32-true", choose_precision(settings.trainer)]):
        trainer = settings.trainer.model_copy(update={"precision": precision})
        in_precision = settings.model_copy(update={"trainer": trainer})
        contenders.append((f"aes_lightning, {precision}", ours, in_precision))

    print(f"{' '.join(arguments) or 'dataset=sample'} on {choose_accelerator(settings.trainer)}")
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")
    print(f"{'':28}{'tokens/s':>10}{'ratio':>8}{'peak GB':>9}")
    rates = []
    for name, contender, its_settings in contenders:
        if contender is ours:
            tune_allocator()  # Its part in the environment must be there when the process starts.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            rate, peak = pool.apply(_measure, (contender, its_settings))
        rates.append(rate)
        print(f"{name:28}{rate:10,.0f}{rate / rates[0]:8.2f}{peak:9.1f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
