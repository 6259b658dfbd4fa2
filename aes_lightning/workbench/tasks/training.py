"""From an assignment to the task and settings that `train` would have for the same grades."""

import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from aes_lightning.core.essay import ONLY_PROMPT, Essay, grades_of
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import Notation
from aes_lightning.text.detection import detect_language
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import FEWEST_GRADED, Task
from aes_lightning.training.tasks import task_from
from aes_lightning.workbench.setup import Grade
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


def grades_in(snapshot: Snapshot, *, blind: bool) -> dict[int, Grade]:
    given = {own.id: own.blind_grade if blind else own.grade for own in snapshot.pool}
    return {essay: grade for essay, grade in given.items() if grade}


def training_of(
    snapshot: Snapshot, grades: Mapping[int, Grade], *, named: bool = False
) -> Training:
    """An essay's id is its number in the store, or if `named` what the teacher knows it by."""
    setup = snapshot.assignment.setup
    given = {name: [own[name] for own in grades.values() if name in own] for name in setup.scores}
    untaught = [
        name
        for name, own in list(given.items())[1:]
        if len(own) < FEWEST_GRADED or len(set(own)) < 2
    ]
    traits = [trait for trait in setup.traits if trait.name not in untaught]
    graded: list[Essay] = []
    ungraded: list[Essay] = []
    for own in snapshot.pool:
        grade = grades.get(own.id, {})
        scores = (setup.scores[t.name].get(grade.get(t.name, ""), math.nan) for t in traits)
        essay = Essay(
            own.who if named else str(own.id),
            snapshot.texts[own.id],
            grades_of((t.name for t in traits), scores) if grade else (),
            student=own.student,
        )
        (graded if grade else ungraded).append(essay)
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
