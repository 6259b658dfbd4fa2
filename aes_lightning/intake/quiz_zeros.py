"""A quiz's zeros, which may be scores or may stand for answers that nobody has graded yet."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Literal, get_args

from aes_lightning.core.essay import Essay
from aes_lightning.errors import Choice, ChoiceError
from aes_lightning.intake.tables import Intake
from aes_lightning.io.platforms import matches
from aes_lightning.io.platforms.tables import ANY_TABLE, UNGRADED_ZERO, Export, export_of
from aes_lightning.text.phrases import counted, listed, quoted

Zeros = Literal["scores", "ungraded"]
"""The user's word on what a quiz's zeros are."""


def is_quiz_zero(cell: str, export: Export) -> bool:
    return matches(f"{UNGRADED_ZERO}|{export.ungraded_zero}", cell)


def quiz_zeros(intake: Intake) -> list[int]:
    """List the indices of the essays that have text, and a quiz's zero for their main grade."""
    export_with = cache(export_of)

    def has_one(essay: Essay) -> bool:
        main = essay.grades[0]
        if not main.written.startswith("0") or main.source == "scorer" or not essay.text.strip():
            return False
        is_in_its_row = main.place == essay.place
        export = export_with(tuple(essay.origin.cells)) if is_in_its_row else ANY_TABLE
        return is_quiz_zero(main.written, export)

    return [index for index, essay in enumerate(intake.essays) if intake.traits and has_one(essay)]


def settle_zeros(intake: Intake, answer: Zeros | None) -> Intake:
    """Empty a quiz's zeros if they are ungraded. With no answer, several are a `ChoiceError`."""
    return settle(intake, quiz_zeros(intake), answer)


def settle(intake: Intake, found: Sequence[int], answer: Zeros | None) -> Intake:
    """Do as `settle_zeros` does, for the zeros of the essays with these indices."""
    if answer is None and len(found) > 1:
        zeros = [intake.essays[index] for index in found]
        raise ChoiceError(
            f"{intake.graded_in}: {counted(len(zeros), 'answer')} have "
            f"{quoted(zeros[0].grades[0].written)} ({listed(e.name or e.id for e in zeros)}), "
            "which a quiz also shows until an answer is graded. Say whether they are 'scores' or "
            "'ungraded'",
            Choice("zeros", get_args(Zeros)),
        )
    essays = list(intake.essays)
    for index in found if answer == "ungraded" else ():
        main, *others = essays[index].grades
        essays[index] = replace(
            essays[index], grades=(replace(main, value=None, written=""), *others)
        )
    return intake._replace(essays=essays)
