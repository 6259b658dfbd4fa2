"""The runs to combine, grouped by their prompts and checked to share their splits."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aes_lightning.data.cells import name_key
from aes_lightning.data.essays import PREDICTION_COLUMNS
from aes_lightning.errors import InputError
from aes_lightning.evaluation.own_csv import as_number, as_text, read_columns
from aes_lightning.evaluation.runs import Run, read_run
from aes_lightning.scoring.saved import load_scorer
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.training.folder import PREDICTIONS, RUN_FILE

Row = dict[str, str]
_SAME_ESSAYS = ("id", "prompt", "split", "trait", "human", "words")


@dataclass(frozen=True, eq=False)
class Member:
    run: Run
    scorer: Scorer
    rows: list[Row]
    """Of `predictions.csv`: each essay's traits in turn."""

    def column(self, name: str) -> NDArray[np.float64]:
        """`[essays, traits]`, with NaN for an empty cell."""
        path = self.run.folder / PREDICTIONS
        cells = [as_number(row[name], name, path, n) for n, row in enumerate(self.rows, start=2)]
        return np.array(cells).reshape(-1, len(self.scorer.traits))

    @property
    def in_dev(self) -> NDArray[np.bool_]:
        return np.array([row["split"] == "dev" for row in self.rows[:: len(self.scorer.traits)]])


def read_members(folders: Sequence[Path]) -> list[list[Member]]:
    """One group for each prompt, or for each list of prompts that were trained together."""
    if len(folders) < 2:
        raise InputError("combine needs two or more run folders.")
    members = [_read_member(folder) for folder in folders]
    groups: dict[frozenset[str], list[Member]] = defaultdict(list)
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


def read_predictions(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        columns = list(dict.fromkeys([*PREDICTION_COLUMNS, *next(csv.reader(file), [])]))
    names = list(map(as_text, columns))
    rows = (map(as_text, cells) for _, cells in read_columns(path, columns))
    return [dict(zip(names, cells, strict=True)) for cells in rows]


def _read_member(folder: Path) -> Member:
    if folder.name == "scorer" and not (folder / RUN_FILE).exists():
        folder = folder.parent
    if not (folder / RUN_FILE).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {RUN_FILE}.")
    if not (run := read_run(folder)).finished:
        raise InputError(f"The run in {folder} has not finished.")
    scorer, rows = load_scorer(folder), read_predictions(folder / PREDICTIONS)
    if not isinstance(scorer, Scorer):
        raise InputError(f"{folder} is combined by prompt already. Name its members instead.")
    traits = [trait.name for trait in scorer.traits]
    tests = sum(row["split"] == "test" for row in rows) / len(traits)
    in_turn = [row["trait"] for row in rows] == traits * (len(rows) // len(traits))
    if not in_turn or (run.scores_test and run.test_essays not in (None, tests)):
        raise InputError(f"{folder / PREDICTIONS} has lost rows, or their order, since its run.")
    return Member(run, scorer, rows)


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
    rater2 = run.settings.get("dataset", {}).get("rater2")
    own = {key: run.settings.get(key) for key in ("coverage", "train_fraction")}
    return own | {"dataset": run.dataset, "dataset.rater2": rater2}


def _check_same_essays(first: Member, member: Member) -> None:
    """With another split, one member's training essays would be among another's dev and test."""
    runs = first.run, member.run
    if first.run.id == member.run.id:
        raise InputError(f"{first.run.folder} and {member.run.folder} are the same run.")
    if list(first.scorer.traits) != list(member.scorer.traits):
        raise InputError(f"{runs[0].folder} and {runs[1].folder} differ in their traits or scales.")
    if first.run.split == "cross_prompt":
        raise InputError(
            "An ensemble is weighted on its prompt's dev essays; cross_prompt has none."
        )
    ours, theirs = ([[row[c] for c in _SAME_ESSAYS] for row in m.rows] for m in (first, member))
    if ours != theirs:
        raise _differing(*runs, "they have other dev or test essays for the same prompt")


def _differing(first: Run, second: Run, cause: str) -> InputError:
    return InputError(f"The splits of {first.folder} and {second.folder} differ: {cause}.")
