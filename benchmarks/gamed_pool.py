"""How many gamed essays are flagged when they are a tenth of the pool that sets the flags.

    python benchmarks/gamed_pool.py DATA [--dev] [--sets 2 ELLIPSE] [-o FILE]

Each trick, and a mixture of them, is played on 40 essays of a pool of 400. They are flagged within
that pool, and by the flags of the pool's other 360 essays alone. Flags depend on no model or grade.
"""

import argparse
from pathlib import Path
from random import Random

import fillers
import pandas as pd
from few_essays import pools, read
from gaming import with_filler

from aes_lightning.evaluation.probes import TRICKS
from aes_lightning.scoring.flags.flagger import flag_pool

RESULTS = Path(__file__).with_name("results") / "gamed-pool.csv"
GAMED = 40


def main(data: Path, dev: bool, sets: list[str] | None, output: Path) -> None:
    tricks = {name: [trick] for name, trick in TRICKS.items()} | {"mixed": [*TRICKS.values()]}
    paragraphs = fillers.DEV if dev else fillers.TEST
    tricks["filler"] = [with_filler(text) for text in paragraphs.values()]
    rows = []
    for corpus, name, pool in pools(data, dev):
        if corpus == "short answers":
            break
        if sets and not {corpus, name} & set(sets):
            continue
        honest = [read(text).with_repeats for text in pool["text"][GAMED:]]
        flagger, flags = flag_pool(honest)
        rows.append([corpus, name, "(honest)", *[sum(map(bool, flags)) / len(flags)] * 2])
        for trick, kinds in tricks.items():
            random, originals = Random(0), enumerate(pool["text"][:GAMED])
            gamed = [
                read(kinds[n % len(kinds)](text, random)).with_repeats for n, text in originals
            ]
            apart = sum(bool(flagger.flags(text)) for text in gamed) / GAMED
            within = sum(map(bool, flag_pool(gamed + honest)[1][:GAMED])) / GAMED
            rows.append([corpus, name, trick, apart, within])
    table = pd.DataFrame(rows, columns=["corpus", "set", "trick", "apart", "within"])
    if not dev:
        table.round(3).to_csv(output, index=False)
    means = table.groupby(["corpus", "trick"], sort=False)[["apart", "within"]].mean()
    print(f"Percent flagged\n{(100 * means).round(1).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("-o", "--output", type=Path, default=RESULTS)
    main(**vars(parser.parse_args()))
