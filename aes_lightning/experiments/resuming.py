"""Knowing a run again: its identity, whether its folder is finished or damaged, and its lock."""

import io
import logging
import os
import re
import subprocess
import zipfile
from collections import defaultdict
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from yaml import YAMLError

from aes_lightning.core.essay import ONLY_PROMPT
from aes_lightning.encoders import configs_named
from aes_lightning.encoders.ngrams import FEWEST_ESSAY_WORDS, median_words
from aes_lightning.errors import DamageError, InputError
from aes_lightning.experiments.run_folder import (
    BESIDE,
    CHECKPOINT,
    LEFT_OUT,
    METRICS,
    PREDICTIONS,
    RESULTS,
    RUN_FILES,
    SCORER,
    SCORES,
    TO_GRADE,
    Code,
    RunDescription,
    read_config,
    read_description,
    read_metrics,
    read_predictions,
    write_description,
)
from aes_lightning.files import check_replaceable, fingerprint
from aes_lightning.outputs import RUN_FILE, check_owner, recorded_files
from aes_lightning.scoring.saved import check_scorer
from aes_lightning.text.phrases import listed
from aes_lightning.training.questions import QuizTask
from aes_lightning.training.settings.identity import settings_in_run_id
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import Task

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]
# A fit goes by its own share of the essays, as it reads them, whose median may be a little lower.
_SURELY_ESSAY_WORDS = 1.25 * FEWEST_ESSAY_WORDS


def is_finished(folder: Path, run: RunDescription) -> bool:
    """Say whether `run` has finished in `folder`. It is an error if that is another run's."""
    earlier = _earlier_run(folder, run)
    if earlier is None or not (folder / METRICS).exists() or damage_to_results(folder):
        return False
    log.info(f"Skipping {folder}, which is finished.")
    _warn_of_other_code(folder, earlier, run)
    if run.label not in (None, earlier.label):
        write_description(folder, earlier.model_copy(update={"label": run.label}))
    return True


def begin(folder: Path, run: RunDescription) -> None:
    """Record `run` as the owner of a locked folder, and say whether it starts or resumes."""
    earlier = _earlier_run(folder, run)
    for name in (*RESULTS, LEFT_OUT):
        check_replaceable(folder / name)
    if earlier is not None:
        _clear_damage(folder)
    if earlier is None or not (folder / CHECKPOINT).exists():
        (folder / LEFT_OUT).unlink(missing_ok=True)
        log.info(f"Starting {folder}" + (" again: it has no checkpoint." if earlier else "."))
        write_description(folder, run)
        return
    log.info(f"Resuming {folder} from its last whole epoch.")
    note_code(folder, run)


def _clear_damage(folder: Path) -> None:
    if (folder / METRICS).exists():
        log.warning(f"{damage_to_results(folder)} The run's results are made again.")
        (folder / METRICS).unlink()
    if (checkpoint := folder / CHECKPOINT).exists() and not is_whole_checkpoint(checkpoint):
        log.warning(f"{checkpoint} is damaged, so the run cannot go on from it.")
        checkpoint.unlink()
    # Half-written files, from a kill in the middle of a write.
    for scratch in [*folder.glob(".*.partial"), *folder.glob("scorer/.*.partial")]:
        if scratch.is_file():
            scratch.unlink()


def drop_checkpoint(folder: Path) -> None:
    """Delete a finished run's checkpoint, unless the command that trained it said to keep it."""
    if (folder / CHECKPOINT).exists():
        # In a folder that is read-only or has lost its config, the results are still good.
        with suppress(OSError, YAMLError, LookupError, TypeError, ValueError):
            if not read_config(folder)["trainer"]["keep_checkpoint"]:
                (folder / CHECKPOINT).unlink()


def note_code(folder: Path, run: RunDescription) -> None:
    """Record that this code goes on with a run that has begun."""
    earlier = read_description(folder)
    if not (folder / CHECKPOINT).exists():
        write_description(folder, run)
    elif _warn_of_other_code(folder, earlier, run):
        earlier_code = [*earlier.earlier_code, earlier.code]
        write_description(folder, run.model_copy(update={"earlier_code": earlier_code}))
    elif run.label not in (None, earlier.label):
        write_description(folder, earlier.model_copy(update={"label": run.label}))


