"""How far an answer says what the model answers and the marking points say.

Each statement is compared with the answer's likeliest passage, by their words and by an entailment
model. That gives the flag `contradicts`, the points that are found, and the columns of a vector:
first a few scores whose sign is known before any grade, and then what only grades can weigh.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat, TypeAdapter
from rich.console import Console
from rich.progress import track
from torch import Tensor

from aes_lightning.cache import read_entry, write_entry
from aes_lightning.core.results import CONTRADICTS, FoundPoint
from aes_lightning.core.rubric import Question
from aes_lightning.encoders.base import Comparison, Corpus, Encoder
from aes_lightning.encoders.ngrams import median_words
from aes_lightning.encoders.pretrained.loading import (
    PretrainedSettings,
    exact_revision,
    folder_of,
    read_config,
    reading_files,
)
from aes_lightning.encoders.pretrained.states import arithmetic_of
from aes_lightning.encoders.statements import Answer, Match, Statements
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.metrics.agreement import Floats
from aes_lightning.registry import Schema
from aes_lightning.text.english_share import MAY_BE_ENGLISH, english_share
from aes_lightning.text.languages import ENGLISH, language_for
from aes_lightning.text.words import count_words, words_of

if TYPE_CHECKING:
    from aes_lightning.encoders.pretrained.entailment import Pair

_QUESTION = TypeAdapter(Question)
_ANSWERS_AT_ONCE = 16

# Saved scorers depend on all that follows.
# Students seldom say all of a statement, so the model alone would find a fifth of those they make.
# So a statement's support is the share of its words that an answer has, plus the log odds of
# entailment against contradiction, of which so many count as all the words.
_FOR_ALL_WORDS = 10
# The support that makes a marking point.
_ENOUGH = 0.55
# As the log chance of entailment and of contradiction alike.
_NO_OPINION = -10
# In words. Fewer that are not English may be a term or a slip.
_SHOWS_LANGUAGE = 4
# The chance of contradiction that raises the flag. With several statements or a long answer there
# is more to go wrong on, so it takes a higher one, and a share of the statement's words.
_DOUBTED, _SURELY_DENIED, _LEAST_SHARE = 0.25, 0.9, 0.3
_LONG_ANSWER = 40

# The lengths of a typical answer's scores, words and states, for a `weight` of 1.
_OF_SCORES, _OF_WORDS, _OF_STATES = 0.5, 1.5, 2.0
# As a median. The longer the answers are than this, the more their grades go by other things.
_SHORT_ANSWER = 30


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

    mean: Tensor
    factor: Tensor

    def __init__(
        self,
        settings: MeaningSettings,
        question: dict[str, Any],
        language: str,
        revision: str | None = None,
        size: int = 0,
    ) -> None:
        """Take the entailment model's `revision` and the `size` of its state, if there is one."""
        super().__init__(settings)
        self.question, self.language = _QUESTION.validate_python(question), language
        self.source, self.revision, self.size = settings.entailment_in(language), revision, size
        self._statements = statements = Statements(self.question, language_for(language))
        written = " ".join([self.question.task, *(statement.text for statement in statements.all)])
        self._terms = set(words_of(written.lower()))
        self.scores = len(self.question.points) + (1 if statements.of_answers else 0)
        """How many columns are scores: one for each point, and one for the best model answer."""
        self._words = sum(len(statement.stems) for statement in statements.all)
        self.width = self.scores + self._words + size * len(statements.all)
        self.register_buffer("mean", torch.zeros(self.width))
        self.register_buffer("factor", torch.ones(self.width))

    @classmethod
    def unfitted(cls, settings: MeaningSettings, question: Question, language: str) -> Self:
        """Make an encoder that compares answers, but knows nothing of what is usual."""
        if not Statements(question, language_for(language)).all:
            raise InputError("There is no text in the model answer, and no marking point.")
        kept = _QUESTION.dump_python(replace(question, sources=()))
        if (source := settings.entailment_in(language)) is None:
            return cls(settings, kept, language)
        revision = exact_revision(source)
        with reading_files(folder := folder_of(source, revision)):
            return cls(settings, kept, language, revision, read_config(folder)["hidden_size"])

    @classmethod
    def fit(cls, settings: MeaningSettings, corpus: Corpus) -> Self:
        encoder = cls.unfitted(settings, corpus.question, corpus.language)
        values = encoder.collate(corpus.prepare_all(encoder, corpus.texts))["values"]
        spreads = values.std(0, correction=0)
        scores, words, states = spreads.tensor_split(
            np.cumsum([encoder.scores, encoder._words]).tolist()
        )
        # The floors keep what barely differs in this class from counting for much in the next.
        factors = [
            torch.full_like(scores, _OF_SCORES) / scores.norm().clamp(min=0.1),
            torch.full_like(words, _OF_WORDS) / words.norm().clamp(min=0.1),
            _OF_STATES / (len(states) ** 0.5 * states.clamp(min=0.05)),
        ]
        shortness = _SHORT_ANSWER / max(median_words(corpus.texts), _SHORT_ANSWER)
        encoder.mean, encoder.factor = (
            values.mean(0),
            settings.weight * shortness * torch.cat(factors),
        )
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        question = _QUESTION.dump_python(self.question, mode="json")
        of_model = {"revision": self.revision, "size": self.size}
        return {"question": question, "language": self.language} | of_model

    @property
    def uses_int8(self) -> bool:
        return self.source is not None

    def prior_weights(self) -> Floats:
        """Give weights that score by the marks of the points, and as much by the model answer."""
        marks = np.array([point.marks for point in self.question.points], dtype=np.float64)
        weights = np.zeros(self.width)
        weights[: self.scores] = [*marks, abs(marks).sum() or 1][: self.scores]
        return weights

    def prepare(self, text: str) -> Comparison:
        return self.prepare_many([text], Corpus(()))[0]

    def prepare_many(self, texts: Sequence[str], corpus: Corpus) -> list[Comparison]:
        starts: Iterable[int] = range(0, len(texts), _ANSWERS_AT_ONCE)
        # Scoring has a bar of its own.
        if self.source and corpus.texts and (console := Console(stderr=True)).is_terminal:
            starts = track(starts, "Comparing", console=console, transient=True)
        batches = (texts[start : start + _ANSWERS_AT_ONCE] for start in starts)
        return [comparison for batch in batches for comparison in self._compare(batch, corpus)]

    def prepare_omitting(self, pieces: Sequence[str], weights: Floats) -> tuple[Comparison, Floats]:
        """Find each piece's loss. The model reads again only a passage that had the piece."""
        rests = ["".join([*pieces[:n], *pieces[n + 1 :]]).strip() for n in range(len(pieces))]
        prepared = self.prepare_many(["".join(pieces), *rests], Corpus(()))
        products = self(**self.collate(prepared)).numpy() @ weights
        return prepared[0], products[0] - products[1:]

    def collate(self, prepared: Sequence[Comparison]) -> dict[str, Tensor]:
        return {"values": torch.stack([comparison.values for comparison in prepared])}

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) * self.factor

    def _compare(self, texts: Sequence[str], corpus: Corpus) -> list[Comparison]:
        statements = self._statements.all
        by_answer = [[s.match(answer) for s in statements] for answer in map(Answer.of, texts)]
        pairs = [
            (match.passage, statement.text)
            for matches in by_answer
            for match, statement in zip(matches, statements, strict=True)
        ]
        judged = self._judge(pairs, corpus).reshape(len(texts), len(statements), -1)
        return list(map(self._comparison, texts, by_answer, judged))

    def _comparison(self, text: str, matches: Sequence[Match], judged: NDArray) -> Comparison:
        """Sum up an answer. `judged` has a row for each statement, as `Entailment.judge` gives."""
        statements, is_foreign = self._statements, self._is_foreign(text)
        # With no model that can read it, only the words count.
        is_judged = self.source is not None and not is_foreign
        entails, _, denies = np.where(is_judged, judged[:, :3].T, _NO_OPINION)
        shares, doubts = np.array([match.words.sum() for match in matches]), np.exp(denies)
        support = shares + (entails - denies) / _FOR_ALL_WORDS
        is_made = (support > _ENOUGH) & (doubts < _DOUBTED)
        made = np.flatnonzero(is_made[statements.of_points]).tolist()

        # A point that is denied costs no more than one that is left out.
        scores = support[statements.of_points].clip(min=0).tolist()
        matters = np.arange(len(matches)) < len(scores)
        if statements.of_answers:
            nearest = max(statements.of_answers, key=lambda rows: support[rows].mean())
            scores.append(support[nearest].mean())
            matters[nearest] = True
        is_denied = doubts > _DOUBTED
        if matters.sum() > 1 or count_words(text) > _LONG_ANSWER:
            is_denied = (doubts > _SURELY_DENIED) & (shares > _LEAST_SHARE)
        flags = ("other_language",) if is_foreign else ()
        if (is_denied & matters & [match.is_on_subject for match in matches]).any():
            flags = (CONTRADICTS,)

        columns = [scores, *(match.words for match in matches), judged[:, 3:].ravel()]
        values = torch.tensor(np.concatenate(columns), dtype=torch.float32)
        return Comparison(values, flags, tuple(FoundPoint(n, matches[n].gist) for n in made))

    def _is_foreign(self, text: str) -> bool:
        """Tell whether an answer is in another language than an English entailment model reads."""
        if not self.source or self.source.language != ENGLISH:
            return False
        is_english = english_share(text, self._terms) >= MAY_BE_ENGLISH
        return not is_english and count_words(text) >= _SHOWS_LANGUAGE

    def _judge(self, pairs: Sequence["Pair"], corpus: Corpus) -> NDArray[np.float32]:
        """Give what `Entailment.judge` does, from the cache if possible, or zeros with no model."""
        if self.source is None:
            return np.zeros((len(pairs), 3), np.float32)
        method = [self.revision, self.source.layers, self.source.window, arithmetic_of("int8")]
        folder = corpus.cache and corpus.cache / f"entailment-{fingerprint(method)}"
        paths = {pair: folder / f"{fingerprint(pair)}.safetensors" for pair in pairs if folder}
        known = {pair: e["judged"] for pair, path in paths.items() if (e := read_entry(path))}
        if new := [pair for pair in pairs if pair not in known]:
            from aes_lightning.encoders.pretrained.entailment import entailment_model

            model = entailment_model(self.source.model_copy(update={"revision": self.revision}))
            for pair, judged in zip(new, model.judge(new), strict=True):
                known[pair] = judged
                if paths:
                    write_entry(paths[pair], {"judged": judged})
        return np.stack([known[pair] for pair in pairs])


def meaning_in(model: torch.nn.Module) -> Meaning | None:
    """Find the part of a model that compares answers, however deep among its parts it is."""
    return next((part for part in model.modules() if isinstance(part, Meaning)), None)
