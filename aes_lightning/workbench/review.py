"""The class as the teacher reviews it: each essay's grade, and the reasons to read it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

from aes_lightning.intake.filling import graded_by
from aes_lightning.intake.grades import is_code
from aes_lightning.scoring.flags.checks import REASONS
from aes_lightning.text.phrases import listed, natural_order
from aes_lightning.workbench.records import Assignment, StoredEssay, concern_key
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.standing_grade import StandingGrade, standing_grades, with_total
from aes_lightning.workbench.store.transaction import Transaction

# The kinds of reason, the most pressing first.
_CONCERN, _FLAGGED, _COPIED, _RESUBMITTED, _SKIPPED, _NEAR_PASS, _HELD_BEFORE = range(7)
# These need no reading.
_DOUBTFUL, _EXCUSED, _NONE = range(7, 10)
_NEAR_PASS_TITLE = "Near the pass mark"
_MOST_DOUBTFUL = 5
# In steps from the nearest grade. At a half, two grades are equally likely.
_LEAST_DOUBT = 0.35
_ABOUT_EVEN, _CLEAR_OF_EVEN = 0.05, 0.35
_MOST_BARS = 15


class Reason(NamedTuple):
    """A reason for the teacher to read an essay."""

    rank: int
    title: str
    text: str
    keys: tuple[str, ...]
    """What it is about. It is seen to once the teacher has saved a page that showed all these."""


@dataclass(slots=True)
class Line:
    """An essay in the class table."""

    standing: StandingGrade
    copies: Sequence[tuple[StoredEssay, int]]
    """Each essay that it shares passages with, and the number of words."""
    reasons: tuple[Reason, ...]
    """The reasons to read it that nobody has yet seen to, the most pressing first."""
    answers: Sequence["Line"] = ()
    """For a response to a quiz: its answer to each question that the student was set."""
    number: int = 0
    """For such an answer: its question's place in the quiz, from 1."""

    @property
    def stored(self) -> StoredEssay:
        return self.standing.stored

    @property
    def rank(self) -> int:
        return self.reasons[0].rank if self.reasons else _NONE

    @property
    def must_be_read(self) -> bool:
        """Whether a person should read it. Doubt is optional: some essays always have the most."""
        return self.rank < _DOUBTFUL

    @property
    def is_unmarked(self) -> bool:
        """Whether it has no grade of any kind, and is not meant to go without."""
        is_excused = any(reason.rank == _EXCUSED for reason in self.reasons)
        return self.standing.main is None and not (is_excused or self.stored.marks.is_left_blank)

    @property
    def unread(self) -> tuple[str, ...]:
        """The titles of the reasons why it must be read. A concern is never put into a file."""
        return tuple(reason.title for reason in self.reasons if _CONCERN < reason.rank < _DOUBTFUL)

    @property
    def keys(self) -> list[str]:
        """The keys of all that the essay's page gives as reasons to read it."""
        reasons = (*_flags_of(self.stored), *self.reasons)
        return sorted({key for reason in reasons for key in reason.keys})


class Bar(NamedTuple):
    """How many essays have a grade from the teacher, and how many from the scorer."""

    label: str
    teacher: int
    scorer: int


def lines_of(db: Transaction, assignment: Assignment) -> list[Line]:
    """List the class in the order in which its essays came, without their texts."""
    if assignment.is_quiz:
        return _responses(db, assignment)
    essays = db.essays(assignment, brief=True)
    by_id, copies = {stored.id: stored for stored in essays}, defaultdict(list)
    for one, other, words in db.copies(assignment.id):
        copies[one].append((by_id[other], words))
        copies[other].append((by_id[one], words))
    lines = []
    concerned = db.concerned(assignment) if assignment.quiz else ()
    for standing in standing_grades(assignment, essays, concerned):
        its_copies = copies.get(standing.stored.id, ())
        reasons = list(_reasons(standing, its_copies, assignment.setup))
        reasons += _held_before(standing, reasons)
        seen = standing.stored.marks.seen
        unseen = tuple(reason for reason in reasons if not seen.issuperset(reason.keys))
        lines.append(Line(standing, its_copies, unseen))
    if not assignment.finished:
        _add_doubts(lines, assignment.setup)
    return lines


