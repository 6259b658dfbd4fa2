"""The class as the teacher reviews it: each essay's grade, and the reasons to read it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aes_lightning.scoring.flags import REASONS
from aes_lightning.text.phrases import listed, natural_order
from aes_lightning.workbench.assignments import Assignment
from aes_lightning.workbench.essays import Final, StoredEssay, essays_of
from aes_lightning.workbench.setup import Grade, Setup
from aes_lightning.workbench.store import Db

# The kinds of reason, the most pressing first.
_FLAGGED, _COPIED, _RESUBMITTED, _SKIPPED, _NEAR_PASS, _DOUBTFUL, _NONE = range(7)
_MOST_DOUBTFUL = 5
# In steps from the nearest grade. At a half, two grades are equally likely.
_LEAST_DOUBT = 0.35
_CLEAR_OF_EVEN = 0.35
_MOST_BARS = 15


class Reason(NamedTuple):
    rank: int
    title: str
    text: str


@dataclass
class Line:
    """An essay in the class table."""

    essay: StoredEssay
    grade: Grade
    graded_by: str
    score: float | None
    reasons: list[Reason] = field(default_factory=list)
    """Those that nobody has yet seen to."""
    copies: Sequence[tuple[StoredEssay, int]] = ()
    """Each essay that it shares passages with, and the number of words."""
    submissions: Sequence[StoredEssay] = ()
    """All of its student's, where there are several."""

    @property
    def rank(self) -> int:
        return min((reason.rank for reason in self.reasons), default=_NONE)

    @property
    def must_be_read(self) -> bool:
        """The most doubtful essays are only worth a look: there are always some."""
        return self.rank < _DOUBTFUL


def lines_of(db: Db, assignment: Assignment) -> list[Line]:
    essays = {essay.id: essay for essay in essays_of(db, assignment.id)}
    copies, submissions = defaultdict(list), defaultdict(list)
    query = "SELECT essay, other, words FROM copies JOIN essays ON essay = id WHERE assignment = ?"
    for one, other, words in db.execute(query, [assignment.id]):
        copies[one].append((essays[other], words))
        copies[other].append((essays[one], words))
    for essay in essays.values():
        submissions[essay.student or essay.id].append(essay)
    lines = []
    for essay in essays.values():
        grade, graded_by, _ = essay.final or standing_grade(essay)
        score = assignment.setup.scores[assignment.setup.main.name].get(
            grade.get(assignment.setup.main.name, "")
        )
        own = submissions[essay.student or essay.id]
        line = Line(essay, grade, graded_by, score, [], copies[essay.id], own * (len(own) > 1))
        line.reasons += _reasons(line)
        lines.append(line)
    if not assignment.finished:
        _add_doubts(lines, assignment.setup)
    return lines


def standing_grade(essay: StoredEssay) -> Final:
    """The teacher's always wins."""
    if essay.grade:
        return Final(essay.grade, "teacher", [])
    if essay.origin != "review" and essay.result and essay.result.grade:
        return Final(essay.result.grade, "scorer", [])
    return Final({}, "", [])


def remarks_on(line: Line) -> list[Reason]:
    """Its flags, even once it is read, and those of its reasons that name no other essay."""
    own = (reason for reason in line.reasons if reason.rank not in (_COPIED, _RESUBMITTED))
    return list(dict.fromkeys([*_flags_of(line.essay), *own]))


def _flags_of(essay: StoredEssay) -> list[Reason]:
    flags = essay.result.flags if essay.result else []
    if not essay.characters:
        flags = ["unreadable" if essay.is_unreadable else "empty"]
    return [
        Reason(_FLAGGED, flag.replace("_", " ").capitalize(), REASONS.get(flag, ""))
        for flag in flags
    ]


