"""Changing the traits or their scales once there are grades: what each old grade becomes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aes_lightning.core.essay import Grade
from aes_lightning.core.rubric import Trait, label_key
from aes_lightning.errors import InputError
from aes_lightning.workbench.ledger import Entry, Grades, in_force, total_of
from aes_lightning.workbench.records import Assignment, Picks
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store.transaction import Transaction

Answers = Mapping[str, Mapping[str, str]]
"""The teacher's word on what each grade becomes, by its trait's old name and its old spelling."""
_Old = tuple[str, str]


class Question(NamedTuple):
    """One trait's grades, for the teacher to map onto its new scale."""

    trait: str
    becomes: str | None
    """Its new name, or None if it is no longer graded, and its grades are to be dropped."""
    options: list[str]
    grades: list[tuple[str, int, str]]
    """Each grade that is in use, the number of essays that have or had it, and a proposal."""


class MappingNeededError(InputError):
    def __init__(self, questions: list[Question]) -> None:
        super().__init__("Essays have grades on the old scale. Say what each becomes.")
        self.questions = questions


class Rescaling:
    """The way from an assignment's grades to those of new settings.

    `was` has each new trait's old name, or the empty text. Without it, the main grade stays the
    main grade, and the others go by their names.
    """

    def __init__(
        self, db: Transaction, old: Assignment, new: Setup, was: Sequence[str] | None
    ) -> None:
        self._db, self._old, self._new = db, old, new
        names = old.setup.rubric.names
        further = list(new.rubric.names if was is None else was)[1:]
        self._traits = dict(zip(further, new.rubric.traits[1:], strict=False))
        self._traits[names[0]] = new.main
        # Undoing, or removing a file, may bring back any grade that is in force.
        self._graded = {
            essay: [entry.grades for entry in in_force(entries) if entry.action != "code"]
            for essay, entries in db.ledger(old).items()
        }
        self._counts = Counter(
            spelling
            for graded in self._graded.values()
            for spelling in {_spelling(g) for grades in graded for g in self._to_map(grades)}
        )
        # A pass mark that was not retyped is on the old scale too.
        self._pass_mark = None
        if self._counts and new.pass_mark and new.pass_mark == old.setup.pass_mark:
            main = old.setup.main
            self._pass_mark = main.name, main.written(main.score_of(new.pass_mark))
            self._counts[self._pass_mark] += 0

    def apply(self, answers: Answers | None) -> Setup:
        """Map the grades and the files' columns, and give the settings to save."""
        becomes, is_remapped = self._mapping(answers)
        setup = self._new
        if self._pass_mark and (mark := becomes[self._pass_mark]):
            setup = setup.model_copy(update={"pass_mark": mark.written})
        setup.check()
        entries = []
        for essay, graded in self._graded.items():
            its = {old: new for grades in graded for old, new in self._mapped(grades, becomes)}
            changed = ((*old, new) for old, new in its.items() if not new or old != _spelling(new))
            if mapping := tuple(changed):
                entries.append((essay, Entry("rescale", mapping=mapping)))
                is_remapped |= any(new and new.written != old for _, old, new in mapping) and bool(
                    self._new.rubric.summed
                )
        self._db.save_setup(self._old.id, setup)
        self._db.add_entries(self._db.assignment(self._old.id), entries)
        for upload in self._db.uploads(self._old.id):
            if upload.state != "added":
                self._db.read_again(upload.id, self._renamed(upload.picks))
            elif upload.preview:
                picks = self._renamed(upload.preview.picks)
                picks.grades = dict.fromkeys(setup.rubric.names, "") | picks.grades
                # Its cells are on the old scale, and must not be read on the new one.
                picks.takes_grades &= not is_remapped
                self._db.save_preview(upload.id, upload.preview.model_copy(update={"picks": picks}))
        return setup

    def _to_map(self, grades: Grades) -> Grades:
        """Leave out a main grade that is to be worked out from the criteria beside it."""
        kept = {self._traits[g.trait].name for g in grades if g.trait in self._traits}
        summed = self._new.rubric.summed
        if summed and kept.issuperset(trait.name for trait in summed):
            return tuple(grade for grade in grades if grade.trait != self._old.setup.main.name)
        return grades

    def _mapped(
        self, grades: Grades, becomes: Mapping[_Old, Grade | None]
    ) -> list[tuple[_Old, Grade | None]]:
        """Pair each grade of one entry with what it becomes."""
        to_map = [old for old in map(_spelling, self._to_map(grades)) if old in becomes]
        pairs = [(old, becomes[old]) for old in to_map]
        if len(self._to_map(grades)) < len(grades):
            total = total_of(self._new.rubric, (new for _, new in pairs if new), "person")
            pairs.insert(0, (_spelling(grades[0]), total))
        return pairs

    def _mapping(self, answers: Answers | None) -> tuple[dict[_Old, Grade | None], bool]:
        """Give what each grade becomes, and tell whether the teacher had to be asked."""
        in_use, becomes, questions = defaultdict(list), dict[_Old, Grade | None](), []
        for name, scores in self._old.setup.scores.items():
            in_use[name] = [written for written in scores if (name, written) in self._counts]
        is_answered = True
        for old in (trait for trait in self._old.setup.rubric.traits if in_use[trait.name]):
            new, grades = self._traits.get(old.name), in_use[old.name]
            mapped = {written: _proposal(old, new, written) if new else "" for written in grades}
            if new is None or not _keeps_its_meaning(old, new, grades):
                rows = [(w, self._counts[old.name, w], proposal) for w, proposal in mapped.items()]
                options = list(self._new.scores[new.name]) if new else []
                questions.append(Question(old.name, new.name if new else None, options, rows))
                said = (answers or {}).get(old.name)
                is_answered &= said is not None and (new is None or said.keys() >= set(grades))
                mapped |= said or {}
            for written in grades:
                becomes[old.name, written] = _grade_on(new, mapped[written]) if new else None
        if not is_answered:
            raise MappingNeededError(questions)
        return becomes, any(question.becomes for question in questions)

    def _renamed(self, picks: Picks) -> Picks:
        columns = picks.grades.items()
        grades = {
            self._traits[name].name: column for name, column in columns if name in self._traits
        }
        return picks.model_copy(update={"grades": grades})


