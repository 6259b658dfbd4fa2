"""The scorer's background tasks: encoding the essays, learning from the grades, and explaining.

Only a worker imports this module, since it loads torch.
"""

import math
import shutil
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aes_lightning.core.essay import ONLY_PROMPT, Essay, Grade, Origin
from aes_lightning.core.results import Result
from aes_lightning.core.rubric import TOLERANCE, Rubric, Trait
from aes_lightning.errors import DamageError, InputError, NotInstalledError, WriteError
from aes_lightning.files import fingerprint
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import Notation
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.scoring.explanations import Explanation
from aes_lightning.scoring.explanations.pages import marked_sentences
from aes_lightning.scoring.loading import load_scorer
from aes_lightning.text.detection import detect_language
from aes_lightning.text.languages import ENGLISH, language_for
from aes_lightning.text.prose import find_prose
from aes_lightning.training.first_essays import FIRST_ESSAYS
from aes_lightning.training.fitting import Fitted, fit
from aes_lightning.training.pool import (
    concerns_in,
    fetch_models,
    pool_vectors,
    prior_ranking,
    read_answers,
    warm_cache,
)
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import FEWEST_GRADED
from aes_lightning.training.task import Task as TrainingTask
from aes_lightning.training.ways_in import task_from
from aes_lightning.workbench.ledger import as_written
from aes_lightning.workbench.records import (
    STEP_SECONDS,
    Assignment,
    Estimate,
    Learning,
    LostScorerError,
    Progress,
    StoredEssay,
    Task,
)
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import Store

_NEAREST = 3
_NEEDS_HYBRID = "Reading for meaning takes the more accurate scorer."
_NEEDS_ENGLISH = "The model for meaning reads only English."
_NO_MODEL = "The model for meaning is not used, as {}. Saving the settings tries it again."


class _Snapshot(NamedTuple):
    """An assignment as it was at one moment, with the essays that are learned from or scored."""

    store: Store
    assignment: Assignment
    pool: list[StoredEssay]
    excused: list[StoredEssay]
    """The other essays that have text, which are only screened for concerns."""

    @property
    def pool_texts(self) -> list[str]:
        """The distinct texts, in the order in which a fit takes them."""
        return sorted({stored.essay.text for stored in self.pool})


class _Training(NamedTuple):
    """What there is to learn from some of an assignment's grades."""

    task: TrainingTask
    untaught: list[str]
    """The further traits that have too few grades to be learned."""


def prepare(store: Store, task: Task) -> Iterator[Progress]:
    """Encode the essays while the teacher grades, so that each fit afterwards takes a moment."""
    snapshot = _snapshot_of(store, task.assignment)
    question, concerns, ranking, readings = snapshot.assignment.setup.question, {}, {}, {}
    if len(snapshot.pool) >= FIRST_ESSAYS or (snapshot.pool and question.has_answer):
        snapshot = yield from _encode_with_what_there_is(snapshot)
        if sum(stored.is_graded for stored in snapshot.pool) < FIRST_ESSAYS:
            ranks = prior_ranking(snapshot.pool_texts, _settings_of(snapshot)).tolist()
            of_text = dict(zip(snapshot.pool_texts, ranks, strict=True))
            ranking = {stored.id: of_text[stored.essay.text] for stored in snapshot.pool}
        # Without the language model it is the same screen that every essay has had.
        if snapshot.assignment.model != "ridge":
            texts = {stored.id: stored.essay.text for stored in snapshot.pool + snapshot.excused}
            found = concerns_in(list(texts.values()), _settings_of(snapshot))
            concerns = dict(zip(texts, found, strict=True))
    if question and snapshot.pool:
        results = read_answers(snapshot.pool_texts, _settings_of(snapshot))
        by_text = dict(zip(snapshot.pool_texts, results, strict=True))
        readings = {stored.id: by_text[stored.essay.text] for stored in snapshot.pool}
    with store.writing() as db:
        db.add_concerns(task.assignment, concerns)
        db.save_ranking(ranking)
        db.save_readings(task, readings)
        db.save_prepared(task, snapshot.assignment)


