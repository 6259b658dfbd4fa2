"""The time and memory that a ZIP of Word and PDF files takes to read.

python benchmarks/archives.py [FOLDER]    # its DOCX and PDF files are repeated, half and half
"""

import resource
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path

from aes_lightning.errors import Notes
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.reader import read_essays

SAMPLES = Path(__file__).parents[1] / "tests/inputs/exports"
COUNTS = (1_000, 10_000)


def write_download(path: Path, samples: Path, count: int) -> None:
    """Write a ZIP whose files are named as Moodle names them."""
    kinds = cycle([cycle(sorted(samples.rglob(f"*.{kind}"))) for kind in ("docx", "pdf")])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(count):
            sample = next(next(kinds))
            archive.write(sample, f"Pupil {number}_{number}_assignsubmission_file/{sample.name}")


def read(path: Path) -> str:
    cpu, wall = time.process_time(), time.perf_counter()
    essays = read_essays([path], Columns(), Notes())
    cost = f"{time.process_time() - cpu:.1f} s of CPU, {time.perf_counter() - wall:.1f} s in all"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KB.
    unreadable = sum(essay.origin.is_unreadable for essay in essays)
    size = f"{len(essays):,} files, {path.stat().st_size / 1e6:,.0f} MB"
    return f"{size}, {unreadable} unreadable: {cost}, peak {peak:.0f} MB"


if __name__ == "__main__":
    # A fresh process for each ZIP, so that its peak memory is its own.
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for count in COUNTS:
            path = Path(scratch) / "download.zip"
            write_download(path, Path(sys.argv[1]) if sys.argv[1:] else SAMPLES, count)
            print(pool.submit(read, path).result(), flush=True)
