"""Fit the detector of errors that ships in the package: `make detector ASAP=FILE`.

    python benchmarks/detector.py ASAP_FILE [--cache-dir DIR]

It learns to find errors that were made up in clean essays. No grade is read, and no essay of the
pools in `pools.py`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import torch
from concern_states import StateReader
from made_up_errors import KINDS, Error, with_errors
from numpy.typing import NDArray
from pools import asap_sets, pool_from
from safetensors.numpy import save_file
from sklearn.metrics import average_precision_score
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, linear, pad

from aes_lightning.encoders.pretrained.detector import REACH, WEIGHTS, ErrorDetector
from aes_lightning.text.languages import ENGLISH, MISSPELT, language_for
from aes_lightning.text.readings import READINGS
from aes_lightning.text.words import sentence_spans

_CLEANEST_SHARE, _LONGEST_SENTENCE = 0.15, 40
_RATES = (0.015, 0.03, 0.06, 0.1, 0.16)
_ENGLISH = language_for(ENGLISH)
_UNITS, _EPOCHS, _TEXTS_AT_ONCE, _LEARNING_RATE = 96, 3, 4, 2e-3
_HELD_OUT_EVERY = 20
# The other kinds teach it what is no error of grammar. Their rates add little to the features.
_GRAMMAR = KINDS.index("grammar")

Labelled = tuple[Tensor, Tensor]
"""A text's `[tokens, size]` states, and its `[tokens, kinds]` errors."""


def looks_clean(sentence: str) -> bool:
    words = _ENGLISH.words(sentence)
    return (
        3 <= len(words) <= _LONGEST_SENTENCE
        and not sentence[0].islower()
        and " i " not in sentence
        and sentence.count("@") <= 1
        and "???" not in sentence
        and min(map(_ENGLISH.zipf, words)) >= MISSPELT
    )


def clean_texts(essays: pd.Series) -> list[str]:
    """Give the clean sentences of the essays that have the greatest share of them."""
    found = []
    for essay in essays:
        text = READINGS["prose"](essay).text
        sentences = [text[start:end] for start, end in sentence_spans(text)]
        clean = " ".join(filter(looks_clean, sentences))
        # With some length added, since a few lines may be clean by luck.
        found.append((len(clean) / (len(text) + 200), clean))
    return [text for _, text in sorted(found, reverse=True)[: int(_CLEANEST_SHARE * len(found))]]


def examples(asap: Path) -> Iterator[tuple[str, list[Error]]]:
    random = Random(0)
    for essays in asap_sets(asap).values():
        for text in clean_texts(essays["text"][~essays["text"].isin(pool_from(essays)["text"])]):
            yield with_errors(text, random.choice(_RATES), random)


def labelled(reader: StateReader, text: str, errors: list[Error]) -> Labelled:
    states, ends = reader.tokens(text)
    states, ends = states[ends > 0], ends[ends > 0]
    labels = np.zeros((len(ends), len(KINDS)), np.float32)
    for start, end, kind in errors:
        labels[(start < ends) & (ends <= end), KINDS.index(kind)] = 1
    return torch.from_numpy(states), torch.from_numpy(labels)


def joined(texts: list[Labelled]) -> Labelled:
    states, labels = zip(*texts, strict=True)
    return torch.cat(states).float(), torch.cat(labels)


class Network(nn.Module):
    """`ErrorDetector`'s arithmetic for each kind, with dropout, on standardised states."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = sample.mean(0), sample.std(0)
        self.tokens = nn.Linear(sample.shape[1], REACH * _UNITS)
        self.output = nn.Linear(_UNITS, len(KINDS))
        nn.init.constant_(self.output.bias, -3)

    def forward(self, states: Tensor) -> Tensor:
        weight = self.tokens.weight * dropout(1 / self.spread, 0.1)
        before, own, after = linear(states - self.mean, weight, self.tokens.bias).chunk(REACH, 1)
        hidden = own + pad(before[:-1], (0, 0, 1, 0)) + pad(after[1:], (0, 0, 0, 1))
        return self.output(dropout(hidden.relu(), 0.1))

    @torch.no_grad()
    def arrays(self) -> dict[str, NDArray]:
        """Give the weights for grammar, on states as they come."""
        weights = (self.tokens.weight / self.spread).half()
        tensors = {
            "token_weights": weights,
            "token_biases": self.tokens.bias - weights.float() @ self.mean,
            "output_weights": self.output.weight[_GRAMMAR],
            "output_bias": self.output.bias[_GRAMMAR, None],
        }
        return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}


def fit_detector(texts: list[Labelled]) -> dict[str, NDArray]:
    torch.manual_seed(0)
    rng, batches = np.random.default_rng(0), len(texts) // _TEXTS_AT_ONCE
    network = Network(joined(texts[::10])[0])
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=0.1)
    steps = _EPOCHS * batches
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, steps, pct_start=0.1)
    for _ in range(_EPOCHS):
        for rows in np.array_split(rng.permutation(len(texts)), batches):
            states, labels = joined([texts[row] for row in rows])
            optimizer.zero_grad()
            binary_cross_entropy_with_logits(network(states), labels, reduction="sum").backward()
            optimizer.step()
            schedule.step()
    return network.arrays()


def main(asap: Path, cache: Path) -> None:
    reader = StateReader(cache)
    texts = [labelled(reader, *example) for example in examples(asap)]
    arrays = fit_detector([text for row, text in enumerate(texts) if row % _HELD_OUT_EVERY])
    made_for = {"revision": reader.encoder.revision, "layers": str(reader.encoder.source.layers)}
    save_file(arrays, WEIGHTS, made_for)
    WEIGHTS.chmod(0o644)

    states, labels = joined(texts[::_HELD_OUT_EVERY])
    chances = ErrorDetector.of(arrays, 1).chances([states.numpy()], np.ones(len(states), np.intp))
    is_wrong = labels[:, _GRAMMAR].numpy()
    print(
        f"{len(texts)} texts. In those held out, {is_wrong.mean():.1%} of tokens have a made-up "
        f"error of grammar, found with an average precision of "
        f"{average_precision_score(is_wrong, chances):.3f}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("asap", type=Path)
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    chosen = parser.parse_args()
    main(chosen.asap, chosen.cache_dir)
