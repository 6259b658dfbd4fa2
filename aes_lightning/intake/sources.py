"""The options of `dataset=`: what they share, and `table`, for people's own files."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from aes_lightning.core.rubric import Question, Rubric, ScoreScale, label_key
from aes_lightning.errors import InputError, Notes, logged
from aes_lightning.files import expand_home
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.dataset import Dataset, LeftOut, TooFewGradesError, dataset_of
from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.question_files import source_texts, task_text
from aes_lightning.intake.questions import by_question, read_questions
from aes_lightning.intake.quiz import Quiz, QuizQuestion
from aes_lightning.intake.quiz_zeros import Zeros
from aes_lightning.intake.rubric_file import read_rubric
from aes_lightning.intake.tables import Intake
from aes_lightning.io.rows import Table
from aes_lightning.registry import Schema
from aes_lightning.text.phrases import listed, name_key, quoted


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _without_repeats(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("it names one thing twice")
    return names


Names = Annotated[
    list[str], Field(min_length=1), BeforeValidator(as_list), AfterValidator(_without_repeats)
]
"""One name or a list of them."""

UserPath = Annotated[
    Path,
    BeforeValidator(lambda value: str(value) if isinstance(value, int) else value),
    AfterValidator(expand_home),
]


class Source(Schema):
    """Where essays come from, and how they are divided into training, dev and test."""

    name: str
    folds: UserPath | None = None
    dev_fraction: float = Field(default=0.2, gt=0, lt=1)
    test_fraction: float = Field(default=0.2, gt=0, lt=1)
    split_seed: NonNegativeInt = 0
    """Apart from the run's seed, so that runs with different seeds share their test essays."""

    @model_validator(mode="after")
    def _leaves_training_essays(self) -> Self:
        if self.dev_fraction + self.test_fraction >= 1:
            raise ValueError("dev_fraction and test_fraction leave nothing to train on")
        return self

    @property
    def label(self) -> str:
        """The name that tables and records give the data."""
        return self.name

    @abstractmethod
    def read(self) -> Dataset: ...


def _split_at_commas(labels: Any) -> Any:
    return labels.split(",") if isinstance(labels, str) else labels


def _distinct(labels: list[str]) -> list[str]:
    keys = set(map(label_key, labels))
    if len(labels) < 2 or "" in keys or len(keys) < len(labels):
        raise ValueError("give two or more different grades, lowest first, as in F,D,C,B,A")
    return [label.strip() for label in labels]


Labels = Annotated[list[str], BeforeValidator(_split_at_commas), AfterValidator(_distinct)]


class ScaleSettings(Schema):
    """Each is one number for all traits, or a list with one for each. None is inferred."""

    low: float | list[float | None] | None = None
    high: float | list[float | None] | None = None
    step: PositiveFloat | list[PositiveFloat | None] | None = None

    def of_traits(self, traits: int) -> tuple[StatedScale, ...]:
        parts = [part if isinstance(part, list) else [part] * traits for _, part in self]
        if any(len(part) != traits for part in parts):
            raise ValueError(f"a list in scale needs one number for each score, so {traits}")
        scales = tuple(map(StatedScale, *parts))
        for low, high, step in scales:
            if low is not None and high is not None:
                ScoreScale(low, high, step or abs(high - low) or 1)  # It refuses a wrong one.
        return scales


