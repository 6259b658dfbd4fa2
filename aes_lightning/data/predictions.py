"""A model's scores beside the raters', for one essay and trait."""

from collections.abc import Mapping
from typing import NamedTuple

NUMBER_COLUMNS = ("human", "raw", "score", "low", "high", "words")


class Prediction(NamedTuple):
    """A row of `predictions.csv`. A missing number is NaN."""

    id: str
    prompt: str
    split: str
    trait: str
    human: float
    raw: float
    score: float
    low: float
    high: float
    flags: str
    """Their names, joined by spaces."""
    words: float
    extras: Mapping[str, str]
    """The raters' and groups' columns."""