def _responses(db: Transaction, quiz: Assignment) -> list[Line]:
    answers = defaultdict(list)
    for number, question in enumerate(db.questions(quiz.id), start=1):
        for line in lines_of(db, question):
            answers[line.stored.response].append(replace(line, number=number))
    lines = []
    for standing in standing_grades(quiz, db.essays(quiz, brief=True), db.concerned(quiz)):
        stored, its_answers, reasons = standing.stored, answers[standing.stored.id], []
        if stored.marks.code:
            reasons.append(_code_of(stored)._replace(rank=_EXCUSED))
            its_answers = [_excused(answer, reasons[0]) for answer in its_answers]
        elif not any(each.stored.characters or each.stored.is_graded for each in its_answers):
            # The student may have been absent, so a total of 0 is for the teacher to give.
            text = "Every answer is blank. It has no total until you give one of them its mark."
            reasons.append(Reason(_EXCUSED, "No answers", text, ()))
            its_answers = [_excused(answer, reasons[0]) for answer in its_answers]
        elif len(standing.submissions) > 1 and not standing.counts:
            text = "The total that was issued stands until you choose between the two."
            reasons += [reason._replace(text=text) for reason in _resubmission(standing)]
        reasons += (
            reason._replace(text=f"In question {answer.number}.")
            for answer in its_answers
            for reason in answer.reasons
            if reason.rank == _CONCERN or (standing.counts and reason.rank < _DOUBTFUL)
        )
        standing = with_total(quiz, standing, [answer.standing for answer in its_answers])
        lines.append(Line(standing, (), tuple(sorted(reasons)), its_answers))
    return lines


def _excused(answer: Line, cause: Reason) -> Line:
    """Take the mark from an excused student's answer, and all reasons to read it but a concern."""
    standing = answer.standing._replace(grades=(), settled=(), main=None, is_draft=False)
    reasons = tuple(reason for reason in answer.reasons if reason.rank == _CONCERN)
    return replace(answer, standing=standing, reasons=(*reasons, cause))


def marked_lines(lines: Sequence[Line]) -> list[Line]:
    """List what the teacher marks: the essays, or the answers in the responses that count."""
    answers = [answer for line in lines if line.standing.counts for answer in line.answers]
    return answers or list(lines)


def queue_of(lines: Sequence[Line]) -> list[Line]:
    return sorted((line for line in lines if line.reasons), key=_urgency)


def remarks_on(line: Line) -> list[Reason]:
    """List an essay's flags, even once it is read, and its reasons that need no more telling."""
    told_apart = (_CONCERN, _COPIED, _RESUBMITTED)
    reasons = (reason for reason in line.reasons if reason.rank not in told_apart)
    return list(dict.fromkeys([*_flags_of(line.stored), *reasons]))


def matching(db: Transaction, assignment: int, lines: Sequence[Line], words: str) -> list[Line]:
    """Keep the essays that have these words in their name, id, comment or text."""
    found, wanted = db.search(assignment, words), words.casefold()
    return [
        line
        for line in lines
        if line.stored.id in found or wanted in line.stored.marks.comment.casefold()
    ]


def means_of(lines: Sequence[Line]) -> dict[int, float]:
    """Give the mean mark for each question of a quiz that has any marks, without the drafts."""
    marks = defaultdict(list)
    for answer in (answer for line in lines if line.standing.counts for answer in line.answers):
        main = answer.standing.main
        if main and main.value is not None and not answer.standing.is_draft:
            marks[answer.stored.assignment].append(main.value)
    return {question: fmean(values) for question, values in marks.items()}


