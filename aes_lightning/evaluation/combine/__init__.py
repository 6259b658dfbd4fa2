"""`combine`: a run folder whose one scorer is made of several runs' scorers."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml

from aes_lightning.data.essays import Essay
from aes_lightning.data.output import write_table
from aes_lightning.evaluation.combine.ensemble import ensemble_of
from aes_lightning.evaluation.combine.members import Member, Row, read_members, read_predictions
from aes_lightning.files import fingerprint, write_json, write_text
from aes_lightning.scoring.by_prompt import ByPrompt
from aes_lightning.scoring.saved import save_scorer
from aes_lightning.scoring.scorer import Result, TraitResult
from aes_lightning.training.folder import (
    CONFIG,
    LENGTH,
    METRICS,
    PREDICTIONS,
    begin,
    is_finished,
    locked,
)
from aes_lightning.training.identity import RUN_FORMAT, code_version
from aes_lightning.training.results import figures_of


def combine_runs(folders: Sequence[Path], output: Path) -> None:
    groups = read_members(folders)
    run = _describe(groups)
    with locked(output):
        if not is_finished(output, run):
            begin(output, run)
            _write(groups, output)


def _describe(groups: Sequence[Sequence[Member]]) -> dict[str, Any]:
    """The content of `run.json`. Combinations of the same models make one row of a table."""
    runs = [member.run for group in groups for member in group]
    first, data = runs[0], sorted({run.data for run in runs})
    seed = min(run.seed for run in runs)
    kind_of = {
        "+".join(group[0].run.prompts): fingerprint(
            sorted((member.run.row, member.run.seed - seed) for member in group)
        )
        for group in groups
    }
    kinds = kind_of if len(set(kind_of.values())) > 1 else next(iter(kind_of.values()))
    labels = (sorted(f"{m.run.model} {m.run.variant}".strip() for m in group) for group in groups)
    shared = ("dataset", "coverage", "score_test", "train_fraction")
    return {
        "format": RUN_FORMAT,
        "id": fingerprint(sorted(run.id for run in runs)),
        "row": fingerprint(kinds),
        "data": data[0] if len(data) == 1 else fingerprint(data),
        "dataset": first.dataset,
        "split": first.split,
        "model": "combined",
        "variant": "; ".join(sorted({" + ".join(of_group) for of_group in labels})),
        "pretrained_model": None,
        "prompts": [prompt for group in groups for prompt in group[0].run.prompts],
        "fold": first.fold,
        "seed": seed,
        "settings": {key: first.settings[key] for key in shared if key in first.settings}
        | {"members": kinds, "by_prompt": len(groups) > 1},
        "code": code_version(),
    }


def _write(groups: Sequence[Sequence[Member]], output: Path) -> None:
    ensembles = [ensemble_of(group) for group in groups]
    scorers, firsts = [e.scorer for e in ensembles], [group[0] for group in groups]
    save_scorer(scorers[0] if len(scorers) == 1 else ByPrompt(scorers), output / "scorer")
    members = [
        {"run": member.run.folder.resolve().name, "id": member.run.id}
        | {"weight": {t.name: float(w) for t, w in zip(member.scorer.traits, own, strict=True)}}
        for group, ensemble in zip(groups, ensembles, strict=True)
        for member, own in zip(group, ensemble.weights.T, strict=True)
    ]
    write_text(output / CONFIG, yaml.safe_dump({"members": members}, sort_keys=False))

    metrics = _record([e.rows for e in ensembles], firsts, output / PREDICTIONS)
    if all((member.run.folder / LENGTH).exists() for member in firsts):
        baselines = [read_predictions(member.run.folder / LENGTH) for member in firsts]
        metrics["length"] = _record(baselines, firsts, output / LENGTH)
    parts = [row["split"] for m in firsts for row in m.rows[:: len(m.scorer.traits)]]
    metrics["essays"] = {part: parts.count(part) for part in dict.fromkeys(parts)}
    if len({tuple(scorer.traits) for scorer in scorers}) == 1:
        metrics["scales"] = {trait.name: asdict(trait.scale) for trait in scorers[0].traits}
    write_json(output / METRICS, metrics | {"members": members})


def _record(groups: Sequence[list[Row]], firsts: Sequence[Member], path: Path) -> dict[str, Any]:
    """Write each group's predictions to one file, and give the figures of dev and test."""
    rows = [row for group in groups for row in group]
    columns = list({name: None for group in groups for row in group[:1] for name in row})
    write_table(path, columns, ([row.get(name, "") for name in columns] for row in rows))
    metrics = {}
    for part in ("dev", "test") if firsts[0].run.scores_test else ("dev",):
        each = [
            _figures([row for row in group if row["split"] == part], member)
            for group, member in zip(groups, firsts, strict=True)
        ]
        by_prompt = {p: kappas for figures in each for p, kappas in figures["by_prompt"].items()}
        one_score = [prompt for figures in each for prompt in figures["prompts_with_one_score"]]
        main = [
            next(iter(kappas.values())) for p, kappas in by_prompt.items() if p not in one_score
        ]
        metrics[part] = {
            "qwk": fmean(main) if main else None,
            "prompts_with_one_score": one_score,
            "by_prompt": by_prompt,
        }
    return metrics


def _figures(rows: Sequence[Row], member: Member) -> dict[str, Any]:
    traits = [trait.name for trait in member.scorer.traits]
    essays, results = [], []
    for start in range(0, len(rows), len(traits)):
        main, *further = own = rows[start : start + len(traits)]
        human = tuple(float(row["human"] or "nan") for row in own)
        essays.append(Essay(main["id"], "", human, main["prompt"]))
        given = {row["trait"]: TraitResult(float(row["score"])) for row in further}
        results.append(Result(float(main["score"]), traits=given))
    return figures_of(essays, results, traits)
