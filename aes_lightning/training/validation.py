"""Three ways to judge a learner on essays whose grades it has not seen.

`Holdout` learns from the training essays, chooses on dev, and judges on test. `UnseenPrompt` does
so for a prompt whose scores are never seen. `KFold` learns from every graded essay, and judges by
cross-validation. Each divides a task's essays once, and then takes any learner.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError
from aes_lightning.heads import HeadOutput
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.decoding import FITTED
from aes_lightning.text.phrases import counted, listed
from aes_lightning.text.readings import Reader
from aes_lightning.text.repeats import text_hashes
from aes_lightning.text.words import FEWEST_ESSAY_WORDS
from aes_lightning.training.cross_prompt import pseudo_labelled
from aes_lightning.training.first_essays import FIRST_ESSAYS
from aes_lightning.training.learners import (
    Final,
    Fold,
    FoldLearner,
    Graded,
    Learned,
    Learner,
    Tuning,
)
from aes_lightning.training.pool import Pool, held_to_task, read_pool
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.splits import Rows, deal_folds, related_sets
from aes_lightning.training.task import FEWEST_GRADED, Task

log = logging.getLogger(__name__)

# Many folds lose few essays each, which matters only while essays are few.
MANY_FOLDS, FEW_FOLDS, _MOST_FOR_MANY = 20, 5, 500
_FEWEST_GROUPS = 5
_CURVE_SHARES, _FEWEST_ON_THE_CURVE = (0.25, 0.5), 4


class Outputs(NamedTuple):
    """Models' outputs for graded essays that they did not learn from."""

    parts: Mapping[str, Sequence[Essay]]
    """The essays under `dev` or a test set's name. The folds' rows count through them in order."""
    folds: Sequence[Fold]
    flags: Sequence[tuple[str, ...]]
    """Each essay's flags as far as no flagger is needed: `empty`, or none."""


class Validated(NamedTuple):
    """A final model, and all that `calibrate` needs to make a scorer of it."""

    final: Final
    held_out: Outputs
    human: Floats
    """The graded essays' scores. The last `calibrating` rows are of the first held-out essays."""
    calibrating: int
    """How many essays set the intervals. It is 0 where errors promise nothing about new essays."""
    usual: Pool | tuple[Sequence[str], Sequence[str]]
    """What the flags take as usual: a pool, or the texts to learn from and to set limits by."""
    trained_on: NDArray[np.int64]
    pretrained: Outputs | None = None
    curve: Mapping[float, Outputs] = {}
    """The main trait's outputs, by the share of each fold's training essays that was learned."""
    groups: Rows | None = None
    """Under cross-validation: the number of each graded essay's set of related ones."""


def human_scores(essays: Sequence[Essay]) -> Floats:
    """Give `[essays, traits]` scores, with NaN for a missing one."""
    return np.array([essay.scores for essay in essays], dtype=np.float64)


class Holdout:
    """Learns from the training essays, chooses and calibrates on dev, and judges on test."""

    calibrates_on_dev = True

    def __init__(self, task: Task, recipe: Recipe, read: Reader) -> None:
        self.split, self.recipe, self.read = task.split, recipe, read
        parts = {part: task.split.parts[part] for part in task.held_out_parts(recipe)}
        self.parts = {part: essays for part, essays in parts.items() if essays}

    def held_out(self, learner: Learner) -> Outputs:
        """Give only the held-out outputs, as for a baseline."""
        return self._predict(learner, self._learn(learner))[0]

    def validate(self, learner: Learner) -> Validated:
        learned = self._learn(learner)
        log.info(f"Scoring {' and '.join(self.parts) or 'nothing held out'}.")
        held_out, tuning = self._predict(learner, learned)
        graded, earlier = [*self.split.train, *self.split.dev], learned.pretrained
        values = None
        if self.calibrates_on_dev:
            values = learned.named_values(learner.context.to_predict(graded), learner.rubric)
        return Validated(
            Final(learned, tuning, values),
            held_out,
            human_scores(graded),
            len(self.split.dev) if self.calibrates_on_dev else 0,
            self._usual(),
            text_hashes(self.read(essay.text).with_repeats for essay in graded),
            pretrained=self._predict(learner, earlier)[0] if earlier else None,
        )

    def _learn(self, learner: Learner) -> Learned:
        return learner.learn(*map(learner.context.cleaned, (self.split.train, self.split.dev)))

    def _predict(self, learner: Learner, learned: Learned) -> tuple[Outputs, Tuning | None]:
        outputs = {
            part: learned.predict(learner.context.to_predict(essays), learner.rubric)
            for part, essays in self.parts.items()
        }
        tuning, folds, start = self._tuning(learner, learned, outputs), [], 0
        for part, essays in self.parts.items():
            folds.append(Fold(start + np.arange(len(essays)), outputs[part], tuning))
            start += len(essays)
        reads = (self.read(essay.text) for essays in self.parts.values() for essay in essays)
        flags = [() if read.with_repeats else ("empty",) for read in reads]
        return Outputs(self.parts, folds, flags), tuning

    def _tuning(
        self, learner: Learner, learned: Learned, outputs: Mapping[str, HeadOutput]
    ) -> Tuning | None:
        return Tuning(outputs["dev"], human_scores(self.split.dev))

    def _usual(self) -> tuple[Sequence[str], Sequence[str]]:
        return [essay.text for essay in self.split.train], [essay.text for essay in self.split.dev]


