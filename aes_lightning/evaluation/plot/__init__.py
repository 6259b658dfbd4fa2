"""Figures from run folders, for print: no mark is told from another by colour alone."""

from collections import Counter
from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from aes_lightning.evaluation.plot.figures import by_epoch, confusion, essay_vectors
from aes_lightning.evaluation.plot.trends import FRACTION, SIZE, against, series_of
from aes_lightning.experiments.run_folder import Run


def figures_of(runs: Sequence[Run], prompt: str | None) -> Iterator[tuple[str, Figure]]:
    for varied in (FRACTION, SIZE):
        groups = series_of([run for run in runs if run.has_results], varied)
        for number, lines in enumerate(groups, start=1):
            yield varied.name + f"-{number}" * (len(groups) > 1), against(varied, lines)
    folders = Counter(run.folder.resolve().name for run in runs)
    for run in runs:
        name = run.folder.resolve().name
        name += f"-{run.id[:8]}" * (folders[name] > 1)
        own = {"epochs": by_epoch(run)}
        if run.has_results:
            own |= {"confusion": confusion(run), "pca": essay_vectors(run, prompt)}
        yield from ((f"{name}-{kind}", figure) for kind, figure in own.items() if figure)
