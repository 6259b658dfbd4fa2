"""What a column of grades means: numbers, `4 / 5`, `80%`, letters, levels and codes."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import ScoreScale, Trait, label_key
from aes_lightning.errors import InputError, Notes
from aes_lightning.io.platforms import matches
from aes_lightning.io.platforms.tables import NOT_YET_GRADED, UNGRADED_ZERO
from aes_lightning.io.rows import MONTH, is_number, read_score
from aes_lightning.text.phrases import counted, listed, name_key, quoted

_SIGNED = "D- D D+ C- C C+ B- B B+ A- A A+"
_CEFR = "A1 A2 B1 B2 C1 C2"
_CEFR_PLUS = "A1 A1+ A2 A2+ B1 B1+ B2 B2+ C1 C1+ C2"
# Each from its lowest grade up. The first that has all of a column's grades is taken.
LADDERS = [
    tuple(ladder.split())
    for ladder in (
        *("F D C B A", "E D C B A", "F E D C B A", "U E D C B A A*"),
        *(f"{bottom} {_SIGNED}" for bottom in ("F", "E", "F E", "E- E E+", "F E- E E+")),
        *(f"{below} {levels}" for levels in (_CEFR, _CEFR_PLUS) for below in ("", "Pre-A1", "A0")),
        "Fail Pass Merit Distinction",
    )
]
RUNGS = {label_key(grade) for ladder in LADDERS for grade in ladder}
# As `label_key` gives them: what markers write where there is nothing to grade.
USUAL_CODES = {
    *("abs", "absent", "blank", "dns", "ex", "exc", "excused", "exempt", "i", "inc", "incomplete"),
    *("late", "missing", "n/a", "na", "nan", "ng", "nograde", "none", "notgraded", "notsubmitted"),
    *("nr", "ns", "null", "offtopic", "off-topic", "ot", "needsgrading", "ungraded", "w", "x"),
}

_LONGEST = 500
_N = r"(?P<number>-?\d+(?:[.,]\d+)?)"
_NAME = r"(?P<name>[^\W\d_]\D*?)"
_FRACTION = re.compile(rf"{_N} ?(?:/|(?:out )?of) ?(?P<most>\d+(?:[.,]\d+)?)", re.IGNORECASE)
_PERCENT = re.compile(rf"{_N} ?%")
_NUMBER_FIRST = re.compile(rf"\(?{_N}(?: ?[-\u2013\u2014:=.)(] ?| ){_NAME}\)?")
_NAME_FIRST = re.compile(rf"{_NAME}(?: ?[-\u2013\u2014:=(] ?| ){_N}\)?")
# A spreadsheet turns 3/5 into 3-May or 03. Mai, and "3 plus" is not 3.
_NO_NAME = re.compile(rf"({MONTH}|plus|minus|[a-z] ?[+-]?|and a half)\.?", re.IGNORECASE)

_LIST_THEM = "list the grades, lowest first, with --labels (in training, dataset.labels)"
# Codes are exceptions. What fills more of a column than this is a way of grading.
_MOST_CODES = 0.2
# One cell, or this share of them, may be a slip. More show that the column has another scale.
_MOST_SLIPS = 0.05


class OffScaleError(InputError):
    """A column of grades is for another scale than the one that it is read or filled on."""


class StatedScale(NamedTuple):
    """As much of a trait's scale as the user gave. The rest is inferred."""

    low: float | None = None
    high: float | None = None
    step: float | None = None

    def or_else(self, shown: "StatedScale") -> "StatedScale":
        """Take from what the grades show whatever the user has not stated."""
        return StatedScale(*(b if a is None else a for a, b in zip(self, shown, strict=True)))


class Notation(NamedTuple):
    """How raters write a trait's scores, where that is not as plain numbers."""

    names: Mapping[float, str]
    """The scores' names, such as `B+` or `3 - Proficient`."""
    suffix: str = ""
    """What follows the number of a score that has no name, such as `%`."""

    def label(self, score: float) -> str:
        return self.names.get(score, f"{score:g}{self.suffix}")

    def labels(self, scale: ScoreScale) -> tuple[str, ...]:
        return tuple(map(self.label, scale.from_category(range(scale.categories)).tolist()))