class TableSource(Source):
    name: Literal["table"]
    path: UserPath | None = None
    more_paths: Annotated[list[UserPath], BeforeValidator(as_list)] | None = None
    grades: UserPath | None = None
    """A gradebook, which then gives the scores."""
    rubric: UserPath | None = None
    """A rubric's file, which then gives the traits, their scales and their weights."""
    task: UserPath | None = None
    sources: Annotated[list[UserPath], BeforeValidator(as_list)] | None = None
    """The files of what the students were asked, and of what they read."""
    labels: Labels | None = None
    zeros: Zeros | None = None
    """Whether a quiz's `0 / 4` are scores, or stand for answers that are not graded yet."""
    sheet: str | None = None
    text: str | None = None
    score: Names | None = None
    id: str | None = None
    prompt: str | None = None
    student: str | None = None
    split: str | None = None
    rater1: str | None = None
    rater2: str | None = None
    groups: Names | None = None
    model_answer: str | None = None
    scale: ScaleSettings = ScaleSettings()
    scales: dict[str, ScaleSettings] | Literal["inferred"] | None = None
    """Each prompt's own, where they differ."""

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.split is not None and self.folds is not None:
            raise ValueError("split and folds each give a split; keep one of them")
        if self.rater1 is not None and self.rater2 is None:
            raise ValueError("rater1 needs rater2: they name the two raters behind the score")
        if self.stated_scales and self.scale != ScaleSettings():
            raise ValueError("scale and scales each give the scales; keep one of them")
        if self.rubric and (self.labels or self.scales or self.scale != ScaleSettings()):
            raise ValueError("a rubric gives the scales and the labels, so state no others")
        for scale in (self.scale, *self.stated_scales.values()):
            scale.of_traits(len(self.score or [None]))
        return self

    @property
    def stated_scales(self) -> dict[str, ScaleSettings]:
        return self.scales if isinstance(self.scales, dict) else {}

    @property
    def paths(self) -> list[Path]:
        if self.path is None:
            raise InputError("dataset=table needs dataset.path=FILE: a table, a folder or a ZIP.")
        return [self.path, *(self.more_paths or [])]

    @property
    def columns(self) -> Columns:
        return Columns(**{role: getattr(self, role) for role in Columns._fields})

    def read(self, table: Table | None = None, asked: Question | None = None) -> Dataset:
        """Read the files or, in their place, a table and what was `asked` in memory."""
        intake, dataset = self.read_rows(table, asked)
        if dataset is not None:
            return dataset
        if rows := [essay.origin.cells for essay in intake.essays if essay.origin.row is not None]:
            headings = listed(map(quoted, rows[0]), 40)
            message = f"{intake.source} has no column with scores in it. It has: {headings}."
        else:
            message = (
                f"The essays of {intake.source} have no scores. Give a gradebook that has them "
                "with --grades (in training, dataset.grades)."
            )
        has_scale = bool(self.labels or self.rubric) or None not in (
            self.scale.low,
            self.scale.high,
        )
        ungraded = [essay for essay in intake.essays if not essay.origin.is_total]
        raise TooFewGradesError(message, (), ungraded, has_scale)

    def read_rows(
        self, table: Table | None = None, asked: Question | None = None
    ) -> tuple[Intake, Dataset | None]:
        """Give every row and file as it was read, and the graded essays if there are scores."""
        with logged(Notes() if table is None else table.notes) as notes:
            inputs = self.paths if table is None else [table]
            rubric, asked = self._read_rubric(notes), asked or self.read_question(notes)
            quiz = read_questions(inputs, self.columns, notes, self.zeros, self.grades, rubric)
            if not quiz.intake.traits:
                return quiz.intake, None
            if len(quiz.questions) > 1:
                return quiz.intake, self._of_quiz(quiz, asked, rubric, notes)
            only = quiz.questions[0] if quiz.questions else None
            return quiz.intake, self._dataset(quiz.intake, only, asked, rubric, notes)

    def read_question(self, notes: Notes) -> Question:
        """Read the task and the sources, which are the same for every prompt."""
        sources = (text for path in self.sources or () for text in source_texts(path, notes))
        return Question(task_text(self.task, notes) if self.task else "", tuple(sources))

    def _of_quiz(self, quiz: Quiz, asked: Question, rubric: Rubric | None, notes: Notes) -> Dataset:
        intake, intakes = quiz.intake, by_question(quiz.intake)
        each = [
            (q, self._dataset(intakes.pop(q.name), q, asked, rubric, notes)) for q in quiz.questions
        ]
        order = {(essay.place, essay.prompt): index for index, essay in enumerate(intake.essays)}
        ungraded = [essay for _, its in each for essay in its.ungraded]
        return replace(
            each[0][1],
            essays=[essay for _, its in each for essay in its.essays],
            ungraded=sorted(ungraded, key=lambda essay: order[essay.place, essay.prompt]),
            left_out=[
                LeftOut(essay.place, essay.id, "no prompt")
                for its in intakes.values()
                for essay in its.essays
            ],
            question=asked,
            questions=each,
        )

    def _dataset(
        self,
        intake: Intake,
        its: QuizQuestion | None,
        asked: Question,
        rubric: Rubric | None,
        notes: Notes,
    ) -> Dataset:
        """Read the grades of essays, or those of the answers to one question."""
        stated, scales = self.scale.of_traits(len(intake.traits)), self.stated_scales
        if its is not None:
            task = "\n\n".join(filter(None, [asked.task, its.question.task]))
            asked = replace(its.question, task=task, sources=asked.sources)
            scales = {name: s for name, s in scales.items() if name_key(name) == name_key(its.name)}
            if self.model_answer is None:
                stated = (stated[0].or_else(_scale_in_export(its, intake)),)
        dataset = dataset_of(
            intake,
            self.columns,
            stated,
            self.labels,
            notes,
            # An export's zeros were settled as it was read.
            "scores" if its and self.model_answer is None else self.zeros,
            rubric,
            are_short_answers=its is not None,
        )
        dataset = replace(dataset, question=asked)
        return _with_scales(dataset, scales) if scales else dataset

    def _read_rubric(self, notes: Notes) -> Rubric | None:
        if self.rubric is None:
            return None
        rubric = read_rubric(self.rubric, notes)
        traits = (
            f"{t.name} ({t.span}" + (")" if t.weight in (0, 1) else f", times {t.weight:g})")
            for t in rubric.traits
        )
        notes.tell(f"The rubric in {self.rubric} has: {listed(traits, len(rubric.traits))}.")
        return rubric


