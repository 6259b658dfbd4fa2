"""A quiz: one task and one fit for each question, and their results joined.

A question that cannot be learned stops no other. It keeps its cause, and its answers their rows.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Agreement, Predictions
from aes_lightning.core.rubric import Rubric
from aes_lightning.errors import DownloadError, InputError, NotInstalledError
from aes_lightning.files import fingerprint
from aes_lightning.intake.dataset import Dataset, TooFewGradesError
from aes_lightning.intake.quiz import MARKED, QuizQuestion
from aes_lightning.intake.sources import Source
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.scoring.by_question import ByQuestion
from aes_lightning.scoring.chance import estimate_qwk
from aes_lightning.scoring.concerns import Screening, screen
from aes_lightning.scoring.proof import why_unproven
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.phrases import counted, listed
from aes_lightning.text.repeats import indices_by_key
from aes_lightning.training.first_essays import FIRST_ESSAYS
from aes_lightning.training.fitting import Fitted
from aes_lightning.training.pool import screen_all
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.splits import Split
from aes_lightning.training.task import Task, chosen_prompts, data_hash

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, kw_only=True)
class QuizTask(Task):
    """The questions' tasks, and all their essays as one. Only `ungraded` has every question's."""

    questions: Sequence[QuizQuestion]
    tasks: Mapping[str, Task]
    causes: Mapping[str, str]
    """Why each question that has no task cannot be learned."""
    graded: Sequence[Essay]
    """The graded answers to every question."""


@dataclass(frozen=True, kw_only=True)
class FittedQuiz(Fitted):
    """The questions' fits. Its predictions leave out drafts, if any question has more."""

    questions: Sequence[QuizQuestion]
    causes: Mapping[str, str]

    @property
    def any_scorer(self) -> AnyScorer:
        return ByQuestion(self.scorers, self.questions, self.causes)


class UngradedQuizError(TooFewGradesError):
    """No question can be learned yet, and more grades would change that."""


def why_unlearnable(question: QuizQuestion, dataset: Dataset) -> str | None:
    """Say what a question's grades lack, whatever the model and the split."""
    scores = {essay.scores[0] for essay in dataset.essays}
    if question.is_marked:
        return MARKED
    if len(dataset.essays) < FIRST_ESSAYS:
        graded = counted(len(dataset.essays), "graded answer")
        return f"It has {graded}, and a scorer takes at least {FIRST_ESSAYS}."
    if len(scores) == 1:
        return (
            f"Its graded answers all have {dataset.essays[0].grades[0].written}, and a scorer "
            "learns from how they differ. Grade the rest, or some that deserve another mark."
        )
    return None


def quiz_task(
    source: Source,
    dataset: Dataset,
    prompts: Sequence[str] | None,
    task_of: Callable[[Dataset], Task],
    *,
    scores_ungraded: bool,
) -> Task:
    """Make a task of each of these questions, or of all. One alone is an ordinary task."""
    everyone = replace(dataset, essays=[*dataset.essays, *dataset.ungraded])
    names = chosen_prompts(everyone, prompts)
    chosen = {question.name: (question, its) for question, its in dataset.questions}
    chosen = {name: pair for name, pair in chosen.items() if prompts is None or name in names}
    content = _hash_of(source, dataset, scores_ungraded=scores_ungraded)
    if len(chosen) == 1:
        [(_, its)] = chosen.values()
        return replace(task_of(its), data_hash=content)
    tasks, causes = {}, {}
    waiting: list[Essay] = []
    left_out = list(dataset.left_out)
    for name, (question, its) in chosen.items():
        try:
            if cause := why_unlearnable(question, its):
                raise InputError(cause)
            tasks[name] = task_of(its)
        except InputError as error:
            causes[name] = str(error)
            waiting += its.ungraded if scores_ungraded else ()
            scored = {essay.place for essay in its.ungraded if scores_ungraded}
            left_out += [row for row in its.left_out if row.place not in scored]
        else:
            waiting += tasks[name].ungraded
            left_out += tasks[name].left_out
    graded = [essay for essay in dataset.essays if essay.prompt in chosen]
    kept = set(map(id, waiting))
    ungraded = [essay for essay in dataset.ungraded if id(essay) in kept]
    if not tasks:
        message = _none_learned(dataset.source, causes)
        raise UngradedQuizError(message, graded, ungraded, has_scale=True)
    rubrics = {name: task.rubric.traits for name, task in tasks.items()}
    split = _joined([task.split for task in tasks.values()])
    return QuizTask(
        list(tasks),
        Rubric(next(iter(rubrics.values())), rubrics),
        split,
        split,
        content,
        left_out,
        ungraded=ungraded,
        questions=[question for question, _ in chosen.values()],
        tasks=tasks,
        causes=causes,
        graded=graded,
    )


