"""Whether what a run left in its folder is still whole."""

import io
import zipfile
from pathlib import Path

from aes_lightning.errors import DamageError, InputError
from aes_lightning.runs.metrics import read_metrics
from aes_lightning.runs.names import BESIDE, PREDICTIONS, SCORER, SCORES, TO_GRADE
from aes_lightning.runs.predictions import read_predictions
from aes_lightning.scoring.saved import check_scorer


def damage_to_results(folder: Path) -> str | None:
    """What is wrong with a finished run's files, if anything."""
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
    promised = (SCORES, TO_GRADE) if metrics.get("essays", {}).get("ungraded") else ()
    absent = [name for name in promised if not (folder / name).exists()]
    return f"{folder / absent[0]} is missing." if absent else None


def is_whole_checkpoint(path: Path) -> bool:
    """It is an archive with checksums, which torch does not look at."""
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return archive.testzip() is None
    except Exception:  # zipfile has an error of another kind for each field of a header.
        return False