def table_source(keys: Mapping[str, Any]) -> TableSource:
    """Make a `dataset=table` from a verb's options or `fit`'s arguments."""
    try:
        return TableSource.model_validate({**keys, "name": "table"})
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{name}: " for name in fault["loc"][:2])
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{where}{cause}.") from None


def _scale_in_export(question: QuizQuestion, intake: Intake) -> StatedScale:
    """Give 0 to the question's maximum, without an end that a penalty or extra credit passes."""
    marks = [mark for essay in intake.essays if (mark := essay.grades[0].value) is not None]
    if not marks:
        return StatedScale()
    is_passed = question.highest is not None and max(marks) > question.highest
    return StatedScale(None if min(marks) < 0 else 0, None if is_passed else question.highest)


def _with_scales(dataset: Dataset, scales: dict[str, ScaleSettings]) -> Dataset:
    """Give each prompt its stated scales. It lacks a trait for which none is stated."""
    given = {name_key(name): scale.of_traits(len(dataset.traits)) for name, scale in scales.items()}
    found = {}
    for prompt in dict.fromkeys(e.prompt for e in (*dataset.essays, *dataset.ungraded) if e.prompt):
        stated = given.get(name_key(prompt), [StatedScale()])
        if stated[0].low is None or stated[0].high is None:
            raise InputError(f"dataset.scales needs a low and a high for prompt {quoted(prompt)}.")
        found[prompt] = tuple(
            None if low is None or high is None else ScoreScale(low, high, step or 1)
            for low, high, step in stated
        )
    for essay in dataset.essays:
        for trait, score, scale in zip(
            dataset.traits, essay.scores, found[essay.prompt], strict=True
        ):
            if not math.isnan(score) and not (scale and scale.holds(score)):
                raise InputError(
                    f"{essay.place}: {trait} is {score:g}, and dataset.scales gives prompt "
                    f"{essay.prompt} {f'the scale {scale}' if scale else 'no scale for it'}."
                )
    return replace(dataset, scales=found)
