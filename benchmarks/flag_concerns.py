"""Measure the flag `concern`: `make bench-concerns ASAP=FILE FOLDS=DIR ELLIPSE=FILE`.

    python benchmarks/flag_concerns.py ASAP_FILE FOLDS_DIR ELLIPSE_FILE [--cache-dir DIR]

Each passage of `concerns/test.tsv` is put inside a real essay, and counts as flagged only if a
mark falls on it. The screens learned nothing from those passages, or from these essays.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from unittest.mock import patch

import pandas as pd
from concern_states import StateReader
from concern_text import (
    ELLIPSE_STEP,
    FOLDER,
    asap_parts,
    parser_for,
    prose_of,
    put_inside,
    read_passages,
)
from pools import ellipse_set

import aes_lightning
from aes_lightning.encoders.pretrained.screen import screen_for
from aes_lightning.scoring.concerns import Screening, find_concerns, screen
from aes_lightning.text.passages import Rated

RESULTS = Path(__file__).with_name("results") / "concerns.csv"
_TIMED = 40


def marks(passage: str, concerns: Sequence[str], text: str) -> bool:
    first = text.index(passage)
    return any(
        (start := text.find(concern)) < first + len(passage) and first < start + len(concern)
        for concern in concerns
    )


def added_time(texts: Sequence[str]) -> float:
    """Time `hybrid` on each essay with the screens and without, and give the share they add."""
    scorer = aes_lightning.fit(texts[:12], [1, 2, 3] * 4, model="hybrid")
    scorer.score(texts[:1])

    def seconds(text: str) -> float:
        start = time.process_time()
        scorer.score([text])
        return time.process_time() - start

    screening = plain = 0.0
    for number, text in enumerate(texts[12:]):
        # Whichever comes second finds its words in the caches, so they take turns.
        for is_screened in (number % 2 == 0, number % 2 == 1):
            if is_screened:
                screening += seconds(text)
                continue
            with (
                patch("aes_lightning.scoring.scorer.screen", lambda *_: Screening((), True)),
                patch("aes_lightning.encoders.pretrained.frozen.screen_for", lambda *_: None),
            ):
                plain += seconds(text)
    return screening / plain - 1


def main(asap: Path, folds: Path, ellipse: Path, cache_dir: Path) -> None:
    reader = StateReader(cache_dir)
    states = screen_for(reader.encoder.revision, reader.encoder.source.layers)
    assert states is not None, "Run `make concerns`."

    def by_hybrid(texts: Sequence[str]) -> list[tuple[str, ...]]:
        """Screen as `hybrid` does, but from the cached states."""
        rated = (Rated(text, reader.rate(states, text)) for text in map(prose_of, texts))
        return [
            screen(text, "en", [each]).concerns for text, each in zip(texts, rated, strict=True)
        ]

    essays = [(f"ASAP {essay.prompt}", essay.text) for essay in asap_parts(asap, folds)["test"]]
    essays += [
        ("ELLIPSE, the rest" if number % ELLIPSE_STEP else "ELLIPSE, the thresholds' third", text)
        for number, text in enumerate(ellipse_set(ellipse)["text"])
    ]
    random, passages = Random(0), read_passages(FOLDER / "test.tsv")
    hosts = [text for name, text in essays if "third" not in name]
    inside = [put_inside(passage.text, random.choice(hosts), random) for passage in passages]

    groups = [("concerns" if p.is_concern else "other passages", p.kind) for p in passages]
    groups += [(name.split()[0].strip(","), name) for name, _ in essays]
    table, texts = pd.DataFrame(groups, columns=["group", "part"]), [text for _, text in essays]
    for model, find in (("ridge", find_concerns), ("hybrid", by_hybrid)):
        marked = map(marks, (passage.text for passage in passages), find(inside), inside)
        table[model] = [*marked, *map(bool, find(texts))]
    table["texts"] = 1
    counts = pd.concat([table.assign(part="all"), table]).groupby(["group", "part"]).sum()
    counts.to_csv(RESULTS)
    print(counts.join(counts[["ridge", "hybrid"]].div(counts["texts"], axis=0), rsuffix=" share"))
    print(f"The screens add {added_time(random.sample(texts, 12 + _TIMED)):.1%} to hybrid's time.")


if __name__ == "__main__":
    main(**vars(parser_for(__doc__).parse_args()))
