"""A linear model's columns that have a name: the points that each is worth, and their norms."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.rubric import Trait
from aes_lightning.encoders import Encoder
from aes_lightning.encoders.composite import prepared_side_by_side, side_by_side
from aes_lightning.encoders.features import MISTAKES, Features, Length
from aes_lightning.encoders.meaning import Meaning
from aes_lightning.encoders.ngrams import CharacterNgrams
from aes_lightning.encoders.pretrained.frozen import Frozen
from aes_lightning.heads import LinearHead
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.explanations import (
    LENGTH,
    OTHER,
    WORDING,
    Level,
    Reward,
    TraitNorms,
    headings,
)
from aes_lightning.scoring.model import Network

# In letters. Where words are not parted by spaces, a whole clause counts as one.
_LONGEST_MEAN_WORD = 8
# What is left of a weight that a fit has set to zero.
_NOISE = 1e-7

# A median of fewer would say little, and could be one student's own count.
_FEWEST_ESSAYS = 4
_MOST_LEVELS = 10
_REST = {
    WORDING: "wording like that of the essays with higher grades",
    OTHER: "something that has no name here",
}


def points_per_unit(network: Network, decoder: Decoder, traits: Sequence[Trait]) -> Floats | None:
    """Return a linear head's `[width, traits]` weights in points, or None for another head."""
    if not isinstance(network.head, LinearHead):
        return None
    low, high = decoder.unclipped(np.outer([0, 1], np.ones(len(traits))), traits)
    return np.ascontiguousarray(network.head.linear.weight.detach().cpu().numpy().T * (high - low))


class NamedColumns:
    """The features' columns, and after them those by which bands of length learn their levels."""

    def __init__(self, network: Network, weights: Floats, features: Features | Length) -> None:
        self._encoder, self.features = network.encoder, features
        self._parts = parts = side_by_side(network.encoder)
        starts = dict(zip(parts, np.cumsum([0, *(part.width for part in parts)]), strict=False))
        columns, usual = [starts[features] + np.arange(features.width)], [np.zeros(features.width)]
        self._of_part: dict[Encoder, NDArray[np.intp]] = {features: np.arange(features.width)}
        for part in parts:
            if isinstance(part, Frozen) and part.bands is not None:
                self._of_part[part] = levels = part.bands.level_columns(part.width)
                columns.append(starts[part] + levels)
                average = part(part.mean[None], part.bands.mean_size, part.mean.new_zeros(1))
                usual.append(average.numpy()[0, levels])
        self.columns = np.concatenate(columns)
        self.of_average_essay = np.concatenate(usual)
        """The columns' values where every measurement is the training essays' mean."""
        self.weights = weights[self.columns]
        self.average_points = self.of_average_essay @ self.weights + sum(
            part.typical_vector() @ weights[starts[part] :][: part.width]
            for part in parts
            if isinstance(part, CharacterNgrams)
        )
        """For each trait, about what all the columns give a typical training essay."""

        self.wordings = headings.measures_in(features.language)
        named = self._meaningful(features)
        self.heading_of = np.array([self._headings(row, named) for row in self.weights.T]).T
        """Each column's heading, as `[columns, traits]`."""
        self.measures = {
            name: [features.measures.index(f) for f in measure.features if f in named]
            for name, measure in headings.MEASURES.items()
            if measure.features[0] in named and (name != "characters" or "root_words" not in named)
        }
        """The columns of each measure that can serve as evidence."""
        rest = [part for part in parts if part is not features]
        is_wording = all(isinstance(part, CharacterNgrams | Frozen | Meaning) for part in rest)
        self.rest = None if not rest else WORDING if is_wording else OTHER
        """The heading of all the other columns, if there are any."""

    @classmethod
    def of(cls, network: Network, decoder: Decoder, traits: Sequence[Trait]) -> Self | None:
        """Find a model's named columns, or return None if it has none."""
        weights, parts = points_per_unit(network, decoder, traits), side_by_side(network.encoder)
        features = next((part for part in parts if isinstance(part, Features | Length)), None)
        return None if weights is None or features is None else cls(network, weights, features)

    def points(self, deviations: Floats, trait: int) -> dict[str, Floats]:
        """Sum the points by heading, from `[essays, columns]` less a typical essay's values."""
        heading_of, points = self.heading_of[:, trait], deviations * self.weights[:, trait]
        present = [name for name in (*headings.HEADINGS, OTHER) if name in heading_of]
        return {name: points[:, heading_of == name].sum(1) for name in present}

    def slopes(self, trait: int) -> dict[str, float]:
        """Return the points that each measure earns as its columns rise together."""
        slopes = {}
        for name, columns in self.measures.items():
            named = [column for column in columns if self.heading_of[column, trait] != OTHER]
            slope = float(self.weights[named, trait].sum())
            if named:
                slopes[name] = slope if abs(slope) > _NOISE else 0
        return slopes

    def measured(self, prepared: Any) -> Floats:
        """Return an essay's features as counted, even beyond the training essays' range."""
        return self._prepared_by(self.features, prepared).double().numpy()

    def values(self, prepared: Sequence[Any]) -> Floats:
        """Return the `[essays, columns]` values, as the head reads them."""
        blocks = []
        for part, columns in self._of_part.items():
            inputs = part.collate([self._prepared_by(part, essay) for essay in prepared])
            blocks.append(part(**inputs).numpy()[:, columns])
        return np.hstack(blocks, dtype=np.float64)

    def _prepared_by(self, part: Encoder, prepared: Any) -> Any:
        return prepared_side_by_side(self._encoder, prepared)[self._parts.index(part)]

    def _headings(self, weights: Floats, named: set[str]) -> list[str]:
        """Give each column its heading. A mistake that the scorer rewards goes under `OTHER`."""
        heading_of = headings.HEADING_OF | {
            name: measure.heading for measure in self.wordings.values() for name in measure.features
        }
        found = []
        for name, weight in zip(self.features.measures, weights, strict=False):
            is_absurd = name in MISTAKES and weight > _NOISE
            found.append(heading_of[name] if name in named and not is_absurd else OTHER)
        return found + [LENGTH] * (len(weights) - len(found))

    @staticmethod
    def _meaningful(features: Features | Length) -> set[str]:
        """Return the features that measure what they are named for, in the essays' language."""
        if isinstance(features, Length) or features.suits_its_essays:
            return set(features.measures)
        if features.mean[features.measures.index("word_length")] > _LONGEST_MEAN_WORD:
            return {"root_characters"}
        return set(features.measures) - headings.ONLY_IN_ENGLISH


