"""The tables that learning platforms write, and their words for ids, maxima and empty cells.

The patterns for columns see names in lower case, with spaces for underscores.
"""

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


EXPORTS = (
    Export(
        "Moodle",  # The offline grading worksheet.
        signs=("identifier", "maximum grade"),
        ids=("identifier",),
        own_columns="status|maximum grade|grade can be changed|last modified.*|feedback comments",
        no_answer="-",
    ),
    Export(
        "Moodle",  # A quiz's responses.
        signs=("state|status", "started( on)?", r"response \d+"),
        ids=("email address", "id number", "username"),
        own_columns=r"started( on)?|completed|time taken|duration|(question|right answer) \d+",
        no_answer="-",
        not_a_student="Overall average|Group average",
    ),
    Export(
        "Canvas",  # The gradebook.
        signs=("student|lastname", "id", "sis login id"),
        subheading="Muted",
        not_a_student="Student, Test|Test Student",
    ),
    Export(
        "Canvas",  # A quiz's student analysis.
        signs=("attempt", "n ?correct|numberofcorrect"),
        points=r"[\d.,]+(e[+-]?\d+)?|earnedpoints",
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
        "Google Classroom",  # The grades. It comes last, since other exports have these columns.
        signs=("last name", "first name", "email address"),
        not_a_student="Date|Points|Class average",
    ),
)
ANY_TABLE = Export("", signs=())
# These hold in any table, since people delete the columns by which an export is known.
SUBHEADING = r'\{"ImportId":.*|Manual Posting.*|Open-Ended Response'
NOT_A_STUDENT = "Points Possible"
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
# The column of a Moodle worksheet whose grades are a scale's own words.
SCALE_COLUMN = "scale"


def export_of(columns: Sequence[str]) -> Export:
    """Recognise a platform's table by its columns, or return `ANY_TABLE`."""
    keys = {name_key(name[:100]) for name in set(columns)}
    known = (e for e in EXPORTS if all(any(matches(sign, k) for k in keys) for sign in e.signs))
    return next(known, ANY_TABLE)
