"""A frozen model's states for essays, whichever way the model is run."""

import copy
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from aes_lightning.devices import DeviceChoice, choose_device
from aes_lightning.encoders.pretrained.loading import (
    PretrainedSettings,
    folder_of,
    load_pretrained,
    load_tokenizer,
    read_config,
    read_weights,
    reading_files,
    require_extra,
    window_encodings,
)

Precision = Literal["fp32", "int8"]
States = NDArray[np.float32]

# Essays read at a time: enough to keep every thread or a GPU busy, few enough to bound memory.
_ESSAYS_AT_ONCE = 128

# On a CPU, one window at a time is as quick, and a vector then depends on no other essay's bits.
WINDOWS_AT_ONCE = {"cpu": 1, "cuda": 64, "mps": 16}


class Model(Protocol):
    tokenizer: Any

    def states(self, windows: Sequence[list[int]]) -> Iterator[States]: ...


class Reader:
    def __init__(
        self,
        settings: PretrainedSettings,
        revision: str,
        precision: Precision,
        device: DeviceChoice,
        held: tuple[Any, Any] | None,
    ) -> None:
        """Load the model, unless `held` gives a scorer's own copy of it and its tokenizer."""
        self._window = settings.window
        self._model: Model
        if precision == "int8":
            self._model = _in_int8(settings, revision, held)
        elif held is not None:
            self._model = FloatModel(*held, choose_device(device))
        else:
            model, tokenizer = load_pretrained(settings, revision)
            self._model = FloatModel(freeze(model), tokenizer, choose_device(device))

    def means(self, texts: Sequence[str]) -> Iterator[States]:
        """Yield each essay's mean state, as soon as it is known."""
        for start in range(0, len(texts), _ESSAYS_AT_ONCE):
            essays = [self._windows(text) for text in texts[start : start + _ESSAYS_AT_ONCE]]
            states = self._model.states([w.ids or [0] for windows in essays for w in windows])
            for windows in essays:
                yield mean_of(list(islice(states, len(windows))))

    def tokens(self, text: str) -> tuple[list[States], NDArray[np.intp]]:
        """Return each window's states, and where each token ends. Special tokens end at 0."""
        windows = self._windows(text)
        ends = [end for window in windows for _, end in window.offsets or [(0, 0)]]
        return list(self._model.states([w.ids or [0] for w in windows])), np.array(ends)

    def _windows(self, text: str) -> list[Any]:
        return window_encodings(self._model.tokenizer, text, self._window)


class FloatModel:
    def __init__(self, model: Any, tokenizer: Any, device: str) -> None:
        """Give a GPU a copy, since the model may be part of a network that stays on the CPU."""
        self.model = model if device == "cpu" else copy.deepcopy(model).to(device)
        self.tokenizer = tokenizer

    def states(self, windows: Sequence[list[int]]) -> Iterator[States]:
        """Yield each window's `[tokens, width]` states in the last layer."""
        size = WINDOWS_AT_ONCE[self.model.device.type]
        for start in range(0, len(windows), size):
            yield from self._of_batch(windows[start : start + size])

    def _of_batch(self, windows: Sequence[list[int]]) -> list[States]:
        model, lengths = self.model.eval(), torch.tensor(list(map(len, windows)))
        padding = getattr(model.config, "pad_token_id", None) or 0
        ids = nn.utils.rnn.pad_sequence(list(map(torch.tensor, windows)), True, padding)
        is_real = torch.arange(ids.shape[1]) < lengths[:, None]
        mask = None if is_real.all() else is_real.long().to(model.device)
        with torch.autocast(model.device.type, enabled=False):
            states = model(ids.to(model.device), attention_mask=mask).last_hidden_state
        return [row[:length] for row, length in zip(states.cpu().numpy(), lengths, strict=True)]


def mean_of(windows: Sequence[States]) -> States:
    sums = np.sum([states.sum(0, dtype=np.float64) for states in windows], axis=0)
    return (sums / sum(map(len, windows))).astype(np.float32)


def _in_int8(settings: PretrainedSettings, revision: str, held: tuple[Any, Any] | None) -> Model:
    require_extra("onnx", "onnxruntime")
    from aes_lightning.encoders.pretrained.int8 import Int8Model

    if held is not None:
        model, tokenizer = held
        return Int8Model(settings, model.config.to_dict(), model.state_dict(), tokenizer)
    folder = folder_of(settings, revision)
    with reading_files(folder):
        return Int8Model(
            settings, read_config(folder), read_weights(folder), load_tokenizer(folder)
        )


def freeze(model: nn.Module) -> nn.Module:
    """Freeze a model, and run its linear layers in oneDNN: on AMD that nearly halves their time."""
    if torch.backends.mkldnn.is_available():
        for layer in (module for module in model.modules() if isinstance(module, nn.Linear)):
            layer.register_forward_pre_hook(_to_onednn)
            layer.register_forward_hook(_from_onednn)
    return model.requires_grad_(False)


def _to_onednn(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].to_mkldnn() if inputs[0].is_cpu else inputs[0]


def _from_onednn(_: nn.Module, __: tuple[Tensor], output: Tensor) -> Tensor:
    return output.to_dense()
