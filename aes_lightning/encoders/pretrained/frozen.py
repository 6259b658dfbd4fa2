"""A pretrained transformer that is not trained: one layer's mean state over the whole essay."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from pydantic import PositiveFloat
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.encoders.cache import read_entry, write_entry
from aes_lightning.encoders.omitting import Floats, owners_of
from aes_lightning.encoders.pretrained.length_bands import BANDS, LengthBands, size_of
from aes_lightning.encoders.pretrained.loading import (
    PretrainedSettings,
    blueprint_of,
    exact_revision,
    from_blueprint,
    load_pretrained,
    window_encodings,
)
from aes_lightning.files import fingerprint

log = logging.getLogger(__name__)

# Raise it with any change to `_read`, or old caches will be used.
_RECIPE = 1


class Frozen(Encoder):
    name = "frozen"

    class Settings(PretrainedSettings):
        weight: PositiveFloat
        """The length of a typical essay's vector. An n-gram vector's is 1."""
        by_length: bool = False
        """Whether essays of different lengths get different weights."""
        copy_in: bool = False
        """Whether the scorer holds the model itself, and not only its name and revision."""

    mean: Tensor
    factor: Tensor

    def __init__(
        self, settings: Settings, revision: str, size: int, blueprint: dict[str, Any] | None = None
    ) -> None:
        super().__init__(settings)
        self.source = settings
        self.revision = revision
        self.bands = LengthBands(settings.weight) if settings.by_length else None
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("factor", torch.zeros(size))
        self.width = self._width_for(size)
        self.blueprint = blueprint
        if blueprint is not None:
            self._reader = from_blueprint(blueprint)
            self.model = _frozen(self._reader[0])

    def _width_for(self, size: int) -> int:
        return size if self.bands is None else BANDS * (size + 1)

    @classmethod
    def fit(cls, settings: Settings, corpus: Corpus) -> Self:
        encoder = cls(settings, exact_revision(settings), 0)
        if settings.copy_in:
            encoder.model, encoder.blueprint = encoder._reader[0], blueprint_of(*encoder._reader)
        console = Console(stderr=True)
        texts = track(corpus.texts, "Reading", console=console, disable=not console.is_terminal)
        states, sizes = encoder.collate([corpus.prepare(encoder, t) for t in texts]).values()
        spread = states.std(0, correction=0).clamp(min=1e-4)
        encoder.width, encoder.mean = encoder._width_for(states.shape[1]), states.mean(0)
        encoder.factor = settings.weight / len(spread) ** 0.5 / spread
        if encoder.bands is not None:
            encoder.bands.fit(sizes)
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        return {"revision": self.revision, "size": len(self.mean), "blueprint": self.blueprint}

    @property
    def identity(self) -> dict[str, Any]:
        """The revision names the weights, wherever they are kept."""
        return super().identity | {"model": None, "copy_in": None, "revision": self.revision}

    def column_keys(self) -> Tensor:
        """Bands of length mean other lengths in another fit, so they share their keys."""
        bands = 1 if self.bands is None else BANDS
        return torch.arange(self.width // bands).repeat(bands)

    def prepare(self, text: str) -> tuple[Tensor, float]:
        return self._read(text), size_of(text)

    def prepare_in_training(self, text: str, corpus: Corpus) -> tuple[Tensor, float]:
        if corpus.cache is None:
            return self.prepare(text)
        key = fingerprint([_RECIPE, self.revision, self.source.layers, self.source.window])
        path = corpus.cache / f"frozen-{key}" / f"{fingerprint(text)}.safetensors"
        if "states" in (entry := read_entry(path) or {}):
            return torch.tensor(entry["states"]), size_of(text)
        if "_reader" not in vars(self):
            log.info(f"Reading the essays with {self.source.model}. The vectors are cached.")
        states = self._read(text)
        write_entry(path, {"states": states.numpy()})
        return states, size_of(text)

    def prepare_omitting(
        self, pieces: Sequence[str], weights: Floats
    ) -> tuple[tuple[Tensor, float], Floats]:
        """The other tokens keep the states that they have in the whole essay."""
        text = "".join(pieces)
        windows = window_encodings(self._reader[1], text, self.source.window)
        states = self._states(windows)
        # Special tokens end at 0, and go to a row that is no piece's.
        ends = np.array([end for window in windows for _, end in window.offsets or [(0, 0)]])
        rows = torch.from_numpy(owners_of(ends, [1, *map(len, pieces)]))
        tokens = torch.cat(states).cpu()
        own = torch.zeros(len(pieces) + 1, tokens.shape[1]).index_add(0, rows, tokens)[1:]
        left = len(tokens) - torch.bincount(rows, minlength=len(pieces) + 1)[1:, None]
        whole, size = _mean(states), size_of(text)
        means = torch.cat([whole[None], (tokens.sum(0) - own) / left.clamp(min=1)])
        sizes = [size, *(max(size**2 - size_of(piece) ** 2, 0) ** 0.5 for piece in pieces)]
        products = self(means, torch.tensor(sizes)).numpy() @ weights
        return (whole, size), products[0] - products[1:]

    def collate(self, prepared: Sequence[tuple[Tensor, float]]) -> dict[str, Tensor]:
        states, sizes = zip(*prepared, strict=True)
        return {"states": torch.stack(states), "sizes": torch.tensor(sizes)}

    def forward(self, states: Tensor, sizes: Tensor) -> Tensor:
        vectors = (states - self.mean) * self.factor
        return vectors if self.bands is None else self.bands(vectors, sizes)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy leaves out a model that can be loaded again by its name."""
        state = super().__getstate__()
        return state if self.blueprint else {k: x for k, x in state.items() if k != "_reader"}

    @cached_property
    def _reader(self) -> tuple[Any, Any]:
        """Loaded only for an essay that is not cached, and kept out of the state dict."""
        model, tokenizer = load_pretrained(self.source, self.revision)
        return _frozen(model), tokenizer

    def _read(self, text: str) -> Tensor:
        return _mean(self._states(window_encodings(self._reader[1], text, self.source.window)))

    def _states(self, windows: Sequence[Any]) -> list[Tensor]:
        """One window at a time, so that an essay's vector depends on no other essay."""
        model = self._reader[0].eval()
        ids = (torch.tensor([window.ids or [0]], device=model.device) for window in windows)
        with torch.autocast(model.device.type, enabled=False):
            return [model(own).last_hidden_state[0] for own in ids]


def _mean(states: Sequence[Tensor]) -> Tensor:
    return torch.stack([own.sum(0) for own in states]).sum(0).cpu() / sum(map(len, states))


def _frozen(model: nn.Module) -> nn.Module:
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