def learn(store: Store, task: Task) -> None:
    """Fit the scorer to the grades so far, and measure how well it agrees with the teacher."""
    snapshot = _snapshot_of(store, task.assignment)
    assignment, learning, results, obstacle = snapshot.assignment, None, {}, None
    folder = store.scorer_path(assignment.id, assignment.revision)
    if len(grades := _grades_in(snapshot, blind=False)) >= FIRST_ESSAYS:
        try:
            training = _training_of(snapshot, grades)
            fitted, from_earlier = _fit(snapshot, training)
            fitted.scorer.save(folder)
            results = _results_of(fitted, training, assignment.setup)
            learning = _learning_of(snapshot, training, fitted, from_earlier)
        except WriteError:
            raise
        except InputError as error:
            obstacle = str(error)
    with store.writing() as db:
        if db.assignment(assignment.id).setup_version != assignment.setup_version:
            return
        db.save_learning(assignment, learning, obstacle, results)
    for revision in range(assignment.revision):
        shutil.rmtree(store.scorer_path(assignment.id, revision), ignore_errors=True)


def explain(store: Store, task: Task) -> dict[str, Any]:
    """Give the reasons for an essay's score, and the graded essays that are most like it.

    They are plain values, so that the server need not import the scorer's libraries.
    """
    snapshot = _snapshot_of(store, task.assignment)
    text = next((stored.essay.text for stored in snapshot.pool if stored.id == task.subject), None)
    if text is None:
        return {}
    scorer = _scorer(store.scorer_path(task.assignment, task.stamp))
    [why] = scorer.explain([text])
    scale = why.trait.scale
    return {
        "base": why.base,
        "raw": why.raw,
        "decimals": 2 if scale.high - scale.low <= 20 else 1,
        "reasons": [reason._asdict() for reason in why.reasons],
        "sentences": list(_sentences_in(find_prose(text).text, why)),
        "nearest": _nearest(snapshot, task.subject, text),
    }


def blind_report(store: Store, number: int) -> str:
    """Report on a fit to the grades that were given without sight of the scorer's."""
    # It is slow to import, and the first scores should not wait for it.
    from aes_lightning.evaluation.report.page import report_on_fit

    snapshot = _snapshot_of(store, number)
    setup, learning = snapshot.assignment.setup, snapshot.assignment.learning
    settings = _settings_of(snapshot, from_earlier=bool(learning and learning.from_earlier))
    blind = _training_of(snapshot, _grades_in(snapshot, blind=True), named=True)
    essays = [replace(s.essay, id=s.who, origin=Origin(s.who)) for s in snapshot.pool]
    fitted = fit(blind.task, settings)
    return report_on_fit(
        fitted, essays, name=setup.name, model=settings.model, pass_mark=setup.pass_mark
    )


def _snapshot_of(store: Store, number: int) -> _Snapshot:
    with store.reading() as db:
        assignment = db.assignment(number)
        essays = db.essays(assignment)
    pool = [stored for stored in essays if stored.is_in_pool]
    excused = [stored for stored in essays if stored.characters and not stored.is_in_pool]
    # A question that its platform has marked needs no scorer.
    if assignment.quiz and all(stored.marks.files for stored in pool):
        pool = []
    return _Snapshot(store, assignment, pool, excused)


@cache
def _preset(model: str) -> Settings:
    return compose_settings([f"model={model}", "dataset=table", "protocol=cv", "prior=auto"])


def _settings_of(snapshot: _Snapshot, *, from_earlier: bool = False) -> Settings:
    """Give the settings that `train` would have for these essays."""
    store, assignment = snapshot.store, snapshot.assignment
    prior = str(store.prior_path(assignment.id)) if from_earlier else "auto"
    preset = _preset(assignment.model)
    language = (
        assignment.setup.language or detect_language(snapshot.pool_texts, preset.reading).language
    )
    changes = {"cache_dir": store.cache_path(assignment.id), "prior": prior, "language": language}
    settings = preset.model_copy(update=changes).for_question(assignment.setup.question)
    if assignment.without_answer is None:
        return settings
    parts = settings.encoder["parts"]
    by_words = parts | {"meaning": parts["meaning"] | {"entailment": None}}
    return settings.model_copy(update={"encoder": settings.encoder | {"parts": by_words}})


def _grades_in(snapshot: _Snapshot, *, blind: bool) -> dict[int, tuple[Grade, ...]]:
    """Give the teacher's grades, or those given without sight of the scorer's, by submission."""
    if blind:
        # The scorer grades what the groups leave, which is harder, so it is judged on the like.
        done = {s.alike for s in snapshot.pool if s.marks.is_by_group} - {None}
        fair = (s for s in snapshot.pool if s.marks.blind_grades and s.alike not in done)
        return {stored.id: stored.marks.blind_grades for stored in fair}
    return {stored.id: stored.teaching for stored in snapshot.pool if stored.teaching}