def _spelling(grade: Grade) -> _Old:
    return grade.trait, grade.written


def _grade_on(trait: Trait, written: str) -> Grade:
    value = trait.score_of(written)
    return Grade(trait.name, value, "person", trait.written(value))


def _keeps_its_meaning(old: Trait, new: Trait, in_use: Sequence[str]) -> bool:
    """Tell whether each grade is still there, or only reworded. A number needs the same ends."""
    if old.labels and new.labels:
        return _is_reworded(old, new) or {*map(label_key, in_use)} <= {*map(label_key, new.labels)}
    if (
        old.labels
        or new.labels
        or (old.scale.low, old.scale.high) != (new.scale.low, new.scale.high)
    ):
        return False
    return bool(new.scale.holds([old.score_of(written) for written in in_use]).all())


def _is_reworded(old: Trait, new: Trait) -> bool:
    """Tell whether the two have as many levels, and each word that stays is in its place."""
    before, after = ([label_key(label) for label in trait.labels] for trait in (old, new))
    if len(before) != len(after):
        return False
    return all(key == after[place] or key not in after for place, key in enumerate(before))


def _proposal(old: Trait, new: Trait, written: str) -> str:
    """Keep a word that is still there, and else go as far up the new scale as up the old."""
    if same := [
        label for label in new.labels if old.labels and label_key(label) == label_key(written)
    ]:
        return same[0]
    score = old.score_of(written)
    share = float(old.scale.to_unit(score))
    # People take 4 of 6 for 67 of 100, though the lowest grade was 1.
    if not (old.labels or new.labels) and new.scale.low == 0 <= old.scale.low:
        share = score / old.scale.high
    return new.written(float(new.scale.nearest(new.scale.from_unit(share))))
