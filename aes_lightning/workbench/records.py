"""What the store keeps of assignments, essays and uploads, and the work to be done on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel, FiniteFloat

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Agreement, FoundPoint, Result
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.intake.outline import Outline
from aes_lightning.intake.quiz_zeros import Zeros
from aes_lightning.training.agreement import is_proven
from aes_lightning.workbench.ledger import Grades, Marks, as_written
from aes_lightning.workbench.setup import Criterion, ModelAnswer, Setup

# About how long a long task works before it gives way.
STEP_SECONDS = 1


class LostScorerError(Exception):
    """A task needs a scorer that is gone. It is taken up again once that has been learned."""


class GoneError(InputError):
    """What was asked for never was here, or has been deleted."""


class ConflictError(InputError):
    """Something has changed since the page was shown, as it may in another tab."""

    def __init__(self, text: str, version: int | None = None) -> None:
        super().__init__(text)
        self.version = version
        """The version to send the request with again, once the user has seen the change."""


class Estimate(NamedTuple):
    """How well the scorer agrees with the grades that were given without sight of its own."""

    agreement: Agreement
    same: int
    near: int
    """How many essays it gave the teacher's grade, and one within a step of that."""


class Learning(NamedTuple):
    """What the latest fit found."""

    graded: int
    untaught: list[str]
    """The further traits that had too few grades to be learned."""
    from_earlier: bool
    """Whether it started from an earlier assignment's scorer."""
    language: str | None
    language_notes: list[str]
    estimate: Estimate | None
    estimate_of: str
    """A fingerprint of all that the estimate depends on, so that it is not made twice."""
    pass_obstacle: str | None = None
    """The reason that no essay can be passed or failed without being read."""


class Change(NamedTuple):
    """How a student's grade differs from the one that was issued before."""

    essay: int
    who: str
    before: str
    after: str


@dataclass(frozen=True)
class Assignment:
    id: int
    created: str
    setup: Setup
    setup_version: int
    earlier: str | None
    """The name of the assignment whose scorer it starts from."""
    revision: int
    """A number that rises with every change that bears on the scores."""
    essays_revision: int
    """A number that rises when the essays, or the way of reading them, change."""
    prepared: int
    compared: int
    """The `essays_revision` that was last encoded, and last searched for copies."""
    learned: int
    """The `revision` that the scores are of."""
    unlearned: int
    """How many grades from review wait for the next fit, so that the list to read holds still."""
    learning: Learning | None
    """The latest fit, or None while there is no scorer."""
    obstacle: str | None
    """The reason that there is no scorer, though there are grades enough."""
    fallback: str | None
    """The reason that the pretrained model could not be had."""
    without_answer: str | None
    """A sentence on why the answers are compared with the model answer only by their words."""
    copies_note: str | None
    is_paused: bool
    finished: str | None
    """The day on which it was finished, unless it has been reopened."""
    finishes: int
    """The number of times that it has been finished."""
    edition: int
    """A number that rises whenever the downloads have to be made anew."""
    changes: list[Change]
    """While it is finished: what this finishing changed."""
    left_out: frozenset[str]
    """The parts of the students' pages, and the kinds of correction, that the teacher dropped."""
    is_quiz: bool
    """Whether it is a quiz. That has the files, the students, their responses and the totals,
    and each of its questions is an assignment of its own, which has the answers."""
    quiz: int | None
    """For a question: its quiz."""

    @property
    def whole(self) -> int:
        """The assignment that the teacher knows: this one, or the quiz of a question."""
        return self.quiz or self.id

    @property
    def piece(self) -> str:
        """The word for what each student hands in."""
        if self.is_quiz:
            return "response"
        return "answer" if self.quiz or self.setup.question.has_answer else "essay"

    @property
    def is_proven(self) -> bool:
        """Whether the scorer's grades may go out. If not, they are drafts."""
        estimate = self.learning.estimate if self.learning else None
        return is_proven(estimate.agreement if estimate else None)

    @property
    def model(self) -> str:
        return "ridge" if self.fallback else self.setup.model

    @property
    def language(self) -> str | None:
        """The essays' language as it was set, or else as the scorer found it."""
        return self.setup.language or (self.learning.language if self.learning else None)

    @property
    def is_up_to_date(self) -> bool:
        is_learned = (self.learned, self.compared) == (self.revision, self.essays_revision)
        return is_learned or self.is_quiz

    def check_unfinished(self) -> None:
        if self.finished:
            raise ConflictError("This assignment is finished. Reopen it to change anything.")

    def check_whole(self) -> None:
        if self.quiz:
            raise InputError("That is done for the whole quiz, and not for one of its questions.")

    def check_markable(self) -> None:
        self.check_unfinished()
        if self.is_quiz:
            raise InputError("A quiz is marked question by question, and its total is worked out.")


