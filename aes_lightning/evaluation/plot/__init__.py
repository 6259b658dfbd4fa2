"""Figures from run folders, for print: no mark is told from another by colour alone."""

from collections import Counter
from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from aes_lightning.evaluation.plot.figures import plot_confusion, plot_epochs, plot_essay_vectors
from aes_lightning.evaluation.plot.trends import FRACTION, SIZE, plot_trend, series_of
from aes_lightning.experiments.run_folder import Run


def figures_of(runs: Sequence[Run], prompt: str | None) -> Iterator[tuple[str, Figure]]:
    """Yield every figure that these runs allow, with the name for its file."""
    for varied in (FRACTION, SIZE):
        groups = series_of([run for run in runs if run.has_results], varied)
        for number, lines in enumerate(groups, start=1):
            name = f"{varied.name}-{number}" if len(groups) > 1 else varied.name
            yield name, plot_trend(varied, lines)
    folders = Counter(run.folder.resolve().name for run in runs)
    for run in runs:
        name = run.folder.resolve().name
        if folders[name] > 1:
            name += f"-{run.id[:8]}"
        drawn = {"epochs": plot_epochs(run)}
        if run.has_results:
            drawn |= {"confusion": plot_confusion(run), "pca": plot_essay_vectors(run, prompt)}
        yield from ((f"{name}-{kind}", figure) for kind, figure in drawn.items() if figure)
