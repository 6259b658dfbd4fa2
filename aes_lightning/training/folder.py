"""A run's folder: whose it is, whether it is finished, and that only one process trains in it."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from aes_lightning.errors import InputError
from aes_lightning.files import write_json

log = logging.getLogger(__name__)

RUN_FILE = "run.json"
CONFIG = "config.yaml"
CHECKPOINT = "last.ckpt"
PREDICTIONS = "predictions.csv"
PRETRAINED = "pretrained-predictions.csv"
LENGTH = "length-predictions.csv"
# A run over several prompts has these baselines too.
NO_TEXT_PREDICTIONS = "no-text-predictions.csv"
LENGTH_BY_PROMPT = "length-by-prompt-predictions.csv"
CURVES = "curves.csv"
PROJECTION = "pca.csv"
# Written last: it is what says that a run is finished.
METRICS = "metrics.json"
_OURS = (CONFIG, CHECKPOINT, PREDICTIONS, METRICS, CURVES, "left-out.csv", "scorer")


def is_finished(folder: Path, run: dict[str, Any]) -> bool:
    """Whether `run` has finished in `folder`. It is an error if the folder is another run's."""
    earlier = _earlier_run(folder, run)
    if earlier is None or not (folder / METRICS).exists():
        return False
    log.info(f"Skipping {folder}, which is finished.")
    _warn_of_other_code(folder, earlier, run)
    return True


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another process is training in {folder}.") from None
    with lock:
        yield


def begin(folder: Path, run: dict[str, Any]) -> None:
    """Record `run` as the owner of a locked folder, and say whether it starts or resumes."""
    earlier = _earlier_run(folder, run)
    if earlier is not None:
        # Half-written files, from a kill in the middle of a write.
        for scratch in [*folder.glob(".*.partial"), *folder.glob("scorer/.*.partial")]:
            scratch.unlink()
    if earlier is None or not (folder / CHECKPOINT).exists():
        log.info(f"Starting {folder}" + (" again: it has no checkpoint." if earlier else "."))
        write_json(folder / RUN_FILE, run)
        return
    log.info(f"Resuming {folder} from its last whole epoch.")
    if _warn_of_other_code(folder, earlier, run):
        run = run | {"earlier_code": [*earlier.get("earlier_code", []), earlier["code"]]}
        write_json(folder / RUN_FILE, run)


def _earlier_run(folder: Path, run: dict[str, Any]) -> dict[str, Any] | None:
    advice = "Name another folder, or empty this one."
    if not (folder / RUN_FILE).exists():
        if taken := [name for name in _OURS if (folder / name).exists()]:
            raise InputError(f"{folder} has a {taken[0]} that no run of ours wrote. {advice}")
        return None
    try:
        earlier = json.loads((folder / RUN_FILE).read_bytes())
        is_same = earlier["id"] == run["id"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / RUN_FILE} does not describe a run. {advice}") from None
    if not is_same:
        differing = [
            k for k in ("model", "prompts", "fold", "seed", "data") if earlier[k] != run[k]
        ]
        cause = f"its {differing[0]}" if differing else "its settings"
        raise InputError(f"{folder} holds another run, which differs in {cause}. {advice}")
    return earlier


def _warn_of_other_code(folder: Path, earlier: dict[str, Any], run: dict[str, Any]) -> bool:
    if earlier["code"]["source"] == run["code"]["source"]:
        return False
    then, now = (" ".join(filter(None, record["code"].values())) for record in (earlier, run))
    log.warning(
        f"{folder} was made by other code ({then}; this is {now}). Delete it to train it afresh."
    )
    return True
