"""The time and memory that a file of GloVe's size takes to load, in each format.

python benchmarks/vector_loading.py    # writes about 2 GB to a temporary folder, and deletes it
"""

import gzip
import resource
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from aes_lightning.files import content_hash
from aes_lightning.training.embeddings.vector_file import read_vectors

ROWS, SIZE, VOCABULARY = 400_000, 300, 20_000
# Rows repeat too far apart for gzip to notice, and writing them takes seconds instead of minutes.
VECTORS = np.random.default_rng(0).normal(0, 0.4, (1009, SIZE)).round(5).astype("<f4")


def write_files(folder: Path) -> list[Path]:
    text, packed, binary = paths = [folder / name for name in ("v.txt", "v.txt.gz", "v.bin")]
    lines = [" ".join(map(str, vector)) for vector in VECTORS]
    with text.open("w") as file:
        file.writelines(f"w{row} {lines[row % len(lines)]}\n" for row in range(ROWS))
    with text.open("rb") as source, gzip.open(packed, "wb", compresslevel=1) as target:
        shutil.copyfileobj(source, target)
    with binary.open("wb") as raw:
        raw.write(b"%d %d\n" % (ROWS, SIZE))
        raw.writelines(b"w%d %s\n" % (r, VECTORS[r % len(lines)].tobytes()) for r in range(ROWS))
    return paths


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KB.


def load(path: Path) -> str:
    """Load a file as a run does: hash it for its identity, then read it."""
    wanted = {f"w{row}": row for row in range(0, ROWS, ROWS // VOCABULARY)}
    memory, cpu, wall = peak_mb(), time.process_time(), time.perf_counter()
    content_hash(path)
    found = read_vectors(path, wanted, SIZE)
    cost = f"{time.process_time() - cpu:.1f} s of CPU, {time.perf_counter() - wall:.1f} s in all"
    assert all(np.array_equal(found[w], VECTORS[row % len(VECTORS)]) for w, row in wanted.items())
    return f"{path.name}, {path.stat().st_size / 1e6:,.0f} MB: {cost}, {peak_mb() - memory:.0f} MB"


if __name__ == "__main__":
    # A fresh process for each file, so that its peak memory is its own.
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        print(*pool.map(load, write_files(Path(scratch))), sep="\n")
