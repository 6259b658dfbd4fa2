"""How each learning platform names the files in a download of an assignment's submissions."""

from typing import NamedTuple

from aes_lightning.io.platforms import NOTHING


class Download(NamedTuple):
    """An assignment's submissions, as a platform names their files."""

    platform: str
    path: str
    """A file's path, after any folders. Its groups are the student's `id` and, where it has them,
    their `name`, the `task`, the time of the `attempt` and a `serial` that no other file has. A
    file that is the platform's or the teacher's, and not the student's, has the group `aside`."""
    sure_path: str = ".*"
    """A path that only the platform would give. Without one, the whole folder has to fit `path`."""
    typed_path: str = NOTHING
    """The file in which the platform wraps what the student typed into it."""
    typed: str = NOTHING
    """That file's contents: the student's `text`, and perhaps their `name` and `id`."""
    nothing_typed: str = NOTHING
    link_path: str = NOTHING
    time_path: str = NOTHING
    """The file that holds the time at which the student's other files were sent."""
    list_file: str = ""
    """The name of the list of submissions that lies beside them."""
    anonymous: str = NOTHING
    """The name that everyone has while marking is anonymous."""
    id_cell: str = NOTHING
    """A gradebook's cell that can only be the `id` of a student on this platform."""
    other_ids: str = NOTHING
    """The headings of its gradebooks' ids that are not the `id` in a path."""
    group_column: str = NOTHING
    """Its gradebook's column of groups, if a group's name and number pass for a student's."""


_TIME = r"(?P<attempt>\d{4}(-\d\d){5})"
_ATTEMPT = rf"_[^\W\d_]+_{_TIME}"

_WRITTEN_TIME = (
    r"((\d\d?\.? (de )?\w+\.?|\w+\.? \d\d?),? (de )?20\d\d|\d+[-.]\d+[-.]\d+),? "
    r"\d\d?[_h. ]?\d\d( ?[ap]\.? ?m\.?)?"
)
# Without folders, Sakai puts an underscore for each slash.
_SAKAI_FILE = (
    r"[/_]((?P<aside>timestamp\.txt|comments\.txt|feedbackText\.html|Feedback Attachment\(s\).+)"
    r"|[^/]*_submissionText\.html|Submission attachment\(s\).+)"
)
_SAKAI_TIME = r".*[/_]timestamp\.txt"

DOWNLOADS = (
    Download(
        "Moodle",
        path=r"(?P<name>[^/]+?)(_(?P<id>\d+))?_assignsubmission_[a-z]+[_/].*",
        # Older releases give each member a copy of a group's work, with the group's name in front.
        anonymous=r"(.*-)?participant( \d+)?",
        id_cell=r"participant \d+",
        other_ids="id number",
        group_column="group",
    ),
    Download(
        "Brightspace",
        path=(
            r"(?!20\d\d-(20)?\d\d )"  # A teacher's folder may begin with the school year.
            rf"(?P<id>\d+)-(?P<task>\d+) - (?P<name>[^/]+?) ?- (?P<attempt>{_WRITTEN_TIME})"
            r"(/| - ).+"
        ),
        list_file="index.html",
        other_ids=".*",
    ),
    Download(
        "Sakai",  # With anonymous grading.
        path=rf"(?P<id>[\da-f]{{8}}-[-\da-f]{{27}}( \([^/()]+\))?){_SAKAI_FILE}",
        time_path=_SAKAI_TIME,
    ),
    Download(
        "Sakai",
        path=rf"(?P<name>[^/]+?),? ?\((?P<id>[^/()]+)\){_SAKAI_FILE}",
        sure_path=r".*(/timestamp\.txt|_submissionText\.html|[/_]\w+ attachment\(s\).+)",
        time_path=_SAKAI_TIME,
    ),
    Download(
        "Sakai",  # The folders of attachments, in another language.
        path=r"(?P<name>[^/,]+, [^/]*[^/ ])\((?P<id>[^/()]+)\)/[^/]+/[^/]+",
        sure_path=NOTHING,
    ),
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
            r"_((?P<serial>\d{4,18})_.+|(text|link)\.html)"
        ),
        sure_path=NOTHING,
        typed_path=r"(.*/)?[^/\s.]+?_(\d+|(?<=anon_)[a-z\d]{5})_text\.html",
        typed=r"[^\n]*: (?P<name>[^\n]*)(?P<text>(\n.*)?)",
        link_path=r".*_link\.html",
    ),
)
