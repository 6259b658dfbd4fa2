"""A submission's ledger, told in plain words."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from aes_lightning.workbench.ledger import Entry, Grades


class Event(NamedTuple):
    time: datetime | None
    """In local time. Version 1 of the store did not keep it."""
    text: str


def history_of(entries: Sequence[Entry]) -> Iterator[Event]:
    """Say what happened to an essay's grade, oldest first, with each grade as it was then."""
    comment, issued = "", None
    for entry in entries:
        text = _told(entry)
        if entry.action == "issue":
            text, issued = ("Issued again, unchanged." if text == issued else text), text
        if entry.is_marking and entry.comment != comment:
            comment = entry.comment
            text += (
                f" Your comment: \u201c{comment}\u201d" if comment else " You removed the comment."
            )
        yield Event(entry.made_at and entry.made_at.astimezone(), text)


def in_words(grades: Grades) -> str:
    return ", ".join(f"{grade.trait} {grade.written}" for grade in grades) or "No grade"


def _told(entry: Entry) -> str:
    file = entry.file_name or "A file"
    teachers = tuple(grade for grade in entry.grades if grade.source != "scorer")
    scorers = tuple(grade for grade in entry.grades if grade.source == "scorer")
    match entry.action:
        case "grade" if entry.source == "file":
            return f"{file} had {in_words(teachers)}."
        case "grade" if entry.batch:
            return f"You gave {in_words(teachers)} to its group of like answers."
        case "grade" | "confirm" | "accept":
            verb = "kept" if entry.action == "confirm" else "gave"
            done = [f"{verb} {in_words(teachers)}"] if teachers else []
            done += [f"kept the scorer's {in_words(scorers)}"] if scorers else []
            return f"You {', and '.join(done)}."
        case "code":
            return f"{file} had \u201c{entry.grades[0].written}\u201d in place of a grade."
        case "withdraw":
            return f"What {file} had no longer counts."
        case "rescale":
            became = (
                f"{trait} {old} {f'became {in_words((new,))}' if new else 'was dropped'}"
                for trait, old, new in entry.mapping
            )
            return f"You changed the settings: {'; '.join(became)}."
        case "issue" if entry.is_superseded:
            return "Not issued, since another submission counted."
        case "issue":
            sent = [f"{in_words(teachers)}, from you"] if teachers else []
            sent += [f"{in_words(scorers)}, from the scorer"] if scorers else []
            return f"Issued: {'; '.join(sent) or 'no grade'}."
    return _PLAIN[entry.action]


_PLAIN = {
    "skip": "You skipped it.",
    "no_grade": "You gave it no grade.",
    "clear": "You left it to the scorer.",
    "read": "You read the marked passage.",
    "undo": "You undid your last change.",
}
