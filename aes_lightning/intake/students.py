"""Matching essays to a gradebook's students. Keys match exactly, and a doubt is no match."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from aes_lightning.core.essay import Essay
from aes_lightning.intake.columns import name_columns
from aes_lightning.intake.names import (
    DASH,
    EXTENSION,
    first_name_first,
    is_no_name,
    may_be_one,
    name_words,
    share_a_word,
    spellings,
    without_filler,
)
from aes_lightning.intake.submissions import is_submission, sender, sent_by
from aes_lightning.io.platforms import NOTHING, matches
from aes_lightning.io.platforms.downloads import DOWNLOADS, Download
from aes_lightning.io.platforms.tables import ID_PREFIX, export_of
from aes_lightning.io.rows import RowCells, Table, distinct_names
from aes_lightning.text.phrases import listed, name_key

_ID_COLUMN = re.compile(
    r"(?!.*(section|course|class|group|prompt|school|teacher|rater|marker|assignment|question|quiz"
    r"|collector|survey|parent|guardian|tutor|instructor|partner))"
    r"(.*\b(id|identifier|username|login|e-?mail)\b.*|(student|user|essay|orgdefined)id"
    r"|(student|candidate|pupil|roll) ?(no\.?|nr\.?|number|#)|file ?(name)?)"
)
# What more rows than this share, such as "Anonymous", tells no student from another.
_MOST_ALIKE = 50

_OF_A_STUDENT = re.compile("student|pupil|candidate|roll|user")

_LAST = -1


class Found(NamedTuple):
    rows: set[int]
    """The rows that may be an essay's."""
    cause: str = "no match"
    """Why there is none, if so."""


def is_id_column(heading: str) -> bool:
    return bool(_ID_COLUMN.fullmatch(name_key(heading)))


def key_columns(book: Table, named: int | None) -> list[int]:
    """List the columns that tell its students apart: ids first, and then names."""
    ids = [column for column in range(len(book.columns)) if _holds_ids(book, column)]
    return list(dict.fromkeys([*(ids if named is None else [named]), *name_columns(book)])) or [0]


class Roster:
    """A gradebook's students. `named` is its column of ids, if the user chose one."""

    def __init__(self, book: Table, named: int | None, essay_count: int) -> None:
        self.book, self.named, naming = book, named, name_columns(book)
        self._most_rows = max(99, 2 * essay_count, 2 * len(book.rows))
        if not naming and _holds_names(book, first := key_columns(book, named)[0]):
            naming = [first]
        self.names = [" ".join(map(row.get, naming)).strip() for row in book.rows]
        self.has_names = any(self.names)
        self._by_id: dict[str, dict[int, set[int]]] = defaultdict(dict)
        self._by_name: dict[str, set[int]] = defaultdict(set)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._groups: dict[str, set[str]] = {}
        for column in key_columns(book, named):
            if column not in naming:
                self._add_ids(column)
        for index, name in enumerate(self.names):
            for spelling in spellings(name):
                self._by_name[spelling].add(index)
            for word in name_words(name):
                self._by_word[word].add(index)

    def _add_ids(self, column: int) -> None:
        is_known = _holds_ids(self.book, column)
        for index, row in enumerate(self.book.rows):
            key = _id_key(row.get(column))
            if is_known or column == self.named or not self.may_count_rows(key):
                # An address stands for its user's name too, and a file's name for its stem.
                for spelling in {key, key.partition("@")[0], EXTENSION.sub("", key)} - {""}:
                    self._by_id[spelling].setdefault(index, set()).add(column)

    def may_count_rows(self, text: str) -> bool:
        """Tell whether it is so small a number that any two lists numbered from 1 share it."""
        number = re.fullmatch(r"(0|[1-9]\d{0,6})(\.0)?", text)
        return number is not None and int(number[1]) <= self._most_rows

    def with_id(self, text: str) -> dict[int, set[int]]:
        """Find the rows that have this id, each with the columns in which it does."""
        rows = self._by_id.get(_id_key(text), {})
        return rows if len(rows) <= _MOST_ALIKE else {}

    def with_name(self, text: str) -> set[int]:
        rows = self._by_name.get("".join(name_words(text)), set())
        return self.with_namesakes(rows, text) if len(rows) <= _MOST_ALIKE else set()

    def has_group(self, download: Download, name: str) -> bool:
        """Tell whether this name, from a download, is one of the gradebook's groups."""
        if download.platform not in self._groups:
            headings = enumerate(map(name_key, self.book.columns))
            columns = [c for c, heading in headings if matches(download.group_column, heading)]
            cells = {row.get(column) for row in self.book.rows for column in columns}
            self._groups[download.platform] = {"".join(name_words(c)) for c in cells if c}
        return "".join(name_words(name)) in self._groups[download.platform]

    def with_namesakes(self, rows: set[int], text: str) -> set[int]:
        """Add every other Sam, where a row is called just `Sam` or has sam@school.org."""
        words = name_words(text)
        is_one_word = len(words) == 1 and words[0].isalpha()
        return rows | self._by_word.get(words[0], set()) if rows and is_one_word else rows


