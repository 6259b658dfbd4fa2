"""How each learning platform names the files in a download of an assignment's submissions."""

from typing import NamedTuple

from aes_lightning.io.platforms import NOTHING


class Download(NamedTuple):
    """An assignment's submissions, as a platform names their files."""

    platform: str
    path: str
    """A file's path, after any folders. Its groups are the student's `id` and, where it has them,
    their `name`, the `task`, the time of the `attempt` and a `serial` that no other file has."""
    sure_path: str = ".*"
    """A path that only the platform would give. Without one, the whole folder has to fit `path`."""
    typed_path: str = NOTHING
    """The file in which the platform wraps what the student typed into it."""
    typed: str = NOTHING
    """That file's contents: the student's `text`, and perhaps their `name` and `id`."""
    nothing_typed: str = NOTHING
    link_path: str = NOTHING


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
        sure_path=NOTHING,
        typed_path=r"(.*/)?[^/\s.]+?_(\d+|(?<=anon_)[a-z\d]{5})_text\.html",
        typed=r"[^\n]*: (?P<name>[^\n]*)(?P<text>(\n.*)?)",
        link_path=r".*_link\.html",
    ),
)
