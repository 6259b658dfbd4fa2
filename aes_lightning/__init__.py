"""Automated essay scoring on PyTorch Lightning and Hydra."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from aes_lightning.errors import InputError

if TYPE_CHECKING:
    from aes_lightning.evaluation.table.tables import Tables
    from aes_lightning.scoring.by_prompt import AnyScorer

__all__ = ["InputError", "fit", "load", "table"]


def fit(
    essays: Any,
    scores: Any,
    *,
    model: str = "ridge",
    prompts: Any = None,
    students: Any = None,
    splits: Any = None,
    labels: Sequence[str] | None = None,
    rubric: str | PathLike[str] | None = None,
    task: Any = None,
    sources: Any = None,
    model_answers: Any = None,
    protocol: str = "cv",
    prior: str | PathLike[str] | None = "auto",
    language: str | None = None,
    seed: int = 0,
    cache_dir: str | PathLike[str] | None = None,
    overrides: Sequence[str] = (),
    encoder: Any = None,
    head: Any = None,
    losses: Mapping[str, Any] | None = None,
    reward: Callable[..., Any] | None = None,
    optimizer: Callable[..., Any] | None = None,
    scheduler: Callable[..., Any] | None = None,
    callbacks: Sequence[Any] = (),
    logger: Any = None,
) -> AnyScorer:
    """Train a scorer on graded essays.

    Lists, arrays and pandas objects all work, and are paired by position. No file is written
    unless `cache_dir` is given.

    Parameters
    ----------
    essays
        The texts. A missing value is an empty essay, which is left out with a warning.
    scores
        A number or a label for each essay. One that is missing marks an ungraded essay, whose
        text still shows what is usual. For several traits, a DataFrame, a dict of columns or a
        two-dimensional array, with the main score first.
    model
        A preset: `"ridge"`, `"hybrid"`, `"rl_dilated"`, or any other in `conf/model/`.
    prompts
        Each essay's prompt. QWK is their mean. Under `"cv"`, they must share a scale.
    students
        Each essay's writer. One student's essays are held out together.
    splits
        `"train"`, `"dev"` or `"test"` for each essay, or `"test_NAME"` for a further test set. It
        makes the protocol `"holdout"`.
    labels
        The grades from the lowest to the highest, where they are words. Letters and CEFR levels
        are known without it.
    rubric
        A rubric's file, which gives the traits with their scales, levels and weights. `scores` then
        has a column for each criterion, by its name or else in its order, and needs no total.
    task, sources
        What the students were asked, and what they read: a text or a file, and for `sources` also a
        list of those. What an essay copies from them earns nothing.
    model_answers
        A text, with a line for each model answer or marking point. With `prompts`, one for each
        essay or a dict by prompt, as `task` may then be too. Each prompt gets a scorer on its own
        scale, and one that cannot be learned is named in `causes`.
    protocol
        `"cv"` learns from every graded essay, from 5 up, and gets its held-out predictions by
        cross-validation. Under 10, its scores are only drafts. `"holdout"` trains on 60%, tunes on
        20% and tests on 20%, as a neural model always does.
    prior
        Where a `"cv"` fit starts: `"auto"`, from weights that were fitted on ASAP, if the essays
        are English; `"none"`; or the folder of an earlier scorer.
    language
        The essays' ISO 639 code, such as `"de"` or `"zh"`. By default it is detected.
    seed
        For the folds, and for a neural model's random numbers.
    cache_dir
        A folder for slow work that a later fit can use again, such as a pretrained model's vectors.
    overrides
        Further settings as the command line takes them, such as `["trainer.max_epochs=5"]` or
        `["dataset.scale.low=1", "dataset.scale.high=6"]`.
    encoder, head
        A subclass of `Encoder` or `Head` in place of the preset's, or that and a dict of settings.
    losses
        Further losses by name: each a function of `(output, batch)`, or that and its weight.
    reward
        For the RL phase in place of QWK, a function of packs' `(human, given)` scores.
    optimizer, scheduler
        What makes one from the weights or the optimiser, such as `torch.optim.AdamW` or a
        `functools.partial`. The schedule is stepped with the optimiser.
    callbacks, logger
        Lightning's, for a neural preset. `logger` is one or a list.

    Returns
    -------
    Scorer
        It has `score` and `save`, and its held-out predictions in `held_out`, where an essay's
        `id` is its place in the input, from 1.

    Raises
    ------
    InputError
        For a mistake in the essays, the scores or the settings.

    Examples
    --------
    >>> scorer = fit(frame["essay"], frame["overall"])
    >>> [result] = scorer.score(["We need a park."])
    >>> result.low <= result.score <= result.high
    True
    """
    # Imported here so that the metrics and the command line's help start without torch.
    from aes_lightning.training.ways_in import fit_in_memory

    arguments: dict[str, object] = {
        "model": model,
        "protocol": protocol,
        "prior": prior or "none",
        "seed": seed,
    }
    parts = {"encoder": encoder, "head": head, "losses": losses, "reward": reward}
    parts |= {"optimizer": optimizer, "scheduler": scheduler}
    parts |= {"callbacks": callbacks, "logger": logger}
    columns = essays, scores, prompts, students, splits
    asked = {"task": task, "sources": sources, "model_answers": model_answers}
    arguments["language"] = language
    return fit_in_memory(columns, labels, rubric, asked, arguments, cache_dir, overrides, parts)


def load(path: str | PathLike[str], *, device: str = "auto") -> AnyScorer:
    """Open a saved scorer.

    Parameters
    ----------
    path
        A run folder, its `scorer/`, or a folder that `scorer.save` wrote.
    device
        Where its model runs: `"cpu"`, `"gpu"`, or `"auto"` for a CUDA GPU if there is one and the
        model is neural or frozen in fp32. A frozen model in int8 always runs on the CPU.

    Returns
    -------
    Scorer
        It has `score`, `save`, `held_out` and `needs_prompt`.

    Raises
    ------
    InputError
        If the scorer is missing or damaged, or needs a package that is not installed.

    Examples
    --------
    >>> scorer.save("my-scorer")
    >>> load("my-scorer").score(["We need a park."]) == scorer.score(["We need a park."])
    True
    """
    from aes_lightning.files import expand_home
    from aes_lightning.scoring.loading import load_scorer, read_on

    scorer = load_scorer(expand_home(path))
    read_on(scorer, device)
    return scorer


def table(
    *paths: str | PathLike[str],
    labels: Mapping[str, str] | None = None,
    compare: tuple[str, str] | None = None,
    against: str | None = None,
    fisher: bool = False,
    spread: str = "runs",
) -> Tables:
    """Tabulate the test QWK of finished runs, as the verb `table` does.

    Parameters
    ----------
    *paths
        Folders to search for runs, or files of records.
    labels
        What to call rows, by their names.
    compare, against, fisher, spread
        As the verb's options.

    Returns
    -------
    Tables
        It prints as Markdown, shows in a notebook, and has `to_latex` and `to_frame`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("records.csv").write_text(
    ...     "dataset,split,model,variant,prompt,trait,fold,seed,qwk,commit\\n"
    ...     "mine,folds,ridge,,1,overall,0,0,0.7,abc"
    ... )
    >>> table("records.csv", labels={"ridge": "Ours"}).to_frame()["model"][0]
    'Ours'
    """
    import logging

    from aes_lightning.evaluation.table.records import find_inputs
    from aes_lightning.evaluation.table.tables import Tables, read_rows
    from aes_lightning.files import expand_home

    rows, remarks = read_rows(find_inputs([*map(expand_home, paths)]), ", ".join(map(str, paths)))
    for remark in remarks:
        logging.getLogger(__name__).warning(remark)
    return Tables(rows, labels or {}, compare, against, fisher, spread)
