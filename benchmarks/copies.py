"""How many planted copies `copies` finds, how many honest essays it pairs, and what it costs.

    python benchmarks/copies.py DATA [-o FOLDER]

DATA has asap/training_set_rel3.tsv, ellipse/ellipse.csv and more/chinese.csv. Every essay of a
corpus is taken as honest. Each kind of copy is planted in a run of its own, among all of a set's
essays. Costs are those of the whole command. It writes copies.csv, copies-costs.csv and
copies-groups.csv, for which ASAP's classes are drawn without fold 0's dev essays.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import pandas as pd
from pools import asap_sets, ellipse_set

from aes_lightning.evaluation.copies.finding import overlap_of_prose
from aes_lightning.intake.corpora.asap import read_asap
from aes_lightning.io.writing import write_table
from aes_lightning.text.prose import find_prose

PLANTED = 200
CLASSES = 40
CLASS_SIZE = 25
# For each size of class, the number of draws.
DRAWS = {15: 20, 35: 10, 150: 3, 1500: 1}

Words = list[str]


class Planter:
    """Plants copies among essays. Where `space` is empty, two characters stand for a word."""

    def __init__(self, texts: Sequence[str], space: str) -> None:
        self.texts, self.space, self.random = list(texts), space, Random(0)
        self.essays = [
            text.split() if space else [text[n : n + 2] for n in range(0, len(text), 2)]
            for text in texts
        ]
        self.vocabulary = [word for essay in self.essays for word in essay]

    def edited(self, words: Words) -> Words:
        """Replace, drop or add to a tenth of the words."""
        parts = [[word] for word in words]
        for place in self.random.sample(range(len(words)), round(len(words) / 10)):
            new = self.random.choice(self.vocabulary)
            parts[place] = self.random.choice([[new], [new], [], [words[place], new]])
        return [word for part in parts for word in part]

    def copies_found(self) -> float:
        originals = self.random.sample(range(len(self.essays)), PLANTED)
        copies = [self.space.join(self.edited(self.essays[n])) for n in originals]
        return found(self.texts + copies, list(enumerate(originals, len(self.texts))))

    def passages_found(self, edit: Callable[[Words], Words]) -> float:
        """Put a hundred words of one essay into another, and give the share that is found."""
        long = [n for n, words in enumerate(self.essays) if len(words) >= 100]
        originals = self.random.sample(long, PLANTED)
        hosts = self.random.sample(sorted({*range(len(self.essays))} - {*originals}), PLANTED)
        texts = self.texts.copy()
        for original, host in zip(originals, hosts, strict=True):
            words, around = self.essays[original], self.essays[host]
            start, cut = (
                self.random.randint(0, len(words) - 100),
                self.random.randint(0, len(around)),
            )
            passage = edit(words[start : start + 100])
            texts[host] = self.space.join(around[:cut] + passage + around[cut:])
        return found(texts, list(zip(originals, hosts, strict=True)))

    def in_classes(self) -> dict[str, float]:
        honest, seen = 0.0, 0
        for _ in range(CLASSES):
            members = self.random.sample(range(len(self.texts)), CLASS_SIZE)
            texts = [self.texts[member] for member in members]
            honest += paired(texts)
            texts[1:5] = [self.space.join(self.edited(self.essays[members[0]])) for _ in range(4)]
            seen += {*range(5)} <= in_pairs(texts)
        return {"honest, in 25": honest / CLASSES, "five copies in 25": seen / CLASSES}


def found(texts: Sequence[str], planted: Sequence[tuple[int, int]]) -> float:
    pairs = {frozenset(pair[:2]) for pair in overlap_of_prose(texts).pairs}
    return sum(frozenset(pair) in pairs for pair in planted) / len(planted)


def in_pairs(texts: Sequence[str]) -> set[int]:
    return {essay for pair in overlap_of_prose(texts).pairs for essay in pair[:2]}


def paired(texts: Sequence[str]) -> float:
    return len(in_pairs(texts)) / len(texts)


def in_groups(essays: Sequence[str], size: int) -> pd.Series:
    """Give the share paired: of a class, of 12 identical essays, and of five with one paragraph."""
    random, rows = Random(size), []
    for _ in range(DRAWS[size]):
        original, *texts = random.sample(essays, min(size + 1, len(essays)))
        words = random.choice(
            [t for t in essays if t.count(" ") >= 60 and t not in texts[:5]]
        ).split()
        start = random.randint(0, len(words) - 60)
        five = [" ".join([text, *words[start : start + 60]]) for text in texts[:5]]
        twelve = in_pairs([original] * 12 + texts[12:]) & {*range(12)}
        passed = in_pairs(five + texts[5:]) & {*range(5)}
        rows.append([paired(texts), len(twelve) / 12, len(passed) / 5])
    return pd.DataFrame(rows, columns=["honest", "12 identical", "a paragraph in five"]).mean()


def groups(data: Path) -> pd.DataFrame:
    dev = set((data / "asap/fold_0/dev_ids.txt").read_text().split())
    essays = [e for e in read_asap(data / "asap/training_set_rel3.tsv").essays if e.id not in dev]
    corpora = {f"ASAP {name}": [e.text for e in essays if e.prompt == name] for name in "13456"}
    corpora["ELLIPSE"] = list(ellipse_set(data / "ellipse/ellipse.csv")["text"])
    rows: dict[tuple[str, int], pd.Series] = {}
    for name, texts in corpora.items():
        prose = [find_prose(text).text for text in texts]
        rows |= {(name, size): in_groups(prose, size) for size in DRAWS}
    return (100 * pd.DataFrame(rows).T).round(1)


def rates(essays: Sequence[str], space: str) -> dict[str, float]:
    planter = Planter([find_prose(essay).text for essay in essays], space)
    return {
        "copy, edited": planter.copies_found(),
        "passage": planter.passages_found(list),
        "passage, edited": planter.passages_found(planter.edited),
        "honest": paired(planter.texts),
        **planter.in_classes(),
    }


def cost(essays: Sequence[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        file, output = Path(folder, "essays.csv"), Path(folder, "pairs.csv")
        write_table(file, ["id", "essay"], [[f"e{n}", essay] for n, essay in enumerate(essays)])
        command = [sys.executable, "-m", "aes_lightning", "copies", str(file), "-o", str(output)]
        _, _, used = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
        pairs = len(pd.read_csv(output))
    seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    return {"cpu_seconds": round(seconds, 1), "megabytes": round(megabytes), "pairs": pairs}


def costs(essays: list[str]) -> pd.DataFrame:
    Random(0).shuffle(essays)
    cases = {
        "1,000 essays": essays[:1000],
        "10,000 essays": essays[:10_000],
        "3,000 identical essays": [sorted(essays, key=len)[len(essays) // 2]] * 3000,
        "300 essays, ten times each": essays[:300] * 10,
        "10 essays of one word 20,000 times": ["again " * 20_000] * 10,
    }
    return pd.DataFrame([{"input": name} | cost(texts) for name, texts in cases.items()])


def main(data: Path, output: Path) -> None:
    sets = asap_sets(data / "asap/training_set_rel3.tsv")
    corpora = {f"ASAP {name}": (list(rows["text"]), " ") for name, rows in sets.items()}
    # First, since a child's peak memory is never given as less than its parent's.
    table = costs([essay for essays, _ in corpora.values() for essay in essays])
    table.to_csv(output / "copies-costs.csv", index=False)
    print(table.to_string(index=False), flush=True)

    corpora["ELLIPSE"] = (list(ellipse_set(data / "ellipse/ellipse.csv")["text"]), " ")
    corpora["Chinese"] = (list(pd.read_csv(data / "more/chinese.csv")["text"]), "")
    shares = pd.DataFrame({name: rates(*corpus) for name, corpus in corpora.items()})
    table = (100 * shares.T).round(1)
    table.to_csv(output / "copies.csv", index_label="set")
    print(f"Percent\n{table.to_string()}", flush=True)

    table = groups(data)
    table.to_csv(output / "copies-groups.csv", index_label=["set", "size"])
    print(f"Percent paired\n{table.to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).with_name("results"))
    main(**vars(parser.parse_args()))
