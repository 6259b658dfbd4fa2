"""Graded essays, as every reader gives them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.core.results import PREDICTION_COLUMNS
from aes_lightning.core.scale import ScoreScale, Trait
from aes_lightning.errors import InputError
from aes_lightning.intake.grades import (
    NOT_YET_GRADED,
    GradeCells,
    Grades,
    Notation,
    StatedScale,
    read_cells,
)
from aes_lightning.intake.outliers import sifted
from aes_lightning.intake.records import ColumnNames, LeftOut, Record, Records
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import NO_SCORE
from aes_lightning.text.cleaning import clean
from aes_lightning.text.phrases import counted, listed, name_key, quoted
from aes_lightning.text.repeats import duplicate_sets

# Some students copy, and short answers are often alike.
_MOST_COPIES = 0.2
_PART_OF = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def extra_name(name: str, role: str) -> str:
    """A user's column as predictions.csv heads it, which has a `score` and `prompt` of its own."""
    return f"{role}_{name.strip()}" if name_key(name) in PREDICTION_COLUMNS else name.strip()


@dataclass(frozen=True)
class Dataset:
    source: str
    """What messages call it: the file's name, as a rule."""
    essays: Sequence[Essay]
    traits: tuple[str, ...]
    scales: Mapping[str, tuple[ScoreScale | None, ...]]
    """For each prompt, the scale of each trait that it has. Empty where they are to be inferred."""
    stated: tuple[StatedScale, ...] = ()
    """One for each trait, where scales are to be inferred."""
    left_out: Sequence[LeftOut] = ()
    ungraded: Sequence[Essay] = ()
    """Those of `left_out` that have text and no score yet. One with a code is not among them.

    Where the column of prompts is empty for one, so is its prompt.
    """
    notations: tuple[Notation | None, ...] = ()
    """One for each trait, where the grades were read from a table."""

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys(essay.prompt for essay in self.essays))

    def trait(self, column: int, scale: ScoreScale) -> Trait:
        """One of `traits` on this scale, with the labels that its raters use."""
        notation = self.notations[column] if self.notations else None
        scores = scale.from_category(range(scale.categories)).tolist()
        labels = tuple(map(notation.label, scores)) if notation else ()
        return Trait(self.traits[column], scale, labels)


def graded_dataset(
    records: Records,
    names: ColumnNames,
    stated: Sequence[StatedScale],
    labels: Sequence[str] | None,
    notes: Notes,
) -> Dataset:
    rows = records.rows
    prompts, students = _spelt_alike(r.prompt for r in rows), _spelt_alike(r.student for r in rows)
    traits, of_raters = _grades(records, prompts, stated, labels, notes)
    raters = {
        extra_name(name, role): ["" if math.isnan(own) else f"{own:.12g}" for own in grades.scores]
        for (role, name), grades in zip(names.raters.items(), of_raters, strict=True)
    }
    groups = {
        extra_name(name, "group"): _spelt_alike(row.groups[column] for row in rows)
        for column, name in enumerate(names.groups or ())
    }
    essays, left_out, ungraded = [], [], []
    for index, row in enumerate(rows):
        entry, scores = row.entry, tuple(trait.scores[index] for trait in traits)
        prompt = ONLY_PROMPT if names.prompt is None else prompts[index]
        extras = {name: own[index] for name, own in groups.items()}
        essay = Essay(entry.id, entry.text, (), prompt, extras, students[index], "", entry.place)
        if row.is_summary:
            left_out.append(LeftOut(entry.place, entry.id, "a total or an average"))
        elif _is_empty(entry.text):
            lack = "a file that cannot be read" if entry.unreadable else "no text"
            left_out.append(LeftOut(entry.place, entry.id, lack))
            if not entry.unreadable and name_key(row.grades[0]) in (*NO_SCORE, *NOT_YET_GRADED):
                ungraded.append(replace(essay, text=""))
        elif cause := _lack(row, scores[0], names):
            left_out.append(LeftOut(entry.place, entry.id, cause))
            if math.isnan(scores[0]) and (key := name_key(row.grades[0])) in (
                *NO_SCORE,
                *NOT_YET_GRADED,
            ):
                ungraded.append(replace(essay, mark=row.grades[0] if key in NOT_YET_GRADED else ""))
        else:
            extras = {name: own[index] for name, own in raters.items()} | extras
            part = "" if names.split is None else _part(row, names.split)
            essays.append(replace(essay, scores=scores, extras=extras, part=part))
    # Merged cells, or a name typed once for several rows, leave the rest empty.
    if names.student is not None and (unnamed := [e.place for e in essays if not e.student]):
        notes.warn(
            f"{names.student} is empty for {counted(len(unnamed), 'essay')}, first at "
            f"{unnamed[0]}. Each is split as if its student wrote no other."
        )
    _warn_of_duplicates(records.source, essays, notes)
    scales = tuple(map(_either, stated, (trait.stated for trait in traits)))
    notations = tuple(trait.notation for trait in traits)
    left_out += records.spare
    return Dataset(
        records.source, essays, records.traits, {}, scales, left_out, ungraded, notations
    )


