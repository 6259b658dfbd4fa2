"""Corpora that other packages add. Each gives a table, which is read as a file's would be."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import ConfigDict, model_validator

from aes_lightning.core.rubric import Question
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.memory import table_of_frame
from aes_lightning.intake.sources import TableSource
from aes_lightning.io.rows import Table
from aes_lightning.registry import Named, Registry, Schema

if TYPE_CHECKING:
    import pandas as pd


class EssayCorpus(Named, ABC):
    """A set of graded essays that is stored in some way of its own.

    Its YAML file has its `name`, the keys of its `Settings`, and any keys of `dataset=table`, which
    say what each column is.

    Parameters
    ----------
    settings
        An instance of the class's `Settings`.

    Examples
    --------
    >>> import pandas as pd
    >>> class JsonLines(EssayCorpus):
    ...     name = "json_lines"
    ...
    ...     def read(self, path):
    ...         return pd.read_json(path, lines=True)
    """

    _kind = "corpus"
    Settings: ClassVar[type[Schema]] = Schema

    def __init__(self, settings: Schema) -> None:
        self.settings = settings

    @abstractmethod
    def read(self, path: Path | None) -> "pd.DataFrame":
        """Give a row for each essay. `path` is the value of `dataset.path`."""


CORPORA = Registry("corpus", EssayCorpus, {})


class PluginSource(TableSource):
    model_config = ConfigDict(extra="allow")

    name: str  # type: ignore[assignment]

    @model_validator(mode="after")
    def _has_its_own_keys(self) -> Self:
        self._corpus()
        return self

    def read(self, table: Table | None = None, asked: Question | None = None) -> Dataset:
        return super().read(table_of_frame(self._corpus().read(self.path), self.name), asked)

    def _corpus(self) -> EssayCorpus:
        kind = CORPORA[self.name]
        corpus: EssayCorpus = kind(kind.Settings(**self.model_extra or {}))
        return corpus
