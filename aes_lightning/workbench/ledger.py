"""The ledger of a submission's grades: its entries, and what they add up to.

An entry is never changed or removed. Undoing, removing a file and finishing each add one, so the
ledger is the grade's whole history. `standing_grade.py` decides which grade goes out.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal, NamedTuple

from aes_lightning.core.essay import Grade, GradeSource
from aes_lightning.core.rubric import Rubric

Action = Literal[
    "grade",
    "confirm",
    "accept",
    "skip",
    "no_grade",
    "clear",
    "read",
    "undo",
    "code",
    "withdraw",
    "rescale",
    "issue",
]
"""What an entry records.

- `grade`: a file or the teacher gave these grades. Traits that the teacher left to the scorer's
  grade, with that in sight, are among them.
- `confirm`: the teacher saw the scorer's grade, and kept the one that the essay had.
- `accept`: the teacher kept the scorer's grade, which then no longer changes.
- `skip`: the teacher passed over it while grading, so the scorer's grade may stand.
- `no_grade`: it is to have no grade, not even the scorer's.
- `clear`: the teacher left it to the scorer, and set aside the grades that it had.
- `read`: the teacher said that they had read its marked passages.
- `undo`: the teacher's last marking that is still in force was taken back.
- `code`: a file had a word such as `ABS` in place of the main grade.
- `withdraw`: what a file said of it no longer counts.
- `rescale`: the scale changed, and each earlier grade became another.
- `issue`: finishing the assignment sent out these grades, or none.
"""
MARKINGS = ("grade", "confirm", "accept", "skip", "no_grade", "clear")
Grades = tuple[Grade, ...]


class Entry(NamedTuple):
    """One row of the ledger."""

    action: Action
    source: GradeSource = "person"
    grades: Grades = ()
    """The traits that were graded, in the rubric's order. Each has a source of its own."""
    comment: str = ""
    """The teacher's comment from this marking on."""
    saw_scorer: bool = False
    """Whether the teacher had seen the scorer's grade."""
    file: int | None = None
    """The upload that the grades are from. Version 1 of the store did not always tell."""
    file_name: str = ""
    made_at: datetime | None = None
    """The time, which the store fills in. Version 1 did not keep it."""
    seen: tuple[str, ...] = ()
    """The keys of the reasons to read it that the teacher's page showed."""
    unread: tuple[str, ...] = ()
    """For `issue`: the reasons to read the essay, if nobody had."""
    is_superseded: bool = False
    """For `issue`: whether another submission of the student's counted."""
    mapping: tuple[tuple[str, str, Grade | None], ...] = ()
    """For `rescale`: each trait and grade as they were written, and what that became."""
    batch: int | None = None
    """For a `grade` given to a group at once: a number that the group's entries share."""

    @property
    def is_marking(self) -> bool:
        """Whether it is the teacher's doing, and can be undone."""
        return self.source == "person" and self.action in MARKINGS


class Marks(NamedTuple):
    """What a submission's entries add up to."""

    decision: Entry | None = None
    """The teacher's last marking, other than a `confirm`, unless that was a `clear`."""
    grades: Grades = ()
    """The teacher's grades: for each trait the one given by hand, or else the newest file's."""
    kept: Grades = ()
    """The scorer's grades that were accepted or issued, and so no longer change."""
    blind_grades: Grades = ()
    """The last grades given without sight of the scorer's. Agreement is measured on these."""
    comment: str = ""
    code: str = ""
    """A file's word in place of a grade, unless the teacher has since graded it all the same."""
    seen: frozenset[str] = frozenset()
    saw_scorer: bool = False
    """Whether the teacher has ever seen the scorer's grade, which no undoing takes back."""
    files: frozenset[int | None] = frozenset()
    """The uploads whose grades or codes are in force."""
    last_marking: Entry | None = None
    """The entry that undoing would take back."""
    issued: Entry | None = None
    """The latest `issue`, as it went out."""

    @property
    def is_skipped(self) -> bool:
        return self.decision is not None and self.decision.action == "skip"

    @property
    def is_left_blank(self) -> bool:
        return self.decision is not None and self.decision.action == "no_grade"

    @property
    def has_handwork(self) -> bool:
        """Whether it has a grade or a comment given by hand, or the teacher's word to give none."""
        is_decided = self.decision is not None and not self.is_skipped
        return is_decided or bool(self.comment) or any(g.source == "person" for g in self.grades)

    @property
    def is_accepted(self) -> bool:
        return self.decision is not None and self.decision.action == "accept"

    @property
    def is_by_group(self) -> bool:
        return self.decision is not None and self.decision.batch is not None

    def settled(self, traits: Sequence[str]) -> Grades:
        """Give the grades that only a person can move: the teacher's, or else those kept."""
        if self.code:
            return ()
        return merged(traits, self.kept, self.grades) if self.kept else self.grades


