"""The JSON in the store's cells.

Each key is spelt out here, so that adding or renaming a field elsewhere cannot quietly change what
is stored. Changing a key takes a migration.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from aes_lightning.core.essay import Essay, Grade, Origin
from aes_lightning.core.results import Agreement, FoundPoint, TraitResult
from aes_lightning.intake.outline import Outline
from aes_lightning.workbench.records import Estimate, Learning, Picks, Preview
from aes_lightning.workbench.setup import Criterion, Setup

Json = dict[str, Any]

# The keys whose values are stored as they are, in the field of the same name.
_SETUP = ("name", "task", "source", "model_answer", "pass_mark", "model", "language")
_CRITERION = ("name", "low", "high", "step", "labels", "weight")
_LEVEL = ("grade", "name", "descriptor")
_LEARNING = (
    *("graded", "untaught", "from_earlier", "language", "language_notes"),
    *("estimate_of", "pass_obstacle"),
)
_AGREEMENT = (
    *("essays", "judged_essays", "prompts", "unjudged_prompts", "pools_prompts"),
    *("qwk", "low", "high", "learning_curve", "gain_if_doubled", "length_qwk"),
)
_PICKS = (
    "sheet",
    "text",
    "id",
    "grades",
    "takes_grades",
    "zeros",
    "says_who_graded",
    "as_quiz",
    "also",
)
_QUIZ_COLUMN = (
    *("name", "task", "is_question", "question", "high", "step", "model_answer", "takes_marks"),
    *("out_of", "is_marked", "is_drawn", "written", "marked", "examples"),
)
_OUTLINE = ("sheets", "columns")
_PREVIEW = (
    *("kind", "problem", "notes", "warnings"),
    *("count", "without_text", "graded", "first", "zeros", "is_imported", "outcome", "spare"),
)
_ESSAY = ("id", "text", "prompt", "name", "notes")
_ORIGIN = ("place", "row", "id_column", "is_unreadable", "is_guess", "spills", "serial")
_TRAIT_RESULT = ("score", "raw", "low", "high", "label")


def _fields(value: object, keys: Sequence[str]) -> Json:
    return {key: getattr(value, key) for key in keys}


def dump_setup(setup: Setup) -> str:
    return json.dumps(_fields(setup, _SETUP) | {"criteria": _criteria_of(setup)})


def dump_criteria(setup: Setup) -> str:
    return json.dumps(_criteria_of(setup))


def _criteria_of(setup: Setup) -> list[Json]:
    return [
        _fields(criterion, _CRITERION) | {"levels": [_fields(x, _LEVEL) for x in criterion.levels]}
        for criterion in setup.criteria
    ]


def load_criteria(cell: str) -> list[Criterion]:
    return [Criterion(**criterion) for criterion in json.loads(cell)]


def load_setup(cell: str) -> Setup:
    return Setup(**json.loads(cell))


def dump_learning(learning: Learning) -> str:
    agreement = None
    if estimate := learning.estimate:
        agreement = _fields(estimate.agreement, _AGREEMENT) | _fields(estimate, ("same", "near"))
    return json.dumps(_fields(learning, _LEARNING) | {"agreement": agreement})


def load_learning(cell: str) -> Learning:
    not_in_version_1: Json = {"language": None, "language_notes": [], "pass_obstacle": None}
    saved, estimate = not_in_version_1 | json.loads(cell), None
    if figures := saved["agreement"]:
        estimate = Estimate(Agreement.from_json(figures), figures["same"], figures["near"])
    return Learning(**{key: saved[key] for key in _LEARNING}, estimate=estimate)


def dump_picks(picks: Picks) -> str:
    return json.dumps(_fields(picks, _PICKS))


def load_picks(cell: str) -> Picks:
    return Picks(**json.loads(cell))


def dump_preview(preview: Preview) -> str:
    """Write a preview. Its outline's guesses are not kept, since the picks have them."""
    outline, picks = _fields(preview.outline, _OUTLINE), _fields(preview.picks, _PICKS)
    questions = [_fields(column, _QUIZ_COLUMN) for column in preview.questions]
    parts = {"outline": outline, "picks": picks, "questions": questions}
    return json.dumps(_fields(preview, _PREVIEW) | parts)


def load_preview(cell: str) -> Preview:
    saved = json.loads(cell)
    outline = Outline(**{key: saved["outline"][key] for key in _OUTLINE})
    return Preview(**saved | {"outline": outline})


def dump_essay(essay: Essay) -> str:
    grades = [[g.trait, g.value, g.source, g.written, g.place] for g in essay.grades]
    origin = _fields(essay.origin, _ORIGIN) | {"cells": cell_pairs(essay)}
    origin["submitted"] = time_cell(essay.origin)
    return json.dumps(_fields(essay, _ESSAY) | {"grades": grades, "origin": origin})


def load_essay(cell: str) -> Essay:
    saved = json.loads(cell)
    grades = tuple(
        Grade(trait, value, source=source, written=written, place=place)
        for trait, value, source, written, place in saved["grades"]
    )
    cells = cells_of(saved["origin"]["cells"], saved["text"])
    submitted = time_of(saved["origin"].get("submitted"))
    origin = Origin(**saved["origin"] | {"cells": cells, "submitted": submitted})
    return Essay(**saved | {"grades": grades, "notes": tuple(saved["notes"]), "origin": origin})


def time_cell(origin: Origin) -> str | None:
    return origin.submitted.isoformat() if origin.submitted else None


def time_of(cell: str | None) -> datetime | None:
    return datetime.fromisoformat(cell) if cell else None


def cell_pairs(essay: Essay) -> list[tuple[str, str | None]]:
    """List an essay's headings and cells in order, with None so as not to keep its text twice."""
    cells = essay.origin.cells.items()
    return [(heading, None if cell == essay.text else cell) for heading, cell in cells]


def cells_of(pairs: list[tuple[str, str | None]], text: str) -> dict[str, str]:
    return {heading: text if cell is None else cell for heading, cell in pairs}


def dump_points(points: Sequence[FoundPoint]) -> str:
    return json.dumps([[found.point, found.words] for found in points])


def load_points(cell: str) -> tuple[FoundPoint, ...]:
    return tuple(FoundPoint(point, words) for point, words in json.loads(cell))


def dump_traits(traits: Mapping[str, TraitResult]) -> str:
    return json.dumps({name: _fields(result, _TRAIT_RESULT) for name, result in traits.items()})


def load_traits(cell: str) -> dict[str, TraitResult]:
    return {name: TraitResult(**saved) for name, saved in json.loads(cell).items()}
