"""A run's folder: whose it is, whether it is finished, and that only one process trains in it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from aes_lightning.errors import InputError
from aes_lightning.runs.description import RunDescription, read_description, write_description
from aes_lightning.runs.names import (
    CHECKPOINT,
    CONFIG,
    CURVES,
    LEFT_OUT,
    METRICS,
    PREDICTIONS,
    RUN_FILE,
    SCORER,
    SCORES,
    TO_GRADE,
)

log = logging.getLogger(__name__)

_OURS = (CONFIG, CHECKPOINT, PREDICTIONS, METRICS, CURVES, LEFT_OUT, SCORES, TO_GRADE, SCORER)


def is_finished(folder: Path, run: RunDescription) -> bool:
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


def begin(folder: Path, run: RunDescription) -> None:
    """Record `run` as the owner of a locked folder, and say whether it starts or resumes."""
    earlier = _earlier_run(folder, run)
    if earlier is not None:
        # Half-written files, from a kill in the middle of a write.
        for scratch in [*folder.glob(".*.partial"), *folder.glob("scorer/.*.partial")]:
            scratch.unlink()
    if earlier is None or not (folder / CHECKPOINT).exists():
        (folder / LEFT_OUT).unlink(missing_ok=True)
        log.info(f"Starting {folder}" + (" again: it has no checkpoint." if earlier else "."))
        write_description(folder, run)
        return
    log.info(f"Resuming {folder} from its last whole epoch.")
    note_code(folder, run)


def note_code(folder: Path, run: RunDescription) -> None:
    """Record that this code goes on with a run that has begun."""
    earlier = read_description(folder)
    if not (folder / CHECKPOINT).exists():
        write_description(folder, run)
    elif _warn_of_other_code(folder, earlier, run):
        earlier_code = [*earlier.earlier_code, earlier.code]
        write_description(folder, run.model_copy(update={"earlier_code": earlier_code}))


def _earlier_run(folder: Path, run: RunDescription) -> RunDescription | None:
    advice = "Name another folder, or empty this one."
    if not (folder / RUN_FILE).exists():
        if taken := [name for name in _OURS if (folder / name).exists()]:
            raise InputError(f"{folder} has a {taken[0]} that no run of ours wrote. {advice}")
        return None
    try:
        earlier = read_description(folder)
    except InputError:
        raise InputError(f"{folder / RUN_FILE} does not describe a run. {advice}") from None
    if earlier.id != run.id:
        # A run that stopped before any result, as for want of a model, has nothing to lose.
        if not any((folder / name).exists() for name in (CHECKPOINT, METRICS, PREDICTIONS, SCORER)):
            return None
        keys = ("model", "prompts", "fold", "seed", "data")
        cause = next((k for k in keys if getattr(earlier, k) != getattr(run, k)), "settings")
        raise InputError(f"{folder} holds another run, which differs in its {cause}. {advice}")
    return earlier


def _warn_of_other_code(folder: Path, earlier: RunDescription, run: RunDescription) -> bool:
    if earlier.code.source == run.code.source:
        return False
    then, now = (" ".join(filter(None, dict(own.code).values())) for own in (earlier, run))
    log.warning(
        f"{folder} was made by other code ({then}; this is {now}). Delete it to train it afresh."
    )
    return True
