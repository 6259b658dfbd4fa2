"""Grades given by a rubric: each criterion's column, the levels in its cells, and the total."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import TOLERANCE, Rubric, ScoreScale, Trait, label_key, total_scale
from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.assignment_column import column_titled
from aes_lightning.intake.columns import named_column
from aes_lightning.intake.grades import RUNGS, USUAL_CODES, is_blank, plain_number, score_in
from aes_lightning.intake.scales import on_steps
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.text.phrases import counted, listed, quoted

# What a column of holistic grades is called, where it is not called after the rubric's trait.
_HOLISTIC_TITLES = ("Overall", "Score", "Grade", "Mark")
_FINER_STEPS = (1, 0.5, 0.25)


def has_rubric_columns(table: Table, rubric: Rubric) -> bool:
    return any(column is not None for column in _by_name(table, rubric, ()))


def rubric_columns(
    table: Table, rubric: Rubric, named: Sequence[str] | None, taken: Collection[int | None]
) -> list[int]:
    """Find each trait's column, in the rubric's order. A total that has none is left out.

    The `named` columns that no trait is called after go, in order, to the traits that have none.
    One more than those is the main score's.
    """
    found = _by_name(table, rubric, taken)
    chosen = [named_column(table, name) for name in named or ()]
    spare = [column for column in chosen if column not in found]
    lacking = [place for place, column in enumerate(found) if place and column is None]
    if len(spare) == len(lacking) + 1:
        lacking.insert(0, 0)
    # A lone --score is the main score, and never stands in for a criterion that is misspelt.
    if len(spare) == len(lacking) and (lacking == [0] or len(chosen) >= len(found) - 1):
        for place, column in zip(lacking, spare, strict=True):
            found[place] = column
    elif spare and not lacking:
        extra = listed(quoted(table.columns[column]) for column in spare)
        raise InputError(
            f"{extra} cannot all be scores: the rubric has {listed(rubric.names, 12)}."
        )
    required = slice(1 if rubric.summed else 0, None)
    pairs = list(zip(rubric.names, found, strict=True))
    if absent := [quoted(name) for name, column in pairs[required] if column is None]:
        raise InputError(
            f"{table.name} has no column for the rubric's {listed(absent, 12)}. It has: "
            f"{listed(map(quoted, distinct_names(table)), 40)}. Head a column with each name, or "
            "name them all in the rubric's order with --score (under Hydra, dataset.score)."
        )
    for name, at in pairs:
        if at is None:
            table.notes.tell(f"{table.name} has no column {name!r}, so it is added up.")
        elif table.columns[at] != name:
            table.notes.tell(f"{table.name}: taking {name} from {quoted(table.columns[at])}.")
    return [column for column in found if column is not None]


def _by_name(table: Table, rubric: Rubric, taken: Collection[int | None]) -> list[int | None]:
    criteria: list[int | None] = []
    for name in rubric.names[1:]:
        criteria.append(column_titled(table, name, [*taken, *criteria]))
    titles = (rubric.main.name, *(() if rubric.summed else _HOLISTIC_TITLES))
    likely = (column_titled(table, title, [*taken, *criteria]) for title in titles)
    return [next((column for column in likely if column is not None), None), *criteria]


def with_every_trait(essays: Sequence[Essay], columns: int, rubric: Rubric) -> list[Essay]:
    """Give an empty total to essays that were read from so many columns, if that had none."""
    if columns == len(rubric.traits):
        return list(essays)
    total = Grade(rubric.main.name, None)
    return [replace(e, grades=(replace(total, place=e.grades[0].place), *e.grades)) for e in essays]


def with_steps_in_use(rubric: Rubric, essays: Sequence[Essay], notes: Notes) -> Rubric:
    """Divide the rubric's steps where grades lie between its levels, as half points do."""
    graded = [
        (c, t) for c, t in enumerate(rubric.traits) if not t.labels and (c or not rubric.summed)
    ]
    finer: dict[ScoreScale, ScoreScale] = {}
    for scale in dict.fromkeys(trait.scale for _, trait in graded):
        grades = [
            essay.grades[column]
            for essay in essays
            for column, trait in graded
            if trait.scale == scale and not essay.origin.is_total
        ]
        numbers = np.array([plain_number(grade.written) for grade in grades])
        is_between = (scale.low < numbers) & (numbers < scale.high) & ~scale.holds(numbers)
        steps = (
            step for step in _FINER_STEPS if step < scale.step and on_steps(scale.step, 0, step)
        )
        step = next((s for s in steps if on_steps(numbers[is_between], scale.low, s).all()), None)
        if is_between.any() and step is not None:
            finer[scale], first = replace(scale, step=step), grades[int(is_between.argmax())]
            notes.warn(
                f"{first.place}: {first.trait} is {first.written}, between the rubric's levels, so "
                f"the scale is taken as {finer[scale]}."
            )
    traits = list(rubric.traits)
    for column, trait in graded:
        traits[column] = replace(trait, scale=finer.get(trait.scale, trait.scale))
    if finer and (criteria := Rubric(tuple(traits)).summed):
        traits[0] = replace(rubric.main, scale=total_scale(criteria))
    return Rubric(tuple(traits))


