"""The baseline for speed: the dilated LSTM as one would first write it in PyTorch."""

import torch
from torch import Tensor, nn

from aes_lightning.training.settings.schema import Settings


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
