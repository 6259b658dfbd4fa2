"""A frozen model run by transformers in fp32, on the CPU or a GPU."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# On a CPU, one window at a time is as quick, and a vector then depends on no other essay's bits.
WINDOWS_AT_ONCE = {"cpu": 1, "cuda": 64, "mps": 16}


class FloatModel:
    def __init__(self, model: Any, tokenizer: Any, device: str) -> None:
        """A GPU gets a copy, since the model may be part of a network that stays on the CPU."""
        self.model = model if device == "cpu" else copy.deepcopy(model).to(device)
        self.tokenizer = tokenizer

    def states(self, windows: Sequence[list[int]]) -> Iterator[NDArray[np.float32]]:
        """Each window's `[tokens, width]` states in the last layer."""
        size = WINDOWS_AT_ONCE[self.model.device.type]
        for start in range(0, len(windows), size):
            yield from self._of_batch(windows[start : start + size])

    def _of_batch(self, windows: Sequence[list[int]]) -> list[NDArray[np.float32]]:
        model, lengths = self.model.eval(), torch.tensor(list(map(len, windows)))
        padding = getattr(model.config, "pad_token_id", None) or 0
        ids = nn.utils.rnn.pad_sequence(list(map(torch.tensor, windows)), True, padding)
        is_real = torch.arange(ids.shape[1]) < lengths[:, None]
        mask = None if is_real.all() else is_real.long().to(model.device)
        with torch.autocast(model.device.type, enabled=False):
            states = model(ids.to(model.device), attention_mask=mask).last_hidden_state
        return [own[:length] for own, length in zip(states.cpu().numpy(), lengths, strict=True)]


def freeze(model: nn.Module) -> nn.Module:
    """Its linear layers run in oneDNN, which on an AMD processor nearly halves their time."""
    if torch.backends.mkldnn.is_available():
        for layer in (module for module in model.modules() if isinstance(module, nn.Linear)):
            layer.register_forward_pre_hook(_to_onednn)
            layer.register_forward_hook(_from_onednn)
    return model.requires_grad_(False)


def _to_onednn(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].to_mkldnn() if inputs[0].is_cpu else inputs[0]


def _from_onednn(_: nn.Module, __: tuple[Tensor], output: Tensor) -> Tensor:
    return output.to_dense()