def fit_each(task: Task, fit_one: Callable[[Task], Fitted]) -> Fitted:
    """Fit each question of a quiz, and join the results. Any other task is one fit."""
    if not isinstance(task, QuizTask):
        return fit_one(task)
    fits: dict[str, Fitted] = {}
    errors: dict[str, InputError] = {}
    # Each further try at a download may take a quarter of a minute to fail.
    offline: dict[bool, DownloadError] = {}
    for number, (name, its) in enumerate(task.tasks.items(), start=1):
        log.info(f"Question {number} of {len(task.tasks)}: {name}, scored {its.traits[0].span}.")
        has_answer = its.rubric.question.has_answer
        try:
            if has_answer in offline:
                raise offline[has_answer]
            fits[name] = fit_one(its)
        except OSError:
            raise  # A full disk is no fault of the question's.
        except InputError as error:
            errors[name] = error
            if isinstance(error, DownloadError):
                offline[has_answer] = error
    causes = {**task.causes, **{name: str(error) for name, error in errors.items()}}
    if not fits:
        if len(set(map(str, errors.values()))) == 1:
            raise next(iter(errors.values()))
        raise InputError(_none_learned("the quiz", causes))
    for cause, names in _by_cause(causes).items():
        if cause != MARKED:
            log.warning(f"No scorer for {listed(names, 20)}. {cause}")
    scorer = ByQuestion([fitted.scorer for fitted in fits.values()], task.questions, causes)
    results = {
        id(essay): result
        for name, fitted in fits.items()
        for essay, result in zip(task.tasks[name].ungraded, fitted.ungraded, strict=True)
    }
    judged = {name: fitted for name, fitted in fits.items() if fitted.beside} or fits
    first = next(iter(judged.values()))
    return FittedQuiz(
        scorer.members,
        _rows(fitted.predictions for fitted in judged.values()),
        {key: _rows(fitted.beside[key] for fitted in judged.values()) for key in first.beside},
        [results.get(id(e)) or scorer.score([e.text], e.prompt)[0] for e in task.ungraded],
        _agreement(judged, fits) if first.agreement else None,
        {"questions": _records(task, fits, causes, errors)},
        None,
        None,
        questions=task.questions,
        causes=causes,
    )


def screen_answers(
    answers: Sequence[Essay], recipe: Recipe, scorers: Sequence[Scorer] = ()
) -> list[Screening]:
    """Screen answers for concerns as their scorers would, or by wording if a model is lacking."""
    scorer_of = {scorer.prompts[0]: scorer for scorer in scorers}
    found: dict[int, Screening] = {}
    has_model = True
    for rows in indices_by_key(answer.prompt for answer in answers):
        texts, its = [answers[row].text for row in rows], recipe
        if scorer := scorer_of.get(answers[rows[0]].prompt):
            its = recipe.model_copy(update={"language": scorer.language})
            its = its.for_question(scorer.rubric.question)
        if scorer or has_model:
            try:
                found.update(zip(rows, screen_all(texts, its), strict=True))
                continue
            except (DownloadError, NotInstalledError):
                has_model = False
        found.update((row, screen(answers[row].text, recipe.language)) for row in rows)
    return [found[row] for row in range(len(answers))]


def _hash_of(source: Source, dataset: Dataset, *, scores_ungraded: bool) -> str:
    content: list[Any] = []
    for question, its in dataset.questions:
        ungraded = [[essay.id, essay.text] for essay in its.ungraded if scores_ungraded]
        content.append([asdict(question), data_hash(source, its), ungraded])
    return fingerprint(content)


def _by_cause(causes: Mapping[str, str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, cause in causes.items():
        names.setdefault(cause, []).append(name)
    return names


def _none_learned(source: str, causes: Mapping[str, str]) -> str:
    lines = [f"  {listed(names)}: {cause}" for cause, names in _by_cause(causes).items()]
    return "\n".join([f"No question of {source} can be learned:", *lines[:20]])


def _joined(splits: Sequence[Split]) -> Split:
    parts: dict[str, list[Essay]] = {}
    for split in splits:
        for part, essays in split.parts.items():
            parts.setdefault(part, []).extend(essays)
    return Split(parts.pop("train"), parts.pop("dev"), parts.pop("test"), parts)


def _rows(parts: Iterable[Predictions]) -> Predictions:
    return Predictions(row for part in parts for row in part)


def _agreement(judged: Mapping[str, Fitted], fits: Mapping[str, Fitted]) -> Agreement:
    """State the mean agreement over the questions that have enough grades for one."""
    each = [fitted.agreement for fitted in judged.values() if fitted.agreement]
    parts = [f.predictions.where(trait=f.scorer.traits[0].name) for f in judged.values()]
    rows = _rows(parts)
    sets = np.split(np.arange(len(rows)), np.cumsum(list(map(len, parts)))[:-1])
    unrelated = sum(
        (how.unrelated if (how := fitted.scorer.held_out_by) else None) or len(part)
        for fitted, part in zip(judged.values(), parts, strict=True)
    )
    return Agreement(
        essays=len(rows),
        judged_essays=len(rows),
        prompts=len(judged),
        unjudged_prompts=[name for name in fits if name not in judged],
        pools_prompts=False,
        **estimate_qwk(rows.column("human"), rows.column("score"), sets, unrelated)._asdict(),
        learning_curve=[],
        gain_if_doubled=fmean(agreement.gain_if_doubled for agreement in each),
        length_qwk=fmean(agreement.length_qwk for agreement in each),
    )


def _records(
    task: QuizTask,
    fits: Mapping[str, Fitted],
    causes: Mapping[str, str],
    errors: Mapping[str, InputError],
) -> dict[str, dict[str, Any]]:
    """Say what became of each question, for `metrics.json`."""
    records: dict[str, dict[str, Any]] = {
        question.name: {"graded": 0} for question in task.questions
    }
    for essay in task.graded:
        records[essay.prompt]["graded"] += 1
    for name, cause in causes.items():
        records[name]["no_scorer"] = cause
        if isinstance(errors.get(name), DownloadError):
            records[name]["lacks_download"] = True
    for name, fitted in fits.items():
        records[name] |= {"scale": fitted.scorer.traits[0].span, **fitted.details}
        if fitted.agreement:
            records[name]["agreement"] = asdict(fitted.agreement)
        if unproven := why_unproven(fitted.scorer):
            records[name]["unproven"] = unproven
    return records
