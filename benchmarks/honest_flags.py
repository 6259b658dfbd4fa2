"""How many honest essays are flagged, in each language and in classes of each size.

    python benchmarks/honest_flags.py DATA [--sets german ...] [--sizes 30 200] [--dev] [-o FILE]

It flags a class as `train` does, and then as many further essays with that class's scorer. The
rules were chosen with `--dev`, on every third row, and the others are measured. Arabic and the
beginners have too few for that, and use all their rows both times.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import pandas as pd
from odd_essays import LANGUAGES, flag_class, read
from pools import asap_sets, ellipse_set

from aes_lightning.text.words import sentence_spans

RESULTS = Path(__file__).with_name("results") / "honest-flags.csv"
SIZES = (15, 30, 100, 200)
# For each set and size, and as many again for the scorer to flag later.
ESSAYS = 600
FEWEST_TO_PART = 600


def corpora(data: Path) -> Iterator[tuple[str, str, list[list[str]]]]:
    """Yield each set's name, its language, and its essays for each task."""
    more = {path.stem: pd.read_csv(path) for path in (data / "more").glob("*.csv")}
    ellipse, german = ellipse_set(data / "ellipse/ellipse.csv"), more["german"]
    asap = asap_sets(data / "asap/training_set_rel3.tsv").values()
    yield "ASAP", "en", [list(rows["text"]) for rows in asap]
    yield "ELLIPSE", "en", [list(ellipse["text"])]
    yield "ZAEBUC", "en", [list(more["zaebuc-english"]["text"])]
    for name, language in LANGUAGES.items():
        yield name, language, [list(more[name]["text"])]
    yield "german, A1 and A2", "de", [list(german["text"][german["score"] <= 2])]
    weakest = ellipse["text"][ellipse["score"] <= 2.5]
    yield "ELLIPSE to 2.5, 5 sentences", "en", [list(map(opening, weakest))]
    answers = more["short-answers"].groupby("prompt")
    yield "short answers", "en", [list(rows["text"]) for _, rows in answers]


def opening(text: str) -> str:
    return text[: sentence_spans(text)[:5][-1][1]]


def measure(tasks: Sequence[list[str]], language: str, size: int) -> dict[str, object]:
    random, counts = Random(size), Counter[str]()
    for draw in range(max(ESSAYS // size, len(tasks))):
        texts = tasks[draw % len(tasks)]
        texts = list(map(read, random.sample(texts, min(2 * size, len(texts)))))
        flagger, flags = flag_class(texts[:size], language, max(8, size // 4))
        for part, found in (("class", flags), ("later", list(map(flagger.flags, texts[size:])))):
            counts.update({part: len(found), f"{part} flagged": sum(map(bool, found))})
        counts.update(flag for found in flags for flag in found)
    shares = {
        part: round(100 * counts.pop(f"{part} flagged") / essays, 1) if essays else None
        for part in ("class", "later")
        for essays in [counts.pop(part)]
    }
    return {**shares, "flags": " ".join(f"{flag}:{n}" for flag, n in counts.most_common() if n)}


def main(data: Path, sets: Sequence[str], sizes: Sequence[int], dev: bool, output: Path) -> None:
    rows = []
    for name, language, tasks in corpora(data):
        if sum(map(len, tasks)) >= FEWEST_TO_PART:
            tasks = [[t for n, t in enumerate(texts) if (n % 3 == 0) == dev] for texts in tasks]
        for size in sizes if not sets or name in sets else ():
            rows.append({"set": name, "size": size, **measure(tasks, language, size)})
            print(*rows[-1].values(), sep="\t", flush=True)
    if not dev:
        pd.DataFrame(rows).to_csv(output, index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=[])
    parser.add_argument("--sizes", nargs="+", type=int, default=list(SIZES))
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("-o", "--output", type=Path, default=RESULTS)
    main(**vars(parser.parse_args()))
