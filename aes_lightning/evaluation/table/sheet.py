"""A table laid out for programs: one figure to a line, under columns that never change."""

import math
from collections.abc import Iterator, Sequence

from aes_lightning.evaluation.table import notes
from aes_lightning.evaluation.table.averaging import ResultsTable
from aes_lightning.evaluation.table.comparisons import Comparison
from aes_lightning.io.writing import Cell

COLUMNS = (
    *("dataset", "split", "trait", "kind", "model", "against", "prompt"),
    *("value", "sd", "runs", "low", "high", "p", "status", "note"),
)


def sheet_lines(table: ResultsTable, comparisons: Sequence[Comparison]) -> Iterator[list[Cell]]:
    def line_of(**cells: Cell) -> list[Cell]:
        cells |= {"dataset": table.dataset, "split": table.split, "trait": table.trait}
        return [cells.get(column) for column in COLUMNS]

    for line in table.lines:
        for prompt, cell in line.cells.items():
            yield line_of(
                kind="qwk",
                model=line.label,
                prompt=prompt,
                value=cell.value,
                sd=cell.spread,
                runs=cell.runs,
                status=cell.status,
            )
        remarks = [*notes.on_the_mean(table), *(notes.on_row(table, line.row) if line.row else ())]
        yield line_of(
            kind="fisher_mean" if table.fisher else "mean",
            model=line.label,
            value=line.mean.value,
            status=line.mean.status,
            note=" ".join(remarks),
        )
        if pooled := line.pooled:
            yield line_of(
                kind="pooled",
                model=line.label,
                value=pooled.value,
                sd=pooled.spread,
                runs=pooled.runs,
                status=pooled.status,
            )
    for comparison in comparisons:
        test = comparison.difference
        yield line_of(
            kind="difference",
            model=comparison.first,
            against=comparison.second,
            value=test.value,
            runs=comparison.runs,
            status="partial" if comparison.is_partial else "",
            note=f"Allows for {test.allows_for}. Prompts: {', '.join(comparison.prompts)}.",
            **({} if math.isnan(test.p) else {"low": test.low, "high": test.high, "p": test.p}),
        )
