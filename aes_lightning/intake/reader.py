"""The one reader of essays: from tables, files of one essay, and folders and ZIP files of those.

`read_essays` gives essays to score, and `read_graded` the same essays with their grades. Both add
what they find on the way to `notes`, for the caller to show.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from aes_lightning.core.essay import Essay, Grade, Origin
from aes_lightning.core.rubric import Rubric
from aes_lightning.errors import InputError, Notes
from aes_lightning.files import name_as_text
from aes_lightning.intake.columns import Columns, has_essays, named_column
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.resubmissions import with_times
from aes_lightning.intake.submissions import by_student, sender, senders
from aes_lightning.intake.tables import Intake, find_layout, read_rows, without_details
from aes_lightning.io.documents import DOCUMENT_SUFFIXES, read_document
from aes_lightning.io.input_file import (
    ArchiveLimitError,
    InputFile,
    Member,
    archive_members,
    folder_members,
    load_file,
    lone_member,
    read_text,
)
from aes_lightning.io.limits import MAX_FILE_MB, check_essay_count
from aes_lightning.io.rows import Table
from aes_lightning.io.tables import TABLE_SUFFIXES, read_table
from aes_lightning.io.tables.text import has_delimited_header
from aes_lightning.text.phrases import counted, listed, name_key, quoted

Input = Path | InputFile | Table
"""A file or a folder on disk, a file in memory, or a table that has been read."""

_MOST_WARNINGS = 20


class _Part(NamedTuple):
    """One table, or the essays of a folder or of some documents."""

    name: str
    content: Table | list[Essay]


def read_essays(
    inputs: Sequence[Input], names: Columns, notes: Notes, most_mb: int = MAX_FILE_MB
) -> list[Essay]:
    """Read an essay for every row, and every file or student, in order, and no grades.

    `most_mb` bounds each ZIP, unpacked.
    """
    names = names._replace(score=())
    parts = list(_open(inputs, names, notes, most_mb))
    for name, content in parts:
        if names.prompt is not None:
            if not isinstance(content, Table):
                raise InputError(f"{name} is not a table, so it has no column {names.prompt!r}.")
            named_column(content, names.prompt)
    return _gather(parts, names, notes).essays


def read_graded(
    inputs: Sequence[Input],
    names: Columns,
    notes: Notes,
    gradebook: Path | None = None,
    rubric: Rubric | None = None,
) -> Intake:
    """Read the essays with their grades, which are in their own rows or else in a gradebook.

    A rubric's traits are the scores, whose columns `names` need not have.
    """
    likely = names._replace(score=[*(names.score or ()), *rubric.names]) if rubric else names
    # With a column of scores named, and no gradebook to have it, a lone .txt is a table.
    if names.score and gradebook is None and len(inputs) == 1:
        [source] = inputs
        if not isinstance(source, Table) and source.suffix == ".txt":
            inputs = [read_table(source, names.sheet, likely.in_header, notes)]
    parts = list(_open(inputs, likely, notes, MAX_FILE_MB))
    if gradebook is None:
        for name, content in parts:
            if isinstance(content, list) and any(e.origin.row is not None for e in content):
                notes.warn(
                    f"{name}: only the essays of its tables are read. For their scores "
                    "too, name the tables one by one."
                )
        return spelt_alike(_gather(parts, names, notes, rubric=rubric))
    has_table = any(isinstance(part.content, Table) for part in parts)
    book = Gradebook.open(gradebook, likely, notes, essays_have_table=has_table)
    ungraded = _gather(parts, names._replace(score=(), rater1=None, rater2=None), notes, book.table)
    return spelt_alike(book.read(ungraded, names, essays_have_table=has_table, rubric=rubric))


def spelt_alike(intake: Intake) -> Intake:
    """Spell as one the prompts, students or groups that differ only in case or spacing."""
    spellings: dict[tuple[object, str], str] = {}

    @cache
    def spelt(column: object, cell: str) -> str:
        return spellings.setdefault((column, name_key(cell)), cell)

    def respelt(essay: Essay) -> Essay:
        prompt, student = spelt("prompt", essay.prompt), spelt("student", essay.student)
        extras = {name: spelt(("group", name), cell) for name, cell in essay.extras.items()}
        if (prompt, student, extras) == (essay.prompt, essay.student, essay.extras):
            return essay
        return replace(essay, prompt=prompt, student=student, extras=extras)

    return intake._replace(essays=list(map(respelt, intake.essays)))


def is_table(source: Input, names: Columns) -> bool:
    return _kind(source, names) == "table"


def count_students(file: InputFile) -> int:
    """Count a ZIP's essays by the names in it, so that one with too many is refused unread."""
    if file.suffix != ".zip":
        return 1
    members = archive_members(file, MAX_FILE_MB)
    paths = [member.path for member in members if member.suffix in DOCUMENT_SUFFIXES]
    sent = senders(paths)
    return len({sent[path].student if path in sent else path for path in paths})


