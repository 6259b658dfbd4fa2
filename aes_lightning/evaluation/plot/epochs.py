"""Loss and QWK by epoch."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aes_lightning.evaluation.plot import style
from aes_lightning.evaluation.plot.columns import read_frame, title_of
from aes_lightning.experiments.run_folder import CURVES, Run, read_header


def by_epoch(run: Run) -> Figure | None:
    if "epoch" not in read_header(run.folder / CURVES):
        return None
    curves = read_frame(
        run.folder / CURVES, ["phase"], ["epoch", "train/loss", "dev/loss", "dev/qwk"]
    )
    figure, (loss, kappa) = style.panels(title_of(run), columns=2)
    # Each phase has a loss of its own, and starts from the best weights: no line joins the two.
    for phase, rows in curves.groupby("phase", sort=False):
        loss.plot(rows["epoch"], rows["train/loss"], label="Training", **style.line(0))
        loss.plot(rows["epoch"], rows["dev/loss"], label="Dev", **style.line(1))
        kappa.plot(rows["epoch"], rows["dev/qwk"], **style.line(1))
        best = rows.dropna().sort_values(["dev/qwk", "dev/loss"], ascending=[False, True])[:1]
        kappa.plot(best["epoch"], best["dev/qwk"], "ko", ms=11, mfc="none", label="Best on dev")
        for axes in (loss, kappa) if phase == "rl" else ():
            start = rows["epoch"].min() - 0.5
            axes.axvline(start, color=style.GREY, linestyle=":", label="Switch to RL")
    loss.set_ylabel("Loss")
    kappa.set_ylabel("Dev QWK" + ", mean over prompts" * (len(run.prompts) > 1))
    for axes in (loss, kappa):
        axes.set_xlabel("Epoch")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    style.legend_below(figure)
    return figure