def _earlier_run(folder: Path, run: RunDescription) -> RunDescription | None:
    advice = "Name another folder, or empty this one."
    check_owner(folder, "train")
    has_begun = (folder / RUN_FILE).exists()
    has_results = any((folder / name).exists() for name in (METRICS, PREDICTIONS, SCORER))
    unwritten = RUN_FILES if not has_begun else () if has_results else RESULTS
    # Before there were grades to learn from, `train` may have listed the essays to grade.
    ours = recorded_files(folder)
    if taken := [n for n in unwritten if n not in ours and os.path.lexists(folder / n)]:
        raise InputError(f"{folder} has a {taken[0]} that no run of ours wrote. {advice}")
    if not has_begun:
        return None
    try:
        earlier = read_description(folder)
    except InputError:
        raise InputError(f"{folder / RUN_FILE} does not describe a run. {advice}") from None
    if earlier.id != run.id:
        # A run that stopped before any result, as for want of a model, has nothing to lose.
        if not (has_results or (folder / CHECKPOINT).exists()):
            return None
        keys = ("model", "prompts", "fold", "seed", "data")
        cause = next((k for k in keys if getattr(earlier, k) != getattr(run, k)), "settings")
        if cause == "settings" and earlier.settings | {"code": 0} == run.settings | {"code": 0}:
            cause = "parts' code"
        raise InputError(f"{folder} holds another run, which differs in its {cause}. {advice}")
    return earlier


def _warn_of_other_code(folder: Path, earlier: RunDescription, run: RunDescription) -> bool:
    if earlier.code.source == run.code.source:
        return False
    then, now = (" ".join(filter(None, dict(r.code).values())) for r in (earlier, run))
    log.warning(
        f"{folder} was made by other code ({then}; this is {now}). Delete it to train it afresh."
    )
    return True


def damage_to_results(folder: Path) -> str | None:
    """Say what is wrong with a finished run's files, if anything."""
    try:
        metrics = read_metrics(folder)
        check_scorer(folder / SCORER)
    except DamageError as error:
        return str(error)
    try:
        for name in [PREDICTIONS, *(name for key, name in BESIDE.items() if key in metrics)]:
            read_predictions(folder / name)
    except InputError as error:
        return str(error)
    questions = metrics.get("questions", {})
    if lacking := [name for name in questions if questions[name].get("lacks_download")]:
        return f"A model could not be fetched for {listed(lacking)}."
    promised = (SCORES, TO_GRADE) if metrics.get("essays", {}).get("ungraded") else ()
    absent = [name for name in promised if not (folder / name).exists()]
    return f"{folder / absent[0]} is missing." if absent else None


def is_whole_checkpoint(path: Path) -> bool:
    """Test the checksums of a checkpoint's archive, which torch does not look at."""
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return archive.testzip() is None
    except Exception:  # zipfile has an error of another kind for each field of a header.
        return False


def describe_run(settings: Settings, task: Task) -> RunDescription:
    method = settings_in_run_id(settings)
    if isinstance(task, QuizTask):
        method["by_prompt"] = True
    for ngrams in configs_named("ngrams", method["encoder"]):
        # It is named only where it changes the method, so that runs on essays keep their ids.
        if ngrams.pop("presence", True) and _may_have_short_answers(task):
            ngrams["presence"] = True
    row = fingerprint([method, task.data_hash])
    identity = [row, task.prompts, settings.fold, settings.seed]
    # Not a part of the row, as one prompt's traits may add up and another's not.
    if any(trait.weight for prompt in task.prompts for trait in task.rubric.traits_of(prompt)):
        identity.append("summed")
    return RunDescription(
        id=fingerprint(identity),
        row=row,
        data=task.data_hash,
        dataset=settings.dataset.label,
        split=settings.split,
        model=settings.model,
        variant=settings.variant,
        label=settings.label,
        pretrained_model=settings.pretrained_model,
        prompts=task.prompts,
        fold=settings.fold,
        seed=settings.seed,
        settings=method,
        code=code_version(),
    )


def _may_have_short_answers(task: Task) -> bool:
    """Say so of any prompt in the file, since the runs on all its prompts make one row."""
    texts = defaultdict(list)
    for essays in (*task.whole_split.parts.values(), task.ungraded):
        for essay in essays:
            texts[essay.prompt].append(essay.text)
    return any(median_words(of_prompt) < _SURELY_ESSAY_WORDS for of_prompt in texts.values())


def folder_name(run: RunDescription) -> str:
    """Name a run's folder, as in `asap-rl_dilated-prompt3-fold0-seed0-1a2b3c4d`."""
    prompts = re.sub(r"[^\w+]+", "_", "+".join(run.prompts))[:30]
    # A question's name may be its text, and W&B is told the folder's name.
    prompt = "" if prompts == ONLY_PROMPT or run.settings.get("by_prompt") else f"-prompt{prompts}"
    place = f"{prompt}-fold{run.fold}-seed{run.seed}"
    return f"{run.dataset.replace(' ', '-')}-{run.model}{place}-{run.id[:8]}"


@cache
def code_version() -> Code:
    """Give the release, a hash of the source, and the commit if the source is a git checkout."""
    sources = [path.read_text(encoding="utf-8") for path in sorted(_PACKAGE.rglob("*.py"))]
    commit = ""
    if (_PACKAGE.parent / ".git").exists():
        describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            commit = subprocess.check_output(describe, cwd=_PACKAGE, text=True).strip()
    return Code(version=version("aes_lightning"), source=fingerprint(sources), commit=commit)
