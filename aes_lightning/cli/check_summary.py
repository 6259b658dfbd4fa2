"""The lines that `check` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median_low
from textwrap import shorten

from aes_lightning.console import quiet_log
from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Question, Trait
from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import Notation, StatedScale
from aes_lightning.intake.scales import infer_scale
from aes_lightning.intake.sources import TableSource
from aes_lightning.text.detection import detect_language
from aes_lightning.text.languages import language_for
from aes_lightning.text.phrases import counted, listed
from aes_lightning.text.prose import find_prose
from aes_lightning.text.repeats import duplicate_sets
from aes_lightning.text.words import count_words
from aes_lightning.training.agreement import figures_of
from aes_lightning.training.questions import why_unlearnable
from aes_lightning.training.rubrics import known_scores
from aes_lightning.training.task import (
    Task,
    count_causes,
    make_task,
    whole_task,
)

_MOST_ROWS = 20


def findings(source: TableSource) -> Iterator[str]:
    intake, dataset = source.read_rows()
    rows = intake.essays
    if dataset is None:
        yield from _ungraded_findings(rows)
        yield from _set_aside(rows)
        yield from _about_question(source.read_question(Notes()))
    elif dataset.questions:
        yield from _quiz_findings(source, dataset)
    else:
        yield from _about_question(dataset.question)
        yield from _graded_findings(source, dataset, rows)


def _about_question(question: Question, indent: str = "") -> Iterator[str]:
    if question.task:
        yield f"{indent}Task: {_start(question.task)}"
    for text in question.sources:
        yield f"{indent}Source: {counted(count_words(text), 'word')}, {_start(text)}"
    for answer in question.model_answers:
        yield f"{indent}Model answer: {_start(answer)}"
    for point in question.points:
        yield f"{indent}Marking point, for {point.marks:g}: {_start(point.text)}"


def _start(text: str) -> str:
    return repr(shorten(text[:1000], 100, placeholder="...").removeprefix("...") or text[:97])


def _quiz_findings(source: TableSource, quiz: Dataset) -> Iterator[str]:
    yield f"Questions: {len(quiz.questions):,}, each with a scale and a scorer of its own"
    yield from _about_question(quiz.question)
    if quiz.left_out:
        yield f"Left out: {count_causes(quiz.left_out)}"
    for question, dataset in quiz.questions:
        ungraded = sum(bool(essay.text) for essay in dataset.ungraded)
        others = [row for row in dataset.left_out if row.cause != "no score"]
        counts = f"{len(dataset.essays):,} graded, {ungraded:,} ungraded"
        yield f"{question.name}: {counts}" + (f", and {count_causes(others)}" if others else "")
        yield from _about_question(question.question, "  ")
        if dataset.essays:
            yield f"  Scores: {_score_counts(dataset, 0)}"
        if question.highest:
            yield f"  Out of: {question.highest:g}"
        try:
            if cause := why_unlearnable(question, dataset):
                raise InputError(cause)
            with quiet_log():
                main = whole_task(source, dataset, None).traits[0]
        except InputError as error:
            yield f"  No scorer: {error}"
        else:
            yield f"  Ready for the verb train, on the scale {_in_words(main)}."


def _ungraded_findings(rows: Sequence[Essay]) -> Iterator[str]:
    yield f"Essays: {len(rows):,}, with no scores. They can be scored, but not trained on."
    empty = [row.id for row in rows if not (row.origin.is_unreadable or _has_prose(row))]
    yield f"Empty: {len(empty):,} ({listed(empty, _MOST_ROWS)})" if empty else "Empty: none"
    if unreadable := [row.id for row in rows if row.origin.is_unreadable]:
        yield f"Unreadable: {len(unreadable):,} ({listed(unreadable, _MOST_ROWS)})"
    yield from _about_texts([row for row in rows if row.text])


def _has_prose(essay: Essay) -> bool:
    """Tell whether it is more than the markup that an empty editor saves, as in `<p><br></p>`."""
    return bool(find_prose(essay.text).text)


def _set_aside(rows: Sequence[Essay]) -> Iterator[str]:
    """List what the readers passed over, and what is not taken for the student's prose."""
    notes = ((row.id, (*row.notes, *find_prose(row.text).notes)) for row in rows)
    if noted := [(essay_id, said) for essay_id, said in notes if said]:
        yield f"Set aside or not read: in {counted(len(noted), 'essay')}"
    for essay_id, said in noted[:_MOST_ROWS]:
        yield f"  {essay_id}: {' '.join(said)}"
    if len(noted) > _MOST_ROWS:
        yield f"  and {len(noted) - _MOST_ROWS:,} more, which score --notes lists"


