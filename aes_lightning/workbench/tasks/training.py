"""From an assignment to the task and settings that `train` would have for the same grades."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

from aes_lightning.core.essay import ONLY_PROMPT, Essay, Grade
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import Notation
from aes_lightning.text.detection import detect_language
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import FEWEST_GRADED, Task
from aes_lightning.training.ways_in import task_from
from aes_lightning.workbench.tasks.snapshot import Snapshot


class Training(NamedTuple):
    task: Task
    untaught: list[str]
    """The further traits that have too few grades to be learned."""


@cache
def _preset(model: str) -> Settings:
    return compose_settings([f"model={model}", "dataset=table", "protocol=cv", "prior=auto"])


def settings_of(snapshot: Snapshot, *, from_earlier: bool = False) -> Settings:
    store, assignment = snapshot.store, snapshot.assignment
    prior = str(store.prior_path(assignment.id)) if from_earlier else "auto"
    own = {"cache_dir": store.cache_path(assignment.id), "prior": prior}
    preset = _preset(assignment.model)
    language = (
        assignment.setup.language or detect_language(snapshot.pool_texts, preset.reading).language
    )
    return preset.model_copy(update=own | {"language": language})


def grades_in(snapshot: Snapshot, *, blind: bool) -> dict[int, tuple[Grade, ...]]:
    """Give the teacher's grades, or those given without sight of the scorer's, by submission."""
    given = {s.id: s.marks.blind_grades if blind else s.marks.grades for s in snapshot.pool}
    return {essay: grades for essay, grades in given.items() if grades}


def training_of(
    snapshot: Snapshot, grades: Mapping[int, tuple[Grade, ...]], *, named: bool = False
) -> Training:
    """Make the task that `train` would have for these grades.

    An essay's id is its number in the store, or if `named` what the teacher knows it by.
    """
    setup = snapshot.assignment.setup
    values = defaultdict(list)
    for grade in chain.from_iterable(grades.values()):
        values[grade.trait].append(grade.value)
    untaught = [
        name
        for name in setup.rubric.names[1:]
        if len(values[name]) < FEWEST_GRADED or len(set(values[name])) < 2
    ]
    traits = [trait for trait in setup.rubric.traits if trait.name not in untaught]
    graded: list[Essay] = []
    ungraded: list[Essay] = []
    for stored in snapshot.pool:
        essay = replace(stored.essay, id=stored.who if named else str(stored.id), grades=())
        if given := {grade.trait: grade for grade in grades.get(stored.id, ())}:
            in_turn = tuple(given.get(trait.name, Grade(trait.name, None)) for trait in traits)
            graded.append(replace(essay, grades=in_turn))
        else:
            ungraded.append(essay)
    dataset = Dataset(
        "this assignment",
        graded,
        tuple(trait.name for trait in traits),
        {ONLY_PROMPT: tuple(trait.scale for trait in traits)},
        ungraded=ungraded,
        notations=tuple(
            Notation({n: label for label, n in setup.scores[t.name].items()}) if t.labels else None
            for t in traits
        ),
    )
    return Training(task_from(dataset, settings_of(snapshot)), untaught)
