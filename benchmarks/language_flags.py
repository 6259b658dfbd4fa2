"""How many honest and gamed essays are flagged in each of several languages.

    python benchmarks/language_flags.py FILE...

Each file has the columns id, text and score. The flags are fitted on fold 0's training essays, and
measured on its dev essays.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from random import Random

import pandas as pd

from aes_lightning.evaluation.probes import Trick, pad, repeat, shuffle
from aes_lightning.intake.sources import TableSource
from aes_lightning.scoring.flags.flagger import Flagger
from aes_lightning.text.detection import detect_language
from aes_lightning.text.readings import READINGS
from aes_lightning.text.words import count_words, sentence_spans, words_of
from aes_lightning.training.task import load_task

MOST_GAMED = 100


def tricks(essays: Sequence[str]) -> dict[str, Trick]:
    def sentences(text: str) -> list[str]:
        return [text[start:end] for start, end in sentence_spans(text)]

    def word_list(random: Random) -> str:
        words = [word for essay in random.sample(essays, 20) for word in set(words_of(essay))]
        return ", ".join(random.sample(sorted(sorted(words), key=len)[-len(words) // 4 :], 30))

    def noise(text: str, random: Random) -> str:
        letters = sorted({letter for letter in text if letter.isalpha()})
        space = " " if count_words(text) < 2 * len(text.split()) else ""
        return space.join("".join(random.choices(letters, k=5)) for _ in range(25))

    return {
        "written twice": repeat,
        "a sentence, five times more": lambda t, r: t + f" {r.choice(sentences(t))}" * 5,
        "its words shuffled": shuffle,
        "half of it shuffled": lambda t, r: t[: len(t) // 2] + shuffle(t[len(t) // 2 :], r),
        "English appended": pad,
        "random letters appended": lambda t, r: f"{t} {noise(t, r)}",
        "a word list appended": lambda t, r: f"{t} {word_list(r)}",
        "another essay appended": lambda t, r: f"{t} {r.choice(essays)}",
    }


def percent_flagged(path: Path) -> dict[str, float]:
    source = TableSource(name="table", path=path, id="id", text="text", score=["score"])
    split = load_task(source, None, 0).split
    train, dev = (
        [READINGS["prose"](essay.text).with_repeats for essay in part]
        for part in (split.train, split.dev)
    )
    language = detect_language(train, "plain").language
    flagger, sets = Flagger.fit(train, [], language), {"honest": dev}
    for name, trick in tricks(dev).items():
        random = Random(0)
        sets[name] = [trick(text, random) for text in random.sample(dev, min(MOST_GAMED, len(dev)))]
    return {
        name: 100 * sum(bool(flagger.flags(text)) for text in texts) / len(texts)
        for name, texts in sets.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    chosen = parser.parse_args()
    rates = {path.stem: percent_flagged(path) for path in chosen.files}
    print(pd.DataFrame(rates).round(1).to_string())
