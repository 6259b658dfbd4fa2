"""The essays to learn from: their grades as scores, and the rows that training leaves out."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import NO_QUESTION, Question, Rubric, ScoreScale, Trait
from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.grades import (
    GradeCells,
    Grades,
    Notation,
    StatedScale,
    cells_of,
    is_blank,
    is_ungraded,
    read_cells,
    warn_of_zeros,
)
from aes_lightning.intake.outliers import without_outliers
from aes_lightning.intake.quiz import QuizQuestion
from aes_lightning.intake.quiz_zeros import Zeros, settle_zeros
from aes_lightning.intake.rubric_grades import in_points, with_steps_in_use
from aes_lightning.intake.tables import Intake, extra_name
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


class LeftOut(NamedTuple):
    """A row that training does not use."""

    place: str
    id: str
    cause: str


class TooFewGradesError(InputError):
    """Too few essays are graded to learn from. It has them all, to say which to grade first."""

    def __init__(
        self,
        message: str,
        graded: Sequence[Essay] = (),
        ungraded: Sequence[Essay] = (),
        has_scale: bool = False,
    ) -> None:
        super().__init__(message)
        self.graded, self.ungraded, self.has_scale = graded, ungraded, has_scale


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
    rubric: Rubric | None = None
    """The user's own, whose weights and levels go to the traits of the same names."""
    question: Question = NO_QUESTION
    questions: Sequence[tuple[QuizQuestion, "Dataset"]] = ()
    """For a quiz, each question with its own essays, scales and `question`."""

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys(essay.prompt for essay in self.essays))

    @property
    def has_scale(self) -> bool:
        """Whether both ends of the main score's scale are known without its grades."""
        return bool(self.scales) or (bool(self.stated) and None not in self.stated[0][:2])

    def with_traits(self, kept: Sequence[bool]) -> Self:
        return replace(
            self,
            essays=[replace(e, grades=tuple(compress(e.grades, kept))) for e in self.essays],
            traits=tuple(compress(self.traits, kept)),
            scales={p: tuple(compress(scales, kept)) for p, scales in self.scales.items()},
            stated=tuple(compress(self.stated, kept)),
            notations=tuple(compress(self.notations, kept)),
        )

    def trait(self, column: int, scale: ScoreScale) -> Trait:
        """Put one of `traits` on this scale, with its raters' labels and the rubric's words."""
        name, notation = self.traits[column], self.notations[column] if self.notations else None
        labels = notation.labels(scale) if notation else ()
        if (described := self.described(name)) is None:
            return Trait(name, scale, labels)
        if not labels and described.scale == scale:
            labels = described.labels
        weight = described.weight if name in self.summed else 0
        return Trait(name, scale, labels, weight, described.levels)

    def described(self, name: str) -> Trait | None:
        """Find the rubric's trait of this name."""
        traits = self.rubric.traits if self.rubric else ()
        return next((trait for trait in traits if trait.name == name), None)

    @property
    def summed(self) -> tuple[str, ...]:
        """The criteria that the rubric adds up to the main score, unless one is not in `traits`."""
        if self.rubric is None or self.traits[0] != self.rubric.main.name:
            return ()
        names = tuple(trait.name for trait in self.rubric.summed)
        return names if set(names) <= set(self.traits) else ()


def dataset_of(
    intake: Intake,
    names: Columns,
    stated: Sequence[StatedScale],
    labels: Sequence[str] | None,
    notes: Notes,
    zeros: Zeros | None = None,
    rubric: Rubric | None = None,
    *,
    are_short_answers: bool = False,
) -> Dataset:
    """Read the grades on whatever scale they show, and sort the essays into graded and not."""
    intake = settle_zeros(intake, zeros)
    if rubric is not None:
        rubric = with_steps_in_use(rubric, intake.essays, notes)
        intake = intake._replace(essays=in_points(intake.essays, rubric, notes))
        stated = [StatedScale(*astuple(trait.scale)) for trait in rubric.traits]
    traits, of_raters = _read_columns(intake, stated, labels, notes, has_rubric=bool(rubric))
    raters = {
        extra_name(name, role): ["" if math.isnan(s) else f"{s:.12g}" for s in grades.scores]
        for (role, name), grades in zip(names.raters.items(), of_raters, strict=True)
    }
    essays, left_out, ungraded = [], [], []
    for index, essay in enumerate(intake.essays):
        scores = (trait.scores[index] for trait in traits)
        grades = tuple(
            replace(grade, trait=trait, value=None if math.isnan(score) else score)
            for grade, trait, score in zip(essay.grades, intake.traits, scores, strict=False)
        )
        essay = replace(essay, grades=grades)
        if cause := _why_left_out(essay, names, is_unmatched=index in intake.unmatched):
            left_out.append(LeftOut(essay.place, essay.id, cause))
            if is_ungraded(grades[0]) and not (essay.origin.is_total or essay.origin.is_unreadable):
                text = "" if _is_empty(essay.text) else essay.text
                ungraded.append(replace(essay, text=text, grades=(), part=""))
        else:
            extras = {name: cells[index] for name, cells in raters.items()} | dict(essay.extras)
            part = "" if names.split is None else _part(essay, names.split)
            essays.append(replace(essay, extras=extras, part=part))
    # Merged cells, or a name typed once for several rows, leave the rest empty.
    if names.student is not None and (unnamed := [e.place for e in essays if not e.student]):
        notes.warn(
            f"{names.student} is empty for {counted(len(unnamed), 'essay')}, first at "
            f"{unnamed[0]}. Each is split as if its student wrote no other."
        )
    if not are_short_answers:
        _warn_of_duplicates(intake.source, essays, notes)
    graded = slice(len(intake.traits) if rubric else 1)
    if spare := [row for row in intake.spare if any(g.written for g in row.grades[graded])]:
        notes.warn(
            f"{intake.graded_in} has {counted(len(spare), 'grade')} with no sure match among the "
            f"essays: {listed((row.id for row in spare), 50)}."
        )
    left_out += [LeftOut(row.place, row.id, "a grade but no essay") for row in spare]
    scales = tuple(given.or_else(trait.stated) for given, trait in zip(stated, traits, strict=True))
    notations = tuple(trait.notation for trait in traits)
    return Dataset(
        intake.source, essays, intake.traits, {}, scales, left_out, ungraded, notations, rubric
    )


