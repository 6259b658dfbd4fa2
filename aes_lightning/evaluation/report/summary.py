"""The rows of summary.csv."""

import math
from collections.abc import Mapping, Sequence

from aes_lightning.evaluation.report.figures.agreement import FIGURES, Agreement
from aes_lightning.evaluation.report.figures.gaps import EVERYONE, Gap, Gaps
from aes_lightning.evaluation.report.figures.pass_fail import Counts, counts_of
from aes_lightning.evaluation.report.ratings import PassMark, Ratings
from aes_lightning.io.writing import Cell

_COLUMNS = ("prompt", "trait", "group", "value", "n", *FIGURES)
_BY_SCORE = ("passed", "false_passes", "false_fails")


def summary_table(
    ratings: Ratings, agreements: Sequence[Agreement], gaps: Mapping[str, Gaps]
) -> tuple[list[str], list[list[Cell]]]:
    """The columns and the rows. What was never scored has a row too, with no figures."""
    rows: list[dict[str, Cell]] = []
    main, never_scored = set(ratings.main), dict(gaps)
    for everyone in agreements:
        section = everyone.section
        parts = {EVERYONE: everyone}
        for column, members in zip(ratings.groups, everyone.groups, strict=True):
            parts |= {(column, value): own for value, own in members.items()}
        own_gaps = never_scored.pop(section.prompt, {}) if section in main else None
        mark = ratings.pass_mark if section in main and section.is_comparable else None
        rows += _rows(section.prompt, section.trait, parts, own_gaps, mark)
    for prompt, own_gaps in never_scored.items():
        rows += _rows(prompt, ratings.main[0].trait, {}, own_gaps, None)
    columns = [*_COLUMNS, *(Gap._fields if gaps else ())]
    if ratings.pass_mark:
        columns += _BY_SCORE if ratings.pass_mark.max_error is None else Counts._fields[1:]
    return columns, [[row.get(column) for column in columns] for row in rows]


def _rows(
    prompt: str,
    trait: str,
    parts: Mapping[tuple[str, str], Agreement],
    gaps: Gaps | None,
    mark: PassMark | None,
) -> list[dict[str, Cell]]:
    rows = []
    for group in dict.fromkeys([*parts, *(gaps or ())]):
        row: dict[str, Cell] = {"prompt": prompt, "trait": trait, "n": 0}
        row["group"], row["value"] = group
        if own := parts.get(group):
            row |= zip(("n", *FIGURES), (own.n, *map(_cell, own.values(FIGURES))), strict=True)
            row |= counts_of(own.section, mark)._asdict() if mark else {}
        if gaps is not None:
            row |= gaps.get(group, Gap())._asdict()
        rows.append(row)
    return rows


def _cell(figure: float) -> float | None:
    return None if math.isnan(figure) else round(figure, 8) + 0.0