def ladder_of(keys: Collection[str]) -> tuple[str, ...] | None:
    """Find the first ladder that has all these grades, which are as `label_key` gives them."""
    # Alone, these may stand for "excellent", "fair" and "unsatisfactory".
    if set(keys) <= {"e", "f", "u"}:
        return None
    return next((ladder for ladder in LADDERS if set(keys) <= set(map(label_key, ladder))), None)


class Numbered(NamedTuple):
    """A cell that has a number in it."""

    score: float
    form: Literal["plain", "out of", "number first", "name first"] = "plain"
    beside: str = ""
    """What stands with the number: its name, or `%` or ` / 5`."""
    most: float | None = None


def read_numbered(cell: str, place: str) -> Numbered | None:
    """Read a cell's number, or give None for a word or a sign. A garbled number is refused."""
    text = " ".join(unicodedata.normalize("NFKC", cell[:_LONGEST]).removeprefix("'").split())

    def number(match: re.Match[str], group: str = "number") -> float:
        return read_score(match[group], place) or 0.0

    # Once normalised, 3½ would pass for a fraction.
    if len(cell) < _LONGEST and "\u2044" not in text:
        if (found := _FRACTION.fullmatch(text)) and (most := number(found, "most")):
            return Numbered(number(found), "out of", f" / {most:g}", most)
        if found := _PERCENT.fullmatch(text):
            return Numbered(number(found), "out of", "%", 100)
        if (found := _NUMBER_FIRST.fullmatch(text)) and not _NO_NAME.fullmatch(found["name"]):
            return Numbered(number(found), "number first", found["name"])
        if (found := _NAME_FIRST.fullmatch(text)) and not _NO_NAME.fullmatch(found["name"]):
            return Numbered(number(found), "name first", found["name"])
    if re.fullmatch(r"\d+[^\W\d]?[+-]?(?<=\D)", text):
        raise InputError(
            f"{place} is {quoted(cell)}. Write a score as a plain number, like 3.5, or list all "
            "the grades, lowest first, with --labels (in training, dataset.labels)."
        )
    score = read_score(cell, place)
    return None if score is None else Numbered(score)


class Grades(NamedTuple):
    """The grades of one column, as scores."""

    scores: list[float]
    """A score for each row. It is NaN for an empty cell, and for a code such as `ABS`."""
    notation: Notation | None = None
    """How the grades are written, or None for plain numbers."""
    stated: StatedScale = StatedScale()
    """What the grades themselves say of their scale, as `4 / 5` does of its top."""
    ladder: tuple[str, ...] = ()
    """The grades, lowest first, where a score is a grade's place among them, from 1."""


class GradeCells(NamedTuple):
    """A column of grades, which may be gathered from several files."""

    source: str
    name: str
    cells: Sequence[str]
    places: Sequence[str]


class _Column:
    """The different things that a column says, and where each first stands."""

    def __init__(self, column: GradeCells) -> None:
        self.name, self.cells = f"{column.source}: {column.name}", column.cells
        self.counts = Counter(filter(None, self.cells))
        first = dict(zip(reversed(self.cells), reversed(column.places), strict=True))
        self.places = {cell: f"{first[cell]}: {column.name}" for cell in self.counts}
        self.keys = {cell: label_key(cell.removeprefix("'")) for cell in self.counts}

    def count(self, cells: Sequence[str] | Mapping[str, object]) -> int:
        return sum(self.counts[cell] for cell in cells)

    def scores(self, score_of: Mapping[str, float]) -> list[float]:
        return [score_of.get(cell, math.nan) for cell in self.cells]

    def is_usual_code(self, cell: str) -> bool:
        return self.keys[cell] in USUAL_CODES or not any(map(str.isalnum, cell))

    def mixture(self, one: str, other: str) -> InputError:
        rare, usual = sorted((one, other), key=self.counts.__getitem__)
        return InputError(
            f"{self.places[rare]} is {quoted(rare)}, and elsewhere {quoted(usual)}. Write all the "
            "grades in one way, and empty the cells that hold none."
        )


