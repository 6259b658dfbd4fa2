"""What is known of each learning platform's downloads.

Every pattern must match the whole of its text. Those for columns see names in lower case, with
spaces for underscores.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from aes_lightning.text.phrases import name_key

_NOTHING = "(?!)"


class Export(NamedTuple):
    """A table that a platform writes."""

    platform: str
    signs: tuple[str, ...]
    """The patterns by which it is known: it has a column for each."""
    ids: tuple[str, ...] = ()
    """The columns that tell its rows apart, the best first, where none has a usual name."""
    own_columns: str = _NOTHING
    """The platform's columns that may look like essays or scores, and are neither."""
    points: str = _NOTHING
    """A question's own points, next to its answers. The total covers other questions too."""
    no_answer: str = _NOTHING
    subheading: str = _NOTHING
    """A cell that marks a row below the header as more of the header."""
    not_a_student: str = _NOTHING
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


def matches(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL) is not None


class Download(NamedTuple):
    """An assignment's submissions, as a platform names their files."""

    platform: str
    path: str
    """A file's path, after any folders. Its groups are the student's `id` and, where it has them,
    their `name`, the `task`, the time of the `attempt` and a `serial` that no other file has."""
    sure_path: str = ".*"
    """A path that only the platform would give. Without one, the whole folder has to fit `path`."""
    typed_path: str = _NOTHING
    """The file in which the platform wraps what the student typed into it."""
    typed: str = _NOTHING
    """That file's contents: the student's `text`, and perhaps their `name` and `id`."""
    nothing_typed: str = _NOTHING
    link_path: str = _NOTHING


_TIME = r"(?P<attempt>\d{4}(-\d\d){5})"
_ATTEMPT = rf"_[^\W\d_]+_{_TIME}"

DOWNLOADS = (
    Download("Moodle", path=r"(?P<name>[^/]+?)(_(?P<id>\d+))?_assignsubmission_[a-z]+[_/].*"),
    Download(
        "Blackboard",
        path=rf"(?P<task>[^/]+)_(?P<id>[^/_]+){_ATTEMPT}(_.*|\.txt)",
        sure_path=rf".*_(attempt|poging|intento|tentativ[aeo]|versuch)_{_TIME}.*",
        typed_path=rf".*{_ATTEMPT}\.txt",
        typed=(
            r"Name: (?P<name>[^\n]*?)( \((?P<id>[^()\n]*)\))?\n.{0,2000}?\nSubmission Field:\n"
            r"(?P<text>.*)\nComments:(\n.*)?"
        ),
        nothing_typed=r"There is no student submission text data for this assignment\.",
    ),
    Download(
        "Canvas",
        path=(
            r"((late_)?anon|(?P<name>[^/\s.]+?)(_late)?)_(?P<id>\d+|(?<=anon_)[a-z\d]{5})"
            r"_((?P<serial>\d{4,})_.+|(text|link)\.html)"
        ),
        sure_path=_NOTHING,
        typed_path=r"(.*/)?[^/\s.]+?_(\d+|(?<=anon_)[a-z\d]{5})_text\.html",
        typed=r"[^\n]*: (?P<name>[^\n]*)(?P<text>(\n.*)?)",
        link_path=r".*_link\.html",
    ),
)
