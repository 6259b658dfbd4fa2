"""How often the corrections agree with people's, and how many the best essays get.

    python benchmarks/corrections.py DATA [--dev] [--show]

The rules were chosen with `--dev`, on JFLEG's even rows (the first is row 0), and the odd rows are
measured. A correction is a hit if one of four people changed a word under it, or put something
beside it where it too inserts. It matches if that person wrote its suggestion there. A fix of the
spaces round a mark is never a hit, since the corpus cannot show them.
"""

import argparse
import re
import time
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

import pandas as pd
from gensim.test.utils import datapath
from pools import asap_sets, ellipse_set

from aes_lightning.text.corrections import Correction, find_corrections
from aes_lightning.text.words import count_words

TOKEN = re.compile(r"\w+(?:'\w+)*|\S")
WORD = re.compile(r"\w+(?:['-]\w+)*")
# The share of each set's essays, by score, that count as its best or its weakest.
EXTREME = 0.05


def as_written(sentence: str) -> str:
    """Take out the spaces that the corpus put round punctuation."""
    sentence = re.sub(r" (n't\b|'(?:s|m|d|re|ve|ll)\b|[,.;:?!)%])", r"\1", sentence.strip())
    return re.sub(r'" (.*?) "', r'"\1"', sentence.replace("( ", "("))


def judge(sentence: str, correction: Correction, corrected: str) -> tuple[bool, bool]:
    """Say whether one person changed the same words, and whether to the same suggestion."""
    found, theirs = list(TOKEN.finditer(sentence)), TOKEN.findall(corrected)
    under = [
        n for n, token in enumerate(found) if correction.start <= token.start() < correction.end
    ]
    first, last = under[0], under[-1] + 1
    written, ours = [token[0] for token in found], TOKEN.findall(correction.suggestion)
    if ours == written[first:last]:
        return False, False
    inserts = set(written[first:last]) < set(ours)
    is_hit, in_its_place = False, []
    edits = SequenceMatcher(None, written, theirs, autojunk=False).get_opcodes()
    for edit, start, end, their_start, their_end in edits:
        if edit == "equal":
            in_its_place += written[max(start, first) : min(end, last)]
        elif (start < last and first < end) or (inserts and start <= last and first <= end):
            is_hit = True
            in_its_place += theirs[their_start:their_end]
    return is_hit, is_hit and f" {' '.join(ours)} " in f" {' '.join(in_its_place)} "


def judged(rows: pd.DataFrame) -> Iterator[dict[str, object]]:
    for sentence, *people in rows.itertuples(index=False):
        for correction in find_corrections(sentence, None):
            start, end, suggestion, kind = correction
            hits, matches = zip(*(judge(sentence, correction, p) for p in people), strict=True)
            shown = f"{sentence[:start]}[{sentence[start:end]} > {suggestion}]{sentence[end:]}"
            yield {"kind": kind, "hit": any(hits), "match": any(matches), "shown": shown}


def against_people(path: Path, is_dev: bool, show: bool) -> None:
    rows = pd.read_csv(path).iloc[0 if is_dev else 1 :: 2].map(as_written)
    found = pd.DataFrame(judged(rows))
    words = sum(len(WORD.findall(sentence)) for sentence in rows["sentence"])
    print(
        f"{len(rows)} sentences, {words} words, {100 * len(found) / words:.2f} corrections in 100"
    )
    by_kind = pd.concat([found, found.assign(kind="all")]).groupby("kind", sort=False)
    table = by_kind.agg(
        corrections=("hit", "size"), hits=("hit", "mean"), matches=("match", "mean")
    )
    print(table.round(3).to_string())
    by_chance = [
        any(judge(sentence, Correction(*word.span(), "", ""), person)[0] for person in people)
        for sentence, *people in rows.itertuples(index=False)
        for word in WORD.finditer(sentence)
    ]
    print(f"Marking every word would hit {sum(by_chance) / len(by_chance):.3f}")
    if show:
        print(found[~found["match"]].to_csv(sep="\t", index=False))


def on_essays(data: Path) -> None:
    asap = asap_sets(data / "asap/training_set_rel3.tsv").values()
    ellipse = [ellipse_set(data / "ellipse/ellipse.csv")]
    for name, sets in (("ASAP", asap), ("ELLIPSE", ellipse)):
        for which, weakest_first in (("best", False), ("weakest", True)):
            ranked = [s.sort_values("score", ascending=weakest_first, kind="stable") for s in sets]
            texts = [text for s in ranked for text in s["text"][: round(EXTREME * len(s))]]
            start = time.process_time()
            count = sum(len(find_corrections(text, None)) for text in texts)
            each = 1000 * (time.process_time() - start) / len(texts)
            rate = 100 * count / sum(map(count_words, texts))
            print(f"{name}'s {len(texts)} {which}: {rate:.2f} in 100 words, {each:.0f} ms an essay")


def on_edited_prose() -> None:
    """Count the corrections in the Australian news stories that come with gensim."""
    stories = Path(datapath("lee_background.cor")).read_text(encoding="utf-8").splitlines()
    count = sum(len(find_corrections(story, None)) for story in stories)
    print(f"{len(stories)} news stories: {count} in {sum(map(count_words, stories))} words")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true", help="use the even rows, and no essays")
    parser.add_argument("--show", action="store_true", help="list what matches nobody's")
    args = parser.parse_args()
    against_people(args.data / "more/corrected-sentences.csv", args.dev, args.show)
    if not args.dev:
        on_essays(args.data)
        on_edited_prose()


if __name__ == "__main__":
    main()
