"""How long `aes_lightning.fit` takes after more grading, and on many graded essays.

    python benchmarks/refitting.py DATA [--cache-dir DIR]

The first is `hybrid` on 1,000 ELLIPSE essays, with 190 graded and then 200. The second is `ridge`
with no cache, on 1,300 and 13,000 essays: ASAP's, each score as a tenth of its set's scale, and
then ELLIPSE's. Each size runs in a process of its own, for its peak memory.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
from pools import asap_sets, ellipse_set, pool_from

import aes_lightning


def timed(essays: pd.DataFrame, **options: Any) -> str:
    started, used = time.perf_counter(), time.process_time()
    aes_lightning.fit(essays["text"], essays["score"], **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    seconds, cpu = time.perf_counter() - started, time.process_time() - used
    return f"{seconds:.2f} s, {cpu:.2f} s of CPU, {peak:.1f} GB"


def after_warming_up(essays: pd.DataFrame) -> str:
    timed(essays[:30])
    return timed(essays)


def in_tenths(essays: pd.DataFrame) -> pd.DataFrame:
    above = essays["score"] - essays["score"].min()
    return essays.assign(score=(10 * above / above.max()).round())[["text", "score"]]


def main(data: Path, cache_dir: Path) -> None:
    ellipse = ellipse_set(data / "ellipse/ellipse.csv")
    pool = pool_from(ellipse, 1000)
    for graded in (190, 200, 200, 200):
        some = pool.assign(score=pool["score"].where(pool.index < graded))
        print(f"{graded} graded of 1,000: {timed(some, model='hybrid', cache_dir=cache_dir)}")

    sets = [*asap_sets(data / "asap/training_set_rel3.tsv").values(), ellipse]
    essays = pd.concat(map(in_tenths, sets))[:13_000]
    for size in (1300, 13_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(f"{size:,}: {process.submit(after_warming_up, pool_from(essays, size)).result()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    main(**vars(parser.parse_args()))
