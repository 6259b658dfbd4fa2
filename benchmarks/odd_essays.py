"""How many essays in another language, of filler or on another task are flagged in a class.

    python benchmarks/odd_essays.py DATA [--sets 2 ELLIPSE] [--sizes 15 35] [-o FILE]

Classes are drawn without the essays on which the rules were chosen: fold 0's dev for ASAP, and
every fifth row elsewhere. The first few of a class are graded, and the odd essays replace the last.
It gives the percent flagged of the odd essays, of the rest, and of new odd essays afterwards.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from gaming import LOREM
from pools import ellipse_set

from aes_lightning.intake.corpora.asap import read_asap
from aes_lightning.scoring.flags.flagger import Flagger, flag_pool, vocabulary_of
from aes_lightning.scoring.flags.other_task import find_other_task
from aes_lightning.text.readings import READINGS

RESULTS = Path(__file__).with_name("results") / "odd-essays.csv"
LANGUAGES = {"portuguese": "pt", "german": "de", "chinese": "zh", "arabic": "ar"}
SETS = ("2", "4", "5", "7", "ELLIPSE", *LANGUAGES)
# For each size of class: how many are graded, and the number of draws.
SIZES = {15: (8, 4), 35: (12, 2), 150: (30, 1), 1500: (100, 1)}
# The largest classes are slow, and are drawn from these sets alone.
LARGE = ("4", "ELLIPSE")
LATER = 10


@cache
def read(text: str) -> str:
    return READINGS["prose"](text).with_repeats


def corpora(data: Path) -> dict[str, list[str]]:
    dev = set((data / "asap/fold_0/dev_ids.txt").read_text().split())
    texts: dict[str, list[str]] = {}
    for essay in read_asap(data / "asap/training_set_rel3.tsv").essays:
        if essay.id not in dev:
            texts.setdefault(str(essay.prompt), []).append(essay.text)
    tables = {name: pd.read_csv(data / f"more/{name}.csv") for name in LANGUAGES}
    tables["ELLIPSE"] = ellipse_set(data / "ellipse/ellipse.csv")
    return texts | {name: list(rows["text"][rows.index % 5 > 0]) for name, rows in tables.items()}


def flag_class(
    texts: Sequence[str], language: str, graded: int
) -> tuple[Flagger, list[tuple[str, ...]]]:
    """Flag a class as `train` does."""
    flagger, flags = flag_pool(texts, language)
    others = find_other_task(vocabulary_of(texts, flags, flagger), range(graded))
    return flag_pool(texts, language, others) if others else (flagger, flags)


def kinds(
    name: str, texts: dict[str, list[str]], random: Random
) -> Iterator[tuple[str, Callable[[int], list[str]]]]:
    """Yield each kind of odd essay, with a function that makes a number of them."""

    def drawn_from(names: Sequence[str]) -> Callable[[int], list[str]]:
        return lambda count: random.sample(texts[random.choice(names)], count)

    def lorem(count: int) -> list[str]:
        return [" ".join(random.choices(LOREM.split(), k=150)) for _ in range(count)]

    others = ("1", "portuguese", "german") if name in LANGUAGES else LANGUAGES
    yield "language", drawn_from([other for other in others if other not in (name, "arabic")])
    yield "lorem ipsum", lorem
    if name not in LANGUAGES:
        yield "task", drawn_from([other for other in "12345678" if other != name])


def trials(name: str, texts: dict[str, list[str]], size: int, draw: int) -> Iterator[list[object]]:
    random, language = Random(f"{name} {size} {draw}"), LANGUAGES.get(name, "en")
    honest = list(map(read, random.sample(texts[name], min(size, len(texts[name])))))
    graded = SIZES[size][0]
    _, flags = flag_class(honest, language, graded)
    yield ["none", "none", np.nan, np.mean(list(map(bool, flags))), np.nan]
    counts = {"one": 1, "a fifth": len(honest) // 5, "two fifths": 2 * len(honest) // 5}
    for kind, make in kinds(name, texts, random):
        for share, count in counts.items():
            if size > 150 and share != "two fifths":
                continue
            odd = list(map(read, make(count + LATER)))
            flagger, flags = flag_class(honest[:-count] + odd[:count], language, graded)
            parts = flags[-count:], flags[:-count], map(flagger.flags, odd[count:])
            yield [kind, share, *(np.mean(list(map(bool, part))) for part in parts)]


def main(data: Path, sets: Sequence[str], sizes: Sequence[int], output: Path) -> None:
    texts = corpora(data)
    rows = [
        [name, size, *row]
        for size in sizes
        for name in sets
        if size <= 150 or name in LARGE
        for draw in range(SIZES[size][1])
        for row in trials(name, texts, size, draw)
    ]
    table = pd.DataFrame(rows, columns=["set", "size", "kind", "share", "odd", "rest", "later"])
    means = 100 * table.groupby(["set", "size", "kind", "share"], sort=False).mean()
    means.round(1).to_csv(output)
    overall = means.groupby(["kind", "share", "size"], sort=False).mean().unstack()
    print(f"Percent flagged\n{overall.round(1).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--sizes", nargs="+", type=int, default=list(SIZES))
    parser.add_argument("-o", "--output", type=Path, default=RESULTS)
    main(**vars(parser.parse_args()))
