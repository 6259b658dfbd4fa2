"""Print the few-essay tables of benchmarks/README.md from the record, and draw its curve.

python benchmarks/few_essays_docs.py
"""

from pathlib import Path

import pandas as pd
from few_essays import METHODS, RESULTS

from aes_lightning.evaluation.plots import figure_with_panels, legend_below, line_style, styled

PICTURE = Path(__file__).parents[1] / "docs/images/few-essays.png"


def mean_over_sets(rows: pd.DataFrame, by: list[str], column: str) -> pd.Series:
    return rows.groupby([*by, "set"], sort=False)[column].mean().groupby(by, sort=False).mean()


def draw(kappas: pd.Series) -> None:
    corpora = kappas.index.unique("corpus")
    with styled():
        figure, panels = figure_with_panels(
            "QWK on the ungraded essays of a pool of 400", len(corpora)
        )
        for axes, corpus in zip(panels, corpora, strict=True):
            curves = kappas.xs(corpus).groupby("method", sort=False)
            for method, curve in curves:
                graded = curve.index.get_level_values("graded")
                axes.plot(
                    graded, curve, label=method, **line_style(list(METHODS).index(str(method)))
                )
            axes.set(title=corpus, xlabel="Graded essays", xscale="log")
            axes.set_xticks([10, 30, 100, 200], ["10", "30", "100", "200"])
            axes.minorticks_off()
        legend_below(figure)
        figure.savefig(PICTURE, dpi=130)


def main() -> None:
    rows = pd.read_csv(RESULTS)
    print("Draws that were refused:", rows[rows["qwk"].isna()].value_counts(["method", "graded"]))
    kappas = mean_over_sets(rows, ["corpus", "method", "graded"], "qwk")
    print(kappas.unstack("graded").round(3).to_string())
    draw(kappas)

    hybrid = rows[rows["method"] == "hybrid"].dropna(subset="qwk")
    hybrid = hybrid.assign(
        excess=hybrid["reported"] - hybrid["qwk"],
        held=hybrid["qwk"].between(hybrid["reported_low"], hybrid["reported_high"]),
        width=hybrid["reported_high"] - hybrid["reported_low"],
    )
    by_size = hybrid.groupby(["corpus", "graded"], sort=False)
    figures = ["excess", "held", "width", "reported_gain", "prior_weight"]
    print(by_size[figures].mean().round(3).to_string())


if __name__ == "__main__":
    main()