def spread_of(lines: Sequence[Line], setup: Setup) -> list[Bar]:
    """Make a bar for each grade, or on a long scale for each run of grades."""
    grades = list(setup.scores[setup.main.name])
    mains = (line.standing.main for line in lines if line.standing.counts)
    counts = Counter((main.written, graded_by(main)) for main in mains if main)
    width = next(width for width in (1, 2, 5, 10, 25, 100) if len(grades) <= width * _MOST_BARS)
    runs = [grades[start : start + width] for start in range(0, len(grades), width)]
    return [
        Bar(
            run[0] if len(run) == 1 else f"{run[0]}\u2013{run[-1]}",
            *(sum(counts[grade, who] for grade in run) for who in ("teacher", "scorer")),
        )
        for run in runs
    ]


def _flags_of(stored: StoredEssay) -> list[Reason]:
    flags = tuple(dict.fromkeys([*stored.flags, *(stored.result.flags if stored.result else ())]))
    # In a quiz, a blank answer earns the lowest mark.
    if not (stored.characters or stored.response):
        flags = ("unreadable" if stored.essay.origin.is_unreadable else "empty",)
    return [
        Reason(
            _FLAGGED, flag.replace("_", " ").capitalize(), REASONS.get(flag, ""), (f"flag:{flag}",)
        )
        for flag in flags
    ]


def _reasons(
    standing: StandingGrade, copies: Sequence[tuple[StoredEssay, int]], setup: Setup
) -> Iterator[Reason]:
    """Give the reasons to read an essay, the most pressing first."""
    stored, marks, result = standing.stored, standing.stored.marks, standing.stored.result
    if stored.concerns:
        keys = tuple(map(concern_key, stored.concerns))
        yield Reason(_CONCERN, "Concern", "A passage may say that someone is at risk.", keys)
    is_ungraded = not (stored.is_graded or marks.is_left_blank)
    if marks.code and is_ungraded and is_code(setup.main, marks.code):
        yield _code_of(stored)._replace(rank=_EXCUSED)
        return
    if is_ungraded or not standing.is_settled:
        yield from _flags_of(stored)
    # It is a slip, such as a 44 for a 4, or it holds back the teacher's grade.
    if marks.code and not marks.is_left_blank:
        yield _code_of(stored)
    # Grading an essay by itself shows none of these three.
    if doubt := stored.essay.origin.doubt:
        yield Reason(_FLAGGED, "Check its file", doubt, ("file",))
    if copies:
        text = f"It shares passages with {listed((other.who for other, _ in copies), 3)}."
        yield Reason(_COPIED, "Shared passages", text, tuple(f"copy:{s.id}" for s, _ in copies))
    if len(standing.submissions) > 1:
        yield from _resubmission(standing)
    if is_ungraded and marks.is_skipped:
        yield Reason(_SKIPPED, "Skipped", "You skipped it while grading.", ("skipped",))
    if is_ungraded and result and result.decision == "review" and not result.flags:
        # A later fit's doubt is not about a grade that has been kept or issued.
        was_unread = marks.issued is not None and _NEAR_PASS_TITLE in marks.issued.unread
        if not marks.code and (not marks.kept or was_unread):
            # Having seen the doubt about one grade says nothing of another.
            key = f"pass:{standing.main.written if standing.main else ''}"
            yield Reason(_NEAR_PASS, _NEAR_PASS_TITLE, _chance_in_words(result.p_pass), (key,))


def _code_of(stored: StoredEssay) -> Reason:
    code = stored.marks.code
    text, key = f"Its file has \u201c{code}\u201d for a grade.", f"code:{code}"
    if stored.is_graded:
        text, key = f"{text} Yours goes out only if you save it again.", f"{key}:graded"
    return Reason(_FLAGGED, "No grade", text, (key,))


