"""What each sentence adds to its essay's score, beyond an average stretch of that essay."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from aes_lightning.encoders.composite.concat import side_by_side
from aes_lightning.encoders.omitting import Floats, Omitting
from aes_lightning.scale import Trait
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.explanations.named_columns import points_per_unit
from aes_lightning.scoring.network import Network
from aes_lightning.text.sentences import Span, sentence_spans

# Past these, neighbouring sentences are judged together, which bounds an essay's time and memory.
_MOST_SPANS = 200
_MOST_CHARACTERS_READ_AGAIN = 1_000_000


class SentenceJudge:
    def __init__(self, network: Network, decoder: Decoder, traits: Sequence[Trait]) -> None:
        self.network, self.decoder, self.traits = network, decoder, traits
        in_one_reading = all(isinstance(part, Omitting) for part in side_by_side(network.encoder))
        self._weights = points_per_unit(network, decoder, traits) if in_one_reading else None

    @property
    def by_omission(self) -> bool:
        """Whether an essay must be scored again without each sentence."""
        return self._weights is None

    def read(self, text: str) -> tuple[Any, list[Span], Floats]:
        """The prepared essay, its sentences, and their `[sentences, traits]` points."""
        encoder, spans = self.network.encoder, self._spans(text)
        if len(spans) < 2:
            return encoder.prepare(text), spans, np.zeros((len(spans), len(self.traits)))
        cuts = [0, *(start for start, _ in spans[1:]), len(text)]
        if self._weights is None:
            prepared = encoder.prepare(text)
            rests = [encoder.prepare((text[:a] + text[b:]).strip()) for a, b in pairwise(cuts)]
            positions = self.network.predict([prepared, *rests]).position.numpy()
            raws = self.decoder.unclipped(positions, self.traits)
            losses = raws[0] - raws[1:]
        else:
            pieces = [text[start:end] for start, end in pairwise(cuts)]
            prepared, losses = encoder.prepare_omitting(pieces, self._weights)  # type: ignore[operator]
        # Any sentence makes its essay longer, and that is not what sets it apart.
        return prepared, spans, losses - np.outer(np.diff(cuts) / len(text), losses.sum(0))

    def _spans(self, text: str) -> list[Span]:
        spans, most = sentence_spans(text), _MOST_SPANS
        if self.by_omission:
            most = min(most, max(_MOST_CHARACTERS_READ_AGAIN // (len(text) + 1), 2))
        step = max(math.ceil(len(spans) / most), 1)
        groups = (spans[first : first + step] for first in range(0, len(spans), step))
        return [(group[0][0], group[-1][1]) for group in groups]