def _graded_findings(source: TableSource, dataset: Dataset, rows: Sequence[Essay]) -> Iterator[str]:
    essays, left_out = dataset.essays, dataset.left_out
    yield f"Essays: {len(essays):,}"
    yield f"Left out: {count_causes(left_out) if left_out else 'none'}"
    for row in left_out[:_MOST_ROWS]:
        yield f"  {row.place.removeprefix(f'{dataset.source}, ')} (id {row.id}): {row.cause}"
    if len(left_out) > _MOST_ROWS:
        yield f"  and {len(left_out) - _MOST_ROWS:,} more, which a run lists in left-out.csv"
    if ungraded := sum(bool(essay.text) for essay in dataset.ungraded):
        yield f"Ungraded: {ungraded:,} of those, which the verb train would score"
    if bare := [essay.id for essay in essays if not _has_prose(essay)]:
        yield (
            f"No text, only markup: {len(bare):,} ({listed(bare, _MOST_ROWS)}). They are still "
            "among the graded essays, so empty their cells."
        )
    yield from _about_texts(essays)
    yield from _set_aside(rows)
    if source.prompt is not None:
        counts = Counter(essay.prompt for essay in essays)
        yield f"Prompts: {len(counts):,} ({listed(f'{p}: {n:,}' for p, n in counts.items())})"
    if source.student is not None:
        yield f"Students: {len({essay.student for essay in essays} - {''}):,}"
    for column, name in enumerate(dataset.traits):
        yield f"Scores for {name}: {_score_counts(dataset, column)}"
    try:
        task = make_task(source, dataset, None, 0)
    except InputError as error:
        yield from _scales_of_all(dataset)
        if _suits_cross_validation(source, dataset):
            yield "Ready for the verb train, which learns from every graded essay."
            yield f"Not ready for a split into training, dev and test: {error}"
        else:
            yield f"Not ready for training: {error}"
        return
    for trait in task.traits:
        yield f"Scale of {trait.name}: {_in_words(trait)}"
    yield f"Split: {task.split.sizes}"
    qwk = _length_qwk(task, detect_language((essay.text for essay in essays), "prose").language)
    yield f"Length baseline: QWK {qwk:.3f} on dev, from word counts alone"


def _about_texts(essays: Sequence[Essay]) -> Iterator[str]:
    if not essays:
        return
    yield f"Ids: {listed((essay.id for essay in essays), 6)}"
    words = [count_words(essay.text) for essay in essays]
    yield f"Words in an essay: {min(words):,} to {max(words):,}, median {median_low(words):,}"
    yield from _about_language(essays)
    sets = duplicate_sets(essay.text for essay in essays)
    yield f"Duplicates: {counted(len(sets), 'text') + ' more than once' if sets else 'none'}"
    for members in sets[:_MOST_ROWS]:
        yield f"  {listed(essays[index].id for index in members)}"


def _about_language(essays: Sequence[Essay]) -> Iterator[str]:
    detected = detect_language((essay.text for essay in essays), "prose")
    language = language_for(detected.language)
    yield f"Language: {language.name} ({language.code})"
    for note in filter(None, [*detected.doubts(language.code), language.lacks]):
        yield f"  {note}"


def _score_counts(dataset: Dataset, column: int) -> str:
    essays, label = dataset.essays, (dataset.notations[column] or Notation({})).label
    scores = known_scores(essays, column)
    counts = listed(
        (f"{label(s)} ({count:,})" for s, count in sorted(Counter(scores).items())), 101
    )
    missing = f"; missing in {len(essays) - len(scores):,}" if len(scores) < len(essays) else ""
    return f"{counts or 'none'}{missing}"


def _scales_of_all(dataset: Dataset) -> Iterator[str]:
    """Infer the scales from all the scores, for a file that has no split."""
    if dataset.rubric:
        yield from (f"Scale of {each.name}: {_in_words(each)}" for each in dataset.rubric.traits)
        return
    for column, trait in enumerate(dataset.traits):
        try:
            scale = infer_scale(known_scores(dataset.essays, column), StatedScale())
        except InputError:
            scale = None
        shown = _in_words(dataset.trait(column, scale)) if scale else "unknown"
        yield f"Scale of {trait}, from all its scores: {shown}"


def _in_words(trait: Trait) -> str:
    return f"{trait.scale} ({trait.span})" if trait.labels else str(trait.scale)


def _suits_cross_validation(source: TableSource, dataset: Dataset) -> bool:
    """Tell whether there are enough essays, with varied scores on one scale for each trait."""
    try:
        with quiet_log():
            whole_task(source, dataset, None)
    except InputError:
        return False
    return True


def _length_qwk(task: Task, language: str) -> float:
    # Imported here so that a report with no baseline doesn't wait for torch.
    from aes_lightning.training.fitting import held_out_predictions
    from aes_lightning.training.settings.composition import compose_settings

    overrides = ["model=length", "reading=plain", "score_test=false", f"language={language}"]
    return figures_of(held_out_predictions(task, compose_settings(overrides)))["qwk"]
