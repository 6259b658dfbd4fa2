"""The report as it is given: report.html and summary.csv."""

import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.evaluation.report import figures
from aes_lightning.evaluation.report.essays import with_essays, with_lengths
from aes_lightning.evaluation.report.figures import EVERYONE, SUMMARY_FIGURES, Figures, Gap, Gaps
from aes_lightning.evaluation.report.pass_fail import Counts, counts_of
from aes_lightning.evaluation.report.ratings import (
    ENOUGH,
    PassMark,
    Ratings,
    figure,
    label,
    percent,
    signed,
)
from aes_lightning.evaluation.report.runs import fit_ratings, results_of_fit
from aes_lightning.evaluation.report.verdict import MOST_GROUP_SMD, Headline, Report, judge
from aes_lightning.files import write_text
from aes_lightning.io.writing import Cell, write_table
from aes_lightning.scoring.flags.checks import REASONS
from aes_lightning.templates import templates_of

if TYPE_CHECKING:
    from aes_lightning.training.fitting import Fitted

PAGE, SUMMARY = "report.html", "summary.csv"
# Beyond these the page says what it leaves to summary.csv, which has everything.
_MOST_SECTIONS = 60
_MOST_SMALL_SECTIONS = 8
_MOST_GROUPS = 30
_MOST_LISTED = 100

_TEMPLATES = templates_of(__package__)
_TEMPLATES.filters |= {"figure": figure, "label": label, "percent": percent, "signed": signed}
_TEMPLATES.filters["in_words"] = lambda flag: flag.replace("_", " ").capitalize()
_TEMPLATES.tests["known"] = lambda number: not math.isnan(number)
_TEMPLATES.globals |= {
    "chart": lambda name, content: _chart(name, content),
    "details": figures,
    "ENOUGH": ENOUGH,
    "ONLY_PROMPT": ONLY_PROMPT,
    "MOST_GROUP_SMD": MOST_GROUP_SMD,
    "MOST_GROUPS": _MOST_GROUPS,
    "MOST_LISTED": _MOST_LISTED,
    "REASONS": REASONS,
}


def report_on_fit(
    fitted: "Fitted",
    essays: Sequence[Essay],
    *,
    name: str,
    model: str,
    pass_mark: str | None = None,
) -> str:
    """Render the report on a fit in memory, as one page of HTML.

    `essays` have the predictions' ids, and are quoted. `name` heads the page, `model` is what it
    calls the model, and `pass_mark` is a number or a label.
    """
    mark = PassMark(pass_mark) if pass_mark else None
    ratings = fit_ratings(results_of_fit(fitted, name, model), mark)
    return _page(Report(with_essays(ratings, with_lengths(essays))[0]))


def write_report(ratings: Ratings, folder: Path) -> Headline:
    report = Report(ratings)
    page = _page(report)
    write_table(folder / SUMMARY, *_summary(report), for_excel=True)
    write_text(folder / PAGE, page)
    return report.headline


def _page(report: Report) -> str:
    ratings = report.ratings
    main_first = [verdict.figures for verdict in (*report.main, *report.further)]
    large = [found for found in main_first if found.is_enough]
    small = [found for found in main_first if not found.is_enough]
    pooled = ratings.pooled()
    return _TEMPLATES.get_template(PAGE).render(
        ratings=ratings,
        top=report.headline,
        passing=report.passing,
        verdicts=report.verdicts,
        absent={prompt: report.gaps[prompt][EVERYONE] for prompt in report.absent_prompts},
        detailed={*large[:_MOST_SECTIONS], *small[:_MOST_SMALL_SECTIONS]},
        pooled=pooled and judge(Figures(pooled), ratings.groups),
        flags=figures.flag_rates(ratings) if ratings.no_intervals else None,
        has_intervals=any(map(figures.coverage, ratings.main)),
        has_prompts={*(s.prompt for s in ratings.main), *report.gaps} != {ONLY_PROMPT},
        has_essays=any(row.text for row in ratings.main_rows),
        version=version("aes_lightning"),
    )


def _chart(name: str, content: Any) -> str:
    # Imported here so that a report on too few essays for a chart does not wait for matplotlib.
    from aes_lightning.evaluation.report import charts

    return str(getattr(charts, name)(content))


def _summary(report: Report) -> tuple[list[str], list[list[Cell]]]:
    """Give summary.csv's columns and rows. What was never scored has a row too, with no figures."""
    ratings, mark = report.ratings, report.ratings.pass_mark
    rows: list[dict[str, Cell]] = []
    for verdict in report.verdicts:
        everyone, section = verdict.figures, verdict.figures.section
        parts = {EVERYONE: everyone}
        for column in ratings.groups:
            parts |= {(column, value): part for value, part in everyone.groups(column).items()}
        is_main = section in ratings.main
        gaps = report.gaps.get(section.prompt, {}) if is_main else None
        its_mark = mark if is_main and section.is_comparable else None
        rows += _summary_rows(section.prompt, section.trait.name, parts, gaps, its_mark)
    for prompt in report.absent_prompts:
        rows += _summary_rows(prompt, ratings.main[0].trait.name, {}, report.gaps[prompt], None)
    columns = ["prompt", "trait", "group", "value", "n", *SUMMARY_FIGURES]
    if report.gaps:
        columns += Gap._fields
    if mark is not None:
        by_score = ("passed", "false_passes", "false_fails")
        columns += by_score if mark.max_error is None else Counts._fields[1:]
    return columns, [[row.get(column) for column in columns] for row in rows]


def _summary_rows(
    prompt: str,
    trait: str,
    parts: Mapping[tuple[str, str], Figures],
    gaps: Gaps | None,
    mark: PassMark | None,
) -> list[dict[str, Cell]]:
    rows = []
    for group in dict.fromkeys([*parts, *(gaps or ())]):
        row: dict[str, Cell] = {"prompt": prompt, "trait": trait, "n": 0}
        row["group"], row["value"] = group
        if part := parts.get(group):
            row["n"] = part.n
            for name, value in zip(SUMMARY_FIGURES, part.values(SUMMARY_FIGURES), strict=True):
                row[name] = None if math.isnan(value) else round(value, 8) + 0.0
            if mark is not None:
                row |= counts_of(part.section, mark)._asdict()
        if gaps is not None:
            row |= gaps.get(group, Gap())._asdict()
        rows.append(row)
    return rows