class Counts(NamedTuple):
    """How many of an assignment's essays are of each kind."""

    essays: int
    readable: int
    graded: int
    teaching: int
    """Graded essays that have text."""
    left: int
    """Essays that wait for their turn to be graded."""
    to_screen: int
    """Essays that wait to be screened for concerns."""
    unscreened: int
    """Essays in a language that the screen cannot read."""


class StoredEssay(NamedTuple):
    """A submission: an essay, with what the store knows of it."""

    id: int
    essay: Essay
    """The essay, with the teacher's grades."""
    characters: int
    """The length of its text, which is known even where the text was not loaded."""
    student: int
    """Its student's id. An essay whose file does not say whose it is has a student to itself."""
    known_as: str
    """Its student's name, where the teacher or a gradebook has told more than its file did."""
    is_joined: bool
    """Whether the teacher said that it is this student's."""
    chosen_over: int
    """If the teacher chose it to count: the id of the student's latest submission then. Or 0."""
    concerns: tuple[str, ...]
    """The passages that may say that someone is at risk."""
    is_unscreened: bool
    marks: Marks
    is_graded: bool
    """Whether it has a main grade from the teacher."""
    version: int
    """A number that rises with each change of its marks, so that two tabs cannot cross."""
    result: Result | None
    """The scorer's result. For a graded essay it is that of a fit without its grade."""
    has_comments: bool
    """Whether the teacher has written in its margin."""
    assignment: int
    response: int | None
    """For an answer in a quiz: the student's submission of the whole quiz."""
    alike: int | None
    """Its group of like answers, which is known by the id of its first."""
    flags: tuple[str, ...]
    points: tuple[FoundPoint, ...] | None
    """These two come of reading it beside its question's texts. Until then, `points` is None."""

    @property
    def who(self) -> str:
        essay = self.essay
        return self.known_as or essay.name or (essay.id if essay.student else f"Essay {essay.id}")

    @property
    def unread_concerns(self) -> tuple[str, ...]:
        return unread_among(self.concerns, self.marks) if self.concerns else ()

    @property
    def written(self) -> dict[str, str]:
        """The teacher's grades, by the names of their traits."""
        return as_written(self.essay.grades)

    @property
    def teaching(self) -> Grades:
        """The grades that the scorer learns from: the teacher's, or its own that they confirmed."""
        if self.is_graded:
            return self.marks.grades
        return self.marks.kept if self.marks.is_accepted else ()

    @property
    def has_handwork(self) -> bool:
        return self.marks.has_handwork or self.has_comments

    @property
    def is_in_pool(self) -> bool:
        """Whether it is learned from or scored. As in `train`, one with only a code is not."""
        return bool(self.characters and (self.is_graded or not self.marks.code))


def concern_key(passage: str) -> str:
    """Name a marked passage among the reasons that the teacher has seen."""
    return f"concern:{fingerprint(passage)}"


def unread_among(passages: Sequence[str], marks: Marks) -> tuple[str, ...]:
    return tuple(passage for passage in passages if concern_key(passage) not in marks.seen)


COMMENT = "comment"


class MarginNote(NamedTuple):
    """A teacher's comment on some words of an essay, or a correction of them."""

    start: int
    end: int
    """The start and the end count the characters of the essay's prose."""
    quote: str
    """Those words, by which it is found again if a later release reads the prose otherwise."""
    kind: str
    """`COMMENT`, or the kind of correction."""
    text: str
    """The comment, or the words to put in their place."""
    id: int = 0
    is_dropped: bool = False


