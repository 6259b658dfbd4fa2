"""A pretrained model that says whether a text entails a statement, contradicts it, or neither."""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, log_softmax

from aes_lightning.encoders.pretrained.int8 import Int8Model, weights_in
from aes_lightning.encoders.pretrained.int8_deberta import Int8Deberta, is_deberta_v3
from aes_lightning.encoders.pretrained.loading import (
    COUNTS_FROM_PADDING,
    PretrainedSettings,
    folder_of,
    load_tokenizer,
    read_config,
    read_weights,
    reading_files,
    runs_in_int8,
)
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint

_LABELS = ("entailment", "neutral", "contradiction")
# A fit asks about each answer for its vector, and again for its flags.
_MOST_REMEMBERED = 20_000

Pair = tuple[str, str]
"""A text, and a statement that may follow from it."""


@lru_cache(1)
def entailment_model(settings: PretrainedSettings) -> "Entailment":
    """Load a model once, for all the questions of a quiz. The settings have its exact revision."""
    with reading_files(folder := folder_of(settings, str(settings.revision))):
        return Entailment(settings, folder)


class Entailment:
    def __init__(self, settings: PretrainedSettings, folder: Path) -> None:
        config, tensors = read_config(folder), read_weights(folder)
        self._model: Int8Model
        self._activation: Callable[[NDArray], NDArray]
        labels = {name.lower(): int(row) for row, name in config.get("id2label", {}).items()}
        if labels.keys() != set(_LABELS) or not (is_deberta_v3(config) or _is_roberta(config)):
            raise InputError(
                f"{settings.model} cannot compare an answer with a model answer. That takes a "
                f"DeBERTa-v3 or RoBERTa with the labels {', '.join(_LABELS)}."
            )
        if is_deberta_v3(config):
            self._model, self._activation = Int8Deberta(settings, config, tensors), _gelu
            layers = "pooler.dense", "classifier"
        else:
            self._model, self._activation = Int8Model(settings, config, tensors), np.tanh
            layers = "classifier.dense", "classifier.out_proj"
        weights = weights_in(tensors, settings.model)
        # In float64, so that the order in which a processor adds is lost in rounding to float32.
        self._head = [
            weights(f"{layer}.{part}").astype(np.float64)
            for layer in layers
            for part in ("weight", "bias")
        ]
        self._order = [labels[label] for label in _LABELS]
        self._tokenizer = load_tokenizer(folder)
        self._tokenizer.enable_truncation(settings.window)
        self._known: OrderedDict[str, NDArray[np.float32]] = OrderedDict()
        """The latest rows, by their pairs' hashes, so that no answer's text is kept."""

    def judge(self, pairs: Sequence[Pair]) -> NDArray[np.float32]:
        """Give each pair a row: its log chances of the three labels, and the state behind them."""
        keys = {pair: fingerprint(pair) for pair in pairs}
        found = {p: row for p, key in keys.items() if (row := self._known.get(key)) is not None}
        new = [pair for pair in keys if pair not in found]
        for pair, states in zip(new, self._model.states(list(map(self._ids, new))), strict=True):
            found[pair] = np.append(self._classify(states[0]), states[0])
            self._known[keys[pair]] = found[pair]
            if len(self._known) > _MOST_REMEMBERED:
                self._known.popitem(last=False)
        return np.stack([found[pair] for pair in pairs])

    def _ids(self, pair: Pair) -> list[int]:
        # Half of a surrogate pair is no character, and the tokenizer refuses it.
        texts = (text.encode(errors="replace").decode() for text in pair)
        return list(self._tokenizer.encode(*texts).ids)

    def _classify(self, first_state: NDArray[np.float32]) -> NDArray[np.float32]:
        inner, inner_bias, outer, outer_bias = self._head
        logits = outer @ self._activation(inner @ first_state + inner_bias) + outer_bias
        return log_softmax(logits[self._order]).astype(np.float32)


def _is_roberta(config: Mapping[str, Any]) -> bool:
    """Tell it from BERT, which would need to be told which tokens are of which text."""
    return runs_in_int8(config) and COUNTS_FROM_PADDING[config["model_type"]]


def _gelu(values: NDArray) -> NDArray:
    return values * (1 + erf(values / 2**0.5)) / 2
