"""A scorer whose raters gave letters, made once for all the tests that need one."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import aes_lightning
from tests.running import sample_rows

LETTER_OF = dict(zip("123456", "FEDCBA", strict=True))
HEADING = "Jane Doe\nMr. Smith\nEnglish 10\n6 October 2025\n\n"
_FOLDER = TemporaryDirectory()


@cache
def lettered_scorer():
    """Save a scorer with `overall` in letters, `ideas` in levels, `conventions` in numbers."""
    rows = sample_rows()
    scores = {
        "overall": [LETTER_OF[row["overall"]] for row in rows],
        "ideas": [f"Level {row['ideas']}" for row in rows],
        "conventions": [row["conventions"] for row in rows],
    }
    scorer = aes_lightning.fit([row["essay"] for row in rows], scores, model="length")
    scorer.save(_FOLDER.name)
    return Path(_FOLDER.name)
