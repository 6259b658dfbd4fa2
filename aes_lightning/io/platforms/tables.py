"""The tables that learning platforms write, and their words for ids, maxima and empty cells.

The patterns for columns see names in lower case, with spaces for underscores.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from aes_lightning.io.platforms import NOTHING, matches
from aes_lightning.text.phrases import name_key


class Export(NamedTuple):
    """A table that a platform writes."""

    platform: str
    signs: tuple[str, ...]
    """The patterns by which it is known: it has a column for each."""
    ids: tuple[str, ...] = ()
    """The columns that tell its rows apart, the best first, where none has a usual name."""
    own_columns: str = NOTHING
    """The platform's columns that may look like essays or scores, and are neither."""
    points: str = NOTHING
    """A question's own points, next to its answers. The total covers other questions too."""
    no_answer: str = NOTHING
    subheading: str = NOTHING
    """A cell that marks a row below the header as more of the header."""
    not_a_student: str = NOTHING
    """The first cell of a row that is nobody's, wherever it lies."""
    row_counter: str | None = None
    """The column that looks like students' ids, and only counts the responses."""
    ungraded_zero: str = NOTHING
    """The 0 that its quizzes show for an answer that nobody has graded yet."""
    is_imported: bool = False
    """Whether the platform takes the file back, so that it may gain no column."""
    grade: str = NOTHING
    """The column of grades, in a file that is about one assignment."""
    item: str | None = None
    """An assignment's column, in a file about a whole course. The one group is its title."""
    totals: str = NOTHING
    """The columns that the platform works out, for the course or for a category."""
    in_percent: str = NOTHING
    """A column that gives grades as percentages, whatever points they are out of."""
    comments: str = NOTHING
    """The column, after an assignment's, that takes a comment to the student."""
    line_break: str | None = None
    """What ends a line of a comment, where the platform shows comments as HTML."""
    comment_format: str = NOTHING
    """The column that has to say `HTML` beside such a comment."""

    def title_of(self, heading: str) -> str | None:
        """Give the title of the assignment whose column this is, or None for any other column."""
        found = re.fullmatch(self.item or NOTHING, name_key(heading[:1000]))
        return found[1] if found and not self.is_total(heading) else None

    def is_total(self, heading: str) -> bool:
        return matches(self.totals, name_key(heading[:1000]))


_MOODLE_ACTIVITY = "(?:assignment|quiz|workshop|forum|lesson|external tool): "
_CANVAS_GRADEBOOK = Export(
    "Canvas",
    signs=("student|lastname", "id", "sis login id"),
    subheading="Muted",
    not_a_student="Student, Test|Test Student",
    is_imported=True,
    item=r"(.*) \(\d+\)",
    totals=r"(.* )?(current|final|override) (score|points|grade)( \(.*\))?",
)

