"""Reading the columns of grades in a table of ratings, so that all are on one scale."""

import math
from collections.abc import Collection, Sequence

from aes_lightning.core.rubric import Trait, label_key
from aes_lightning.errors import InputError
from aes_lightning.intake.grades import LADDERS, GradeCells, Grades, read_cells
from aes_lightning.text.phrases import listed


def read_alike(
    columns: Sequence[GradeCells], labels: Sequence[str] | None, like: Trait | None
) -> list[Grades]:
    """The first column is the human score. `like` is the trait of a scorer that they will judge."""
    own_labels = None if like is None else _labels_for(like, columns[0].cells)
    grades = read_cells(columns, own_labels or labels)
    human, source = grades[0], columns[0].source
    if like is not None and human.ladder and not (own_labels or labels):
        raise InputError(
            f"{source}: {columns[0].name} has grades, and the scorer gives numbers, {like.scale}. "
            "If those are the grades' places from 1, list the grades, lowest first, with --labels."
        )
    if own_labels and not human.ladder and not all(map(math.isnan, human.scores)):
        raise InputError(
            f"{source}: {columns[0].name} has numbers, and the scorer gives the grades "
            f"{listed(own_labels, 15)}. Write the grades in that way."
        )
    if labels and not human.ladder:
        raise InputError(
            f"{source}: {columns[0].name} has none of the labels {listed(labels, 15)}."
        )
    given = [
        (c, g) for c, g in zip(columns, grades, strict=True) if not all(map(math.isnan, g.scores))
    ]
    if not (own_labels or labels) and len({bool(own.ladder) for _, own in given}) > 1:
        lettered, numbered = (
            next(column.name for column, own in given if bool(own.ladder) is wanted)
            for wanted in (True, False)
        )
        raise InputError(
            f"{source}: {lettered} has grades, and {numbered} has numbers. If the numbers are the "
            "grades' places from 1, list the grades, lowest first, with --labels."
        )
    # Two raters' marks out of 5 may add up to one out of 10, so only the second column counts.
    tops = {own.notation.suffix.strip() for own in grades[:2] if own.notation} - {""}
    if len(tops) > 1:
        raise InputError(
            f"{source}: {columns[0].name} and {columns[1].name} are not out of the same total "
            f"({' and '.join(sorted(tops))}). Put both on one scale."
        )
    return grades


def _labels_for(trait: Trait, cells: Collection[str]) -> tuple[str, ...] | None:
    """The list of grades in which each has the place, from 1, that a scorer gives it."""
    scores = trait.scale.from_category(range(len(trait.labels)))
    if all(f"{score:g}" in label for score, label in zip(scores, trait.labels, strict=True)):
        return None  # It has none, or they hold their own numbers.
    # A scorer knows only the stretch of the ladder that its graded essays showed.
    stretch, keys = (
        slice(int(trait.scale.low) - 1, int(trait.scale.high)),
        set(map(label_key, cells)),
    )
    ladders = [ladder for ladder in LADDERS if ladder[stretch] == trait.labels]
    return max(ladders, key=lambda own: len(keys & set(map(label_key, own))), default=trait.labels)
