"""How far an answer says what the model answers and the marking points say."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat, TypeAdapter
from rich.console import Console
from rich.progress import track
from torch import Tensor

from aes_lightning.cache import read_entry, write_entry
from aes_lightning.core.results import FoundPoint
from aes_lightning.core.rubric import Question
from aes_lightning.encoders.base import Comparison, Corpus, Encoder
from aes_lightning.encoders.pretrained.frozen import arithmetic_of
from aes_lightning.encoders.pretrained.loading import (
    PretrainedSettings,
    exact_revision,
    folder_of,
    require_extra,
)
from aes_lightning.encoders.statements import Answer, Match, Statements
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.metrics.agreement import Floats
from aes_lightning.registry import Schema
from aes_lightning.text.languages import ENGLISH, language_for

if TYPE_CHECKING:
    from aes_lightning.encoders.pretrained.entailment import Pair

log = logging.getLogger(__name__)

_ANSWERS_AT_ONCE = 16
_ENTAILS, _CONTRADICTS = 0, 2


class EntailmentSettings(PretrainedSettings):
    language: str | None = ENGLISH
    """The one language that the model reads. None is any."""


class MeaningSettings(Schema):
    entailment: EntailmentSettings | None = None
    weight: PositiveFloat

    def entailment_in(self, language: str) -> EntailmentSettings | None:
        """Give the entailment model, if there is one that reads this language."""
        source = self.entailment
        return source if source and source.language in (None, language) else None


class Meaning(Encoder):
    name = "meaning"
    Settings = MeaningSettings
    needs_format_4 = True
    width = 2

    mean: Tensor
    factor: Tensor

    def __init__(
        self,
        settings: MeaningSettings,
        question: dict[str, Any],
        language: str,
        revision: str | None,
    ) -> None:
        super().__init__(settings)
        self.question, self.language = TypeAdapter(Question).validate_python(question), language
        self.source, self.revision = settings.entailment_in(language), revision
        self._statements = Statements(self.question, language_for(language))
        self.register_buffer("mean", torch.zeros(self.width))
        self.register_buffer("factor", torch.ones(self.width))

    @classmethod
    def unfitted(cls, settings: MeaningSettings, question: Question, language: str) -> Self:
        """Make an encoder that compares answers, but knows nothing of what is usual."""
        if not question.has_answer:
            raise InputError("encoder=meaning needs a model answer or marking points.")
        source = settings.entailment_in(language)
        kept = Question(question.task, (), question.model_answers, question.points)
        return cls(settings, asdict(kept), language, source and exact_revision(source))

    @classmethod
    def fit(cls, settings: MeaningSettings, corpus: Corpus) -> Self:
        encoder = cls.unfitted(settings, corpus.question, corpus.language)
        [values] = encoder.collate(corpus.prepare_all(encoder, corpus.texts)).values()
        encoder.mean = values.mean(0)
        encoder.factor = settings.weight / values.std(0, correction=0).clamp(min=0.05)
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        question = TypeAdapter(Question).dump_python(self.question, mode="json")
        return {"question": question, "language": self.language, "revision": self.revision}

    def column_keys(self) -> Tensor:
        return torch.arange(self.width)

    def prepare(self, text: str) -> Comparison:
        return self.prepare_many([text], Corpus(()))[0]

    def prepare_many(self, texts: Sequence[str], corpus: Corpus) -> list[Comparison]:
        starts: Any = range(0, len(texts), _ANSWERS_AT_ONCE)
        # Scoring has a bar of its own.
        if self.source and corpus.texts and (console := Console(stderr=True)).is_terminal:
            starts = track(starts, "Comparing", console=console, transient=True)
        batches = (texts[start : start + _ANSWERS_AT_ONCE] for start in starts)
        return [each for batch in batches for each in self._compare(batch, corpus)]

    def prepare_omitting(self, pieces: Sequence[str], weights: Floats) -> tuple[Comparison, Floats]:
        """Find each piece's loss. Only a passage that had the piece is read again."""
        rests = ("".join([*pieces[:n], *pieces[n + 1 :]]).strip() for n in range(len(pieces)))
        prepared = self.prepare_many(["".join(pieces), *rests], Corpus(()))
        products = self(**self.collate(prepared)).numpy() @ weights
        return prepared[0], products[0] - products[1:]

    def collate(self, prepared: Sequence[Comparison]) -> dict[str, Tensor]:
        return {"values": torch.stack([answer.values for answer in prepared])}

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) * self.factor

    def _compare(self, texts: Sequence[str], corpus: Corpus) -> list[Comparison]:
        statements = self._statements.all
        matches = [[s.match(answer) for s in statements] for answer in map(Answer.of, texts)]
        pairs = [(m.passage, s.text) for of in matches for m, s in zip(of, statements, strict=True)]
        chances = iter(self._judge(pairs, corpus))
        return [self._comparison(of, np.array(list(islice(chances, len(of))))) for of in matches]

    def _comparison(self, matches: Sequence[Match], chances: NDArray[np.float32]) -> Comparison:
        statements, shares = self._statements, np.array([match.share for match in matches])
        entails = np.exp(chances[:, _ENTAILS])
        values = [
            max([statements.over_points(x), *statements.by_model_answer(x)])
            for x in (shares, entails)
        ]
        against = np.exp(chances[:, _CONTRADICTS]) * (shares > 0.1)
        of_answers = statements.by_model_answer(against)
        contradicts = min(of_answers, default=0) > 0.9 or (against[: statements.points] > 0.9).any()
        found = np.flatnonzero((entails > 0.5) & (shares > 0.1)).tolist()
        points = tuple(FoundPoint(n, matches[n].passage) for n in found if n < statements.points)
        return Comparison(torch.tensor(values), bool(contradicts), points)

    def _judge(self, pairs: Sequence["Pair"], corpus: Corpus) -> NDArray[np.float32]:
        """Give each pair's log chances, from the cache if they are there."""
        if self.source is None:
            return np.tile(np.float32([-10, 0, -10]), (len(pairs), 1))
        method = fingerprint([self.revision, self.source.window, arithmetic_of("int8")])
        folder = corpus.cache and corpus.cache / f"entailment-{method}"
        paths = {pair: folder / f"{fingerprint(pair)}.safetensors" for pair in pairs if folder}
        known = {pair: e["chances"] for pair, path in paths.items() if (e := read_entry(path))}
        if new := [pair for pair in pairs if pair not in known]:
            require_extra("onnx", "onnxruntime")
            from aes_lightning.encoders.pretrained.entailment import entailment_model

            source, revision = self.source, str(self.revision)
            model = entailment_model(
                source.model, folder_of(source, revision), revision, source.window
            )
            for pair, chances in zip(new, model.judge(new), strict=True):
                known[pair] = chances
                if paths:
                    write_entry(paths[pair], {"chances": chances})
        return np.array([known[pair] for pair in pairs])


def meaning_in(model: torch.nn.Module) -> Meaning | None:
    """Find the part of a model that compares answers, however deep among its parts it is."""
    return next((part for part in model.modules() if isinstance(part, Meaning)), None)
