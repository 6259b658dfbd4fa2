"""What finding the prose sets aside, and what it does to scores.

    python benchmarks/prose.py aside DATA
    python benchmarks/prose.py qwk DATA [--sets ELLIPSE german ...]
    python benchmarks/prose.py saving DATA [--models ridge hybrid] [--cache-dir DIR]

DATA holds asap/, ellipse/ and more/. `aside` prints everything that is set aside in all of them.
`qwk` compares the two readings with `ridge` on fold 0's dev essays. `saving` trains on 1,211
ELLIPSE essays, and scores the other 300 as saved in each way; it needs LibreOffice for the PDFs.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pandas as pd
from pools import ellipse_set, pool_from
from prose_savings import SAVINGS, as_pdfs

import aes_lightning
from aes_lightning.cli.options import read_files
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.corpora.asap import AsapSource
from aes_lightning.intake.sources import TableSource
from aes_lightning.text.cleaning import clean
from aes_lightning.text.prose import find_prose
from aes_lightning.text.readings import READINGS
from aes_lightning.training.agreement import figures_of
from aes_lightning.training.fitting import fit
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.task import Task, load_task, make_task

SAVED_ESSAYS = 300


def asap_source(data: Path) -> AsapSource:
    return AsapSource(name="asap", path=data / "asap/training_set_rel3.tsv", folds=data / "asap")


def corpora(data: Path) -> Iterator[tuple[str, list[str]]]:
    yield "ASAP", [essay.text for essay in asap_source(data).read().essays]
    yield "ELLIPSE", list(ellipse_set(data / "ellipse/ellipse.csv")["text"])
    for path in sorted((data / "more").glob("*.csv")):
        table = pd.read_csv(path, keep_default_na=False)
        if "text" in table:
            yield path.stem, list(table["text"])


def aside(data: Path) -> None:
    rows = {}
    for name, texts in corpora(data):
        started = time.process_time()
        cleaned = [clean(text) for text in texts]
        halfway = time.process_time()
        found = [find_prose(text) for text in texts]
        further = time.process_time() - 2 * halfway + started
        counts: Counter[str] = Counter(essays=len(texts))
        for plain, prose in zip(cleaned, found, strict=True):
            if prose.set_aside:
                print(f"{name}: {' | '.join(prose.set_aside)}")
            counts["set aside"] += bool(prose.set_aside)
            counts["other change"] += not prose.set_aside and plain.split() != prose.text.split()
            counts["changed twice"] += find_prose(prose.text).text != prose.text
        rows[name] = {**counts, "ms beyond clean": round(1000 * further / len(texts), 2)}
    print(pd.DataFrame.from_dict(rows, orient="index").to_string())


def tasks(data: Path, name: str) -> dict[str, Task]:
    if name == "ASAP":
        source = asap_source(data)
        dataset = source.read()
        return {
            f"ASAP {prompt}": make_task(source, dataset, [prompt], 0) for prompt in dataset.prompts
        }
    path, text, score = data / f"more/{name}.csv", "text", "score"
    if name == "ELLIPSE":
        path, text, score = data / "ellipse/ellipse.csv", "full_text", "Overall"
    return {
        name: load_task(TableSource(name="table", path=path, text=text, score=[score]), None, 0)
    }


def qwk(data: Path, names: list[str]) -> None:
    recipes = {
        reading: compose_settings(["model=ridge", "score_test=false", f"reading={reading}"])
        for reading in ("plain", "prose")
    }
    for name in names:
        rows = {
            label: {
                key: figures_of(fit(task, one).predictions)["qwk"] for key, one in recipes.items()
            }
            for label, task in tasks(data, name).items()
        }
        table = pd.DataFrame(rows).T
        if len(table) > 1:
            table.loc["Mean"] = table.mean()
        print(table.round(4).to_string(), flush=True)


def saving(data: Path, models: list[str], cache_dir: Path | None) -> None:
    frame = ellipse_set(data / "ellipse/ellipse.csv")
    frame = pool_from(frame, len(frame))
    essays, graded = list(frame["text"][:SAVED_ESSAYS]), frame[SAVED_ESSAYS:]
    saved = {}
    for way, save in SAVINGS.items():
        random = Random(0)
        saved[way] = [save(essay, random) for essay in essays]
    with TemporaryDirectory() as folder:
        read_back = read_files(as_pdfs(essays, Path(folder)), Columns())
        saved["As a PDF"] = [essay.text for essay in read_back]

    def read(text: str) -> str:
        return READINGS["prose"](text).text

    for model in models:
        scorer = aes_lightning.fit(
            graded["text"], graded["score"], model=model, cache_dir=cache_dir
        )
        rows = {}
        for way, texts in saved.items():
            # The same text gives the same result, so only the others need scoring.
            pairs = [
                pair for pair in zip(essays, texts, strict=True) if len({*map(read, pair)}) > 1
            ]
            results = [scorer.score(list(pair)) for pair in pairs]
            rows[way] = {
                "text": len(pairs),
                "score": sum(a.score != b.score for a, b in results),
                "flags": sum(a.flags != b.flags for a, b in results),
                "mean score": sum((b.score or 0) - (a.score or 0) for a, b in results)
                / len(essays),
                "mean raw": sum((b.raw or 0) - (a.raw or 0) for a, b in results) / len(essays),
            }
        table = pd.DataFrame.from_dict(rows, orient="index").round(5)
        print(f"{model}: changes among {len(essays)} essays\n{table.to_string()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["aside", "qwk", "saving"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["ELLIPSE", "ASAP"])
    parser.add_argument("--models", nargs="+", default=["ridge", "hybrid"])
    parser.add_argument("--cache-dir", type=Path)
    arguments = parser.parse_args()
    if arguments.measure == "aside":
        aside(arguments.data)
    elif arguments.measure == "qwk":
        qwk(arguments.data, arguments.sets)
    else:
        saving(arguments.data, arguments.models, arguments.cache_dir)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
