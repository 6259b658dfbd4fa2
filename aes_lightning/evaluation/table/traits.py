"""Which traits each prompt has, and the mean over them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from aes_lightning.evaluation.table.rows import ModelRow, Place, RunResult

OVER_TRAITS = "mean over traits"


def prompts_with(trait: str, rows: Sequence[ModelRow]) -> set[str]:
    """An unfinished run's traits are a guess, which any finished run of its prompt overrules."""
    results = [(place, result) for row in rows for place, result in row.results.items()]
    finished = {(place.prompt, place.trait) for place, result in results if result.qwk is not None}
    known = {prompt for prompt, _ in finished}
    return {
        place.prompt
        for place, _ in results
        if place.trait == trait and (place.prompt not in known or (place.prompt, trait) in finished)
    }


def over_traits(rows: Sequence[ModelRow]) -> Iterator[ModelRow]:
    """The rows that have several traits, with one result for each prompt, fold and seed.

    All rows are averaged over the same traits: those of the prompt on which any has a defined QWK.
    """
    rows = [row for row in rows if len({place.trait for place in row.results}) > 1]
    traits_of = defaultdict(set)
    for row in rows:
        for place, result in row.results.items():
            if result.figure is not None:
                traits_of[place.prompt].add(place.trait)
    for row in rows:
        runs: dict[Place, dict[str, RunResult]] = defaultdict(dict)
        for place, result in row.results.items():
            runs[place._replace(trait=OVER_TRAITS)][place.trait] = result
        means = {place: _mean(run, traits_of[place.prompt]) for place, run in runs.items()}
        yield ModelRow(
            row.dataset, row.split, row.model, row.variant, row.reading, row.recorded, results=means
        )


def _mean(run: dict[str, RunResult], traits: set[str]) -> RunResult:
    kappas = [run[trait].qwk if trait in run else None for trait in traits or run]
    known = [kappa for kappa in kappas if kappa is not None]
    mean = fmean(known) if len(known) == len(kappas) else None
    return replace(next(iter(run.values())), qwk=mean, scored=None)