def _kind(source: Input, names: Columns) -> Literal["table", "document", "folder"]:
    if isinstance(source, Table):
        return "table"
    suffix = source.suffix.lower()
    if isinstance(source, Path) and source.is_dir() and suffix != ".pages":
        return "folder"
    if suffix == ".zip":
        return "table" if lone_member(load_file(source), TABLE_SUFFIXES) else "folder"
    if suffix == ".txt":
        has_header = names.text is not None or has_delimited_header(read_text(source), source.name)
        return "table" if has_header else "document"
    return "document" if suffix in DOCUMENT_SUFFIXES else "table"


def _name(source: Input) -> str:
    return str(source) if isinstance(source, Path) else source.name


def _open(inputs: Sequence[Input], names: Columns, notes: Notes, most_mb: int) -> Iterator[_Part]:
    """Read the files. A table's columns are found later, since they depend on the other tables."""
    for kind, alike in groupby(inputs, lambda source: _kind(source, names)):
        if kind == "document":
            yield _read_documents([load_file(s) for s in alike if not isinstance(s, Table)])
            continue
        for source in alike:
            if isinstance(source, Table):
                yield _Part(source.name, source)
            elif kind == "table":
                yield _Part(_name(source), read_table(source, names.sheet, names.in_header, notes))
            elif isinstance(source, Path) and source.is_dir():
                yield _read_members(folder_members(source, most_mb), str(source), names, notes)
            else:
                members = archive_members(load_file(source), most_mb)
                yield _read_members(members, _name(source), names, notes, is_archive=True)


def _gather(
    parts: Sequence[_Part],
    names: Columns,
    notes: Notes,
    gradebook: Table | None = None,
    rubric: Rubric | None = None,
) -> Intake:
    """Join the parts' essays. Those of a part with no grades get empty ones."""
    tables = [
        table for table in (gradebook, *(p.content for p in parts)) if isinstance(table, Table)
    ]
    essays: list[Essay] = []
    graded = Intake("", [])
    for name, content in parts:
        if not isinstance(content, Table):
            essays += [without_details(essay, names) for essay in content]
            continue
        prefix = f"{PurePath(name).name}:" if len(parts) > 1 else ""
        read = read_rows(content, names, find_layout(content, names, tables, rubric=rubric), prefix)
        essays += with_times(read.essays, content)
        if read.traits and not graded.traits:
            graded = read
            # The later tables' scores are in the column that was guessed for the first.
            if rubric is None:
                names = names._replace(score=names.score or read.traits)
    if empty := tuple(Grade(name, None) for name in (*graded.traits, *graded.raters)):
        essays = [essay if essay.grades else replace(essay, grades=empty) for essay in essays]
    _warn_of_notes(essays, notes)
    _warn_of_repeated_ids(essays, notes)
    source = listed(content.name if isinstance(content, Table) else name for name, content in parts)
    return Intake(source, essays, graded.traits, graded.raters, source)


def _read_documents(files: Sequence[InputFile]) -> _Part:
    """Read files that were named one by one, so any that cannot be read is an error."""
    essays = []
    for file in files:
        name = name_as_text(PurePath(file.name).name)
        document = read_document(file)
        essays.append(Essay(name, document.text, origin=Origin(file.name), notes=document.notes))
    essays = list(by_student(essays, senders([essay.id for essay in essays])))
    return _Part(listed(file.name for file in files), essays)