def _holds_ids(book: Table, column: int) -> bool:
    heading = book.columns[column]
    return is_id_column(heading) and name_key(heading) != book.export.row_counter


def _holds_names(book: Table, column: int) -> bool:
    """Tell whether a column has names under an unknown heading, as in another language."""
    cells = [row.get(column) for row in book.rows]
    return sum(" " in cell and not re.search(r"[\d.]\w*$", cell) for cell in cells) > len(cells) / 2


def _id_key(cell: str) -> str:
    """Drop what a platform puts before an id, and the `.0` that pandas puts after one."""
    key = re.sub(rf"^({ID_PREFIX})(?=\w+$)", "", name_key(cell[:300]).removeprefix("'"))
    return re.sub(r"^(\d+)\.0$", r"\1", key)


class Matches(NamedTuple):
    rows: dict[int, int]
    """The row of each essay that has one, both by their place in the lists."""
    causes: dict[int, str]
    """Why each other essay has none."""
    spare: list[int]
    """The rows that no essay was given."""

    def unmatched(self, essays: Sequence[Essay]) -> list[str]:
        """Name each essay that has no row, with the cause."""
        return [f"{essays[index].id} ({cause})" for index, cause in self.causes.items()]


def match_students(essays: Sequence[Essay], book: Table, named: int | None = None) -> Matches:
    """Find each essay's row. `named` is the gradebook's column of ids, if the user chose one."""
    roster = Roster(book, named, len(essays))
    columns = listed(repr(book.columns[column]) for column in key_columns(book, named))
    book.notes.tell(f"{book.name}: finding each essay's student by {columns}.")
    by_cells = iter(rows_by_cells([essay for essay in essays if essay.origin.cells], roster))
    paths = [PurePosixPath(essay.id) for essay in essays if not essay.origin.cells]
    by_path = map(_Files(paths, roster).rows_of, paths)
    causes, claims = {}, defaultdict(list)
    for index, essay in enumerate(essays):
        rows, cause = next(by_cells if essay.origin.cells else by_path)
        if len(rows) == 1:
            claims[min(rows)].append(index)
        elif rows:
            numbers = listed(str(book.rows[row].number) for row in sorted(rows))
            causes[index] = f"more than one match, at {book.unit} {numbers}"
        else:
            causes[index] = cause
    for row, claimants in claims.items():
        if len(claimants) > 1:
            place = f"{book.unit} {book.rows[row].number}"
            causes |= dict.fromkeys(claimants, f"one of {len(claimants)} essays that match {place}")
    matched = {claimants[0]: row for row, claimants in claims.items() if len(claimants) == 1}
    spare = sorted(set(range(len(book.rows))) - set(matched.values()))
    return Matches(matched, dict(sorted(causes.items())), spare)


def real_names(essays: Sequence[Essay], book: Table, rows: Mapping[int, int]) -> dict[int, str]:
    """Name the matched essays' students, where the gradebook says more than their files did.

    `rows` has the essays' rows, as in `Matches`. The names are by the essays' places too.
    """
    names = Roster(book, None, len(essays)).names
    return {
        index: first_name_first(names[row])
        for index, row in rows.items()
        if not is_anonymous(names[row])
        if is_anonymous(essays[index].name)
        or len(essays[index].name.split()) == 1 < len(names[row].split())
    }


def rows_by_cells(essays: Sequence[Essay], roster: Roster) -> list[Found]:
    """Find whose each essay is, where a table's row or a platform states an id or a name."""
    book = roster.book
    columns = distinct_names(book)
    rows_at = {book.place(row): index for index, row in enumerate(book.rows)}
    by_id = [_with_ids(essay, roster) for essay in essays]
    # Once a column's ids are seen to be the essays' own, another id in it is another student.
    shared = {column for rows in by_id for _, column in rows}
    found = []
    for essay, rows in zip(essays, by_id, strict=True):
        same_row = rows_at.get(essay.place)
        if same_row is not None and essay.origin.cells == RowCells(columns, book.rows[same_row]):
            found.append(Found({same_row}))  # The gradebook is the table of essays.
        else:
            found.append(_rows_of(essay, {row for row, _ in rows}, shared, roster))
    return found


