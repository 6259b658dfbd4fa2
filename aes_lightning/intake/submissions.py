"""From the files of a folder to its essays: one for each student, where a platform named them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from aes_lightning.core.essay import Essay
from aes_lightning.intake.names import without_filler
from aes_lightning.io.platforms import matches
from aes_lightning.io.platforms.downloads import DOWNLOADS, Download
from aes_lightning.io.times import read_times
from aes_lightning.text.phrases import counted, listed

SUBMISSION_COLUMNS = ("student id", "name", "file")
_FLAGS = re.IGNORECASE | re.DOTALL
# Beside a file that cannot be read, less than this is a message such as "See my photo".
_SHORTEST_ESSAY = 300
_LONGEST_PATH = 1000
# On average. With more, what looks like a student is more likely a class.
_MOST_FILES_EACH = 3
_MONTH, _DAY = r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    rf"20[1-4]\d|(20)?[23]\d{_MONTH}{_DAY}(\d{{4}}|\d{{6}})?"
    rf"|({_MONTH}{_DAY}|{_DAY}{_MONTH})(20)?[23]\d"
)


class Sent(NamedTuple):
    """What a file's path says of it."""

    download: Download
    folder: str
    task: str
    id: str
    name: str
    attempt: str
    serial: str
    aside: str

    @property
    def student(self) -> tuple[str, ...]:
        return self.download.platform, self.folder, self.task, self.id, self.name


def senders(paths: Sequence[str]) -> dict[str, Sent]:
    """Say who sent each of the files whose path a platform made."""
    found = {path: sent for path in paths if (sent := sender(path))}
    in_folder = Counter(path[: path.rfind("/") + 1] for path in paths)
    alike: dict[tuple[str, str], dict[str, Sent]] = defaultdict(dict)
    for path, sent in found.items():
        alike[sent.download.platform, sent.folder][path] = sent
    for (_, folder), files in alike.items():
        sure = {s.student for path, s in files.items() if matches(s.download.sure_path, path)}
        doubtful = {path: sent for path, sent in files.items() if sent.student not in sure}
        if doubtful and not _is_a_download(doubtful, in_folder[folder]):
            for path in doubtful:
                del found[path]
    return found


def sender(path: str) -> Sent | None:
    """Read a platform's path. Of a download inside another, the outer one counts."""
    starts = [0, *(slash.end() for slash in re.finditer("/", path))]
    for start in starts if len(path) <= _LONGEST_PATH else ():
        for download in DOWNLOADS:
            if found := re.fullmatch(download.path, path[start:], _FLAGS):
                fields = (found.groupdict().get(field) or "" for field in Sent._fields[2:])
                return Sent(download, path[:start], *fields)
    return None


def is_submission(essay: Essay) -> bool:
    """Tell whether the essay's id and name are those that a platform gave its file."""
    return essay.origin.cells.keys() == set(SUBMISSION_COLUMNS)


def sent_by(essay: Essay) -> Sent | None:
    """Read the path of an essay that came in a platform's download."""
    return sender(essay.origin.cells["file"]) if is_submission(essay) else None


def _is_a_download(files: dict[str, Sent], in_folder: int) -> bool:
    """Files such as `essay_1_2025_ann.docx` must not be taken for one student's."""
    if any(sent.attempt for sent in files.values()):
        return _has_receipts(files)
    if not all(sent.serial or path.lower().endswith(".html") for path, sent in files.items()):
        return False
    # A student's own ZIP gives several paths with one serial number.
    uploads = {path[len(s.folder) :].partition("/")[0]: s for path, s in files.items()}.values()
    serials = [sent.serial for sent in uploads if sent.serial]
    students = {(sent.id, sent.name) for sent in uploads}
    ids, names = ({student[part] for student in students} for part in (0, 1))
    are_named = len(ids) == len(students) and (len(names) > len(ids) / 2 or names == {""})
    are_dates = bool(serials) and all(map(_DATE.fullmatch, serials))
    are_written_so = all(name == name.lower() for name in names) and not are_dates
    # Classes, tasks and years have short numbers. Only longer ones may cost a file its row.
    has_long_ids = all(len(number) > 2 and not _DATE.fullmatch(number) for number in ids)
    has_long_numbers = has_long_ids and all(len(serial) > 4 for serial in serials)
    # Files that share a name and a number may be a class's, unless one is Canvas's own page.
    is_one_sender = len(uploads) == 1 or len(serials) < len(uploads)
    is_a_student = has_long_numbers and is_one_sender and all(map(without_filler, names - {""}))
    may_be_joined = has_long_numbers and len(files) <= _MOST_FILES_EACH * len(students)
    keeps_rows = len(files) == len(students) or may_be_joined
    fits = len(set(serials)) == len(serials) and len(uploads) >= in_folder / 2
    return are_named and are_written_so and (len(ids) > 1 or is_a_student) and keeps_rows and fits