UNMARKED = Marks()


def in_force(entries: Iterable[Entry]) -> list[Entry]:
    """Drop the entries that no longer bear on anything, and put the others on today's scale.

    A withdrawn entry stays, before its `withdraw`, if a marking may have overruled it.
    """
    kept: list[Entry] = []
    for entry in entries:
        match entry.action:
            case "undo":
                del kept[max(place for place, other in enumerate(kept) if other.is_marking)]
            case "withdraw":
                marked = max((place for place, e in enumerate(kept) if e.is_marking), default=0)
                kept[marked:] = [
                    e for e in kept[marked:] if e.file != entry.file or e.action == "withdraw"
                ]
                kept.append(entry)
            case "rescale":
                becomes = {(trait, written): new for trait, written, new in entry.mapping}
                kept = [_rescaled(other, becomes) for other in kept]
            case _:
                kept.append(entry)
    return kept


def replay(entries: Sequence[Entry], rubric: Rubric) -> Marks:
    """Add up one submission's entries, which come oldest first."""
    marks, traits, main = UNMARKED, rubric.names, rubric.main.name
    of_files: list[Entry] = []
    by_hand: Grades = ()
    # Files' grades and codes that the teacher has overruled, which no later export brings back.
    set_aside: set[tuple[str, str]] = set()
    overruled = {""}
    for entry in in_force(entries):
        if rubric.summed:
            # The weights may have changed since.
            entry = entry._replace(grades=_totalled(rubric, entry.grades))
        if entry.action == "issue":
            marks = marks._replace(kept=_from(entry.grades, "scorer"))
        elif entry.action == "withdraw":
            of_files = [other for other in of_files if other.file != entry.file]
        elif entry.source == "file":
            of_files = sorted([*of_files, entry], key=lambda other: other.file or 0)
        elif entry.is_marking:
            by_hand, marks = _from(entry.grades, "person"), _after(marks, entry)
            left_empty = set(traits[1:]) - as_written(by_hand).keys() if by_hand else set()
            dropped = set(traits) if entry.action == "clear" else left_empty
            in_files = (grade for other in of_files for grade in other.grades)
            set_aside |= {(g.trait, g.written) for g in in_files if g.trait in dropped}
            if main in as_written(by_hand):
                overruled.add(_code_in(of_files, main))
        marks = marks._replace(seen=marks.seen.union(entry.seen))

    newest = _newest(of_files, rubric)
    grades = merged(traits, (g for g in newest if (g.trait, g.written) not in set_aside), by_hand)
    blind = _newest([entry for entry in of_files if not entry.saw_scorer], rubric)
    if not blind or blind[0].trait != main or (main, blind[0].written) in set_aside:
        blind = ()
    code, issues = _code_in(of_files, main), [e for e in entries if e.action == "issue"]
    return marks._replace(
        grades=() if marks.is_left_blank else adding_up(rubric, grades),
        blind_grades=marks.blind_grades or blind,
        code="" if code in overruled else code,
        saw_scorer=any(entry.saw_scorer or _from(entry.grades, "scorer") for entry in entries),
        files=frozenset(entry.file for entry in of_files),
        issued=issues[-1] if issues else None,
    )