def _rows_of(essay: Essay, by_id: set[int], shared: set[int], roster: Roster) -> Found:
    download = sent.download if (sent := sent_by(essay)) else None
    if download and roster.has_group(download, essay.name):
        return Found(set(), "a group's work, whose grade you give to its members yourself")
    by_name = roster.with_name(essay.name)
    if essay.origin.id_column:
        by_name = by_name | roster.with_name(essay.id)
    if by_id and by_name:
        return Found(by_id & by_name, "the id of one student and the name of another")
    if by_id:
        return _whose_names_agree(essay, download, by_id, roster)
    ids = _ids_of(essay, roster).values()
    has_own_id = essay.name and any(
        given != essay.name and not EXTENSION.search(given) for given in ids
    )
    if len(by_name) == 1 and has_own_id and any(map(roster.book.rows[min(by_name)].get, shared)):
        return Found(set(), "the name of a student with another id")
    if essay.origin.id_column and roster.may_count_rows(essay.id) and roster.with_id(essay.id):
        return Found(by_name, "only a number that may just count rows")
    return Found(by_name)


def _whose_names_agree(
    essay: Essay, download: Download | None, rows: set[int], roster: Roster
) -> Found:
    """Check the names in the rows that have its id, since two systems may share a number."""
    agree = may_be_one
    if download and download.group_column != NOTHING:
        cells = (cell for row in rows for cell in roster.book.rows[row].cells)
        if any(matches(download.id_cell, cell) for cell in cells):
            if is_anonymous(essay.name):
                return Found(rows)
            if all(is_anonymous(roster.names[row]) for row in rows):
                return Found(set(), "a number that may be a group's, and no name to check it by")
    if download and download.platform == roster.book.export.platform:
        agree = share_a_word  # The numbers are the download's, so Bob may be Robert.
    alike = {row for row in rows if agree(essay.name, roster.names[row])}
    return Found(alike, "the id of a student with another name")


def is_anonymous(name: str) -> bool:
    """Tell whether a name is missing, or is what a platform calls everyone."""
    return not name or any(matches(download.anonymous, name) for download in DOWNLOADS)


def _with_ids(essay: Essay, roster: Roster) -> set[tuple[int, int]]:
    """Find the rows that have one of its ids, each with the column in which it does."""
    # A platform's number is its student's, however small.
    is_trusted = roster.named is not None or is_submission(essay)
    sent = sent_by(essay) if roster.named is None else None
    other_ids = sent.download.other_ids if sent else NOTHING
    return {
        (row, column)
        for heading, cell in _ids_of(essay, roster).items()
        for row, columns in roster.with_id(cell).items()
        for column in columns
        if not (cell.isdecimal() and matches(other_ids, name_key(roster.book.columns[column])))
        if is_trusted
        or not roster.may_count_rows(cell)
        or _are_one_numbering(heading, roster.book.columns[column], roster.has_names)
    }


def _ids_of(essay: Essay, roster: Roster) -> dict[str, str]:
    """Give its ids by their headings. A number that we or a form gave to its row is none."""
    headings = [essay.origin.id_column] if essay.origin.id_column else []
    if roster.named is None:
        counter = row_counter(tuple(essay.origin.cells))
        headings += filter(is_id_column, essay.origin.cells)
        headings = [heading for heading in headings if name_key(heading) != counter]
    return {heading: cell for heading in headings if (cell := essay.origin.cells[heading])}


@lru_cache(maxsize=8)
def row_counter(headings: tuple[str, ...]) -> str | None:
    return export_of(headings).row_counter


def _are_one_numbering(heading: str, other: str, book_has_names: bool) -> bool:
    """Tell whether two columns share their ids. A plain `ID` beside names may count a class."""
    heading, other = name_key(heading), name_key(other)
    if heading == other:
        return heading != "id" or not book_has_names
    return bool(_OF_A_STUDENT.search(heading) and _OF_A_STUDENT.search(other))


