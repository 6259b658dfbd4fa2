"""The JSON in the store's cells.

Each key is spelt out here, so that renaming a field elsewhere cannot break what has been stored.
Changing a key takes a migration.
"""

import json
from collections.abc import Mapping
from typing import Any

from aes_lightning.core.essay import Essay, Grade, Origin
from aes_lightning.core.results import Agreement, TraitResult
from aes_lightning.intake.outline import Outline
from aes_lightning.workbench.records import Estimate, Learning, Picks, Preview
from aes_lightning.workbench.setup import Criterion, Setup

Json = dict[str, Any]


def dump_setup(setup: Setup) -> str:
    criteria = [
        {"name": c.name, "low": c.low, "high": c.high, "step": c.step, "labels": c.labels}
        for c in setup.criteria
    ]
    return json.dumps(
        {
            "name": setup.name,
            "task": setup.task,
            "criteria": criteria,
            "pass_mark": setup.pass_mark,
            "model": setup.model,
            "language": setup.language,
        }
    )


def load_setup(cell: str) -> Setup:
    saved = json.loads(cell)
    criteria = [
        Criterion(name=c["name"], low=c["low"], high=c["high"], step=c["step"], labels=c["labels"])
        for c in saved["criteria"]
    ]
    return Setup(
        name=saved["name"],
        task=saved["task"],
        criteria=criteria,
        pass_mark=saved["pass_mark"],
        model=saved["model"],
        language=saved.get("language", ""),
    )


def dump_learning(learning: Learning) -> str:
    return json.dumps(
        {
            "graded": learning.graded,
            "untaught": learning.untaught,
            "from_earlier": learning.from_earlier,
            "language": learning.language,
            "language_notes": learning.language_notes,
            "agreement": learning.estimate and _dump_estimate(learning.estimate),
            "estimate_of": learning.estimate_of,
        }
    )


def load_learning(cell: str) -> Learning:
    saved = json.loads(cell)
    return Learning(
        graded=saved["graded"],
        untaught=saved["untaught"],
        from_earlier=saved["from_earlier"],
        language=saved.get("language"),
        language_notes=saved.get("language_notes", []),
        estimate=saved["agreement"] and _load_estimate(saved["agreement"]),
        estimate_of=saved["estimate_of"],
    )


def _dump_estimate(estimate: Estimate) -> Json:
    agreement = estimate.agreement
    return {
        "essays": agreement.essays,
        "judged_essays": agreement.judged_essays,
        "prompts": agreement.prompts,
        "unjudged_prompts": agreement.unjudged_prompts,
        "pools_prompts": agreement.pools_prompts,
        "qwk": agreement.qwk,
        "low": agreement.low,
        "high": agreement.high,
        "learning_curve": agreement.learning_curve,
        "gain_if_doubled": agreement.gain_if_doubled,
        "length_qwk": agreement.length_qwk,
        "same": estimate.same,
        "near": estimate.near,
    }


def _load_estimate(saved: Json) -> Estimate:
    agreement = Agreement(
        essays=saved["essays"],
        judged_essays=saved["judged_essays"],
        prompts=saved["prompts"],
        unjudged_prompts=saved["unjudged_prompts"],
        pools_prompts=saved["pools_prompts"],
        qwk=saved["qwk"],
        low=saved["low"],
        high=saved["high"],
        learning_curve=saved["learning_curve"],
        gain_if_doubled=saved["gain_if_doubled"],
        length_qwk=saved["length_qwk"],
    )
    return Estimate(agreement, saved["same"], saved["near"])


def dump_picks(picks: Picks) -> str:
    return json.dumps(_dump_picks(picks))


def load_picks(cell: str) -> Picks:
    saved = json.loads(cell)
    return _load_picks(saved) if saved else Picks()


def _dump_picks(picks: Picks) -> Json:
    return {
        "sheet": picks.sheet,
        "text": picks.text,
        "id": picks.id,
        "grades": picks.grades,
        "takes_grades": picks.takes_grades,
        "says_who_graded": picks.says_who_graded,
    }


def _load_picks(saved: Json) -> Picks:
    return Picks(
        sheet=saved["sheet"],
        text=saved["text"],
        id=saved["id"],
        grades=saved["grades"],
        takes_grades=saved["takes_grades"],
        says_who_graded=saved["says_who_graded"],
    )


def dump_preview(preview: Preview) -> str:
    outline = preview.outline
    return json.dumps(
        {
            "kind": preview.kind,
            "outline": {"sheets": outline.sheets, "columns": outline.columns},
            "picks": _dump_picks(preview.picks),
            "problem": preview.problem,
            "notes": preview.notes,
            "warnings": preview.warnings,
            "count": preview.count,
            "without_text": preview.without_text,
            "graded": preview.graded,
            "first": preview.first,
            "outcome": preview.outcome,
        }
    )


def load_preview(cell: str) -> Preview:
    """Read a preview. Its outline's guesses are not kept, since the picks have them."""
    saved = json.loads(cell)
    return Preview(
        kind=saved["kind"],
        outline=Outline(sheets=saved["outline"]["sheets"], columns=saved["outline"]["columns"]),
        picks=_load_picks(saved["picks"]),
        problem=saved["problem"],
        notes=saved["notes"],
        warnings=saved["warnings"],
        count=saved["count"],
        without_text=saved["without_text"],
        graded=saved["graded"],
        first=saved["first"],
        outcome=saved["outcome"],
    )


def dump_essay(essay: Essay) -> str:
    origin = essay.origin
    return json.dumps(
        {
            "id": essay.id,
            "text": essay.text,
            "grades": [[g.trait, g.value, g.source, g.written, g.place] for g in essay.grades],
            "prompt": essay.prompt,
            "name": essay.name,
            "notes": essay.notes,
            "origin": {
                "place": origin.place,
                "row": origin.row,
                "cells": cell_pairs(essay),
                "id_column": origin.id_column,
                "is_unreadable": origin.is_unreadable,
                "is_guess": origin.is_guess,
                "spills": origin.spills,
            },
        }
    )


def load_essay(cell: str) -> Essay:
    saved = json.loads(cell)
    origin = saved["origin"]
    return Essay(
        id=saved["id"],
        text=saved["text"],
        grades=tuple(
            Grade(trait, value, source=source, written=written, place=place)
            for trait, value, source, written, place in saved["grades"]
        ),
        prompt=saved["prompt"],
        name=saved["name"],
        notes=tuple(saved["notes"]),
        origin=Origin(
            place=origin["place"],
            row=origin["row"],
            cells=cells_of(origin["cells"], saved["text"]),
            id_column=origin["id_column"],
            is_unreadable=origin["is_unreadable"],
            is_guess=origin["is_guess"],
            spills=origin["spills"],
        ),
    )


def cell_pairs(essay: Essay) -> list[tuple[str, str | None]]:
    """List an essay's headings and cells in order, with None so as not to keep its text twice."""
    cells = essay.origin.cells.items()
    return [(heading, None if cell == essay.text else cell) for heading, cell in cells]


def cells_of(pairs: list[tuple[str, str | None]], text: str) -> dict[str, str]:
    return {heading: text if cell is None else cell for heading, cell in pairs}


def dump_traits(traits: Mapping[str, TraitResult]) -> str:
    return json.dumps(
        {
            name: {"score": t.score, "raw": t.raw, "low": t.low, "high": t.high, "label": t.label}
            for name, t in traits.items()
        }
    )


def load_traits(cell: str) -> dict[str, TraitResult]:
    return {
        name: TraitResult(t["score"], t["raw"], t["low"], t["high"], label=t["label"])
        for name, t in json.loads(cell).items()
    }
