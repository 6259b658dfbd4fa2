"""The lines that `check` prints."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median_low

from aes_lightning.data.essays import Dataset, Essay, StatedScale
from aes_lightning.data.related import duplicate_sets
from aes_lightning.data.scale_inference import infer_scale
from aes_lightning.data.splits import PARTS
from aes_lightning.data.table_source import TableSource
from aes_lightning.data.task import Task, count_causes, make_task
from aes_lightning.errors import InputError
from aes_lightning.io.entries import Entry
from aes_lightning.text.cleaning import count_words
from aes_lightning.text.phrases import counted, listed

_MOST_ROWS = 20


def ungraded_findings(entries: Sequence[Entry]) -> Iterator[str]:
    yield f"Essays: {len(entries):,}, with no scores. They can be scored, but not trained on."
    empty = [entry.id for entry in entries if not entry.text]
    yield f"Empty: {len(empty):,} ({listed(empty, _MOST_ROWS)})" if empty else "Empty: none"
    yield from _about_texts([entry for entry in entries if entry.text])


def table_findings(source: TableSource) -> Iterator[str]:
    dataset = source.read_rows(source.read_table())
    if not isinstance(dataset, Dataset):
        yield from ungraded_findings(dataset)
        return
    essays, left_out = dataset.essays, dataset.left_out
    yield f"Essays: {len(essays):,}"
    yield f"Left out: {count_causes(left_out) if left_out else 'none'}"
    for row in left_out[:_MOST_ROWS]:
        yield f"  {row.place.removeprefix(f'{dataset.source}, ')} (id {row.id}): {row.cause}"
    if len(left_out) > _MOST_ROWS:
        yield f"  and {len(left_out) - _MOST_ROWS:,} more, which a run lists in left-out.csv"
    yield from _about_texts(essays)
    if source.prompt is not None:
        counts = Counter(essay.prompt for essay in essays)
        yield f"Prompts: {len(counts):,} ({listed(f'{p}: {n:,}' for p, n in counts.items())})"
    if source.student is not None:
        yield f"Students: {len({essay.student for essay in essays} - {''}):,}"
    for column, trait in enumerate(dataset.traits):
        yield f"Scores for {trait}: {_score_counts(essays, column)}"
    try:
        task = make_task(source, dataset, None, 0)
    except InputError as error:
        yield from _scales_of_all(dataset)
        yield f"Not ready for training: {error}"
        return
    for own in task.traits:
        yield f"Scale of {own.name}: {own.scale}"
    yield "Split: " + ", ".join(f"{len(getattr(task.split, part)):,} {part}" for part in PARTS)
    yield f"Length baseline: QWK {_length_qwk(task):.3f} on dev, from word counts alone"


def _about_texts(essays: Sequence[Essay | Entry]) -> Iterator[str]:
    if not essays:
        return
    yield f"Ids: {listed((essay.id for essay in essays), 6)}"
    words = [count_words(essay.text) for essay in essays]
    yield f"Words in an essay: {min(words):,} to {max(words):,}, median {median_low(words):,}"
    sets = duplicate_sets(essay.text for essay in essays)
    yield f"Duplicates: {counted(len(sets), 'text') + ' more than once' if sets else 'none'}"
    for members in sets[:_MOST_ROWS]:
        yield f"  {listed(essays[index].id for index in members)}"


def _score_counts(essays: Sequence[Essay], column: int) -> str:
    scores = _scores(essays, column)
    counts = listed((f"{s:g} ({count:,})" for s, count in sorted(Counter(scores).items())), 101)
    missing = f"; missing in {len(essays) - len(scores):,}" if len(scores) < len(essays) else ""
    return f"{counts or 'none'}{missing}"


def _scales_of_all(dataset: Dataset) -> Iterator[str]:
    """For a file that has no split to infer a scale from."""
    for column, trait in enumerate(dataset.traits):
        try:
            scale = infer_scale(_scores(dataset.essays, column), StatedScale())
        except InputError:
            scale = None
        yield f"Scale of {trait}, from all its scores: {scale or 'unknown'}"


def _scores(essays: Sequence[Essay], column: int) -> list[float]:
    return [essay.scores[column] for essay in essays if not math.isnan(essay.scores[column])]


def _length_qwk(task: Task) -> float:
    # Imported here so that a report with no baseline doesn't wait for torch.
    from aes_lightning.runs.figures import figures_of
    from aes_lightning.settings.composition import compose_settings
    from aes_lightning.text.cleaning import clean
    from aes_lightning.training.holdout import fit_holdout

    recipe = compose_settings(["model=length", "score_test=false"])
    return figures_of(fit_holdout(task, recipe, clean, is_baseline=True).predictions)["qwk"]