class _Files:
    """A finder of whose essay each file is, going by its name and its folders.

    A folder may be a class's, and a part of a file's name a title. So such a part counts where most
    files name a student in that same place, or where nothing beside it could be a name.
    """

    def __init__(self, paths: list[PurePosixPath], roster: Roster) -> None:
        self._roster = roster
        self._parts = {path: self._rows_of_parts(_stem(path)) for path in paths}
        places = {place for parts in self._parts.values() for place in parts}
        self._usual_places = {
            place
            for place in places
            if _name_students(parts[place] for parts in self._parts.values() if place in parts)
        }
        self._inside: dict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
        for path in paths:
            for folder in path.parents[:-1]:
                self._inside[folder].append(path)
        self._owners = {folder: self._owner_of(folder) for folder in self._inside}
        by_depth = defaultdict(list)
        for folder, rows in self._owners.items():
            by_depth[len(folder.parts)].append(rows)
        self._usual_depths = {depth for depth in by_depth if _name_students(by_depth[depth])}

    def rows_of(self, path: PurePosixPath) -> Found:
        # A gradebook may list the files themselves.
        if listed := self._roster.with_id(str(path)) or self._roster.with_id(path.name):
            return Found(set(listed))
        # Too little to pass for a download is enough beside a row with both its id and its name.
        if sent := sender(str(path)):
            names = self._roster.names
            rows = self._roster.with_id(sent.id)
            if named := {r for r in rows if spellings(sent.name) & spellings(names[r])}:
                return Found(named)
        stem, folders = _stem(path), path.parents[:-1]
        is_blank = not without_filler(stem)
        students_folders = [
            folder
            for folder in folders
            if len(folder.parts) in self._usual_depths
            or (is_blank and self._owners[folder] and not folder.name.isdigit())
        ]
        for folder in students_folders:
            if self._owners[folder] and (count := len(self._inside[folder])) > 1:
                return Found(set(), f"one of {count} essays in a student's folder")
        sure = [self._owners[folder] for folder in students_folders] or self._by_file_name(path)
        # Any part may cast doubt, but a student's files and a school's classes are often numbered.
        mentioned = [self._owners[folder] for folder in folders if not folder.name.isdigit()]
        mentioned += self._parts[path].values()
        if not (students_folders and self._roster.may_count_rows(stem)):
            mentioned.append(self._called(stem))
        if not any(sure):
            doubt = "a student's name or id that may be a title or a class"
            return Found(set(), doubt) if any(mentioned) else Found(set())
        agreed = set.intersection(*filter(None, [*sure, *mentioned]))
        return Found(agreed, "a path that names two students")

    def _by_file_name(self, path: PurePosixPath) -> list[set[int]]:
        stem, parts = _stem(path), self._parts[path]
        if whole := self._called(stem):
            return [whole]
        if usual := self._usual_places & parts.keys():
            return [parts[place] for place in usual]
        is_before_title = parts and all(map(is_no_name, DASH.split(stem)[1:]))
        return [parts[0]] if is_before_title else []

    def _rows_of_parts(self, stem: str) -> Mapping[int, set[int]]:
        """Find the rows that each part between ` - ` names. A small number may be a chapter's."""
        *parts, last = DASH.split(stem)
        placed = {**dict(enumerate(parts)), _LAST: last} if parts else {}
        return {
            place: set() if self._roster.may_count_rows(part) else self._called(part)
            for place, part in placed.items()
        }

    def _owner_of(self, folder: PurePosixPath) -> set[int]:
        """Find a folder's student. It is nobody's if its files' names show it to be a class's."""
        rows = self._called(folder.name)
        stems = [_stem(path) for path in self._inside[folder]] if rows else []
        parts = [part for stem in stems if not stem.isdigit() for part in DASH.split(stem)]
        if self._roster.may_count_rows(folder.name) and not all(map(is_no_name, parts)):
            return set()
        others = {min(found) for found in map(self._called, parts) if found} - rows
        # A student's folder may hold a piece about one classmate.
        most_others = 0 if folder.name.isdigit() else 1
        return set() if len(others) > most_others else rows

    def _called(self, text: str) -> set[int]:
        """Find the rows whose id or name it is, or whose id and name it joins."""
        roster, bare = self._roster, without_filler(text)
        rows = roster.with_name(text) | roster.with_namesakes(set(roster.with_id(text)), text)
        # In "Essay 2" and "Essay 2025", the number may be the assignment's.
        if len(bare) > 2 and not re.fullmatch(r"20[1-4]\d", bare):
            rows |= roster.with_namesakes(set(roster.with_id(bare)), bare)
        if not bare.isdigit():
            rows |= roster.with_name(bare)
        numbers = [word for word in bare.split() if word.isdigit()]
        if len(numbers) == 1 and not roster.may_count_rows(numbers[0]):
            named = roster.with_name(bare.replace(numbers[0], ""))
            rows |= named & roster.with_id(numbers[0]).keys()
        return rows


def _name_students(found: Iterable[set[int]]) -> bool:
    """Tell whether most of these name a student, and not all the same one."""
    rows = list(found)
    students = set(map(frozenset, filter(None, rows)))
    return len(students) > 1 and sum(map(bool, rows)) > len(rows) / 2


def _stem(path: PurePosixPath) -> str:
    return EXTENSION.sub("", path.name)
