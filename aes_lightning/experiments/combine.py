"""`combine`: one scorer from several runs, as an ensemble or with one for each prompt."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import nnls

from aes_lightning.core.results import Predictions, numbers_of
from aes_lightning.encoders import config_of
from aes_lightning.encoders.base import Encoder
from aes_lightning.encoders.composite import Concat, EnsembleMember
from aes_lightning.errors import InputError
from aes_lightning.experiments.resuming import begin, code_version, is_finished
from aes_lightning.experiments.run_folder import (
    LENGTH,
    PREDICTIONS,
    SCORER,
    Run,
    RunDescription,
    finished_run,
    read_predictions,
    write_config,
    write_metrics,
    write_predictions,
)
from aes_lightning.files import fingerprint
from aes_lightning.heads import HeadOutput, HeadSettings, LinearHead
from aes_lightning.outputs import locked
from aes_lightning.scoring.by_prompt import ByPrompt
from aes_lightning.scoring.decoding import Decoded, Decoder, Intervals
from aes_lightning.scoring.loading import load_scorer
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.phrases import name_key
from aes_lightning.text.readings import ReadingName
from aes_lightning.training.agreement import figures_by_part

_SAME_ESSAYS = ("id", "prompt", "split", "trait", "human")

# The pull towards equal weights, in dev essays' worth: a few dozen cannot tell like models apart.
_PRIOR_ESSAYS = 5


@dataclass(frozen=True, eq=False)
class MemberRun:
    run: Run
    scorer: Scorer
    rows: Predictions
    """The rows of `predictions.csv`: each essay's traits in turn."""

    def column(self, name: str) -> NDArray[np.float64]:
        """Give a column as `[essays, traits]`, with NaN for an empty cell."""
        return self.rows.column(name).reshape(-1, len(self.scorer.traits))

    @property
    def in_dev(self) -> NDArray[np.bool_]:
        return np.array([row.split == "dev" for row in self.rows[:: len(self.scorer.traits)]])


def combine_runs(folders: Sequence[Path], output: Path) -> None:
    groups = read_members(folders)
    run = _describe(groups)
    with locked(output):
        if not is_finished(output, run):
            begin(output, run)
            _write(groups, output)


def read_members(folders: Sequence[Path]) -> list[list[MemberRun]]:
    """Read the runs, in one group for each prompt or list of prompts trained together."""
    if len(folders) < 2:
        raise InputError("combine needs two or more run folders.")
    members = [_read_member(folder) for folder in folders]
    groups: dict[frozenset[str], list[MemberRun]] = defaultdict(list)
    for member in members:
        _check_protocol(members[0].run, member.run)
        prompts = frozenset(map(name_key, member.run.prompts))
        for others, (other, *_) in groups.items():
            if others != prompts and (both := others & prompts):
                raise _differing(
                    other.run, member.run, f"they share prompt {min(both)} only in part"
                )
        for other in groups[prompts]:
            _check_same_essays(other, member)
        groups[prompts].append(member)
    return list(groups.values())


