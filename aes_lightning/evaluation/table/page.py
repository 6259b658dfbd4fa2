"""A table laid out for people to read."""

import math
from collections.abc import Iterator, Sequence

from aes_lightning.evaluation.significance import CONFIDENCE
from aes_lightning.evaluation.table import notes
from aes_lightning.evaluation.table.averaging import Figure, ResultsTable
from aes_lightning.evaluation.table.comparisons import Comparison
from aes_lightning.evaluation.table.markup import Grid, Markup
from aes_lightning.evaluation.table.rows import CROSS_VALIDATED, NO_TEXT
from aes_lightning.evaluation.table.traits import OVER_TRAITS


def blocks(table: ResultsTable, comparisons: Sequence[Comparison], markup: Markup) -> Iterator[str]:
    yield markup.heading(", ".join(filter(None, [table.dataset, table.split, table.trait])))
    mean = "Fisher mean" if table.fisher else "Mean"
    if table.averaged != table.prompts:
        mean += f" of {len(table.averaged)}"
    lines = [
        [line.label, *map(_figure, line.cells.values()), _figure(line.mean)] for line in table.lines
    ]
    header = ["Model", *table.prompts, mean]
    if table.has_pooled:
        header.append("Pooled")
        for cells, line in zip(lines, table.lines, strict=True):
            cells.append(_figure(line.pooled, digits=4) if line.pooled else "")
    yield markup.grid(Grid([header, *lines], labels=1))
    yield markup.paragraph(" ".join([*_legend(table), *notes.on_the_mean(table)]))
    yield from map(markup.paragraph, notes.on_rows(table))
    if comparisons:
        interval = f"{CONFIDENCE:.0%} interval"
        header = [
            "Model",
            "Against",
            "Difference",
            interval,
            "p",
            "Prompts",
            "Essays",
            "Allows for",
        ]
        yield markup.grid(Grid([header, *map(_comparison, comparisons)], labels=2))
        yield markup.paragraph(" ".join(_comparisons_legend(comparisons, table.split)))


def _figure(figure: Figure, digits: int = 3) -> str:
    if figure.value is None:
        return "" if figure.status == "reported" else figure.status
    text = f"{figure.value:.{digits}f}"
    if figure.spread is not None:
        text += f" ± {figure.spread:.{digits}f}"
    if figure.status == "partial":
        text += " (partial)" if figure.runs is None else f" ({figure.runs} of {figure.full_runs})"
    return text


def _legend(table: ResultsTable) -> Iterator[str]:
    models = [row for row in table.rows if not row.is_baseline] or table.rows
    folds = {place.fold for row in table.rows for place in row.of_trait(table.trait)}
    seeds = {place.seed for row in models for place in row.of_trait(table.trait)}
    over = f"{_listed('fold', folds)} and {_listed('seed', seeds)}"
    figure = "Test QWK by prompt"
    if table.split == CROSS_VALIDATED:
        figure, over = (
            "Cross-validated QWK of every graded essay, by prompt",
            _listed("seed", seeds),
        )
    if any(cell.spread is not None for line in table.lines for cell in line.cells.values()):
        yield f"{figure}: mean ± standard deviation over {over}."
    else:
        yield f"{figure}, on {over}."
    if any(cell.status == "partial" for line in table.lines for cell in line.cells.values()):
        yield "A cell marked (n of m) has only n of the m runs, and makes its row's mean partial."
    if table.trait == OVER_TRAITS:
        yield "A run's figure is its mean over the traits that the prompt has, the main score too."
    if table.has_pooled:
        yield (
            "Pooled is one QWK over the essays of all a model's prompts, so it also rewards "
            f"telling the prompts apart: {NO_TEXT} gives each essay its prompt's mean score."
        )
    if len(table.rows) < len(table.lines):
        yield "Reported rows are published figures, from their authors' own splits and protocols."


def _listed(noun: str, numbers: set[int]) -> str:
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, sorted(numbers)))}"


def _comparison(comparison: Comparison) -> list[str]:
    difference = comparison.difference
    interval, p = "undefined", "undefined"
    if not math.isnan(difference.p):
        interval = f"{difference.low:+.3f} to {difference.high:+.3f}"
        p = "< 0.001" if difference.p < 0.001 else f"{difference.p:.3f}"
    return [
        comparison.first,
        comparison.second,
        f"{difference.value:+.3f}" + " (partial)" * comparison.is_partial,
        interval,
        p,
        str(len(comparison.prompts)),
        f"{comparison.essays:,}",
        difference.allows_for,
    ]


def _comparisons_legend(comparisons: Sequence[Comparison], split: str) -> Iterator[str]:
    yield "Paired tests of the plain mean over prompts, with no correction for their number."
    if any(comparison.is_of_leader for comparison in comparisons):
        yield "The leader was picked on the essays that then test it, which flatters its lead."
    if any(comparison.is_partial for comparison in comparisons):
        yield "A partial one uses only the prompts, folds and seeds that both rows have."
    if split != CROSS_VALIDATED and not all(c.difference.covers_training for c in comparisons):
        yield "Allowing for the luck of training takes several folds or seeds."
