"""The marks in a quiz's table: how they are written, and whether anyone has given them."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.errors import ChoiceError, Notes
from aes_lightning.intake.grades import is_blank, plain_number, read_numbered
from aes_lightning.intake.quiz_columns import MOST_CHOICES
from aes_lightning.intake.quiz_zeros import Zeros, is_quiz_zero, settle
from aes_lightning.intake.tables import Intake
from aes_lightning.io.platforms.tables import Export
from aes_lightning.text.phrases import counted, listed, name_key
from aes_lightning.text.repeats import indices_by_key

MARK = "score"
"""The name of the one trait that every question has."""
# In words and in characters: an answer that a platform can match against its key.
_LONGEST_KEYWORDS, _LONGEST_KEY = 4, 40


def read_mark(cell: str, place: str) -> tuple[Grade, float | None]:
    """Read one answer's mark, and what the cell says that it is out of."""
    # Google Forms has `-- / 2` until it is graded, and `0.00 / 0` where there are no marks to earn.
    if unmarked := re.fullmatch(r"[-\u2013\u2014]* ?/ ?([\d.,]+)|[\d.,]+ ?/ ?(0)[.,]?0*", cell):
        return Grade(MARK, None), plain_number(unmarked[1] or unmarked[2])
    if is_blank(cell):
        return Grade(MARK, None), None
    if (number := read_numbered(cell, place)) is None:
        return Grade(MARK, None, written=cell), None
    return Grade(MARK, number.score, written=cell), number.most


def with_plain_mark(answer: Essay) -> Essay:
    """Write `2.00 / 3` as 2, since its question has the maximum, and drop a blank answer's 0."""
    [grade] = answer.grades
    if grade.value == 0 and not answer.text:
        return replace(answer, grades=(Grade(MARK, None),))
    if grade.value is None:
        return answer
    return replace(answer, grades=(replace(grade, written=f"{grade.value:.12g}"),))


def looks_marked(answers: Sequence[Essay]) -> bool:
    """Tell a platform's own marking: all have a mark, and the few different answers one each."""
    marks = defaultdict(list)
    for answer in answers:
        if answer.text:
            marks[name_key(answer.text)].append(answer.grades[0].value)
    given = [mark for its in marks.values() for mark in its]
    if None in given or not any(given):
        return False
    are_choices = len(marks) <= MOST_CHOICES or all(
        len(text.split()) <= _LONGEST_KEYWORDS and len(text) <= _LONGEST_KEY for text in marks
    )
    repeated = sum(len(its) for its in marks.values() if len(its) > 1)
    is_consistent = all(len(set(its)) == 1 for its in marks.values())
    return are_choices and is_consistent and 2 * repeated >= len(given)


def with_zeros_settled(
    intake: Intake, marked: Collection[str], export: Export, zeros: Zeros | None, notes: Notes
) -> Intake:
    """Empty the zeros that stand for no mark yet. The platform has `marked` some questions itself.

    A question's other cells show what its zeros are, unless all have a mark and some are higher.
    The user's word, `zeros`, settles such questions or, if there are none, all.
    """
    grades = [answer.grades[0] for answer in intake.essays]
    found: dict[Zeros | None, list[int]] = defaultdict(list)
    for rows in indices_by_key(answer.prompt for answer in intake.essays):
        if intake.essays[rows[0]].prompt not in marked:
            rows = [row for row in rows if intake.essays[row].text]
            its = [row for row in rows if is_quiz_zero(grades[row].written, export)]
            found[_what_zeros_are([grades[row] for row in rows])] += its
    doubtful = found[None]
    names = listed(dict.fromkeys(intake.essays[row].prompt for row in doubtful))
    if zeros is not None and not doubtful:
        return settle(intake, [*found["scores"], *found["ungraded"]], zeros)
    if zeros == "ungraded":
        notes.warn(
            f"{intake.source}: no answer to {names} now has 0, so a scorer will not learn to give "
            "it. To keep the zeros that you gave, empty the others' cells instead."
        )
    try:
        return settle(settle(intake, found["ungraded"], "ungraded"), doubtful, zeros)
    except ChoiceError as error:
        raise ChoiceError(
            f"{intake.source}: {counted(len(doubtful), 'answer')} to {names} have 0, which a quiz "
            "also shows until an answer is graded. If only some are graded, empty the others' "
            "cells. Or say whether all are 'scores' or 'ungraded'",
            error.choice,
        ) from None


def _what_zeros_are(grades: Sequence[Grade]) -> Zeros | None:
    # Where some cells are empty, that is how this table shows an answer that awaits its mark.
    if not all(grade.written for grade in grades):
        return "scores"
    return None if any(grade.value for grade in grades) else "ungraded"
