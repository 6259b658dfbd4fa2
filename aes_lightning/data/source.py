"""What every `dataset=` option has in common."""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, model_validator

from aes_lightning.data.essays import Dataset
from aes_lightning.files import expand_home
from aes_lightning.schema import Schema


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _without_repeats(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("it names one thing twice")
    return names


Names = Annotated[
    list[str], Field(min_length=1), BeforeValidator(as_list), AfterValidator(_without_repeats)
]
"""One name or a list of them."""

UserPath = Annotated[
    Path,
    BeforeValidator(lambda value: str(value) if isinstance(value, int) else value),
    AfterValidator(expand_home),
]


class Source(Schema):
    """Where essays come from, and how they are divided into training, dev and test."""

    name: str
    folds: UserPath | None = None
    dev_fraction: float = Field(default=0.2, gt=0, lt=1)
    test_fraction: float = Field(default=0.2, gt=0, lt=1)
    split_seed: NonNegativeInt = 0
    """Apart from the run's seed, so that runs with different seeds share their test essays."""

    @model_validator(mode="after")
    def _leaves_training_essays(self) -> Self:
        if self.dev_fraction + self.test_fraction >= 1:
            raise ValueError("dev_fraction and test_fraction leave nothing to train on")
        return self

    @property
    def label(self) -> str:
        """What tables and records call the data."""
        return self.name

    @abstractmethod
    def read(self) -> Dataset: ...
