"""Learners, which make a model from graded essays. To add one, add a file to this folder.

`learners/NAME.py` defines one subclass of each of these, and nothing else needs an edit:

- `Objective`, with a field for each key of `conf/objective/NAME.yaml` but `fit: NAME`;
- `Learner`, with `learn`;
- `Model`, unless it makes a `Network`.

`objective=NAME` then chooses it, under every validation, and its scorer gets intervals and flags.
Opening that scorer imports the file, so a slow library belongs inside `learn`.
"""

import functools
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import torch

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Rubric
from aes_lightning.encoders import fit_encoder
from aes_lightning.encoders.base import Corpus, WordVectors, no_word_vectors
from aes_lightning.heads import HeadOutput
from aes_lightning.metrics.agreement import Floats
from aes_lightning.registry import learner_class
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.explanations.named_columns import NamedColumns
from aes_lightning.scoring.model import Model, Network
from aes_lightning.text.readings import Reader
from aes_lightning.training.pool import Pool
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.splits import Rows, deal_folds

if TYPE_CHECKING:
    from pytorch_lightning import Callback

log = logging.getLogger(__name__)

# These two are large enough for folders of their own.
BUILT_IN = {
    "closed_form": "aes_lightning.training.linear.learner",
    "gradient": "aes_lightning.training.neural.learner",
}

_DEV_ONE_IN = 5


@dataclass(frozen=True)
class Context:
    """What a learner may use besides its essays, rubric and recipe. It holds no grade."""

    read: Reader
    prompts: Sequence[str]
    train_texts: Sequence[str]
    held_out_texts: Sequence[str]
    """Both are as they were given, and of every prompt in the file, for word vectors."""
    callbacks: Sequence["Callback"] = ()

    def cleaned(self, essays: Sequence[Essay]) -> list[Essay]:
        """Give graded essays the text that a model reads."""
        return [replace(essay, text=self.read(essay.text).text) for essay in essays]

    def to_predict(self, essays: Sequence[Essay]) -> list[Essay]:
        """Keep only what a model is told in scoring: the cleaned text and the prompt."""
        return [Essay("", self.read(essay.text).text, prompt=essay.prompt) for essay in essays]


class Encoded(NamedTuple):
    """A network whose encoder is fitted, and the corpus that prepares each essay for it once."""

    network: Network
    corpus: Corpus

    def prepared(self, essays: Sequence[Essay]) -> list[Any]:
        return self.corpus.prepare_all(self.network.encoder, [essay.text for essay in essays])


class Curves(NamedTuple):
    """A table for `curves.csv`."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True, eq=False)
class Learned:
    """A model as it comes from its learner, with a record of how it was made."""

    model: Model
    details: Mapping[str, Any] = field(default_factory=dict)
    """What was chosen on dev or by the machine, as JSON values for `metrics.json`."""
    curves: Curves | None = None
    pretrained: "Learned | None" = None
    """The model before an RL phase, which is judged beside this one."""
    encoded: Encoded | None = None
    """For a network: the essays that it has prepared, so that none is prepared twice."""
    also_trained_on: Sequence[int] = ()
    """The hashes of other essays whose grades shaped it, as a prior's do."""

    def predict(self, essays: Sequence[Essay], rubric: Rubric) -> HeadOutput:
        if self.encoded and isinstance(self.model, Network):
            return self.model.predict_prepared(self.encoded.prepared(essays))
        with torch.no_grad():
            return self.model.eval().predict(essays, rubric)

    def named_columns(self, rubric: Rubric) -> NamedColumns | None:
        """Find the columns that explanations name. Their values depend on no decoder."""
        if not isinstance(self.model, Network):
            return None
        return NamedColumns.of(self.model, Decoder("expected"), rubric.traits)

    def named_values(self, essays: Sequence[Essay], rubric: Rubric) -> Floats | None:
        columns = self.named_columns(rubric)
        return columns.values(self.encoded.prepared(essays)) if columns and self.encoded else None