def _reasons(line: Line) -> Iterator[Reason]:
    essay = line.essay
    if essay.is_checked:
        return
    if not essay.grade:
        yield from _flags_of(essay)
        if essay.code:
            yield Reason(
                _FLAGGED, "No grade", f"Its file has \u201c{essay.code}\u201d for a grade."
            )
    # Grading an essay by itself shows none of these three.
    if essay.doubt:
        yield Reason(_FLAGGED, "Check its file", essay.doubt)
    if line.copies:
        others = listed((other.who for other, _ in line.copies), 3)
        yield Reason(_COPIED, "Shared passages", f"It shares passages with {others}.")
    if line.submissions and not essay.is_superseded:
        text = f"This student has {len(line.submissions)} submissions."
        yield Reason(_RESUBMITTED, "Second submission", text)
    if essay.grade:
        return
    if essay.origin == "blind":
        yield Reason(_SKIPPED, "Skipped", "You skipped it while grading.")
    if (result := essay.result) and result.decision == "review" and not result.flags:
        text = f"The chance that you would pass it is about {result.p_pass:.0%}."
        if abs((result.p_pass or 0) - 0.5) > _CLEAR_OF_EVEN:
            text += " With more grades, the scorer may be sure enough."
        yield Reason(_NEAR_PASS, "Near the pass mark", text)


def _add_doubts(lines: Sequence[Line], setup: Setup) -> None:
    """To the few essays that lie most nearly halfway between two grades."""
    scale, grades = setup.main.scale, list(setup.scores[setup.main.name])
    doubts = []
    for line in lines:
        result = line.essay.result
        if line.graded_by == "scorer" and not line.reasons and result and result.raw is not None:
            steps = (result.raw - scale.low) / scale.step
            doubts.append((abs(steps - round(steps)), math.floor(steps), line))
    doubts.sort(key=lambda own: -own[0])
    for doubt, lower, line in doubts[:_MOST_DOUBTFUL]:
        if doubt >= _LEAST_DOUBT:
            text = f"The scorer puts it between {grades[lower]} and {grades[lower + 1]}."
            line.reasons.append(Reason(_DOUBTFUL, "In doubt", text))


def _pressing(line: Line) -> tuple[int, float]:
    result = line.essay.result
    is_near = line.rank == _NEAR_PASS and result is not None
    return line.rank, abs((result.p_pass or 0) - 0.5) if is_near and result else 0


def queue_of(lines: Sequence[Line]) -> list[Line]:
    return sorted((line for line in lines if line.reasons), key=_pressing)


FILTERS: dict[str, tuple[str, Callable[[Line], bool]]] = {
    "all": ("All", lambda line: True),
    "queue": ("To read", lambda line: line.must_be_read),
    "doubt": ("In doubt", lambda line: line.rank == _DOUBTFUL),
    "teacher": ("By you", lambda line: line.graded_by == "teacher"),
    "scorer": ("By the scorer", lambda line: line.graded_by == "scorer"),
    "blank": ("No grade", lambda line: not line.graded_by),
}
ORDERS: dict[str, Callable[[Line], Any]] = {
    "reason": _pressing,
    "student": lambda line: natural_order(line.essay.who),
    "grade": lambda line: -math.inf if line.score is None else line.score,
    "by": lambda line: line.graded_by,
}


def matching(db: Db, assignment: int, words: str) -> set[int]:
    """The essays that have these words in their name, id, comment or text."""
    wanted = words.casefold()
    query = """
        SELECT id, name, given_id, comment, text FROM essays JOIN texts ON essay = id
        WHERE assignment = ?
    """
    rows = db.execute(query, [assignment])
    return {essay for essay, *cells in rows if any(wanted in cell.casefold() for cell in cells)}


class Bar(NamedTuple):
    label: str
    teacher: int
    scorer: int


def spread_of(lines: Sequence[Line], setup: Setup) -> list[Bar]:
    """A bar for each grade, or on a long scale for each run of grades."""
    grades = list(setup.scores[setup.main.name])
    counts = Counter((line.grade.get(setup.main.name), line.graded_by) for line in lines)
    width = next(own for own in (1, 2, 5, 10, 25, 100) if len(grades) <= own * _MOST_BARS)
    runs = [grades[start : start + width] for start in range(0, len(grades), width)]
    return [
        Bar(
            run[0] if len(run) == 1 else f"{run[0]}\u2013{run[-1]}",
            *(sum(counts[grade, who] for grade in run) for who in ("teacher", "scorer")),
        )
        for run in runs
    ]