EXPORTS = (
    Export(
        "Moodle",  # The offline grading worksheet.
        signs=("identifier", "maximum grade|scale|grade can be changed"),
        ids=("identifier",),
        own_columns=(
            "status|maximum grade|scale|grade can be changed|last modified.*|feedback comments"
        ),
        no_answer="-",
        is_imported=True,
        grade="grade",
        comments="feedback comments",
        line_break="<br>\n",
    ),
    Export(
        "Moodle",  # A course's grades.
        signs=(
            "email address|id number|username",
            r"last downloaded from this course|.* \(real\)",
        ),
        own_columns=r"institution|department|last downloaded from this course|.* \(feedback\)",
        is_imported=True,
        item=rf"(?:{_MOODLE_ACTIVITY})?(.*) \(real\)",
        totals=rf"(?!{_MOODLE_ACTIVITY}).* total \((real|percentage|letter)\)",
        in_percent=r".* \(percentage\)",
        comments=r".* \(feedback\)",
        line_break="<br>",
    ),
    Export(
        "Moodle",  # A quiz's responses.
        signs=("state|status", "started( on)?", r"response \d+"),
        ids=("email address", "id number", "username"),
        own_columns=r"started( on)?|completed|time taken|duration|(question|right answer) \d+",
        no_answer="-",
        not_a_student="Overall average|Group average",
    ),
    _CANVAS_GRADEBOOK,
    # Canvas leaves out the logins for a teacher who may not see them.
    _CANVAS_GRADEBOOK._replace(signs=("student|lastname", "id", "section", r".* \(\d+\)")),
    Export(
        "Canvas",  # A quiz's student analysis. It numbers the attempts only if it has them all.
        signs=("attempt|submitted", "n ?correct|numberofcorrect"),
        points=r"[\d.,]+(e[+-]?\d+)?|earnedpoints",
        ungraded_zero=r"0([.,]0+)?",
    ),
    Export(
        "Blackboard",  # A test's results.
        signs=("username", r"question id( \d+)?", r"answer( \d+)?"),
        ids=("username",),
        own_columns=r"(question|question id|possible points|auto score)( \d+)?",
        points=r"manual score( \d+)?",
        no_answer="<Unanswered>",
    ),
    Export(
        "Blackboard",  # The Grade Center.
        signs=("username", r".*\[total pts: .*|.*\| ?\d+"),
        own_columns="last access|availability|grading notes|notes format|feedback (to .*|format)",
        is_imported=True,
        item=r"(.*?) ?(?:\[total pts: .*\] ?)?\| ?\d+",
        totals=r".*\[total pts: up to .*|(weighted total|total|overall grade) ?[\[|].*",
        in_percent=r".*\[total pts: [\d.,]+ percentage\].*",
        comments="feedback to (learner|user)",
        line_break="<br>",
        comment_format="feedback format",
    ),
    Export(
        "Brightspace",
        signs=("org ?defined ?id|username", "end-of-line indicator|.* points grade( <.*)?"),
        own_columns="end-of-line indicator",
        is_imported=True,
        item="(.*) (?:points grade|grade symbol)(?: <.*)?",
        totals=".* (numerator|denominator|weighted grade|scheme symbol)( <.*)?",
    ),
    Export(
        "Sakai",  # The grades in an assignment's download.
        signs=("display id", "id", "grade"),
        own_columns="submission date|late submission",
        is_imported=True,
        grade="grade",
    ),
    Export(
        "Open edX",
        signs=("anonymized student id", "response"),
        own_columns="assessment .*|feedback .*|date/time .*|final score points possible",
    ),
    Export(
        "Google Forms",  # A quiz.
        signs=("timestamp", "(total )?score"),
        ids=("email address", "username"),
        own_columns=r".* \[feedback\]",
        points=r".* \[score\]",
    ),
    Export(
        "Microsoft Forms",
        signs=("id", "start time", "completion time"),
        own_columns="feedback - .*|quiz feedback",
        points="points - .*",
        row_counter="id",
        ungraded_zero="0",
    ),
    Export(
        "Qualtrics",
        signs=("start ?date", "response ?id"),
        ids=("responseid",),
        own_columns=(
            r"(start|end|recorded) ?date|status|progress|finished|duration \(in seconds\)"
            "|location ?(lat|long)itude"
        ),
        no_answer="-99",
        subheading="Response ID",
    ),
    Export(
        "SurveyMonkey",
        signs=("respondent id", "collector id"),
        ids=("respondent id",),
        own_columns="collector id",
        subheading="(Open-Ended )?Response",
    ),
    Export(
        "Microsoft Teams",  # Each assignment's grades, then its maximum and its feedback.
        signs=("first name", "last name", "email address", "points", "feedback"),
        own_columns="feedback",
        comments="feedback",
    ),
    Export(
        "Google Classroom",  # The grades. It comes last, since other exports have these columns.
        signs=("last name", "first name", "email address"),
        not_a_student="Date|Points|Class average",
    ),
)
ANY_TABLE = Export("", signs=())
# These hold in any table, since people delete the columns by which an export is known.
SUBHEADING = r'\{"ImportId":.*|Manual Posting.*|Open-Ended Response'
NOT_A_STUDENT = "Points Possible"
UNGRADED_ZERO = r"0([.,]0+)? ?/ ?[\d.,]+"
# What platforms write in place of a grade that is still to be given.
NOT_YET_GRADED = (
    "-",
    "--",
    "needs grading",
    "needs marking",
    "requires grading",
    "not yet graded",
    "ungraded",
)
# Moodle's worksheet calls the student 501 "Participant 501", and Brightspace "#501".
ID_PREFIX = "participant |#"
# The heading of Moodle's column, or the first cell of Canvas's and Google Classroom's row, that has
# the highest grade.
MAXIMUM = r"max(imum)?\.? ?(grade|points|score|marks?)?|points possible|out of"
# Teams' column for the same, after the grades. Where its cells differ, they are grades themselves.
MAXIMUM_IF_CONSTANT = "points"
# The column of a Moodle worksheet that lists the scale's own words, one on each line.
SCALE_COLUMN = "scale"


def export_of(columns: Sequence[str]) -> Export:
    """Recognise a platform's table by its columns, or return `ANY_TABLE`."""
    keys = {name_key(name[:100]) for name in set(columns)}
    known = (e for e in EXPORTS if all(any(matches(sign, k) for k in keys) for sign in e.signs))
    return next(known, ANY_TABLE)