class Learner(ABC):
    """Makes a model from graded essays and their rubric."""

    def __init__(self, rubric: Rubric, recipe: Recipe, context: Context) -> None:
        self.rubric, self.recipe, self.context = rubric, recipe, context
        self.objective: Any = recipe.objective
        """The values of its YAML file."""

    @abstractmethod
    def learn(self, train: Sequence[Essay], dev: Sequence[Essay]) -> Learned:
        """Learn from the training essays, and make any choices on dev.

        Their text is cleaned, and their `scores` follow the rubric's traits, with NaN for a missing
        one. It is called again for each fold, so it must keep nothing from one call to the next.
        """

    def learn_for_unseen(
        self, train: Sequence[Essay], dev: Sequence[Essay], pseudo_labelled: Sequence[Essay]
    ) -> Learned:
        """Learn from other prompts' essays, or from the unseen prompt's with estimated scores."""
        return self.learn(train, dev)

    def for_folds(self, graded: "Graded") -> "FoldLearner":
        """Get ready to cross-validate. Override it where the folds can share their work."""
        return FoldLearner(self, graded)

    def encode(self, essays: Sequence[Essay]) -> Encoded:
        """Make the recipe's untrained network, with its encoder fitted on these cleaned essays."""
        recipe, vectors = self.recipe, functools.cache(self._word_vectors)
        torch.manual_seed(recipe.seed)
        corpus = self.corpus_of(essays, vectors)
        encoder = fit_encoder(recipe.encoder, corpus)
        categories = [trait.scale.categories for trait in self.rubric.traits]
        head = recipe.head.build(encoder.width, categories)
        asked = any(override.startswith("embedding") for override in recipe.variant.split())
        if asked and recipe.embedding is not None and not vectors.cache_info().misses:
            log.warning("This encoder reads no word vectors, so `embedding` changes nothing.")
        return Encoded(Network(encoder, head), corpus)

    def corpus_of(
        self, essays: Sequence[Essay], vectors: Callable[[], WordVectors] = no_word_vectors
    ) -> Corpus:
        recipe, texts = self.recipe, [essay.text for essay in essays]
        settings = recipe.cache_dir, recipe.corpus_language, recipe.trainer.accelerator
        return Corpus(texts, vectors, *settings, self.rubric, self.rubric.question)

    def _word_vectors(self) -> WordVectors:
        # NLTK takes seconds to import, and only some encoders read words.
        from aes_lightning.training.embeddings import word_vectors

        recipe, read = self.recipe, self.context.read
        if recipe.embedding is None:
            no_word_vectors()
        train = [read(text).text for text in self.context.train_texts]
        rest = (read(text).text for text in self.context.held_out_texts)
        return word_vectors(recipe.embedding, train, rest, recipe.cache_dir, recipe.corpus_language)


def learner_for(rubric: Rubric, recipe: Recipe, context: Context) -> Learner:
    """Make the learner that `objective.fit` names."""
    return learner_class(recipe.objective.fit, Learner)(rubric, recipe, context)


class Tuning(NamedTuple):
    """A model's output for essays that did not set its weights, on which its decoder is fitted."""

    output: HeadOutput
    human: Floats


class Fold(NamedTuple):
    """A model's output for some held-out essays."""

    rows: Rows
    output: HeadOutput
    tuning: Tuning | None


class Graded(NamedTuple):
    """The graded essays of a pool, as they were given. Each array has a row for each."""

    pool: Pool
    essays: Sequence[Essay]
    human: Floats
    groups: Rows
    """A number that is equal for duplicates, and for one student's essays."""


class Final(NamedTuple):
    """The model that becomes the scorer, and what it gives for the essays at hand."""

    learned: Learned
    tuning: Tuning | None
    named_values: Floats | None
    """The graded essays' values in the columns that explanations name."""
    ungraded: HeadOutput | None = None
    """Its output for the ungraded essays of a pool."""


class FoldLearner:
    """Learns from any share of the graded essays, of which it sets a fifth aside as dev."""

    def __init__(self, learner: Learner, graded: Graded) -> None:
        self.learner, self.graded = learner, graded

    def hold_out(self, train: Rows, test: Rows) -> Fold:
        """Learn from some rows of the graded essays, and predict others."""
        learned, tuning = self._learn(train)
        return Fold(test, self._predict(learned, self._essays(test)), tuning)

    def learn_all(self, ungraded: Sequence[Essay]) -> Final:
        """Learn from all the graded essays, once the folds have judged the method."""
        learned, tuning = self._learn(np.arange(len(self.graded.essays)))
        essays = self.learner.context.to_predict(self.graded.essays)
        values = learned.named_values(essays, self.learner.rubric)
        output = self._predict(learned, ungraded) if ungraded else None
        return Final(learned, tuning, values, output)

    def for_main_trait(self) -> Self:
        """Give one that may leave out the further traits, where that is quicker."""
        return self

    def _learn(self, rows: Rows) -> tuple[Learned, Tuning]:
        _, groups = np.unique(self.graded.groups[rows], return_inverse=True)
        seed = self.learner.recipe.seed
        folds = deal_folds(groups, self.graded.human[rows, 0], seed, _DEV_ONE_IN)
        # The middle fold's scores lean neither way. A learning curve may start too low to have one.
        in_dev = folds == _DEV_ONE_IN // 2
        train, dev = rows[~in_dev], rows[in_dev] if in_dev.any() else rows
        cleaned = (self.learner.context.cleaned(self._essays(part)) for part in (train, dev))
        learned = self.learner.learn(*cleaned)
        return learned, Tuning(self._predict(learned, self._essays(dev)), self.graded.human[dev])

    def _predict(self, learned: Learned, essays: Sequence[Essay]) -> HeadOutput:
        return learned.predict(self.learner.context.to_predict(essays), self.learner.rubric)

    def _essays(self, rows: Rows) -> list[Essay]:
        return [self.graded.essays[row] for row in rows]
