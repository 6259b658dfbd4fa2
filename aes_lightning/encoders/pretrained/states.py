"""Running a frozen model over an essay's windows, in fp32 or int8, for its tokens' states."""

import copy
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal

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
Tokens = tuple[list[States], NDArray[np.intp]]

# Essays read at a time: enough to keep every thread or a GPU busy, few enough to bound memory.
_ESSAYS_AT_ONCE = 128

# On a CPU, one window at a time is as quick, and a vector then depends on no other essay's bits.
WINDOWS_AT_ONCE = {"cpu": 1, "cuda": 64, "mps": 16}


class StateReader:
    """A frozen model's states for essays, whichever way the model is run."""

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
        if precision == "int8":
            self._model, self._tokenizer = _in_int8(settings, revision, held)
        else:
            model, self._tokenizer = held or load_pretrained(settings, revision)
            self._model = FloatModel(model if held else freeze(model), choose_device(device))

    def read(self, texts: Sequence[str]) -> Iterator[Tokens]:
        """Yield what `tokens` gives for each essay, as soon as it is known."""
        for start in range(0, len(texts), _ESSAYS_AT_ONCE):
            essays = [self._windows(text) for text in texts[start : start + _ESSAYS_AT_ONCE]]
            states = self._model.states([w.ids or [0] for windows in essays for w in windows])
            for windows in essays:
                ends = [end for window in windows for _, end in window.offsets or [(0, 0)]]
                yield list(islice(states, len(windows))), np.array(ends)

    def tokens(self, text: str) -> Tokens:
        """Return each window's states, and where each token ends. Special tokens end at 0."""
        [tokens] = self.read([text])
        return tokens

    def _windows(self, text: str) -> list[Any]:
        return window_encodings(self._tokenizer, text, self._window)


class FloatModel:
    def __init__(self, model: Any, device: str) -> None:
        """Give a GPU a copy, since the model may be part of a network that stays on the CPU."""
        self.model = model if device == "cpu" else copy.deepcopy(model).to(device)

    def states(self, windows: Sequence[list[int]]) -> Iterator[States]:
        """Yield each window's `[tokens, width]` states in the last layer."""
        size = WINDOWS_AT_ONCE[self.model.device.type]
        for start in range(0, len(windows), size):
            yield from self._of_batch(windows[start : start + size])

    def _of_batch(self, windows: Sequence[list[int]]) -> list[States]:
        model, lengths = self.model.eval(), torch.tensor(list(map(len, windows)))
        padding = getattr(model.config, "pad_token_id", None) or 0
        rows = list(map(torch.tensor, windows))
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        is_real = torch.arange(ids.shape[1]) < lengths[:, None]
        mask = None if is_real.all() else is_real.long().to(model.device)
        with torch.autocast(model.device.type, enabled=False):
            states = model(ids.to(model.device), attention_mask=mask).last_hidden_state
        return [row[:length] for row, length in zip(states.cpu().numpy(), lengths, strict=True)]


def arithmetic_of(precision: str) -> str | None:
    """Name the way in which this computer rounds in int8. In fp32, rounding shows in no score."""
    if precision != "int8":
        return None
    require_extra("onnx", "onnxruntime")
    from aes_lightning.encoders.pretrained.int8 import arithmetic

    return arithmetic()


def mean_of(windows: Sequence[States]) -> States:
    sums = np.sum([states.sum(0, dtype=np.float64) for states in windows], axis=0)
    return (sums / sum(map(len, windows))).astype(np.float32)


def _in_int8(
    settings: PretrainedSettings, revision: str, held: tuple[Any, Any] | None
) -> tuple[Any, Any]:
    """Give the model in int8, and its tokenizer."""
    require_extra("onnx", "onnxruntime")
    from aes_lightning.encoders.pretrained.int8 import Int8Model

    if held is not None:
        model, tokenizer = held
        return Int8Model(settings, model.config.to_dict(), model.state_dict()), tokenizer
    folder = folder_of(settings, revision)
    with reading_files(folder):
        config, weights = read_config(folder), read_weights(folder)
        tokenizer = load_tokenizer(folder)
        return Int8Model(settings, config, weights), tokenizer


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