def read_cells(columns: Sequence[GradeCells], labels: Sequence[str] | None) -> list[Grades]:
    """Read the grades in columns that share a scale, such as one score's, or two raters'.

    Numbers, `4 / 5`, `80%` and `3 - Proficient` give their number. Letters and CEFR levels give
    their place on one ladder for all the columns, from 1. `labels`, lowest first, are the ladder
    of every column that has one of them. An ambiguous column is an `InputError`.
    """
    read = list(map(_Column, columns))
    listed_keys = set(map(label_key, labels or ()))
    grades: dict[_Column, Grades] = {}
    for column in read:
        if labels and any(_listed_key(column, cell, listed_keys) for cell in column.counts):
            grades[column] = _of_labels(column, labels)
        elif numbered := _numbered(column):
            grades[column] = _of_numbers(column, numbered)
        elif all(map(column.is_usual_code, column.counts)):
            grades[column] = Grades(column.scores({}))
    if worded := [column for column in read if column not in grades]:
        if labels:
            raise _unlisted(worded[0], next(iter(worded[0].counts)), labels)
        ladder = _ladder(worded)
        grades |= {column: _on_ladder(column, ladder, StatedScale(step=1)) for column in worded}
    return [grades[column] for column in read]


def _numbered(column: _Column) -> dict[str, Numbered]:
    found = {c: read for c, place in column.places.items() if (read := read_numbered(c, place))}
    # "Level 3" is a grade among its like. Among numbers or letters it is a code, as "Code 9" is.
    named = [cell for cell in found if found[cell].form == "name first"]
    is_stray = column.count(named) <= _MOST_CODES * column.counts.total()
    if is_stray or any(number.form == "plain" for number in found.values()):
        return {cell: number for cell, number in found.items() if number.form != "name first"}
    return found


def _of_numbers(column: _Column, numbered: Mapping[str, Numbered]) -> Grades:
    _check_words_are_codes(column, numbered)
    scores = column.scores({cell: number.score for cell, number in numbered.items()})
    if out_of := next((cell for cell in numbered if numbered[cell].form == "out of"), None):
        _, _, suffix, most = numbered[out_of]
        # Beside 80%, 0.8 may be the same; beside whole numbers, 3/4 may lie between two of them.
        for cell, number in numbered.items():
            if number.beside != suffix and number != Numbered(0):
                raise column.mixture(cell, out_of)
        has_extra_credit = most is not None and any(score > most for score in scores)
        return Grades(
            scores, Notation({}, suffix), StatedScale(high=None if has_extra_credit else most)
        )
    names: dict[float, str] = {}
    for cell, _ in column.counts.most_common():
        if cell in numbered and (number := numbered[cell]).beside:
            usual = names.setdefault(number.score, cell)
            if label_key(numbered[usual].beside) != label_key(number.beside):
                raise InputError(
                    f"{column.places[cell]} is {quoted(cell)}, and elsewhere {quoted(usual)}. Give "
                    f"each number one name, or {_LIST_THEM}."
                )
    # Among plain numbers, "3 (late)" is a remark on one essay and no name for every 3.
    named = [cell for cell, number in numbered.items() if number.beside]
    return Grades(
        scores, Notation(names) if 2 * column.count(named) > column.count(numbered) else None
    )


def _check_words_are_codes(column: _Column, numbered: Mapping[str, Numbered]) -> None:
    """Refuse grades among numbers. `A` is "absent", but not `B+`, nor many different letters."""
    rungs = [cell for cell in column.counts if column.keys[cell] in RUNGS]
    signed = [cell for cell in rungs if re.fullmatch(r".[+*-]", column.keys[cell])]
    are_many = column.count(rungs) > _MOST_CODES * column.counts.total()
    if signed or (are_many and len({column.keys[cell] for cell in rungs}) > 1):
        raise column.mixture((signed or rungs)[0], max(numbered, key=column.counts.__getitem__))
    # "Proficient" beside "3 - Proficient" is a grade that has lost its number.
    named = {label_key(number.beside): cell for cell, number in numbered.items()}
    for cell in column.counts:
        if cell not in numbered and column.keys[cell] and column.keys[cell] in named:
            raise column.mixture(cell, named[column.keys[cell]])


