"""Trait scores for ASAP's essays: ASAP++ (Mathias and Bhattacharyya, 2018) and ASAP's own."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aes_lightning.data.essays import Dataset, Essay
from aes_lightning.errors import InputError
from aes_lightning.io.cells import NO_SCORE, read_score
from aes_lightning.io.columns import named_column
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.rows import Table
from aes_lightning.io.tables import read_table
from aes_lightning.scale import ScoreScale
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import counted

log = logging.getLogger(__name__)

_OF_ARGUMENTS = ("content", "organization", "word_choice", "sentence_fluency", "conventions")
_OF_RESPONSES = ("content", "prompt_adherence", "language", "narrativity")
# Sets 7 and 8 have the sum of two raters' scores.
SCALES = {
    **dict.fromkeys("12", dict.fromkeys(_OF_ARGUMENTS, ScoreScale(1, 6))),
    **dict.fromkeys("34", dict.fromkeys(_OF_RESPONSES, ScoreScale(0, 3))),
    **dict.fromkeys("56", dict.fromkeys(_OF_RESPONSES, ScoreScale(0, 4))),
    "7": dict.fromkeys(("content", "organization", "conventions", "style"), ScoreScale(0, 6)),
    "8": dict.fromkeys((*_OF_ARGUMENTS, "voice"), ScoreScale(2, 12)),
}
TRAITS = tuple({trait: None for scales in SCALES.values() for trait in scales})


def with_traits(dataset: Dataset, path: Path) -> Dataset:
    """`path` is a table with `essay_id` and a column for each trait. Empty cells are missing."""
    with logged(Notes()) as notes:
        table = read_table(path, None, ["essay_id", *TRAITS], notes)
    present = set(map(name_key, table.columns))
    columns = {trait: named_column(table, trait) for trait in TRAITS if name_key(trait) in present}
    if not columns:
        raise InputError(f"{table.name} has none of the columns {', '.join(TRAITS)}.")
    scores = _scores_by_id(table, columns, dataset.essays)
    if without := [essay.id for essay in dataset.essays if essay.id not in scores]:
        log.warning(
            f"{table.name} has no row for {counted(len(without), 'essay')}, such as {without[0]}. "
            "They count for the main score only."
        )
    missing = [math.nan] * len(columns)
    return replace(
        dataset,
        essays=[replace(e, scores=(*e.scores, *scores.get(e.id, missing))) for e in dataset.essays],
        traits=(*dataset.traits, *columns),
        scales={p: (*main, *map(SCALES[p].get, columns)) for p, main in dataset.scales.items()},
    )


def _scores_by_id(
    table: Table, columns: Mapping[str, int], essays: Sequence[Essay]
) -> dict[str, list[float]]:
    ids, prompt_of = named_column(table, "essay_id"), {essay.id: essay.prompt for essay in essays}
    scores: dict[str, list[float]] = {}
    for row in table.rows:
        if (essay_id := table.cell(row, ids)) in scores:
            raise InputError(f"{table.place(row)}: essay_id {essay_id} is there twice.")
        if essay_id in prompt_of:
            scores[essay_id] = [
                _score(table.cell(row, column), trait, prompt_of[essay_id], table.place(row))
                for trait, column in columns.items()
            ]
    if unknown := [row for row in table.rows if row.get(ids) not in prompt_of]:
        log.warning(
            f"Passed over {counted(len(unknown), 'row')} whose essay_id is not among the essays, "
            f"first at {table.place(unknown[0])}."
        )
    return scores


def _score(cell: str, trait: str, prompt: str, place: str) -> float:
    if name_key(cell) in NO_SCORE:
        return math.nan
    score, scale = read_score(cell, f"{place}: {trait}"), SCALES[prompt].get(trait)
    if scale is None:
        raise InputError(f"{place} has a score for {trait}, which set {prompt} is not scored on.")
    if score is None or not scale.holds(score):
        raise InputError(f"{place}: {trait} is {cell[:40]}; in set {prompt} it is scored {scale}.")
    return score