class UnseenPrompt(Holdout):
    """Learns from other prompts. Pseudo-labels of the unseen one's essays take the place of dev."""

    calibrates_on_dev = False

    def __init__(self, task: Task, recipe: Recipe, read: Reader) -> None:
        super().__init__(task, recipe, read)
        self.pseudo_labelled = pseudo_labelled(task, read, recipe.corpus_language)

    def _learn(self, learner: Learner) -> Learned:
        parts = self.split.train, self.split.dev, self.pseudo_labelled
        return learner.learn_for_unseen(*map(learner.context.cleaned, parts))

    def _tuning(
        self, learner: Learner, learned: Learned, outputs: Mapping[str, HeadOutput]
    ) -> Tuning | None:
        if learner.recipe.decoding not in FITTED:
            return None
        output = learned.predict(learner.context.to_predict(self.pseudo_labelled), learner.rubric)
        return Tuning(output, human_scores(self.pseudo_labelled))

    def _usual(self) -> tuple[Sequence[str], Sequence[str]]:
        # Beside other prompts' essays, every essay on an unseen prompt would be off topic.
        return [essay.text for essay in self.pseudo_labelled], []


class KFold:
    """Nested cross-validation: all that is chosen for a fold's model is chosen without it."""

    def __init__(self, task: Task, recipe: Recipe, read: Reader) -> None:
        # In one order, so that the pool is the same whichever of its essays are graded.
        texts = sorted({essay.text for essay in (*task.split.train, *task.ungraded)})
        pool = read_pool(texts, recipe, read, cached=bool(task.ungraded))
        essays = _with_text(task.split.train, pool)
        pool = held_to_task(pool, essays, recipe, read)
        self.hashes = pool.hashes[pool.rows_of(essays)]
        # A class may give only a few different answers to a short question.
        is_short = recipe.question and pool.median_words < FEWEST_ESSAY_WORDS
        groups = _groups(essays, self.hashes, 2 if is_short else _FEWEST_GROUPS)
        self.graded = Graded(pool, essays, human_scores(essays), groups)
        self.ungraded = task.ungraded
        count = MANY_FOLDS if len(essays) <= _MOST_FOR_MANY else FEW_FOLDS
        self.folds = deal_folds(self.graded.groups, self.graded.human[:, 0], recipe.seed, count)

    @property
    def can_judge(self) -> bool:
        """Whether there are enough grades to state an agreement."""
        return len(self.graded.essays) >= FEWEST_GRADED

    def held_out(self, learner: Learner) -> Outputs:
        """Give only the held-out outputs, as for a baseline."""
        return self._cross_validate(learner.for_folds(self.graded))

    def validate(self, learner: Learner) -> Validated:
        graded, fold_learner = self.graded, learner.for_folds(self.graded)
        held_out = self._cross_validate(fold_learner)
        curve = {
            share: self._cross_validate(fold_learner.for_main_trait(), share)
            for share in _CURVE_SHARES
            if self.can_judge and share * len(graded.essays) >= _FEWEST_ON_THE_CURVE
        }
        return Validated(
            fold_learner.learn_all(self.ungraded),
            held_out,
            graded.human,
            len(graded.essays),
            graded.pool,
            self.hashes,
            curve=curve | {1: held_out},
            groups=graded.groups,
        )

    def _cross_validate(self, learner: FoldLearner, share: float = 1) -> Outputs:
        """Predict each fold by a model of the other folds, or of a random `share` of those."""
        rng, folds = np.random.default_rng(0), []
        for fold in np.unique(self.folds):
            others = np.flatnonzero(self.folds != fold)
            train = np.sort(rng.permutation(others)[: round(share * len(others))])
            folds.append(learner.hold_out(train, np.flatnonzero(self.folds == fold)))
        return Outputs({"test": self.graded.essays}, folds, [()] * len(self.folds))


Validation = Holdout | KFold


def validation_for(task: Task, recipe: Recipe, read: Reader) -> Validation:
    if recipe.protocol == "cv":
        return KFold(task, recipe, read)
    return UnseenPrompt(task, recipe, read) if task.unseen else Holdout(task, recipe, read)


def _with_text(graded: Sequence[Essay], pool: Pool) -> list[Essay]:
    """Leave out an essay that is nothing but markup, which only reading it shows."""
    kept, empty = [], []
    for essay, flags in zip(graded, pool.flags_of(graded), strict=True):
        if "empty" in flags:
            empty.append(essay.id)
        else:
            kept.append(essay)
    if empty:
        log.warning(f"Left out {counted(len(empty), 'essay')} with no text: {listed(empty)}.")
    if len(kept) < FIRST_ESSAYS:
        raise InputError(f"It takes {FIRST_ESSAYS} graded essays with text, not {len(kept)}.")
    return kept


def _groups(graded: Sequence[Essay], hashes: NDArray[np.int64], fewest: int) -> Rows:
    """Number the sets of related essays. Duplicates are known by the text as it was read."""
    sets = related_sets([replace(e, text=str(h)) for e, h in zip(graded, hashes, strict=True)])
    if len(sets) < fewest:
        raise InputError(
            f"The graded essays are duplicates, or by the same students: only {len(sets)} are "
            f"unrelated, and it takes {fewest} to make a scorer."
        )
    groups = np.empty(len(graded), dtype=np.intp)
    for number, members in enumerate(sets):
        groups[members] = number
    return groups