def _read_members(
    members: Iterable[Member], name: str, names: Columns, notes: Notes, is_archive: bool = False
) -> _Part:
    files, tables, others, guessed = [], [], [], {}
    for member in members:
        if member.guessed_encoding and not member.path.isascii():
            guessed[member.guessed_encoding] = member.path
        if member.suffix in (*DOCUMENT_SUFFIXES, ".zip") or sender(member.path):
            files.append(_read_member(member))
        elif member.suffix in TABLE_SUFFIXES:
            tables.append(member)
        else:
            others.append(member.path)
    for encoding, path in guessed.items():
        notes.warn(
            f"{name} does not say which encoding its files' names are in. They are read as "
            f"{encoding}, which gives {quoted(PurePath(path).name)}. If that is wrong, unpack it "
            "on the computer that made it, and give the files themselves."
        )
    sent = senders([file.id for file in files])
    # A ZIP of a folder gives the same ids as the folder.
    top = _common_folder([file.id for file in files]) if is_archive else ""
    essays = [replace(essay, id=essay.id.removeprefix(top)) for essay in by_student(files, sent)]
    if platforms := sorted({file.download.platform for file in sent.values()}):
        notes.tell(
            f"{name}: reading a download from {listed(platforms)}, with a row for each student. "
            "Their names are in the column 'name'."
        )
    # Beside a folder's documents, a table is their gradebook or their scores.
    for member in tables:
        may_have_essays = is_archive or not files
        rows = _read_member_rows(member, names, notes, bool(files)) if may_have_essays else []
        essays += rows
        if not rows:
            others.append(member.path)
        check_essay_count(len(essays), name)
    if others:
        notes.warn(
            f"{name}: only essays are read, which leaves out {counted(len(others), 'file')}: "
            f"{listed(others, 20)}."
        )
    if not essays:
        raise InputError(f"There are no essays in {name}.")
    return _Part(name, essays)


def _read_member(member: Member) -> Essay:
    try:
        document = read_document(InputFile(member.path, member.load().content))
    except InputError as error:
        # A ZIP in a folder is past its limit alone, and the folder's other files can be read.
        if isinstance(error, ArchiveLimitError) and member.suffix != ".zip":
            raise
        return _unreadable(member, error)
    origin = Origin(member.place, submitted=member.time)
    return Essay(member.path, document.text, origin=origin, notes=document.notes)


def _unreadable(member: Member, error: InputError) -> Essay:
    origin = Origin(member.place, is_unreadable=True, submitted=member.time)
    return Essay(member.path, "", origin=origin, notes=(str(error),))


def _read_member_rows(
    member: Member, names: Columns, notes: Notes, among_documents: bool
) -> list[Essay]:
    """Read the essays of a table in a folder. One such as a gradebook has none."""
    names, its_notes = Columns(names.text, names.id, sheet=names.sheet, score=()), Notes()
    try:
        table = read_table(member.load(), names.sheet, names.in_header, its_notes)
        if not has_essays(table, names.text, by_name_only=among_documents):
            return []
        essays = read_rows(table, names, find_layout(table, names), f"{member.path}:").essays
    except ArchiveLimitError:
        raise
    except InputError as error:
        return [_unreadable(member, error)]
    notes += its_notes
    return with_times(essays, table)


def _common_folder(paths: Sequence[str]) -> str:
    tops = {path[: path.find("/") + 1] for path in paths}
    return tops.pop() if len(tops) == 1 else ""


def _warn_of_notes(essays: Sequence[Essay], notes: Notes) -> None:
    noted = sorted((e for e in essays if e.notes), key=lambda e: not e.origin.is_unreadable)
    for essay in noted[:_MOST_WARNINGS]:
        who = f"{essay.name} ({essay.id})" if essay.name else essay.id
        said = " ".join(essay.notes)
        notes.warn(said if who in said else f"{who}: {said}")
    if rest := noted[_MOST_WARNINGS:]:
        notes.warn(f"{len(rest):,} more have such notes: {listed((e.id for e in rest), 20)}.")


def _warn_of_repeated_ids(essays: Iterable[Essay], notes: Notes) -> None:
    places = defaultdict(list)
    for essay in essays:
        places[essay.id].append(essay.place)
    if repeated := [essay_id for essay_id in places if len(places[essay_id]) > 1]:
        first, second, *_ = places[repeated[0]]
        notes.warn(
            f"{counted(len(repeated), 'id')} repeated: {listed(map(quoted, repeated))}. The first "
            f"is at {first} and at {second}. Every row is kept."
        )
