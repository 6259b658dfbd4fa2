"""Write the results and the tests of the paper's claims into `docs/wang.md`.

    python benchmarks/wang_docs.py ASAP_FILE FOLDS

Every figure is computed from the recorded scores and the raters', and must equal its QWK of record.
"""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from wang_record import AS_TRAINED, CELL, OTHER_DECODINGS, PRESETS, RECORDS, RESULTS, SCORES, read

from aes_lightning.evaluation.significance import Pair, paired_test
from aes_lightning.evaluation.table.averaging import PROMPTS, published_rows
from aes_lightning.evaluation.table.rows import Scored
from aes_lightning.intake.corpora.asap import read_asap
from aes_lightning.training.splits import read_fold

PAGE = Path(__file__).parents[1] / "docs" / "wang.md"
FOLDS = 5
WIDE_SCALES = ["7", "8"]


class Model(NamedTuple):
    preset: str
    variant: str = ""
    decoding: str = AS_TRAINED


MODELS = {row: Model(preset) for row, preset in PRESETS.items()} | {
    "The control": Model(PRESETS["RL1"], "objective.rl.weight=0"),
    "The plain estimator": Model(PRESETS["RL1"], "objective.rl.estimator=plain"),
}
MODELS |= {f"B1, `{name}`": Model(PRESETS["B1"], decoding=name) for name in OTHER_DECODINGS}
# Each is the claim, the row that it expects to lead, the other row, and the sets.
CLAIMS = [
    ("1. The penalty helps", "P0", "B1", PROMPTS),
    ("2. Dilation helps", "P1", "P0", PROMPTS),
    ("3. RL helps", "RL1", "P1", PROMPTS),
    ("", "RL0", "P0", PROMPTS),
    ("", "RL1", "The control", PROMPTS),
    ("", "The plain estimator", "The control", PROMPTS),
    ("4. Regression beats classification on wide scales", "B0", "B1", WIDE_SCALES),
    *(("", "B0", f"B1, `{name}`", WIDE_SCALES) for name in OTHER_DECODINGS),
    ("In all, the method beats plain regression", "RL1", "B0", PROMPTS),
]

Cells = dict[tuple[str, int], Scored]
"""Scores by set and fold."""


def recorded_scores(results: Path, asap: Path, folds: Path) -> dict[Model, Cells]:
    essays = read_asap(asap).essays
    lines = read(results / SCORES).merge(read(results / RECORDS), how="outer", on=CELL)
    tests = {fold: read_fold(essays, folds, int(fold)).test for fold in set(lines.fold)}
    cells: dict[Model, Cells] = defaultdict(dict)
    for line in lines.fillna({"scores": "", "qwk": "nan"}).to_dict("records"):
        test = [essay for essay in tests[line["fold"]] if essay.prompt == line["prompt"]]
        test.sort(key=lambda essay: int(essay.id))
        ids, human = np.array([e.id for e in test]), np.array([e.scores[0] for e in test])
        scored = Scored(ids, human, np.array(line["scores"].split(), dtype=float))
        if len(scored.system) != len(test) or not (
            line["decoding"] or math.isclose(scored.qwk, float(line["qwk"]), abs_tol=1e-9)
        ):
            cell = ", ".join(f"{name} {line[name]}" for name in CELL if line[name])
            sys.exit(f"On these essays and folds, {SCORES} and {RECORDS} disagree for {cell}.")
        model = Model(line["model"], line["variant"], line["decoding"])
        if model not in MODELS.values():
            sys.exit(f"The page has no row for {model.preset} {model.variant}.")
        cells[model][line["prompt"], int(line["fold"])] = scored
    return cells


def results_table(cells: dict[Model, Cells]) -> Iterator[list[str]]:
    yield ["Row", "Folds", *PROMPTS, "Mean"]
    papers = {row.model: row for row in published_rows("asap", "folds", "domain1_score")}
    for row, model in MODELS.items():
        if model.decoding or (model.variant and not cells[model]):
            continue
        first, whole = (
            [mean_qwk(cells[model], prompt, range(folds)) for prompt in PROMPTS]
            for folds in (1, FOLDS)
        )
        # Fold 0 stands in for a row that lacks others, and lets RL1 stand beside its variants.
        if row == "RL1" or any(map(math.isnan, whole)):
            yield [row, "0", *map(figure, first), figure(fmean(first), "**")]
        if not all(map(math.isnan, whole)):
            yield [row, "All", *map(figure, whole), figure(fmean(whole), "**")]
        if paper := papers.get(f"Wang et al. {row}"):
            theirs = [*paper.by_prompt.values(), paper.mean or math.nan]
            yield ["*The paper's*", "*All*", *(figure(kappa, "*") for kappa in theirs)]


def mean_qwk(cells: Cells, prompt: str, folds: Iterable[int]) -> float:
    return fmean(cells[prompt, f].qwk if (prompt, f) in cells else math.nan for f in folds)


def claims_table(cells: dict[Model, Cells]) -> Iterator[list[str]]:
    yield [
        "Claim",
        "Difference in QWK",
        "Sets",
        "Folds",
        "Value",
        "95% interval",
        "It allows for",
        "Verdict",
    ]
    for claim, leader, other, wanted in CLAIMS:
        first, second = cells[MODELS[leader]], cells[MODELS[other]]
        both = first.keys() & second.keys()
        prompts = [prompt for prompt in wanted if (prompt, 0) in both]
        folds = [fold for fold in range(FOLDS) if all((p, fold) in both for p in prompts)]
        start = [claim, f"{leader} minus {other.replace('The', 'the')}"]
        if not prompts:
            yield [*start, "", "", "", "", "", "Not yet run"]
            continue
        found = paired_test([pairs(first, second, prompt, folds) for prompt in prompts])
        verdict = "Holds" if found.low > 0 else "Reversed" if found.high < 0 else "Not shown"
        value, low, high = (signed(x) for x in (found.value, found.low, found.high))
        used = listed(prompts, len(PROMPTS)), listed(folds, FOLDS)
        yield [*start, *used, value, f"{low} to {high}", found.allows_for, verdict]


def listed(used: Sequence[object], possible: int) -> str:
    return "All" if len(used) == possible else ", ".join(map(str, used))


def pairs(first: Cells, second: Cells, prompt: str, folds: Sequence[int]) -> list[Pair]:
    both = ((fold, first[prompt, fold], second[prompt, fold]) for fold in folds)
    return [Pair(fold, 0, a.ids, a.human, a.system, b.system) for fold, a, b in both]


def figure(kappa: float, emphasis: str = "") -> str:
    return "" if math.isnan(kappa) else f"{emphasis}{kappa:.3f}{emphasis}".replace("0.", ".")


def signed(difference: float) -> str:
    return f"{difference:+.3f}".replace("0.", ".")


def with_tables(page: str, cells: dict[Model, Cells]) -> str:
    for name, table in (("results", results_table), ("claims", claims_table)):
        header, *rows = table(cells)
        lines = (f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
        marker = f"<!-- `make wang` writes the {name} below. -->\n\n"
        before, after = page.split(marker)
        page = before + marker + "".join(lines) + re.sub(r"\A(\|.*\n)*", "", after)
    return page


if __name__ == "__main__":
    recorded = recorded_scores(RESULTS, Path(sys.argv[1]), Path(sys.argv[2]))
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8"), recorded), encoding="utf-8")