def _held_before(standing: StandingGrade, reasons: Sequence[Reason]) -> list[Reason]:
    """Give the reasons for which finishing left an essay blank, and that a later fit has lost."""
    marks = standing.stored.marks
    if not marks.issued or marks.is_left_blank or marks.code or standing.main in standing.settled:
        return []
    text, titles = "This was unread when you last finished.", {r.title for r in reasons}
    lost = (title for title in marks.issued.unread if title not in titles)
    return [Reason(_HELD_BEFORE, title, text, (f"held:{title}",)) for title in lost]


def _resubmission(standing: StandingGrade) -> Iterator[Reason]:
    """Give the reason to the submission that counts, or that will once it has been seen."""
    stored, theirs = standing.stored, standing.submissions
    last = next((other for other in reversed(theirs) if other.characters), theirs[0])
    chosen = next((other for other in theirs if other.chosen_over >= last.id), last)
    if stored.id == chosen.id:
        text = f"This student has {len(theirs)} submissions."
        if not standing.counts:
            text += " The grade that was issued stands until you save this one."
        keys = tuple(f"submission:{other.id}" for other in theirs if other.id != stored.id)
        yield Reason(_RESUBMITTED, "Second submission", text, keys)


def _chance_in_words(p_pass: float | None) -> str:
    if p_pass is None:
        return "The scorer cannot tell a pass from a fail yet."
    lean = abs(p_pass - 0.5)
    chance = "even" if lean <= _ABOUT_EVEN else f"{p_pass:.0%}"
    more = " With more grades, the scorer may be sure enough." if lean > _CLEAR_OF_EVEN else ""
    return f"The chance that you would pass it is about {chance}.{more}"


def _add_doubts(lines: Sequence[Line], setup: Setup) -> None:
    """Give a reason to the few essays that lie most nearly halfway between two grades."""
    scale, grades = setup.main.scale, list(setup.scores[setup.main.name])
    doubts = []
    for line in lines:
        result, main = line.stored.result, line.standing.main
        is_open = main is not None and main not in line.standing.settled
        if is_open and not line.reasons and result and result.raw is not None:
            steps = (result.raw - scale.low) / scale.step
            if (doubt := abs(steps - round(steps))) >= _LEAST_DOUBT:
                doubts.append((doubt, math.floor(steps), line))
    doubts.sort(key=lambda doubtful: -doubtful[0])
    read = sum("doubt" in line.stored.marks.seen for line in lines)
    for _, lower, line in doubts[: max(_MOST_DOUBTFUL - read, 0)]:
        text = f"The scorer puts it between {grades[lower]} and {grades[lower + 1]}."
        line.reasons = (Reason(_DOUBTFUL, "In doubt", text, ("doubt",)),)


def _urgency(line: Line) -> tuple[int, float]:
    if line.rank == _NEAR_PASS and (result := line.stored.result):
        return line.rank, abs((result.p_pass or 0) - 0.5)
    return line.rank, 0


def _main_score(line: Line) -> float | None:
    return line.standing.main.value if line.standing.main else -math.inf


# The ways in which the class table can be narrowed, each with its title, and sorted.
FILTERS: dict[str, tuple[str, Callable[[Line], bool]]] = {
    "all": ("All", lambda line: True),
    "queue": ("To read", lambda line: line.must_be_read),
    "doubt": ("In doubt", lambda line: line.rank == _DOUBTFUL),
    "teacher": ("By you", lambda line: line.standing.graded_by == "teacher"),
    "scorer": ("By the scorer", lambda line: line.standing.graded_by == "scorer"),
    "draft": ("Drafts", lambda line: line.standing.graded_by == "draft"),
    "blank": ("No grade", lambda line: not line.standing.graded_by),
    "unscreened": (
        "Not screened",
        lambda line: any(each.stored.is_unscreened for each in (line, *line.answers)),
    ),
}
ORDERS: dict[str, Callable[[Line], Any]] = {
    "reason": _urgency,
    "student": lambda line: natural_order(line.stored.who),
    "grade": _main_score,
    "by": lambda line: line.standing.graded_by,
}