def in_points(essays: Sequence[Essay], rubric: Rubric, notes: Notes) -> list[Essay]:
    """Write each grade as a plain number on the rubric's scales, with the totals filled in."""
    rewritten, unfinished = [], []
    for essay in essays:
        if essay.origin.is_total:
            rewritten.append(essay)
            continue
        main, *others = essay.grades
        pairs = zip(others, rubric.traits[1:], strict=False)
        criteria = [_as_number(grade, trait) for grade, trait in pairs]
        raters = [_as_number(grade, rubric.main) for grade in others[len(criteria) :]]
        if rubric.summed:
            main = _total(main, criteria, rubric)
            if is_blank(main.written) and any(grade.value is not None for grade in criteria):
                unfinished.append(essay.id)
        else:
            main = _as_number(main, rubric.main)
        rewritten.append(replace(essay, grades=(main, *criteria, *raters)))
    if unfinished:
        notes.warn(
            f"Taken as ungraded, for want of a grade on every criterion: "
            f"{counted(len(unfinished), 'essay')} ({listed(unfinished, 20)})."
        )
    return rewritten


def _as_number(grade: Grade, trait: Trait) -> Grade:
    cell = grade.written
    if grade.source == "scorer" or is_blank(cell):
        return grade
    if (score := score_in(trait, cell.removesuffix("."))) is not None:
        return replace(grade, value=score, written=f"{score:.12g}")
    key = label_key(cell)
    if key in USUAL_CODES or (re.fullmatch(r"[A-Z]{2,4}|\W+", cell) and key not in RUNGS):
        return grade
    names = [level.name for level in trait.levels if level.name]
    levels = f", with the levels {listed(names, 21)}" if names else ""
    raise InputError(
        f"{grade.place}: {trait.name} is {quoted(cell)}, and the rubric's scale for it is "
        f"{trait.span}{levels}."
    )


def _total(main: Grade, criteria: Sequence[Grade], rubric: Rubric) -> Grade:
    """Check a row's total against its criteria, or add those up."""
    by_name = dict(zip(rubric.names[1:], criteria, strict=True))
    scores = {name: grade.value for name, grade in by_name.items() if grade.value is not None}
    total, is_given = (
        rubric.total_of(scores),
        main.source != "scorer" and not is_blank(main.written),
    )
    if total is None:
        # A spreadsheet's formula adds up an unfinished row too.
        so_far = rubric.total_of(dict.fromkeys(rubric.names, 0.0) | scores)
        if is_given and plain_number(main.written) != so_far:
            return _as_number(main, rubric.main)
        lacking = [g for g in criteria if g.value is None and not is_blank(g.written)]
        # A code, or the scorer's grade, leaves the whole row out for that cause.
        return replace(main, written="") if not lacking else replace(lacking[0], trait=main.trait)
    if is_given:
        given = plain_number(main.written) if any(map(str.isdigit, main.written)) else None
        if (on_scale := score_in(rubric.main, main.written)) is not None:
            given = on_scale
        if given is None:
            return _as_number(main, rubric.main)
        if not abs(given - total) <= TOLERANCE * rubric.main.scale.step:
            raise InputError(
                f"{main.place}: {rubric.main.name} is {quoted(main.written)}, but by the rubric "
                f"{_sum_in_words(scores, rubric)} is {total:g}. Correct it, or empty the total."
            )
    return replace(main, value=total, source="file", written=f"{total:.12g}")


def _sum_in_words(scores: dict[str, float], rubric: Rubric) -> str:
    return " + ".join(
        ("" if trait.weight == 1 else f"{trait.weight:g} x ")
        + f"{scores[trait.name]:g} ({trait.name})"
        for trait in rubric.summed
    )
