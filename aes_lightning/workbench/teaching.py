"""What to teach next: the class by criterion, and its commonest errors."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from aes_lightning.core.rubric import Level, Trait
from aes_lightning.intake.names import HIDDEN_NAME, name_words, places_of_name
from aes_lightning.text.prose import find_prose
from aes_lightning.workbench.margins import shown_notes
from aes_lightning.workbench.records import COMMENT, Assignment, MarginNote, StoredEssay
from aes_lightning.workbench.standing_grade import StandingGrade

_EXAMPLES = 4
# The words around an error, within its sentence.
_BEFORE, _AFTER = re.compile(r"(?:[^\s.!?]+ +){0,5}$"), re.compile(r"[^\s.!?]*(?: +[^\s.!?]+){0,4}")
_NEAR = 120


class CriterionSummary(NamedTuple):
    trait: Trait
    mean: float
    counts: list[tuple[str, int]]
    """How many students are at each level, lowest first."""
    aim: Level | None
    """The level above the one that most students have."""


class Example(NamedTuple):
    before: str
    note: MarginNote
    after: str


class CommonError(NamedTuple):
    kind: str
    students: int
    examples: list[Example]


def by_criterion(assignment: Assignment, grades: Sequence[StandingGrade]) -> list[CriterionSummary]:
    """Sum up each criterion, the weakest first, or the main grade if there is no other."""
    scores = defaultdict(list)
    for grade in (grade for standing in grades for grade in standing.grades):
        if grade.value is not None:
            scores[grade.trait].append(grade.value)
    traits = assignment.setup.rubric.traits
    graded = [trait for trait in traits[1:] or traits if scores[trait.name]]
    summaries = (_summary(trait, scores[trait.name]) for trait in graded)
    return sorted(summaries, key=lambda summary: float(summary.trait.scale.to_unit(summary.mean)))


def _summary(trait: Trait, scores: Sequence[float]) -> CriterionSummary:
    counts = Counter(level.score if (level := trait.level_of(s)) else s for s in scores)
    names = {level.score: level.name for level in trait.levels}
    rows = [(names.get(s) or trait.written(s), counts[s]) for s in sorted({*counts, *names})]
    commonest = max(sorted(counts), key=counts.__getitem__)
    return CriterionSummary(trait, fmean(scores), rows, trait.level_above(commonest))


def commonest_errors(
    assignment: Assignment, essays: Sequence[StoredEssay], margins: Mapping[int, list[MarginNote]]
) -> list[CommonError]:
    """List the kinds of correction by how many students have one. No example names its writer."""
    found: dict[str, list[tuple[StoredEssay, MarginNote]]] = defaultdict(list)
    for stored in (stored for stored in essays if not stored.concerns):
        for note in margins.get(stored.id, ()):
            if not note.is_dropped and note.kind not in (COMMENT, *assignment.left_out):
                found[note.kind].append((stored, note))
    errors = [
        CommonError(kind, len({s.id for s, _ in pairs}), list(_examples(assignment, pairs)))
        for kind, pairs in found.items()
    ]
    return sorted(errors, key=lambda error: -error.students)


def _examples(
    assignment: Assignment, pairs: Sequence[tuple[StoredEssay, MarginNote]]
) -> Iterator[Example]:
    """Give the mistakes that the most students made, each in the words around it."""
    made_by: dict[str, dict[int, tuple[StoredEssay, MarginNote]]] = defaultdict(dict)
    for stored, note in pairs:
        made_by[note.text].setdefault(stored.id, (stored, note))
    used: set[int] = set()
    for students in sorted(made_by.values(), key=len, reverse=True)[:_EXAMPLES]:
        stored, note = min(students.values(), key=lambda pair: pair[0].id in used)
        used.add(stored.id)
        prose = find_prose(stored.essay.text).text
        for placed in shown_notes(assignment, stored, [note], prose):
            names = places_of_name(prose, stored.essay, stored.known_as)
            around = _BEFORE.search(prose, max(placed.start - _NEAR, 0), placed.start)
            start = around.start() if around else placed.start
            end = around.end() if (around := _AFTER.match(prose, placed.end)) else placed.end
            if any(first < end and start < last for first, last in names):
                continue
            before, after = prose[start : placed.start], prose[placed.end : end]
            before, after = (_nameless(words, stored) for words in (before, after))
            yield Example(before, placed, after)


def _nameless(words: str, stored: StoredEssay) -> str:
    """Hide each part of the writer's name, since an example may be shown to the class."""
    parts = {*name_words(stored.who), *name_words(stored.essay.name)}
    return re.sub(
        r"[^\W\d_]+", lambda w: HIDDEN_NAME if parts & {*name_words(w[0])} else w[0], words
    )