def _ladder(columns: Sequence[_Column]) -> tuple[str, ...]:
    keys = set()
    for column in columns:
        words = [cell for cell in column.counts if not column.is_usual_code(cell)]
        others = [cell for cell in words if column.keys[cell] not in RUNGS]
        # With HD or P beside them, D and C are "distinction" and "credit", in that order.
        is_initial = any(re.fullmatch(r"..?[+-]*|[a-f][12]?\W.*", column.keys[c]) for c in others)
        keys |= {column.keys[cell] for cell in words} & RUNGS
        are_many = column.count(others) > _MOST_CODES * column.count(words)
        if is_initial or are_many or (ladder := ladder_of(keys)) is None:
            shown = listed(map(quoted, {column.keys[cell]: cell for cell in words}.values()), 15)
            raise InputError(
                f"{column.name} has grades whose order is not known: {shown}. Empty the cells "
                f"that hold no grade, or {_LIST_THEM}."
            )
    assert ladder is not None
    return ladder


def _on_ladder(column: _Column, ladder: Sequence[str], stated: StatedScale) -> Grades:
    names = {float(place): label for place, label in enumerate(ladder, start=1)}
    places = {label_key(label): place for place, label in names.items()}
    keys = {cell: key for cell in column.counts if (key := _listed_key(column, cell, set(places)))}
    scores = column.scores({cell: places[key] for cell, key in keys.items()})
    return Grades(scores, Notation(names), stated, tuple(ladder))


def _of_labels(column: _Column, labels: Sequence[str]) -> Grades:
    keys = set(map(label_key, labels))
    for cell in column.counts:
        # Any other word is a slip, or a grade that was forgotten in the list.
        looks_like_code = re.fullmatch("[A-Z]{2,4}", cell) and column.keys[cell] not in RUNGS
        if not (_listed_key(column, cell, keys) or column.is_usual_code(cell) or looks_like_code):
            raise _unlisted(column, cell, labels)
    return _on_ladder(column, labels, StatedScale(1, len(labels), 1))


def _listed_key(column: _Column, cell: str, keys: set[str]) -> str | None:
    """Find a cell's label. `Proficient` also covers `3 - Proficient`, and `3` covers `3.0`."""
    key = column.keys[cell]
    spellings = (key, re.sub(r"(?<=\d)[.,]0+$", "", key), re.sub(r"^\d+[-:=.)]+", "", key))
    return next((spelling for spelling in spellings if spelling in keys), None)


def _unlisted(column: _Column, cell: str, labels: Sequence[str]) -> InputError:
    return InputError(
        f"{column.places[cell]} is {quoted(cell)}, which is not among the labels "
        f"({listed(labels, 15)}). Add it to them in its place, or correct or empty the cell."
    )


def cells_of(essays: Sequence[Essay], column: int, source: str, name: str) -> GradeCells:
    """Gather one column of the essays' grades, without the totals and what the scorer gave."""
    grades = [essay.grades[column] for essay in essays]
    cells = [
        "" if essay.origin.is_total or grade.source == "scorer" else grade.written
        for essay, grade in zip(essays, grades, strict=True)
    ]
    places = [grade.place or essay.place for essay, grade in zip(essays, grades, strict=True)]
    return GradeCells(source, name, cells, places)


def is_blank(cell: str) -> bool:
    """Tell whether a cell awaits its grade. Programs write `NA` there; `N/A` is a person's code."""
    return name_key(cell.removeprefix("'")) in ("", "na", "nan", *NOT_YET_GRADED)


def is_ungraded(grade: Grade) -> bool:
    """Tell whether a person has still to give this grade. A code such as `ABS` is their word."""
    return grade.value is None and (is_blank(grade.written) or grade.source == "scorer")