def _read_columns(
    intake: Intake,
    stated: Sequence[StatedScale],
    labels: Sequence[str] | None,
    notes: Notes,
    *,
    has_rubric: bool,
) -> tuple[list[Grades], list[Grades]]:
    """Read each trait's grades, and each rater's. What stands beside an empty essay is not read."""
    has_text = [not _is_empty(essay.text) for essay in intake.essays]
    columns = []
    for index, name in enumerate((*intake.traits, *intake.raters)):
        column = cells_of(intake.essays, index, intake.graded_in, name)
        cells = [
            cell if is_read else "" for cell, is_read in zip(column.cells, has_text, strict=True)
        ]
        columns.append(column._replace(cells=cells))
    main, *further = columns[: len(intake.traits)]
    first, *of_raters = read_cells([main, *columns[len(intake.traits) :]], labels)
    traits = [first, *(read_cells([column], labels)[0] for column in further)]
    for column, grades in zip(columns, traits, strict=False):
        _tell_of_ladder(column, grades, labels, notes)
    # Where the scale is not known, only `0%` looks like a program's own zero.
    if first.notation and first.notation.suffix:
        warn_of_zeros(main, first.scores, notes)
    if labels and all(map(is_blank, main.cells)):
        traits[0] = first._replace(stated=StatedScale(1, len(labels), 1))
    elif labels and not any(grades.ladder for grades in traits):
        raise InputError(f"{main.source}: {main.name} has none of the labels {listed(labels, 15)}.")
    for column, grades in zip(columns[1:], (*traits[1:], *of_raters), strict=True):
        _report_codes(column, grades, notes)
    # A score that the rubric has is never odd.
    if has_rubric:
        return traits, of_raters
    prompts = [essay.prompt for essay in intake.essays]
    traits = [
        without_outliers(column, grades, prompts, given.or_else(grades.stated), notes)
        for column, grades, given in zip(columns, traits, stated, strict=False)
    ]
    return traits, of_raters


def _why_left_out(essay: Essay, names: Columns, *, is_unmatched: bool) -> str | None:
    main = essay.grades[0]
    if essay.origin.is_total:
        return "a total or an average"
    if _is_empty(essay.text):
        return "a file that cannot be read" if essay.origin.is_unreadable else "no text"
    if is_unmatched:
        return "no sure match in the gradebook"
    if main.source == "scorer":
        return "a grade that the scorer gave"
    if main.value is None:
        return f"the code {quoted(main.written)}" if main.written else "no score"
    if names.prompt is not None and not essay.prompt:
        return "no prompt"
    return "no split" if names.split is not None and not essay.part else None


def _is_empty(text: str) -> bool:
    """Judge as the scorer does. Only what has no letter or digit can be cleaned away."""
    return not any(map(str.isalnum, text)) and not clean(text)


def _part(essay: Essay, column: str) -> str:
    if named := re.fullmatch(r"test[\W_]+(\w.*)", essay.part.strip().casefold()):
        return "test_" + re.sub(r"[\W_]+", "_", named[1]).strip("_")
    if (part := _PART_OF.get(name_key(essay.part))) is None:
        raise InputError(
            f"{essay.place}: {column} is {quoted(essay.part)}, where train, dev or test is needed, "
            "or test_NAME for a further test set."
        )
    return part


def _tell_of_ladder(
    column: GradeCells, grades: Grades, labels: Sequence[str] | None, notes: Notes
) -> None:
    if grades.ladder and not labels:
        notes.tell(
            f"{column.source}: the grades in {column.name!r} count from 1, in the order "
            f"{', '.join(grades.ladder)}. For another order, give --labels (in training, "
            "dataset.labels)."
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


def _report_codes(column: GradeCells, grades: Grades, notes: Notes) -> None:
    pairs = zip(column.cells, grades.scores, strict=True)
    if codes := Counter(cell for cell, score in pairs if cell and math.isnan(score)):
        counts = listed(f"{quoted(code)} in {count:,}" for code, count in codes.most_common())
        notes.warn(f"{column.source}: {column.name} is taken as missing for {counts}.")