class KeptRubric(NamedTuple):
    """A rubric that outlives the assignment that it was made for, and has its id and name."""

    id: int
    name: str
    criteria: list[Criterion]


class Picks(BaseModel):
    """A table's columns by name. None is left to a guess, and the empty text means no column."""

    sheet: str | None = None
    text: str | None = None
    """The column of essays. A table with none is a gradebook."""
    id: str | None = None
    grades: dict[str, str] = {}
    """Each trait's column, by the name of the trait."""
    takes_grades: bool = True
    zeros: Zeros | None = None
    """What a quiz's zeros are. None is for the teacher to say."""
    says_who_graded: bool | None = None
    """Whether the filled file gets our own columns, for who graded and for the comment."""
    as_quiz: bool | None = None
    """Whether it has a quiz's answers, or its questions' marks. None where it cannot have."""
    also: list[str] | None = None
    """The columns that the teacher says are questions, beyond those that are found."""


class QuizColumn(BaseModel):
    """A column of a quiz's export: what was found of it, and then what the teacher said."""

    name: str
    task: str = ""
    is_question: bool = True
    question: int | None = None
    """The question that it has more answers to. None for a new one."""
    high: FiniteFloat | None = None
    """The highest mark. None is for the teacher to say."""
    step: FiniteFloat = 1
    model_answer: ModelAnswer = ""
    takes_marks: bool = True
    out_of: float | None = None
    """The highest mark, if the file states it."""
    is_marked: bool = False
    """Whether the platform marks it itself, so that a 0 is a mark even in a file of one row."""
    is_drawn: bool = False
    """Whether its file has different questions in one column."""
    written: int = 0
    marked: int = 0
    """How many of its answers are not blank, and how many of those have a mark in the file."""
    examples: list[str] = []


class Preview(BaseModel):
    """What an upload was found to hold."""

    kind: Literal["documents", "sheet", "gradebook", "quiz", "marks"] = "documents"
    """`quiz` has a quiz's answers, and `marks` only a column of marks for some of its questions."""
    outline: Outline = Outline()
    picks: Picks = Picks()
    """The teacher's picks, with the guesses filled in."""
    problem: str | None = None
    """The reason that it cannot be added as it is."""
    notes: list[str] = []
    warnings: list[str] = []
    count: int = 0
    without_text: int = 0
    graded: int = 0
    first: list[tuple[str, str, str]] = []
    """The student, the opening and the grade of its first essays."""
    zeros: int = 0
    """How many answers have a 0 that may only mean that nobody has graded them."""
    is_imported: bool = False
    """Whether a platform is to import it, so that it can gain no column."""
    outcome: str = ""
    """A sentence on what adding it brings, or brought."""
    questions: list[QuizColumn] = []
    spare: list[str] = []
    """A quiz's questions, and the further columns that the teacher might choose as such."""


class Upload(NamedTuple):
    """A file that the teacher has dropped in."""

    id: int
    name: str
    state: Literal["reading", "read", "added"]
    version: int
    picks: Picks
    preview: Preview | None
    essays: int
    """How many essays are in it."""
    is_matched: bool
    """For a gradebook: whether it has been matched to the students that there are now."""


class Staged(NamedTuple):
    """An essay, or a gradebook's row, that has been read from an upload and waits to be added."""

    essay: Essay
    submission: int | None = None
    """For a gradebook's row: the submission that its grades are for. For an answer in a quiz's
    export: the place of its response among the file's. For a mark alone: that response's id."""


class Download(NamedTuple):
    """A file that has been made for a finished assignment."""

    name: str
    notes: Mapping[str, list[str]]
    """The students that the teacher should know about, each list under its heading."""


class Task(NamedTuple):
    """A piece of background work."""

    kind: str
    assignment: int
    subject: int = 0
    """The upload or the essay that it is about."""
    stamp: int = 0
    """A number that differs when the work has to begin again."""


class Progress(NamedTuple):
    """How far a long task has come. It may be made to wait at each while another runs."""

    done: int = 0
    total: int = 0
    is_download: bool = False
    """Whether it counts the megabytes of a model that is being fetched."""