def _has_receipts(files: dict[str, Sent]) -> bool:
    """Tell whether a file that was sent lies beside the receipt for its attempt."""
    receipts = {sent for path, sent in files.items() if matches(sent.download.typed_path, path)}
    return any(
        sent in receipts and not matches(sent.download.typed_path, path)
        for path, sent in files.items()
    )


def by_student(files: Sequence[Essay], sent: dict[str, Sent]) -> Iterator[Essay]:
    """Join each student's files, whose ids are their paths. Others stay as they are."""
    students: dict[object, list[Essay]] = defaultdict(list)
    lists = {path.folder + path.download.list_file for path in sent.values()}
    for number, file in enumerate(files):
        if file.id not in lists:
            students[sent[file.id].student if file.id in sent else number].append(file)
    written = [path.attempt for path in sent.values()]
    times = dict(zip(written, read_times(written), strict=True))
    for theirs in students.values():
        yield _submission(theirs, sent, times) if theirs[0].id in sent else theirs[0]


def _submission(
    files: list[Essay], sent: dict[str, Sent], times: dict[str, datetime | None]
) -> Essay:
    """Make a student's essay of their files. `times` has the time of each attempt."""
    given = {times[sent[file.id].attempt] for file in files}
    # Attempts that cannot be put in order are taken for one, with several files.
    attempts = [] if None in given else sorted(filter(None, given))
    if attempts:
        files = [file for file in files if times[sent[file.id].attempt] == attempts[-1]]
    submitted = attempts[-1] if attempts else _time_sent(files, sent)
    serial = max((int(sent[f.id].serial) for f in files if sent[f.id].serial), default=None)
    first = sent[files[0].id]
    student = {"id": first.id or first.name, "name": first.name}
    files = [_unwrapped(file, sent[file.id], student) for file in files]
    parts = [file for file in files if file.text or file.origin.is_unreadable] or files[:1]

    chosen = max(parts, key=lambda file: len(file.text))
    if len(chosen.text) < _SHORTEST_ESSAY:
        chosen = next((file for file in parts if file.origin.is_unreadable), chosen)
    notes = list(chosen.notes)
    if len(attempts) > 1:
        notes.append(f"This is the last of {len(attempts)} attempts.")
    if others := [_short(file) for file in parts if file is not chosen]:
        said = f"The student sent {counted(len(parts), 'file')}."
        if not chosen.origin.is_unreadable:
            said += f" Only the longest, {_short(chosen)}, was read."
        notes.append(f"{said} Left out: {listed(others)}.")
    cells = dict(zip(SUBMISSION_COLUMNS, (student["id"], student["name"], chosen.id), strict=True))
    # One essay is often sent both as a document and as its PDF.
    is_guess = len({"".join(file.text.split()) for file in parts}) > 1
    origin = replace(chosen.origin, cells=cells, id_column=SUBMISSION_COLUMNS[0], is_guess=is_guess)
    origin = replace(origin, submitted=submitted, serial=serial)
    return replace(
        chosen, id=student["id"], name=student["name"], origin=origin, notes=tuple(notes)
    )


def _time_sent(files: list[Essay], sent: dict[str, Sent]) -> datetime | None:
    """Take the time that the platform wrote into a file, or else the files' latest in their ZIP."""
    stamps = [
        file.text
        for file in files
        if sent[file.id].aside and matches(sent[file.id].download.time_path, file.id)
    ]
    packed = (file.origin.submitted for file in files)
    return next(filter(None, read_times(stamps)), max(filter(None, packed), default=None))


def _unwrapped(file: Essay, sent: Sent, student: dict[str, str]) -> Essay:
    """Drop the platform's own words, and put what they say of the student into `student`."""
    download = sent.download
    if sent.aside:
        return replace(file, text="", origin=replace(file.origin, is_unreadable=False), notes=())
    if sent.serial or file.origin.is_unreadable:
        return file
    if matches(download.link_path, file.id):
        return _unreadable(file, "it is a link. Ask for the document itself")
    if not matches(download.typed_path, file.id):
        return file
    if not (found := re.fullmatch(download.typed, file.text, _FLAGS)):
        return _unreadable(file, f"{download.platform}'s words in it are not those that we know")
    student |= {key: value for key, value in found.groupdict().items() if value and key in student}
    text = found["text"].strip()
    return replace(file, text="" if matches(download.nothing_typed, text) else text)


def _unreadable(file: Essay, cause: str) -> Essay:
    origin = replace(file.origin, is_unreadable=True)
    return replace(file, text="", origin=origin, notes=(f"Cannot read {file.id}: {cause}.",))


def _short(file: Essay) -> str:
    return file.id.rpartition("/")[2]