def _read_member(folder: Path) -> MemberRun:
    run = finished_run(folder)
    run.check_judged()
    folder = run.folder
    scorer, rows = load_scorer(folder), read_predictions(folder / PREDICTIONS)
    if not isinstance(scorer, Scorer):
        advice = (
            "Name its members instead." if run.model == "combined" else "It cannot be combined."
        )
        raise InputError(f"The scorer of {folder} differs by prompt already. {advice}")
    traits = [trait.name for trait in scorer.traits]
    tests = sum(row.split == "test" for row in rows) / len(traits)
    in_turn = [row.trait for row in rows] == traits * (len(rows) // len(traits))
    if not in_turn or (run.scores_test and run.test_essays not in (None, tests)):
        raise InputError(f"{folder / PREDICTIONS} has lost rows, or their order, since its run.")
    return MemberRun(run, scorer, rows)


def _check_protocol(first: Run, run: Run) -> None:
    for cause, differs in (
        (f"one is {first.split} and one {run.split}", first.split != run.split),
        (f"one is fold {first.fold} and one fold {run.fold}", first.fold != run.fold),
        ("only one has scored test", first.scores_test != run.scores_test),
    ):
        if differs:
            raise _differing(first, run, cause)
    # The combined run has one value of each, which tables and reports go by.
    ours, theirs = map(_shared_settings, (first, run))
    if key := next((key for key in ours if ours[key] != theirs[key]), None):
        raise InputError(f"{first.folder} and {run.folder} differ in {key}, and must share it.")


def _shared_settings(run: Run) -> dict[str, object]:
    columns = run.settings.get("dataset", {})
    raters = {f"dataset.{role}": columns.get(role) for role in ("rater1", "rater2")}
    method = {key: run.settings.get(key) for key in ("coverage", "train_fraction", "protocol")}
    return method | {"dataset": run.dataset} | raters


def _check_same_essays(first: MemberRun, member: MemberRun) -> None:
    """Require one split. With two, one member's training essays would be in the other's test."""
    runs = first.run, member.run
    if first.run.id == member.run.id:
        raise InputError(f"{first.run.folder} and {member.run.folder} are the same run.")
    if first.scorer.rubric.question != member.scorer.rubric.question:
        raise InputError(
            f"{first.run.folder} and {member.run.folder} differ in their task, sources or model "
            "answers, and must share them."
        )
    # A run from before sums were kept has no weights.
    ours, theirs = ([replace(t, weight=0) for t in m.scorer.traits] for m in (first, member))
    if ours != theirs:
        raise InputError(f"{runs[0].folder} and {runs[1].folder} differ in their traits or scales.")
    if any(run.settings.get("protocol") == "cv" for run in runs):
        raise InputError("An ensemble is weighted on dev essays, and protocol=cv sets none aside.")
    for each in (first, member):
        if not isinstance(each.scorer.model, Network):
            raise InputError(
                f"{each.run.folder} cannot join an ensemble, which takes models with an encoder "
                "and a head. It can be combined with runs for other prompts."
            )
    if first.run.split == "cross_prompt":
        raise InputError(
            "An ensemble is weighted on its prompt's dev essays; cross_prompt has none."
        )
    # Runs with a scorer of format 1 or 2, which keeps no predictions, count words by spaces alone.
    count_alike = (first.scorer.predictions is None) == (member.scorer.predictions is None)
    columns = (*_SAME_ESSAYS, "words") if count_alike else _SAME_ESSAYS
    our_rows, their_rows = (
        [[str(getattr(row, c)) for c in columns] for row in m.rows] for m in (first, member)
    )
    if our_rows != their_rows:
        raise _differing(*runs, "they have other dev or test essays for the same prompt")


def _differing(first: Run, second: Run, cause: str) -> InputError:
    return InputError(f"The splits of {first.folder} and {second.folder} differ: {cause}.")


class Ensemble(NamedTuple):
    scorer: Scorer
    rows: Predictions
    weights: NDArray[np.float64]
    """The `[traits, members]` shares."""


def ensemble_of(members: Sequence[MemberRun]) -> Ensemble:
    """Weigh the members by their recorded predictions, so that no essays are needed."""
    # It takes one member's flags and reading. Prose can still be found in plain text.
    first = min(members, key=lambda member: member.scorer.reading != "plain")
    traits = first.scorer.traits
    if len(members) == 1:
        return Ensemble(first.scorer, first.rows, np.ones((len(traits), 1)))
    human, dev = first.column("human"), first.in_dev
    raws = np.stack([member.column("raw") for member in members], axis=-1)
    weights = np.array([dev_weights(raws[dev, t], human[dev, t]) for t in range(len(traits))])
    mean = (raws * weights).sum(-1)
    positions = torch.tensor(
        np.stack([t.scale.to_unit(mean[:, c]) for c, t in enumerate(traits)], 1)
    )
    decoder = Decoder.rescaling(HeadOutput(positions[torch.from_numpy(dev)]), traits, human[dev])
    decoded = decoder.decode(HeadOutput(positions), traits)
    coverage = first.run.settings.get("coverage", 0.9)
    intervals = Intervals.calibrate(Decoded(*(x[dev] for x in decoded)), human[dev], coverage)
    hashes: list[Any] = [member.scorer.trained_on for member in members]
    scorer = replace(
        first.scorer,
        model=_network([member.scorer for member in members], weights, first.scorer.reading),
        trained_on=None if any(h is None for h in hashes) else np.unique(np.concatenate(hashes)),
        decoder=decoder,
        norms=None,
        intervals=None if set(intervals.margins) == {None} else intervals,
    )
    results = map(scorer.result, decoded.score.tolist(), decoded.raw.tolist(), repeat(()))
    given = (trait for result in results for trait in result.by_trait)
    pairs = zip(first.rows, given, strict=True)
    rows = Predictions(row._replace(**numbers_of(result)) for row, result in pairs)
    scorer = replace(scorer, predictions=rows.anonymous())
    return Ensemble(scorer, rows, weights)


def dev_weights(raws: NDArray, human: NDArray) -> NDArray[np.float64]:
    """Find shares for `[essays, members]` scores: non-negative least squares, summing to one."""
    known, members = ~np.isnan(human), raws.shape[1]
    equal = np.full(members, 1 / members)
    if len(set(human[known])) < 2:
        return equal
    raws, human = raws[known] - raws[known].mean(0), human[known] - human[known].mean()
    pull = human.std() * np.sqrt(_PRIOR_ESSAYS)
    weights, _ = nnls(np.vstack([raws, pull * np.eye(members)]), np.append(human, pull * equal))
    return weights / weights.sum() if weights.any() else equal


def _network(scorers: Sequence[Scorer], weights: NDArray, reading: ReadingName) -> Network:
    """Make the ensemble's model: its members side by side, under a linear head of their weights."""
    parts = {f"{number:03}": _as_encoder(scorer, reading) for number, scorer in enumerate(scorers)}
    encoder = Concat(
        Concat.Settings(parts={k: config_of(part) for k, part in parts.items()}), **parts
    )
    head = LinearHead(encoder.width, [trait.scale.categories for trait in scorers[0].traits])
    with torch.no_grad():
        head.linear.weight.copy_(torch.cat([torch.tensor(w).diag() for w in weights.T], dim=1))
        head.linear.bias.zero_()
    return Network(encoder, head).eval()


def _as_encoder(scorer: Scorer, reading: ReadingName) -> Encoder:
    assert isinstance(scorer.model, Network)
    encoder, head = scorer.model.encoder, scorer.model.head
    settings = EnsembleMember.Settings.model_validate(
        {
            "encoder": config_of(encoder),
            "head": HeadSettings.of(head),
            "reading": None if scorer.reading == reading else scorer.reading,
        }
    )
    member = EnsembleMember(settings, encoder.fitted, head.categories)
    member.encoder.load_state_dict(encoder.state_dict())
    member.head.load_state_dict(head.state_dict())
    for column, (slope, intercept) in enumerate(scorer.decoder.lines):
        scale = scorer.traits[column].scale
        member.slope[column] = slope
        member.shift[column] = float(scale.to_unit(slope * scale.low + intercept))
    return member


def _describe(groups: Sequence[Sequence[MemberRun]]) -> RunDescription:
    """Describe the combined run. Combinations of the same models make one row of a table."""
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
    fields: dict[str, Any] = {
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
    return RunDescription(dataset=first.dataset, split=first.split, fold=first.fold, **fields)


def _write(groups: Sequence[Sequence[MemberRun]], output: Path) -> None:
    ensembles = [ensemble_of(group) for group in groups]
    scorers, firsts = [e.scorer for e in ensembles], [group[0] for group in groups]
    (scorers[0] if len(scorers) == 1 else ByPrompt(scorers)).save(output / SCORER)
    members = [
        {"run": member.run.folder.resolve().name, "id": member.run.id}
        | {"weight": {t.name: float(w) for t, w in zip(member.scorer.traits, row, strict=True)}}
        for group, ensemble in zip(groups, ensembles, strict=True)
        for member, row in zip(group, ensemble.weights.T, strict=True)
    ]
    write_config(output, {"members": members})

    def record(name: str, of_groups: Iterable[Predictions]) -> dict[str, Any]:
        rows = Predictions(row for group in of_groups for row in group)
        write_predictions(output / name, rows)
        usual = ("dev", "test") if firsts[0].run.scores_test else ("dev",)
        return figures_by_part(rows, dict.fromkeys([*usual, *(row.split for row in rows)]))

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
