"""The detector's share of the CPU time that `hybrid` takes to score essays.

OMP_NUM_THREADS=1 python benchmarks/detector_speed.py ELLIPSE_FILE [--cache-dir DIR]
"""

import argparse
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pools import ellipse_set, pool_from

import aes_lightning
from aes_lightning.encoders.pretrained.detector import ErrorDetector

_GRADED, _SCORED = 15, 30


def main(ellipse: Path, cache: Path) -> None:
    pool = pool_from(ellipse_set(ellipse), _GRADED + _SCORED)
    graded, texts = pool[:_GRADED], list(pool["text"][_GRADED:])
    scorer = aes_lightning.fit(graded["text"], graded["score"], model="hybrid", cache_dir=cache)
    scorer.score(["This loads the model."])
    spent, chances = [], ErrorDetector.chances

    def timed(*arguments: Any) -> Any:
        # This thread's time, since the frozen model runs in another meanwhile.
        started = time.thread_time()
        found = chances(*arguments)
        spent.append(time.thread_time() - started)
        return found

    with patch.object(ErrorDetector, "chances", timed):
        started = time.process_time()
        scorer.score(texts)
        whole = time.process_time() - started
    print(
        f"An essay takes {1000 * whole / len(texts):.0f} ms, of which the detector has "
        f"{1000 * sum(spent) / len(texts):.1f}. It adds {sum(spent) / (whole - sum(spent)):.1%}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("ellipse", type=Path)
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    chosen = parser.parse_args()
    main(chosen.ellipse, chosen.cache_dir)