def fit_norms(
    named: NamedColumns, values: Floats, human: Floats, raw: Floats
) -> list[TraitNorms] | None:
    """Fit norms from graded essays' named columns, scores, and held-out raw scores or NaN."""
    if np.isnan(human).all(0).any():
        return None
    return [
        _norms_of(named, trait, values, human[:, trait], raw[:, trait])
        for trait in range(human.shape[1])
    ]


def _norms_of(
    named: NamedColumns, trait: int, values: Floats, human: Floats, raw: Floats
) -> TraitNorms:
    is_held_out, is_graded = ~np.isnan(raw), ~np.isnan(human)
    rewards = _rewards(named, trait, values[is_held_out], raw[is_held_out])
    values, human = values[is_graded], human[is_graded]
    scores = np.unique(human)[1:]
    if len(scores) > _MOST_LEVELS:
        scores = np.unique(np.quantile(human, np.arange(1, 10) / 10, method="higher"))
    levels = [
        Level(score=score, medians=_to_six_digits(np.median(values[human >= score], axis=0)))
        for score in scores
        if (human >= score).sum() >= _FEWEST_ESSAYS and score > human.min()
    ]
    means = _to_six_digits(values.mean(0))
    return TraitNorms(base=human.mean(), means=means, levels=levels, rewards=rewards)


def _rewards(named: NamedColumns, trait: int, values: Floats, raw: Floats) -> list[Reward]:
    """Give each heading its covariance with the score as its share, so that they add up to 1."""
    if len(raw) < _FEWEST_ESSAYS or np.ptp(raw) < 1e-6:
        return []
    points, centred = named.points(values - values.mean(0), trait), raw - raw.mean()
    shares = {name: float(gain @ centred / (centred @ centred)) for name, gain in points.items()}
    if named.rest is not None:
        shares[named.rest] = shares.get(named.rest, 0) + 1 - sum(shares.values())
    slopes = named.slopes(trait)
    return [
        Reward(
            heading=name, share=round(share, 4), direction=_direction(name, slopes, named.wordings)
        )
        for name, share in shares.items()
    ]


def _direction(
    heading: str, slopes: dict[str, float], wordings: Mapping[str, headings.Measure]
) -> str:
    slope_of = {wordings[n]: slope for n, slope in slopes.items() if wordings[n].heading == heading}
    strongest = sorted(slope_of, key=lambda measure: -abs(slope_of[measure]))[:2]
    phrases = [
        measure.more if slope_of[measure] > 0 else measure.less
        for measure in strongest
        if abs(slope_of[measure]) > abs(slope_of[strongest[0]]) / 3
    ]
    return _REST.get(heading) or "; ".join(phrases) or "nothing"


def _to_six_digits(values: Floats) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