def _grades(
    records: Records,
    prompts: Sequence[str],
    stated: Sequence[StatedScale],
    labels: Sequence[str] | None,
    notes: Notes,
) -> tuple[list[Grades], list[Grades]]:
    """Each trait's, and each rater's. What stands beside an empty essay is not read."""
    places = [row.graded_at for row in records.rows]
    rows = [(row, row.is_summary or _is_empty(row.entry.text)) for row in records.rows]
    main, *others = (
        GradeCells(records.graded_in, name, ["" if e else r.grades[c] for r, e in rows], places)
        for c, name in enumerate((*records.traits, *records.raters))
    )
    further, raters = others[: len(records.traits) - 1], others[len(records.traits) - 1 :]
    first, *of_raters = read_cells([main, *raters], labels)
    rest = [read_cells([column], labels)[0] for column in further]
    for column, grades in zip((main, *further), (first, *rest), strict=True):
        _tell_of_ladder(column, grades, labels, notes)
    _warn_of_zeros(main, first, notes)
    if labels and not any(grades.ladder for grades in (first, *rest)):
        raise InputError(f"{main.source}: {main.name} has none of the labels {listed(labels, 15)}.")
    for column, grades in zip(others, (*rest, *of_raters), strict=True):
        _report_codes(column, grades, notes)
    traits = [
        sifted(column, grades, prompts, _either(given, grades.stated), notes)
        for column, grades, given in zip((main, *further), (first, *rest), stated, strict=True)
    ]
    return traits, of_raters


def _tell_of_ladder(
    column: GradeCells, grades: Grades, labels: Sequence[str] | None, notes: Notes
) -> None:
    if grades.ladder and not labels:
        notes.tell(
            f"{column.source}: the grades in {column.name!r} count from 1, in the order "
            f"{', '.join(grades.ladder)}. For another order, give --labels (in training, "
            "dataset.labels)."
        )


def _warn_of_zeros(column: GradeCells, grades: Grades, notes: Notes) -> None:
    """A quiz shows `0 / 5` or `0%` for an answer that nobody has graded yet."""
    zeros, graded = grades.scores.count(0), sum(not math.isnan(own) for own in grades.scores)
    if grades.notation and grades.notation.suffix and zeros > graded / 5:
        notes.warn(
            f"{column.source}: {column.name} is {grades.notation.label(0)} for "
            f"{counted(zeros, 'essay')}, which is taken as a score. If they are not graded yet, "
            "empty those cells."
        )


def _warn_of_duplicates(source: str, essays: Sequence[Essay], notes: Notes) -> None:
    sets = duplicate_sets(essay.text for essay in essays)
    copies = sum(len(members) - 1 for members in sets)
    if copies > _MOST_COPIES * len(essays):
        first, second, *_ = max(sets, key=len)
        notes.warn(
            f"{source} has {counted(len(essays) - copies, 'different text')} in "
            f"{len(essays):,} essays. The rest are duplicates, as {essays[second].id} is of "
            f"{essays[first].id}, and teach nothing new. Check that this is the column of essays."
        )


def _either(given: StatedScale, shown: StatedScale) -> StatedScale:
    """What the user states goes before what the grades show."""
    return StatedScale(*(b if a is None else a for a, b in zip(given, shown, strict=True)))


def _is_empty(text: str) -> bool:
    """As the scorer judges it. Only what has no letter or digit can be cleaned away."""
    return not any(map(str.isalnum, text)) and not clean(text)


def _lack(row: Record, score: float, names: ColumnNames) -> str | None:
    """Why a row that has text is left out, if it is."""
    if row.is_unmatched:
        return "no sure match in the gradebook"
    if math.isnan(score):
        return f"the code {quoted(row.grades[0])}" if row.grades[0] else "no score"
    if names.prompt is not None and not row.prompt:
        return "no prompt"
    return "no split" if names.split is not None and not row.split else None


def _spelt_alike(cells: Iterable[str]) -> list[str]:
    """Prompts, students or groups. Spellings that differ in case or spacing are one."""
    spelling: dict[str, str] = {}
    return [spelling.setdefault(name_key(cell), cell) for cell in cells]


def _part(row: Record, column: str) -> str:
    if (part := _PART_OF.get(name_key(row.split))) is None:
        raise InputError(
            f"{row.entry.place}: {column} is {quoted(row.split)}, "
            "where train, dev or test is needed."
        )
    return part


def _report_codes(column: GradeCells, grades: Grades, notes: Notes) -> None:
    pairs = zip(column.cells, grades.scores, strict=True)
    if codes := Counter(cell for cell, score in pairs if cell and math.isnan(score)):
        counts = listed(f"{quoted(code)} in {count:,}" for code, count in codes.most_common())
        notes.warn(f"{column.source}: {column.name} is taken as missing for {counts}.")
