"""Which of an upload's essays are new, which are here already, and which are second submissions."""

from collections.abc import Sequence
from typing import NamedTuple

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.files import fingerprint
from aes_lightning.intake.students import match_students
from aes_lightning.intake.submissions import sender
from aes_lightning.io.rows import Row, Table
from aes_lightning.text.phrases import counted, name_key
from aes_lightning.workbench.intake.reading import Submission
from aes_lightning.workbench.store import Db


class Placed(NamedTuple):
    submission: Submission
    student: str
    text_hash: str
    same_as: int | None
    """The essay that it is, if it came in an earlier upload."""
    is_second: bool


def place_submissions(db: Db, assignment: int, submissions: Sequence[Submission]) -> list[Placed]:
    query = "SELECT id, given_id, name, student, text_hash FROM essays WHERE assignment = ?"
    present = db.execute(f"{query} ORDER BY id DESC", [assignment]).fetchall()
    # Each essay that is here stands for one row, so two rows with one short answer stay two.
    unclaimed: dict[tuple[str, str], list[int]] = {}
    for row in present:
        unclaimed.setdefault((row["student"], row["text_hash"]), []).append(row["id"])
    roster = {row["student"]: [row["given_id"], row["name"]] for row in present if row["student"]}
    seen, placed = set(roster), []
    for submission, student in zip(submissions, _students(submissions, roster), strict=True):
        text_hash = fingerprint(submission.text)
        earlier = unclaimed.get((student, text_hash))
        same_as = earlier.pop() if earlier else None
        placed.append(
            Placed(submission, student, text_hash, same_as, not same_as and student in seen)
        )
        seen |= {student} - {""}
    return placed


def _students(submissions: Sequence[Submission], roster: dict[str, list[str]]) -> list[str]:
    """A key for each one's student. Late work may spell a student otherwise than the class did."""
    keys = [_key(own) for own in submissions]
    strangers = [index for index, key in enumerate(keys) if key and key not in roster]
    if absent := sorted(roster.keys() - set(keys)):
        rows = [Row(number, roster[key]) for number, key in enumerate(absent)]
        entries = [_entry(submissions[index]) for index in strangers]
        for index, row in match_students(
            entries, Table("", "row", ["id", "name"], rows)
        ).rows.items():
            keys[strangers[index]] = absent[row]
    return keys


def _key(submission: Submission) -> str:
    own_id = submission.given_id if submission.has_own_id else ""
    return f"{name_key(own_id)}|{name_key(submission.name)}" if own_id or submission.name else ""


def _entry(submission: Submission) -> Essay:
    # One file alone is not taken for a platform's download, so its id is still its file's name.
    if not submission.cells and (sent := sender(submission.given_id)) and sent.id:
        return Essay(sent.id, "", name=sent.name, origin=Origin(cells={"id": sent.id}))
    return Essay(
        submission.given_id, "", name=submission.name, origin=Origin(cells=submission.cells)
    )


def outcome_of(placed: Sequence[Placed]) -> str:
    known = sum(own.same_as is not None for own in placed)
    said = counted(len(placed) - known, "new essay")
    if seconds := sum(own.is_second for own in placed):
        said += f", with {counted(seconds, 'second submission')} among them"
    return f"{said}. {known:,} already here." if known else f"{said}."