def _training_of(
    snapshot: _Snapshot, grades: Mapping[int, tuple[Grade, ...]], *, named: bool = False
) -> _Training:
    """Make the task that `train` would have for these grades.

    An essay's id is its number in the store, or if `named` what the teacher knows it by.
    """
    setup = snapshot.assignment.setup
    values = defaultdict(list)
    for grade in chain.from_iterable(grades.values()):
        values[grade.trait].append(grade.value)
    untaught = [
        t.name for t in setup.rubric.traits[1:] if not _can_learn(t, values[t.name], len(grades))
    ]
    traits = [trait for trait in setup.scales.traits if trait.name not in untaught]
    # Part of a sum's criteria do not add up to it.
    if any(trait.name in untaught for trait in setup.rubric.summed):
        traits = [replace(trait, weight=0) for trait in traits]
    graded: list[Essay] = []
    ungraded: list[Essay] = []
    for stored in snapshot.pool:
        essay = replace(stored.essay, id=stored.who if named else str(stored.id), grades=())
        if given := {grade.trait: grade for grade in grades.get(stored.id, ())}:
            in_turn = tuple(given.get(trait.name, Grade(trait.name, None)) for trait in traits)
            graded.append(replace(essay, grades=in_turn))
        else:
            ungraded.append(essay)
    dataset = Dataset(
        "this assignment",
        graded,
        tuple(trait.name for trait in traits),
        {ONLY_PROMPT: tuple(trait.scale for trait in traits)},
        ungraded=ungraded,
        question=setup.question,
        rubric=Rubric(tuple(traits)) if setup.has_levels or setup.rubric.summed else None,
        notations=tuple(
            Notation({n: label for label, n in setup.scores[t.name].items()}) if t.labels else None
            for t in traits
        ),
    )
    return _Training(task_from(dataset, _settings_of(snapshot)), untaught)


def _can_learn(trait: Trait, values: Sequence[float | None], graded: int) -> bool:
    """Tell whether a further trait has grades enough. A rubric's drafts need every criterion."""
    if trait.weight or trait.levels:
        return len(values) >= FIRST_ESSAYS
    return len(values) >= min(graded, FEWEST_GRADED) and len(set(values)) > 1


def _encode_with_what_there_is(snapshot: _Snapshot) -> Generator[Progress, None, _Snapshot]:
    """Encode the essays, doing without each model that cannot be had. The result says why."""
    assignment = replace(snapshot.assignment, without_answer=None)
    has_answer = assignment.setup.question.has_answer
    if has_answer and assignment.model == "ridge":
        assignment = replace(assignment, without_answer=_NEEDS_HYBRID)
    elif has_answer and _settings_of(snapshot).corpus_language != ENGLISH:
        assignment = replace(assignment, without_answer=_NEEDS_ENGLISH)
    while True:
        snapshot = snapshot._replace(assignment=assignment)
        try:
            yield from _encode(snapshot)
            return snapshot
        except InputError as error:
            if isinstance(error, WriteError) or assignment.model == "ridge":
                raise
            is_missing = isinstance(error, NotInstalledError)
            cause = "it is not installed" if is_missing else "it could not be downloaded or loaded"
        if has_answer and assignment.without_answer is None:
            assignment = replace(assignment, without_answer=_NO_MODEL.format(cause))
        else:
            without = _NEEDS_HYBRID if has_answer else None
            assignment = replace(assignment, fallback=cause, without_answer=without)


