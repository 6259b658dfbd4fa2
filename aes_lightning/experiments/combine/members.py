"""The runs to combine, grouped by their prompts and checked to share their splits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aes_lightning.data.predictions import Prediction
from aes_lightning.errors import InputError
from aes_lightning.runs.names import PREDICTIONS
from aes_lightning.runs.predictions import read_predictions
from aes_lightning.runs.run import Run, finished_run
from aes_lightning.scoring.loading import load_scorer
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.names import name_key

_SAME_ESSAYS = ("id", "prompt", "split", "trait", "human")


@dataclass(frozen=True, eq=False)
class MemberRun:
    run: Run
    scorer: Scorer
    rows: list[Prediction]
    """Of `predictions.csv`: each essay's traits in turn."""

    def column(self, name: str) -> NDArray[np.float64]:
        """`[essays, traits]`, with NaN for an empty cell."""
        return np.array([getattr(row, name) for row in self.rows]).reshape(
            -1, len(self.scorer.traits)
        )

    @property
    def in_dev(self) -> NDArray[np.bool_]:
        return np.array([row.split == "dev" for row in self.rows[:: len(self.scorer.traits)]])


def read_members(folders: Sequence[Path]) -> list[list[MemberRun]]:
    """One group for each prompt, or for each list of prompts that were trained together."""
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
    folder = run.folder
    scorer, rows = load_scorer(folder), read_predictions(folder / PREDICTIONS)
    if not isinstance(scorer, Scorer):
        raise InputError(f"{folder} is combined by prompt already. Name its members instead.")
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
    own = {key: run.settings.get(key) for key in ("coverage", "train_fraction", "protocol")}
    return own | {"dataset": run.dataset} | raters


def _check_same_essays(first: MemberRun, member: MemberRun) -> None:
    """With another split, one member's training essays would be among another's dev and test."""
    runs = first.run, member.run
    if first.run.id == member.run.id:
        raise InputError(f"{first.run.folder} and {member.run.folder} are the same run.")
    if list(first.scorer.traits) != list(member.scorer.traits):
        raise InputError(f"{runs[0].folder} and {runs[1].folder} differ in their traits or scales.")
    if any(run.settings.get("protocol") == "cv" for run in runs):
        raise InputError("An ensemble is weighted on dev essays, and protocol=cv sets none aside.")
    if first.run.split == "cross_prompt":
        raise InputError(
            "An ensemble is weighted on its prompt's dev essays; cross_prompt has none."
        )
    # The first release, whose scorers kept no predictions, counted words only by their spaces.
    count_alike = (first.scorer.predictions is None) == (member.scorer.predictions is None)
    columns = (*_SAME_ESSAYS, "words") if count_alike else _SAME_ESSAYS
    ours, theirs = (
        [[str(getattr(row, c)) for c in columns] for row in m.rows] for m in (first, member)
    )
    if ours != theirs:
        raise _differing(*runs, "they have other dev or test essays for the same prompt")


def _differing(first: Run, second: Run, cause: str) -> InputError:
    return InputError(f"The splits of {first.folder} and {second.folder} differ: {cause}.")
