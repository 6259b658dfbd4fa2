"""Whose essay a file is, going by its name and its folders.

A folder may be a class's, and a part of a file's name a title. So such a part counts where most
files name a student in that same place, or where nothing beside it could be a name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from aes_lightning.data.grades.roster import EXTENSION, Found, Roster
from aes_lightning.data.grades.student_names import name_words

# What people add to their name or number when they name a file.
_FILLER = re.compile(r"(essay|assignment|paper|final|draft|submission|homework|task)\d*|v\d")
_TITLE_WORDS = frozenset({"and", "are", "how", "is", "of", "our", "should", "the", "what", "why"})
_DASH = re.compile(" [-\u2013\u2014] ")
_LAST = -1


def rows_by_path(paths: Sequence[str], roster: Roster) -> list[Found]:
    files = _Files([PurePosixPath(path) for path in paths], roster)
    return list(map(files.rows_of, files.paths))


class _Files:
    def __init__(self, paths: list[PurePosixPath], roster: Roster) -> None:
        self.paths, self._roster = paths, roster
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
        stem, folders = _stem(path), path.parents[:-1]
        is_blank = not _without_filler(stem)
        own = [
            folder
            for folder in folders
            if len(folder.parts) in self._usual_depths
            or (is_blank and self._owners[folder] and not folder.name.isdigit())
        ]
        for folder in own:
            if self._owners[folder] and (count := len(self._inside[folder])) > 1:
                return Found(set(), f"one of {count} essays in a student's folder")
        sure = [self._owners[folder] for folder in own] if own else self._by_file_name(path)
        # Any part may cast doubt, but a student's files and a school's classes are often numbered.
        mentioned = [
            *([] if own and self._roster.may_count_rows(stem) else [self._called(stem)]),
            *self._parts[path].values(),
            *(self._owners[folder] for folder in folders if not folder.name.isdigit()),
        ]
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
        is_before_title = parts and all(map(_is_no_name, _DASH.split(stem)[1:]))
        return [parts[0]] if is_before_title else []

    def _rows_of_parts(self, stem: str) -> Mapping[int, set[int]]:
        """By their place among those that ` - ` sets apart. A small number may be a chapter's."""
        *parts, last = _DASH.split(stem)
        placed = {**dict(enumerate(parts)), _LAST: last} if parts else {}
        return {
            place: set() if self._roster.may_count_rows(part) else self._called(part)
            for place, part in placed.items()
        }

    def _owner_of(self, folder: PurePosixPath) -> set[int]:
        """Nobody's if it may be a class's, going by the names of its files."""
        rows = self._called(folder.name)
        stems = [_stem(path) for path in self._inside[folder]] if rows else []
        parts = [own for stem in stems if not stem.isdigit() for own in _DASH.split(stem)]
        if self._roster.may_count_rows(folder.name) and not all(map(_is_no_name, parts)):
            return set()
        others = {min(own) for own in map(self._called, parts) if own} - rows
        # A student's folder may hold a piece about one classmate.
        return set() if len(others) > (not folder.name.isdigit()) else rows

    def _called(self, text: str) -> set[int]:
        """The rows whose id or name it is, or whose id and name it joins."""
        roster, bare = self._roster, _without_filler(text)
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
    """Whether most of these name a student, and not all the same one."""
    rows = list(found)
    students = set(map(frozenset, filter(None, rows)))
    return len(students) > 1 and sum(map(bool, rows)) > len(rows) / 2


def _stem(path: PurePosixPath) -> str:
    return EXTENSION.sub("", path.name)


def _is_no_name(text: str) -> bool:
    words = _without_filler(text).split()
    return not words or not _TITLE_WORDS.isdisjoint(words)


def _without_filler(name: str) -> str:
    words = name_words(name)
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not _FILLER.fullmatch(word)
        and not (_FILLER.fullmatch(before) and word.isdigit() and len(word) <= 2)
    ]
    return " ".join(kept)