def _encode(snapshot: _Snapshot) -> Iterator[Progress]:
    texts, settings, last = snapshot.pool_texts, _settings_of(snapshot), -math.inf
    for download in fetch_models(settings):
        if time.monotonic() - last > STEP_SECONDS:
            yield Progress(download.fetched // 10**6, round((download.size or 0) / 1e6), True)
            last = time.monotonic()
    last = time.monotonic()
    for done in warm_cache(texts, settings):
        if done == len(texts):
            yield Progress()
        elif time.monotonic() - last > STEP_SECONDS:
            yield Progress(done, len(texts))
            last = time.monotonic()


def _fit(snapshot: _Snapshot, training: _Training) -> tuple[Fitted, bool]:
    """Fit, and tell whether from the earlier scorer, which may have seen these very essays."""
    if snapshot.assignment.earlier is not None:
        with suppress(InputError):
            return fit(training.task, _settings_of(snapshot, from_earlier=True)), True
    return fit(training.task, _settings_of(snapshot)), False


def _learning_of(
    snapshot: _Snapshot, training: _Training, fitted: Fitted, from_earlier: bool
) -> Learning:
    assignment, language = snapshot.assignment, fitted.scorer.language
    assert language is not None
    detected = detect_language(snapshot.pool_texts, fitted.scorer.reading)
    notes = list(filter(None, [*detected.doubts(language), language_for(language).lacks]))
    blind = {essay: as_written(given) for essay, given in _grades_in(snapshot, blind=True).items()}
    basis = fingerprint([blind, assignment.essays_revision, assignment.setup_version, from_earlier])
    if assignment.learning and assignment.learning.estimate_of == basis:
        estimate = assignment.learning.estimate
    else:
        estimate = _estimate(snapshot, fitted, from_earlier)
    graded = len(_grades_in(snapshot, blind=False))
    mark = assignment.setup.pass_mark
    obstacle = fitted.scorer.pass_rule(mark).obstacle if mark else None
    about = from_earlier, language, notes
    return Learning(graded, training.untaught, *about, estimate, basis, obstacle)


def _estimate(snapshot: _Snapshot, fitted: Fitted, from_earlier: bool) -> Estimate | None:
    """Measure agreement on the blind grades alone, since picked essays are no fair sample."""
    given, unswayed = (_grades_in(snapshot, blind=blind) for blind in (False, True))
    if len(unswayed) < FEWEST_GRADED:
        return None
    if any(
        as_written(given.get(s.id, ())) != as_written(unswayed.get(s.id, ())) for s in snapshot.pool
    ):
        try:
            blind = _training_of(snapshot, unswayed)
            fitted = fit(blind.task, _settings_of(snapshot, from_earlier=from_earlier))
        except InputError:
            return None
    assert fitted.agreement is not None
    main = snapshot.assignment.setup.main
    rows = fitted.predictions.where(trait=main.name)
    steps = abs(rows.column("score") - rows.column("human")) / main.scale.step - TOLERANCE
    return Estimate(fitted.agreement, same=int(sum(steps <= 0)), near=int(sum(steps <= 1)))


def _results_of(fitted: Fitted, training: _Training, setup: Setup) -> dict[int, Result]:
    """Give each essay's result. A graded one's is from a fit that had not seen its grade."""
    pairs = zip(training.task.ungraded, fitted.ungraded, strict=True)
    results = {int(essay.id): result for essay, result in pairs}
    held_out = defaultdict(list)
    for row in fitted.predictions:
        held_out[int(row.id)].append(row)
    for essay, rows in held_out.items():
        scores, raws = [row.score for row in rows], [row.raw for row in rows]
        results[essay] = fitted.scorer.result(scores, raws, tuple(rows[0].flags.split()))
    rule = fitted.scorer.pass_rule(setup.pass_mark) if setup.pass_mark else None
    for essay, result in results.items():
        rounded = replace(result, raw=result.raw_for_files)
        results[essay] = rule.apply(rounded) if rule else rounded
    return results


def kept_scorer(path: Path) -> AnyScorer:
    """Open an assignment's scorer. One that is damaged is deleted, to be learned again."""
    try:
        return load_scorer(path)
    except InputError as error:
        if path.exists() and not isinstance(error, DamageError):
            raise
        shutil.rmtree(path, ignore_errors=True)
        raise LostScorerError from error


_scorer = lru_cache(maxsize=1)(kept_scorer)


def _sentences_in(prose: str, why: Explanation) -> Iterator[tuple[int, int, float]]:
    """Give the start, the end and the points of each sentence that did most for the score.

    The scorer reads a repeated passage once, but the teacher must see all that was written.
    """
    line, reached = prose.replace("\n", " "), 0
    for sentence in marked_sentences(why):
        if (start := line.find(why.text[sentence.start : sentence.end], reached)) >= 0:
            reached = start + sentence.end - sentence.start
            yield start, reached, float(sentence.points)


def _nearest(snapshot: _Snapshot, essay: int, text: str) -> list[int]:
    """Find the graded essays nearest to this one, among the vectors that the scorer reads."""
    assignment, row_of = snapshot.assignment, {t: n for n, t in enumerate(snapshot.pool_texts)}
    graded = [stored for stored in snapshot.pool if stored.is_graded and stored.id != essay]
    if assignment.prepared != assignment.essays_revision:
        return []
    vectors = pool_vectors(snapshot.pool_texts, _settings_of(snapshot))
    others = vectors[[row_of[stored.essay.text] for stored in graded]]
    vector = vectors[[row_of[text]]].toarray()[0]
    distances = others.power(2).sum(1) - 2 * others @ vector
    return [graded[index].id for index in np.argsort(distances, kind="stable")[:_NEAREST]]
