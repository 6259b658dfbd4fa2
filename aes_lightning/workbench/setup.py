"""What the teacher says of an assignment: its name, its task, and what is graded on which scale."""

import re
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat

from aes_lightning.core.rubric import Trait, label_key
from aes_lightning.core.scale import ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.intake.grades import read_grade
from aes_lightning.text.languages import language_code
from aes_lightning.text.phrases import name_key, quoted
from aes_lightning.workbench.limits import MAX_NAME, MAX_TASK, MAX_TRAITS

Grade = dict[str, str]
"""By the name of each trait that was graded: its grade, as `grades_of` spells it."""

_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def _writable(text: str) -> str:
    """Without the characters that a workbook cannot hold."""
    return _UNWRITABLE.sub(" ", text.replace("\r\n", "\n")).strip()


Typed = Annotated[str, AfterValidator(_writable)]
Name = Annotated[Typed, Field(max_length=MAX_NAME)]


class Criterion(BaseModel):
    """A trait as the form gives it. With labels, the numbers are not used."""

    name: Name
    low: FiniteFloat = 1
    high: FiniteFloat = 6
    step: FiniteFloat = 1
    labels: list[Name] = []

    def trait(self) -> Trait:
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
    name: Name
    task: Annotated[Typed, Field(max_length=MAX_TASK)] = ""
    criteria: list[Criterion] = Field(min_length=1, max_length=MAX_TRAITS)
    """The main grade first."""
    pass_mark: Name = ""
    model: Literal["hybrid", "ridge"] = "hybrid"
    language: Annotated[str, AfterValidator(lambda tag: tag and language_code(tag))] = ""
    """Empty where it is to be detected."""

    @cached_property
    def traits(self) -> list[Trait]:
        return [criterion.trait() for criterion in self.criteria]

    @cached_property
    def scores(self) -> dict[str, dict[str, float]]:
        """For each trait by its name: the score of each of its grades, lowest first."""
        return {trait.name: grades_of(trait) for trait in self.traits}

    @property
    def main(self) -> Trait:
        return self.traits[0]

    @property
    def pass_score(self) -> float | None:
        return self.main.score_of(self.pass_mark) if self.pass_mark else None

    def check(self) -> None:
        if not self.name:
            raise InputError("Give the assignment a name.")
        if len({name_key(trait.name) for trait in self.traits}) < len(self.traits):
            raise InputError("Two of the things that you grade have the same name.")
        try:
            passes_all = self.pass_score == self.main.scale.low
        except InputError as error:
            raise InputError(f"The pass mark {error}") from None
        if passes_all:
            raise InputError("The pass mark is the lowest grade, so every essay would pass.")

    def spelt(self, typed: Grade) -> Grade:
        """Without the traits that were left empty. What is not on its scale is refused."""
        traits = {trait.name: trait for trait in self.traits}
        if unknown := typed.keys() - traits.keys():
            raise InputError(f"{quoted(min(unknown))} is no longer graded. Reload the page.")
        return {
            name: traits[name].written(read_grade(traits[name], grade))
            for name, grade in typed.items()
            if grade.strip()
        }


def grades_of(trait: Trait) -> dict[str, float]:
    scores = trait.scale.from_category(range(trait.scale.categories)).tolist()
    return dict(zip(trait.labels or [f"{score:.12g}" for score in scores], scores, strict=True))