def read_grade(trait: Trait, typed: str) -> float:
    """Read one grade on a known scale.

    Among letters a bare number is no grade, though each letter has a number for its place.
    """
    score = trait.score_of(typed)
    number = re.escape(re.sub(r"[.,]0+$", "", label_key(typed)))
    is_in_label = re.search(rf"(?<![\w.]){number}(?!\d)", trait.written(score))
    if trait.labels and not any(map(str.isalpha, typed)) and not is_in_label:
        raise InputError(
            f"{quoted(typed)} is not on the scale of {trait.name}, which is {trait.span}."
        )
    return score


def score_in(trait: Trait, cell: str) -> float | None:
    """Read a cell on a known scale, or give None. `4 / 5` is a grade only where 5 is the top."""
    with suppress(InputError):
        return read_grade(trait, cell.removeprefix("'"))
    with suppress(InputError):
        found = read_numbered(cell, "")
        if found is not None and trait.labels and found.form == "number first":
            return read_grade(trait, found.beside)
        if found is not None and not trait.labels and found.most in (None, trait.scale.high):
            return trait.score_of(found.score)
    return None


def is_code(trait: Trait, cell: str) -> bool:
    """Tell whether a cell has a word such as `EX` in place of a grade, on this scale or another."""
    is_grade = any(map(str.isdigit, cell)) or (trait.labels and label_key(cell) in RUNGS)
    return not (is_blank(cell) or is_grade) and score_in(trait, cell) is None


def read_on_scales(
    essays: Sequence[Essay], traits: Sequence[Trait], source: str, notes: Notes
) -> list[Essay]:
    """Give a value to each grade that is on its trait's scale. `traits` has one for each column.

    A few other cells are slips or codes, and are named in `notes`. More are an `OffScaleError`.
    """
    columns = []
    for column, trait in enumerate(traits):
        heading = essays[0].grades[column].trait
        cells = cells_of(essays, column, source, heading)
        score_of = {cell: score_in(trait, cell) for cell in set(cells.cells)}
        _check_slips(cells, trait, score_of, notes)
        warn_of_zeros(cells, [score_of[cell] for cell in cells.cells], notes)
        pairs = zip(essays, cells.cells, strict=True)
        columns.append(
            [replace(e.grades[column], trait=trait.name, value=score_of[cell]) for e, cell in pairs]
        )
    return [
        replace(essay, grades=tuple(grades[index] for grades in columns))
        for index, essay in enumerate(essays)
    ]


def warn_of_zeros(column: GradeCells, scores: Sequence[float | None], notes: Notes) -> None:
    """Warn where many cells are 0. A quiz's `0 / 4` is left to `settle_zeros`, which asks."""
    pairs = zip(column.cells, scores, strict=True)
    zeros = [cell for cell, score in pairs if score == 0 and not matches(UNGRADED_ZERO, cell)]
    if len(zeros) > sum(map(bool, column.cells)) / 5:
        notes.warn(
            f"{column.source}: {column.name} is {zeros[0]} for {counted(len(zeros), 'essay')}, "
            "which is taken as a score. If they are not graded yet, empty those cells."
        )


def _check_slips(
    column: GradeCells, trait: Trait, score_of: Mapping[str, float | None], notes: Notes
) -> None:
    others = [
        (cell, place.removeprefix(f"{column.source}, "))
        for cell, place in zip(column.cells, column.places, strict=True)
        if score_of[cell] is None and not is_blank(cell)
    ]
    if not others:
        return
    counts = Counter(cell for cell, _ in others)
    values = listed(quoted(cell) for cell, _ in counts.most_common())
    said = (
        f"The column {quoted(column.name)} has {values} ({listed(place for _, place in others)}), "
        f"and the scale of {trait.name} is {trait.span}."
    )
    slips = sum(count for cell, count in counts.items() if label_key(cell) not in USUAL_CODES)
    if slips > max(1, _MOST_SLIPS * sum(map(bool, column.cells))):
        raise OffScaleError(said)
    notes.warn(f"{said} Such a cell is not taken as a grade.")


