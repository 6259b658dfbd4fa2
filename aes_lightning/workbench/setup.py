"""What the teacher says of an assignment, from its name to its scales, and how large it may be."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat

from aes_lightning.core.essay import Grade
from aes_lightning.core.rubric import (
    Level,
    Question,
    Rubric,
    ScoreScale,
    Trait,
    label_key,
    total_scale,
)
from aes_lightning.errors import InputError
from aes_lightning.intake.grades import read_grade
from aes_lightning.intake.model_answers import read_model_answers
from aes_lightning.io.limits import LimitError
from aes_lightning.text.languages import language_code
from aes_lightning.text.phrases import name_key, quoted

# An assignment's essays are all in memory while the scorer learns.
MAX_ESSAYS = 10_000
MAX_CHARACTERS = 30_000_000
MAX_ANSWERS = 50_000
MAX_TRAITS = 12
MAX_NAME = 200
MAX_TASK = 50_000
MAX_SOURCE = 200_000
MAX_MODEL_ANSWER = 5_000
MAX_COMMENT = 5_000
MAX_LEVELS = 101

_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def _writable(text: str) -> str:
    """Drop the characters that a workbook cannot hold."""
    return _UNWRITABLE.sub(" ", text.replace("\r\n", "\n")).strip()


Typed = Annotated[str, AfterValidator(_writable)]
Name = Annotated[Typed, Field(max_length=MAX_NAME)]
ModelAnswer = Annotated[Typed, Field(max_length=MAX_MODEL_ANSWER)]


class CriterionLevel(BaseModel):
    """A rubric's words for one of a trait's grades, as the form gives them."""

    grade: Name
    name: Name = ""
    descriptor: Annotated[Typed, Field(max_length=MAX_COMMENT)] = ""


class Criterion(BaseModel):
    """A trait as the form gives it. With labels, the numbers are not used."""

    name: Name
    low: FiniteFloat = 1
    high: FiniteFloat = 6
    step: FiniteFloat = 1
    labels: list[Name] = []
    weight: FiniteFloat = Field(default=0, ge=0, le=1000)
    """Its part in the main grade, which is their sum if any further trait has one."""
    levels: list[CriterionLevel] = Field(default=[], max_length=MAX_LEVELS)

    @classmethod
    def of(cls, trait: Trait) -> Self:
        levels = [
            CriterionLevel(grade=trait.written(one.score), name=one.name, descriptor=one.descriptor)
            for one in reversed(trait.levels)
        ]
        scale, labels = vars(trait.scale), list(trait.labels)
        return cls(name=trait.name, **scale, labels=labels, weight=trait.weight, levels=levels)

    def trait(self) -> Trait:
        trait = self._on_its_scale()
        try:
            levels = {
                score: Level(score, level.name, level.descriptor)
                for level in self.levels
                for score in [trait.score_of(level.grade)]
            }
        except InputError as error:
            raise InputError(f"The level {error}") from None
        if len(levels) < len(self.levels):
            raise InputError(f"Two levels of {self.name} have the same grade.")
        return replace(
            trait, weight=self.weight, levels=tuple(map(levels.__getitem__, sorted(levels)))
        )

    def _on_its_scale(self) -> Trait:
        if not self.name:
            raise InputError("Give each thing that you grade a name.")
        keys = set(map(label_key, self.labels))
        if self.labels and (len(keys) < max(len(self.labels), 2) or "" in keys):
            raise InputError(
                f"{self.name} needs two or more different grades, lowest first, such as C, B, A."
            )
        try:
            if self.labels:
                return Trait(self.name, ScoreScale(1, len(self.labels)), tuple(self.labels))
            return Trait(self.name, ScoreScale(self.low, self.high, self.step))
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


class Setup(BaseModel):
    """An assignment's settings, as the form gives them."""

    name: Name
    task: Annotated[Typed, Field(max_length=MAX_TASK)] = ""
    source: Annotated[Typed, Field(max_length=MAX_SOURCE)] = ""
    """The texts that the students were given to read."""
    model_answer: ModelAnswer = ""
    """The model answers or the marking points, as they were typed."""
    criteria: list[Criterion] = Field(min_length=1, max_length=MAX_TRAITS)
    """The things that are graded, with the main grade first."""
    pass_mark: Name = ""
    model: Literal["hybrid", "ridge"] = "hybrid"
    language: Annotated[str, AfterValidator(lambda tag: tag and language_code(tag))] = ""
    """The essays' language, or empty where it is to be detected."""

    @cached_property
    def rubric(self) -> Rubric:
        first, further = self.criteria[0], [criterion.trait() for criterion in self.criteria[1:]]
        if summed := [trait for trait in further if trait.weight]:
            first = Criterion(name=first.name, **vars(total_scale(summed)))
        return Rubric((replace(first.trait(), weight=0), *further))

    @cached_property
    def question(self) -> Question:
        sources = (self.source,) if self.source else ()
        return replace(read_model_answers(self.model_answer), task=self.task, sources=sources)

    @cached_property
    def scales(self) -> Rubric:
        """The rubric without its levels' words, which bear on no grade."""
        return Rubric(tuple(replace(trait, levels=()) for trait in self.rubric.traits))

    @cached_property
    def has_levels(self) -> bool:
        return any(trait.levels for trait in self.rubric.traits)

    @cached_property
    def main(self) -> Trait:
        return self.rubric.main

    @cached_property
    def scores(self) -> dict[str, dict[str, float]]:
        """The score of each grade as it is written, lowest first, by the name of the trait."""
        return {trait.name: _scores_of(trait) for trait in self.rubric.traits}

    def changed(self, **changes: object) -> Self:
        """Make a copy with these changes, and without what was worked out from the old values."""
        return self.model_validate(self.model_dump() | changes)

    def check(self) -> None:
        if not self.name:
            raise InputError("Give the assignment a name.")
        if len(set(map(name_key, self.rubric.names))) < len(self.criteria):
            raise InputError("Two of the things that you grade have the same name.")
        try:
            pass_score = self.main.score_of(self.pass_mark) if self.pass_mark else None
        except InputError as error:
            raise InputError(f"The pass mark {error}") from None
        if pass_score == self.main.scale.low:
            raise InputError("The pass mark is the lowest grade, so every essay would pass.")

    def read_grades(self, typed: Mapping[str, str]) -> tuple[Grade, ...]:
        """Read what the teacher typed for each trait, and refuse what is not on its scale."""
        if unknown := typed.keys() - self.scores.keys():
            raise InputError(f"{quoted(min(unknown))} is no longer graded. Reload the page.")
        given = [trait for trait in self.rubric.traits if typed.get(trait.name, "").strip()]
        values = [read_grade(trait, typed[trait.name]) for trait in given]
        return tuple(
            Grade(trait.name, value, "person", trait.written(value))
            for trait, value in zip(given, values, strict=True)
        )


def check_size(essays: int, characters: int) -> None:
    """Refuse more than an assignment can hold."""
    for count, most, things in (
        (essays, MAX_ESSAYS, "essays"),
        (characters, MAX_CHARACTERS, "characters"),
    ):
        if count > most:
            raise LimitError(
                f"That makes {count:,} {things}, past the limit of {most:,} in an assignment. "
                "Divide them among several."
            )


def check_answers(answers: int) -> None:
    if answers > MAX_ANSWERS:
        raise LimitError(
            f"That makes {answers:,} answers, past the limit of {MAX_ANSWERS:,} in a quiz. Divide "
            "the students among several."
        )


def _scores_of(trait: Trait) -> dict[str, float]:
    scores = trait.scale.from_category(range(trait.scale.categories)).tolist()
    return dict(zip(trait.labels or [f"{score:.12g}" for score in scores], scores, strict=True))
