"""report.html and summary.csv."""

import math
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.evaluation.report import wording
from aes_lightning.evaluation.report.figures import details
from aes_lightning.evaluation.report.figures.agreement import Agreement
from aes_lightning.evaluation.report.figures.bootstrap import RESAMPLES
from aes_lightning.evaluation.report.figures.flag_rates import flag_rates
from aes_lightning.evaluation.report.figures.gaps import EVERYONE, gaps_by_prompt
from aes_lightning.evaluation.report.figures.pass_fail import pass_fail
from aes_lightning.evaluation.report.ratings import ENOUGH, PassMark, Ratings
from aes_lightning.evaluation.report.sources.essay_texts import with_texts
from aes_lightning.evaluation.report.sources.from_run import ratings_of, results_of_fit
from aes_lightning.evaluation.report.summary import summary_table
from aes_lightning.evaluation.report.verdict import criteria
from aes_lightning.evaluation.report.verdict.headline import Headline, headline
from aes_lightning.files import together, write_text
from aes_lightning.io.writing import Cell, write_table
from aes_lightning.scoring.decisions import DEFAULT_MAX_ERROR
from aes_lightning.scoring.flags import REASONS
from aes_lightning.templates import templates_of

if TYPE_CHECKING:
    from aes_lightning.training.fitted import Fitted

PAGE, SUMMARY = "report.html", "summary.csv"
# Beyond these the page says what it leaves to summary.csv, which has everything.
_MOST_SECTIONS = 60
_MOST_SMALL_SECTIONS = 8
_MOST_GROUPS = 30
_MOST_LISTED = 100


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
    mark = PassMark(pass_mark, DEFAULT_MAX_ERROR) if pass_mark else None
    return _render(with_texts(ratings_of(results_of_fit(fitted, name, model), mark), essays))[0]


def write_report(ratings: Ratings, folder: Path) -> Headline:
    page, top, summary = _render(ratings)
    with together():
        write_table(folder / SUMMARY, *summary, for_excel=True)
        write_text(folder / PAGE, page)
    return top


def _render(ratings: Ratings) -> tuple[str, Headline, tuple[list[str], list[list[Cell]]]]:
    agreements = [Agreement(section) for section in ratings.sections]
    is_main, gaps = set(ratings.main).__contains__, gaps_by_prompt(ratings)
    verdicts = [
        criteria.judge(own, ratings.groups, gaps.get(s.prompt) if is_main(s) else None)
        for own, s in zip(agreements, ratings.sections, strict=True)
    ]
    main = [verdict for verdict in verdicts if is_main(verdict.agreement.section)]
    further = [verdict for verdict in verdicts if not is_main(verdict.agreement.section)]
    passing = pass_fail(ratings)
    top = headline(ratings, main, further, gaps, passing)

    main_first = [verdict.agreement for verdict in main + further]
    large = [own for own in main_first if own.is_enough]
    small = [own for own in main_first if not own.is_enough]
    pooled, prompts = ratings.pooled(), {section.prompt for section in ratings.main}
    template = _environment().get_template(PAGE)
    page = template.render(
        ratings=ratings,
        top=top,
        passing=passing,
        verdicts=verdicts,
        absent={p: own[EVERYONE] for p, own in gaps.items() if p not in prompts},
        detailed={*large[:_MOST_SECTIONS], *small[:_MOST_SMALL_SECTIONS]},
        pooled=pooled and criteria.judge(Agreement(pooled), ratings.groups),
        flags=flag_rates(ratings) if ratings.no_intervals else None,
        has_intervals=any(details.coverage(section) for section in ratings.main),
        has_prompts=prompts | set(gaps) != {ONLY_PROMPT},
    )
    return page, top, summary_table(ratings, agreements, gaps)


def _environment() -> Environment:
    environment = templates_of(__package__)
    filters = (wording.figure, wording.signed, wording.percent, wording.label)
    environment.filters |= {function.__name__: function for function in filters}
    environment.tests["known"] = lambda number: not math.isnan(number)
    environment.globals |= {
        "details": details,
        "chart": _chart,
        "criteria": criteria,
        "version": version("aes_lightning"),
        "ENOUGH": ENOUGH,
        "MOST_GROUPS": _MOST_GROUPS,
        "MOST_LISTED": _MOST_LISTED,
        "REASONS": REASONS,
        "RESAMPLES": RESAMPLES,
    }
    return environment


def _chart(name: str, content: Any) -> str:
    # Imported here so that a report on too few essays for a chart does not wait for matplotlib.
    from aes_lightning.evaluation.report import charts

    return str(getattr(charts, name)(content))
