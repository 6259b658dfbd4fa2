"""Whether an essay's score survives comments, footnotes, heads and line numbers, in each format.

    python benchmarks/documents.py ELLIPSE_FILE [--formats docx odt pdf] [--dev 60] [--keep DIR]

It needs LibreOffice. Half of the PDFs have their comments in the margin. The scorers learn from 300
other essays. `--dev` takes that many essays from the rest, on which the rules were developed.
"""

import argparse
import re
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pandas as pd
from marked_up import convert, marked_up
from pools import ellipse_set, pool_from

import aes_lightning
from aes_lightning.errors import Notes
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.reader import read_essays
from aes_lightning.text.readings import READINGS

ESSAYS = 300


def save(essays: list[str], target: str, folder: Path, seed: int) -> Path:
    """Save the essays in one format, unless they are there from an earlier run."""
    if not (saved := folder / target).exists():
        paths = [folder / f"{number}.fodt" for number in range(len(essays))]
        for number, (essay, path) in enumerate(zip(essays, paths, strict=True)):
            in_margin = target == "pdf" and number % 2 == 1
            markup = marked_up(essay, Random(seed + number), in_margin=in_margin)
            path.write_text(markup, encoding="utf-8")
        convert(paths, target, saved)
    return saved


def read(text: str) -> str:
    return READINGS["prose"](text).with_repeats


def loses_a_sentence(plain: str, text: str) -> bool:
    """Say whether any sentence lacks letters, or has others in its midst."""
    letters = re.sub(r"\W", "", read(text))
    return any(re.sub(r"\W", "", s) not in letters for s in re.split(r"[.!?] ", read(plain)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ellipse", type=Path)
    parser.add_argument("--formats", nargs="+", default=["docx", "odt", "pdf"])
    parser.add_argument("--models", nargs="*", default=["ridge", "hybrid"])
    parser.add_argument("--dev", type=int)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    frame = ellipse_set(arguments.ellipse)
    frame = pool_from(frame, len(frame))
    start = 2 * ESSAYS if arguments.dev else 0
    essays = list(frame["text"][start : start + (arguments.dev or ESSAYS)])
    graded = frame[ESSAYS : 2 * ESSAYS]
    scorers = {
        model: aes_lightning.fit(graded["text"], graded["score"], model=model)
        for model in arguments.models
    }
    rows = {}
    with TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        for target in arguments.formats:
            found = read_essays([save(essays, target, folder, start)], Columns(), Notes())
            texts = {e.id: e.text for e in found if e.id.endswith(target)}
            pairs = {n: (essay, texts[f"{n}.{target}"]) for n, essay in enumerate(essays)}
            # The same text gives the same result, so only the others need scoring.
            pairs = {n: pair for n, pair in pairs.items() if read(pair[0]) != read(pair[1])}
            print(f"{target}: the text differs in {list(pairs)}")
            rows[target] = {
                "unreadable": sum(essay.origin.is_unreadable for essay in found),
                "text differs": len(pairs),
                "loses a sentence": sum(loses_a_sentence(*pair) for pair in pairs.values()),
            }
            for model, scorer in scorers.items():
                results = [scorer.score(list(pair)) for pair in pairs.values()]
                rows[target][f"{model}'s score differs"] = sum(
                    a.score != b.score for a, b in results
                )
    print(f"Of {len(essays)} essays:\n{pd.DataFrame(rows).to_string()}")


if __name__ == "__main__":
    main()
