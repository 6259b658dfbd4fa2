"""Several encoders' vectors, side by side."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
import torch
from pydantic import AfterValidator, Field
from torch import Tensor, nn

from aes_lightning.encoders import checked_config, fit_encoder, rebuild_encoder
from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.encoders.omitting import Floats, Omitting
from aes_lightning.schema import Schema


class Concat(Encoder):
    name = "concat"

    class Settings(Schema):
        parts: dict[str, Annotated[dict[str, Any], AfterValidator(checked_config)]] = Field(
            min_length=1
        )

    def __init__(self, settings: Settings, **parts: Encoder | Mapping[str, Any]) -> None:
        """Each part is a fitted encoder, or what a saved one had as `fitted`."""
        super().__init__(settings)
        self.encoders = {
            key: part if isinstance(part, Encoder) else rebuild_encoder(settings.parts[key], part)
            for key, part in sorted(parts.items())
        }
        self.parts = nn.ModuleDict(self.encoders)
        self.width = sum(encoder.width for encoder in self.encoders.values())

    @classmethod
    def fit(cls, settings: Settings, corpus: Corpus) -> Self:
        return cls(settings, **{k: fit_encoder(part, corpus) for k, part in settings.parts.items()})

    @property
    def fitted(self) -> dict[str, Any]:
        return {key: encoder.fitted for key, encoder in self.encoders.items()}

    def prepare(self, text: str) -> dict[str, Any]:
        return {key: encoder.prepare(text) for key, encoder in self.encoders.items()}

    def prepare_many(self, texts: Sequence[str], corpus: Corpus) -> list[dict[str, Any]]:
        by_part = [corpus.prepare_all(encoder, texts) for encoder in self.encoders.values()]
        return [dict(zip(self.encoders, own, strict=True)) for own in zip(*by_part, strict=True)]

    def prepare_omitting(
        self, pieces: Sequence[str], weights: Floats
    ) -> tuple[dict[str, Any], Floats]:
        """Only where every part can do this."""
        prepared, losses, start = {}, [], 0
        for key, encoder in self.encoders.items():
            assert isinstance(encoder, Omitting)
            prepared[key], own = encoder.prepare_omitting(pieces, weights[start:][: encoder.width])
            losses.append(own)
            start += encoder.width
        return prepared, np.sum(losses, axis=0)

    def collate(self, prepared: Sequence[dict[str, Any]]) -> dict[str, Tensor]:
        return {
            f"{key}.{name}": tensor
            for key, encoder in self.encoders.items()
            for name, tensor in encoder.collate([essay[key] for essay in prepared]).items()
        }

    def length(self, prepared: dict[str, Any]) -> int:
        return max(encoder.length(prepared[key]) for key, encoder in self.encoders.items())

    def forward(self, **inputs: Tensor) -> Tensor:
        of_part: dict[str, dict[str, Tensor]] = {key: {} for key in self.encoders}
        for dotted, tensor in inputs.items():
            key, _, name = dotted.partition(".")
            of_part[key][name] = tensor
        return torch.cat([encoder(**of_part[key]) for key, encoder in self.encoders.items()], -1)


def side_by_side(encoder: Encoder) -> list[Encoder]:
    """The encoders whose columns make up this one's vector, in order."""
    if not isinstance(encoder, Concat):
        return [encoder]
    return [leaf for part in encoder.encoders.values() for leaf in side_by_side(part)]


def prepared_side_by_side(encoder: Encoder, prepared: Any) -> list[Any]:
    """What each of `side_by_side(encoder)` prepared, from what `encoder` did."""
    if not isinstance(encoder, Concat):
        return [prepared]
    parts = encoder.encoders.items()
    return [own for key, part in parts for own in prepared_side_by_side(part, prepared[key])]