def plain_number(cell: str) -> float:
    """Take a first look at a cell. What is no plain number is NaN until its column is read."""
    with suppress(InputError):
        if (score := read_score(cell.replace(",", "."), "")) is not None:
            return score
    return math.nan


def read_for_comparing(
    columns: Sequence[GradeCells], labels: Sequence[str] | None, scorer_trait: Trait | None = None
) -> list[Grades]:
    """Read columns of grades that are to be compared, and refuse any that are not on one scale.

    The first is the human score. The second is a system's, unless a scorer is to give those scores
    for `scorer_trait`. Any others are raters'.
    """
    human, *others = columns
    if scorer_trait is None:
        others[0] = _with_decimal_points(others[0], human)
    scorer_labels = _labels_like(scorer_trait, human.cells) if scorer_trait else None
    grades = read_cells([human, *others], scorer_labels or labels)
    named, is_on_ladder = f"{human.source}: {human.name}", bool(grades[0].ladder)
    if scorer_trait and is_on_ladder and not (scorer_labels or labels):
        raise InputError(
            f"{named} has grades, and the scorer gives numbers, {scorer_trait.scale}. If those "
            "are the grades' places from 1, list the grades, lowest first, with --labels."
        )
    if scorer_labels and not is_on_ladder and not all(map(math.isnan, grades[0].scores)):
        raise InputError(
            f"{named} has numbers, and the scorer gives the grades {listed(scorer_labels, 15)}. "
            "Write the grades in that way."
        )
    if labels and not is_on_ladder:
        raise InputError(f"{named} has none of the labels {listed(labels, 15)}.")
    if not (scorer_labels or labels):
        _check_all_or_none_on_ladder(columns, grades)
    # Two raters' marks out of 5 may add up to one out of 10, so only a system's total counts.
    totals = {column.notation.suffix.strip() for column in grades[:2] if column.notation} - {""}
    if scorer_trait is None and len(totals) > 1:
        raise InputError(
            f"{named} and {others[0].name} are not out of the same total "
            f"({' and '.join(sorted(totals))}). Put both on one scale."
        )
    return grades


def _with_decimal_points(system: GradeCells, human: GradeCells) -> GradeCells:
    """Settle a system's commas. Its 3,125 may mean thousands, but not beside a human score of 3."""
    cells = [
        cell.replace(",", ".") if is_number(cell) and not abs(plain_number(beside)) > 100 else cell
        for cell, beside in zip(system.cells, human.cells, strict=True)
    ]
    return system._replace(cells=cells)


def _labels_like(trait: Trait, cells: Collection[str]) -> tuple[str, ...] | None:
    """Find the list of grades in which each has the place, from 1, that a scorer gives it."""
    scores = trait.scale.from_category(range(len(trait.labels)))
    if all(f"{score:g}" in label for score, label in zip(scores, trait.labels, strict=True)):
        return None  # It has no labels, or they hold their numbers.
    # A scorer knows only the stretch of the ladder that its graded essays showed.
    stretch = slice(int(trait.scale.low) - 1, int(trait.scale.high))
    ladders = [ladder for ladder in LADDERS if ladder[stretch] == trait.labels]
    keys = set(map(label_key, cells))
    return max(
        ladders, key=lambda ladder: len(keys & set(map(label_key, ladder))), default=trait.labels
    )


def _check_all_or_none_on_ladder(columns: Sequence[GradeCells], grades: Sequence[Grades]) -> None:
    lettered: list[str] = []
    numbered: list[str] = []
    for column, read in zip(columns, grades, strict=True):
        if not all(map(math.isnan, read.scores)):
            (lettered if read.ladder else numbered).append(column.name)
    if lettered and numbered:
        raise InputError(
            f"{columns[0].source}: {lettered[0]} has grades, and {numbered[0]} has numbers. If the "
            "numbers are the grades' places from 1, list the grades, lowest first, with --labels."
        )
