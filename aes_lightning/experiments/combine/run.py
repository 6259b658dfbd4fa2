"""`combine`: a run folder whose one scorer is made of several runs' scorers."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from aes_lightning.data.predictions import Prediction
from aes_lightning.experiments.combine.ensemble import ensemble_of
from aes_lightning.experiments.combine.members import MemberRun, read_members
from aes_lightning.experiments.folder import begin, is_finished, locked
from aes_lightning.experiments.identity import code_version
from aes_lightning.files import fingerprint
from aes_lightning.runs.description import RunDescription, write_config
from aes_lightning.runs.figures import figures_by_part
from aes_lightning.runs.metrics import write_metrics
from aes_lightning.runs.names import LENGTH, PREDICTIONS, SCORER
from aes_lightning.runs.predictions import read_predictions, write_predictions
from aes_lightning.scoring.by_prompt import ByPrompt


def combine_runs(folders: Sequence[Path], output: Path) -> None:
    groups = read_members(folders)
    run = _describe(groups)
    with locked(output):
        if not is_finished(output, run):
            begin(output, run)
            _write(groups, output)


def _describe(groups: Sequence[Sequence[MemberRun]]) -> RunDescription:
    """Combinations of the same models make one row of a table."""
    runs = [member.run for group in groups for member in group]
    # As in an ensemble, a run that reads plain text speaks for the others.
    first = min(runs, key=lambda run: "reading" in run.settings)
    data = sorted({run.data for run in runs})
    seed = min(run.seed for run in runs)
    kind_of = {
        "+".join(group[0].run.prompts): fingerprint(
            sorted((member.run.row, member.run.seed - seed) for member in group)
        )
        for group in groups
    }
    kinds = kind_of if len(set(kind_of.values())) > 1 else next(iter(kind_of.values()))
    labels = (sorted(f"{m.run.model} {m.run.variant}".strip() for m in group) for group in groups)
    shared = ("dataset", "coverage", "score_test", "train_fraction", "reading", "protocol")
    own: dict[str, Any] = {
        "id": fingerprint(sorted(run.id for run in runs)),
        "row": fingerprint(kinds),
        "data": data[0] if len(data) == 1 else fingerprint(data),
        "model": "combined",
        "variant": "; ".join(sorted({" + ".join(of_group) for of_group in labels})),
        "pretrained_model": None,
        "prompts": [prompt for group in groups for prompt in group[0].run.prompts],
        "seed": seed,
        "settings": {key: first.settings[key] for key in shared if key in first.settings}
        | {"members": kinds, "by_prompt": len(groups) > 1},
        "code": code_version(),
    }
    return RunDescription(dataset=first.dataset, split=first.split, fold=first.fold, **own)


def _write(groups: Sequence[Sequence[MemberRun]], output: Path) -> None:
    ensembles = [ensemble_of(group) for group in groups]
    scorers, firsts = [e.scorer for e in ensembles], [group[0] for group in groups]
    (scorers[0] if len(scorers) == 1 else ByPrompt(scorers)).save(output / SCORER)
    members = [
        {"run": member.run.folder.resolve().name, "id": member.run.id}
        | {"weight": {t.name: float(w) for t, w in zip(member.scorer.traits, own, strict=True)}}
        for group, ensemble in zip(groups, ensembles, strict=True)
        for member, own in zip(group, ensemble.weights.T, strict=True)
    ]
    write_config(output, {"members": members})

    def record(name: str, of_groups: Iterable[list[Prediction]]) -> dict[str, Any]:
        rows = [row for group in of_groups for row in group]
        write_predictions(output / name, rows)
        return figures_by_part(rows, ("dev", "test") if firsts[0].run.scores_test else ("dev",))

    metrics = record(PREDICTIONS, (ensemble.rows for ensemble in ensembles))
    if all((member.run.folder / LENGTH).exists() for member in firsts):
        metrics["length"] = record(
            LENGTH, (read_predictions(m.run.folder / LENGTH) for m in firsts)
        )
    parts = [row.split for m in firsts for row in m.rows[:: len(m.scorer.traits)]]
    metrics["essays"] = {part: parts.count(part) for part in dict.fromkeys(parts)}
    if len({tuple(scorer.traits) for scorer in scorers}) == 1:
        metrics["scales"] = {trait.name: asdict(trait.scale) for trait in scorers[0].traits}
    write_metrics(output, metrics | {"members": members})
