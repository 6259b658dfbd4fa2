"""A run folder, finished or not, as tables, reports and figures see it."""

from pathlib import Path
from typing import Any

from aes_lightning.errors import InputError
from aes_lightning.runs.description import RunDescription, read_description
from aes_lightning.runs.metrics import read_metrics
from aes_lightning.runs.names import METRICS, RUN_FILE, SCORER
from aes_lightning.scale import ScoreScale


class Run(RunDescription):
    folder: Path
    finished: bool
    metrics: dict[str, Any]
    """Empty until it has finished."""

    @property
    def test_essays(self) -> int | None:
        return self.metrics.get("essays", {}).get("test")

    @property
    def scale(self) -> ScoreScale | None:
        """The main score's, where a finished run has one for all its prompts."""
        try:
            return ScoreScale(**next(iter(self.metrics.get("scales", {}).values())))
        except (StopIteration, TypeError):
            return None

    @property
    def sources(self) -> str:
        """The hashes of all the code that trained it: several, if other code resumed it."""
        return "+".join(code.source for code in (*self.earlier_code, self.code))

    @property
    def has_results(self) -> bool:
        """A run for a prompt with no graded essays finishes with none."""
        part = "test" if self.scores_test else "dev"
        return self.finished and self.metrics.get("essays", {}).get(part) != 0

    @property
    def scores_test(self) -> bool:
        return bool(self.settings.get("score_test", True))


def read_run(folder: Path) -> Run:
    finished = (folder / METRICS).exists()
    metrics = read_metrics(folder) if finished else {}
    return Run(**dict(read_description(folder)), folder=folder, finished=finished, metrics=metrics)


def finished_run(folder: Path) -> Run:
    """The run that a user named, by its folder or by its `scorer/`."""
    if folder.name == SCORER and not (folder / RUN_FILE).exists():
        folder = folder.parent
    if not (folder / RUN_FILE).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {RUN_FILE}. Name one run.")
    if not (run := read_run(folder)).finished:
        raise InputError(f"The run in {folder} has not finished. Its command resumes it.")
    return run
