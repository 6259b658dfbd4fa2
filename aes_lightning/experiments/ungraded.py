"""What a run leaves for the essays that had no grade: their scores, and an order to grade them."""

from pathlib import Path

from aes_lightning.experiments.run_folder import SCORES, TO_GRADE
from aes_lightning.files import fingerprint
from aes_lightning.io.writing import write_table
from aes_lightning.scoring.marking import Marker
from aes_lightning.training.fitted import Fitted
from aes_lightning.training.task import Task


def write_ungraded(folder: Path, fitted: Fitted, task: Task, seed: int) -> None:
    marker, scored = Marker(fitted.scorer), list(zip(task.ungraded, fitted.ungraded, strict=True))
    rows = [marker.row(essay, result) for essay, result in scored]
    write_table(folder / SCORES, marker.columns, rows, for_excel=True)

    # Only a random order keeps the graded essays a fair sample. By a hash of each essay, it stays
    # the same as others are graded or added.
    written = [essay for essay, result in scored if result.score is not None]
    order = sorted(written, key=lambda essay: fingerprint([seed, essay.id, essay.text]))
    write_table(folder / TO_GRADE, ["id"], ([essay.id] for essay in order), for_excel=True)