def merged(traits: Sequence[str], *layers: Iterable[Grade]) -> Grades:
    """Give each trait its grade from the last of these layers that has one."""
    by_trait = {grade.trait: grade for layer in layers for grade in layer}
    return tuple(by_trait[trait] for trait in traits if trait in by_trait)


def total_of(rubric: Rubric, grades: Iterable[Grade], source: GradeSource) -> Grade | None:
    """Make the main grade, if it is a sum and these grades have all of its criteria."""
    total = rubric.total_of({g.trait: g.value for g in grades if g.value is not None})
    if total is None:
        return None
    value = rubric.main.score_of(total)
    return Grade(rubric.main.name, value, source, rubric.main.written(value))


def adding_up(rubric: Rubric, grades: Grades) -> Grades:
    """Never leave a total beside criteria that add up to another.

    One that was given by itself stands, and the criteria go. Any other total follows them.
    """
    if not rubric.summed or as_written(totalled := _totalled(rubric, grades)) == as_written(grades):
        return grades
    summed = {trait.name for trait in rubric.summed}
    is_by_hand = any(grade.source == "person" for grade in grades if grade.trait in summed)
    if grades[0].trait != rubric.main.name or grades[0].source == "scorer" or is_by_hand:
        return totalled
    return tuple(grade for grade in grades if grade.trait not in summed)


def _totalled(rubric: Rubric, grades: Grades) -> Grades:
    """Work the main grade out afresh, if these have all of its criteria."""
    if (total := total_of(rubric, grades, "file")) is None:
        return grades
    first = grades[0]
    if first.trait != total.trait:
        first = next((grade for grade in grades if grade.source == "scorer"), first)
    total = replace(first, trait=total.trait, value=total.value, written=total.written)
    return merged(rubric.names, grades, [total])


def as_written(grades: Iterable[Grade]) -> dict[str, str]:
    """Give each grade as its scale spells it, by the name of its trait."""
    return {grade.trait: grade.written for grade in grades}


def _after(marks: Marks, marking: Entry) -> Marks:
    """Give the marks as they are after one of the teacher's markings."""
    kept, blind = marks.kept, marks.blind_grades
    if marking.action in ("clear", "no_grade"):
        kept = ()
    # The scorer's grade may have swayed the teacher, so agreement keeps to their earlier grades.
    # A group's answers are no random sample.
    is_fair = not (marking.saw_scorer or marking.batch)
    if marking.action == "clear" or (marking.action == "grade" and is_fair):
        blind = marking.grades
    decision = {"clear": None, "confirm": marks.decision}.get(marking.action, marking)
    return marks._replace(
        decision=decision,
        kept=tuple({g.trait: g for g in (*kept, *_from(marking.grades, "scorer"))}.values()),
        blind_grades=blind,
        comment=marking.comment,
        last_marking=marking,
    )


def _from(grades: Grades, source: GradeSource) -> Grades:
    return tuple(grade for grade in grades if grade.source == source)


def _newest(of_files: Sequence[Entry], rubric: Rubric) -> Grades:
    """Give each trait the newest file's grade. A code voids the grades of older files."""
    grades: Grades = ()
    for entry in of_files:
        grades = () if entry.action == "code" else merged(rubric.names, grades, entry.grades)
        given = as_written(entry.grades)
        if rubric.main.name not in given and any(trait.name in given for trait in rubric.summed):
            grades = _totalled(rubric, grades)
    return grades


def _code_in(of_files: Sequence[Entry], main: str) -> str:
    """Give the code of the newest file that has a main grade or a code, if it has a code."""
    for entry in reversed(of_files):
        if entry.action == "code":
            return entry.grades[0].written
        if main in as_written(entry.grades):
            break
    return ""


def _rescaled(entry: Entry, becomes: Mapping[tuple[str, str], Grade | None]) -> Entry:
    if entry.action == "code":
        return entry
    pairs = ((old, becomes.get((old.trait, old.written), old)) for old in entry.grades)
    grades = (
        replace(old, trait=new.trait, value=new.value, written=new.written)
        for old, new in pairs
        if new is not None
    )
    return entry._replace(grades=tuple(grades))
