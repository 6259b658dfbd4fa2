"""Ratings from any table of human and system scores."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.core.results import PREDICTION_COLUMNS, Prediction
from aes_lightning.core.rubric import TOLERANCE, ScoreScale, Trait
from aes_lightning.errors import InputError, Notes
from aes_lightning.evaluation.report.doubts import column_doubts, filtered, with_raters
from aes_lightning.evaluation.report.ratings import (
    PassMark,
    Ratings,
    Row,
    ScoreColumns,
    Section,
    by_prompt,
    check_prompt_count,
    shown_name,
    without_odd,
)
from aes_lightning.intake.columns import Columns, heading_of, named_column, prompt_column
from aes_lightning.intake.grades import Notation, StatedScale, cells_of, read_for_comparing
from aes_lightning.intake.outliers import OutlierFilter
from aes_lightning.intake.reader import spelt_alike
from aes_lightning.intake.scales import on_another_scale, scales_for_rounding
from aes_lightning.intake.tables import GRADED_BY, extra_name, find_layout, read_rows
from aes_lightning.io.tables import read_table
from aes_lightning.text.phrases import counted, listed, name_key, natural_order, quoted
from aes_lightning.text.words import count_words

_MOST_CAUSES = 10


class RatingsTable:
    """A table's essays as the reader gives them, and what is wrong with those that can't be used.

    `names.score` is the human score's column and then the system's. Without the second, a scorer
    is to be judged, and the table needs essays.
    """

    def __init__(self, path: Path, names: Columns, notes: Notes) -> None:
        assert names.score
        self.path = path
        self.table = table = read_table(path, names.sheet, names.in_header, notes)
        human, *system = (named_column(table, name) for name in names.score)
        if names.rater1 is not None and named_column(table, names.rater1) == human:
            names = names._replace(rater1=None)
        # Ids only label the essays that are listed, for which a row's number will do.
        self._layout = find_layout(table, names, needs_text=not system, needs_ids=False)
        if system:
            # Beside a column of the system's scores, `Graded by` may speak of that one.
            self._layout = self._layout._replace(graded_by=False)
        self._intake = spelt_alike(read_rows(table, names, self._layout))
        roles = ["human", "raw"] if system else ["human"]
        roles += [{"rater1": "first", "rater2": "second"}[rater] for rater in names.raters]
        self.names = dict(zip(roles, (*self._intake.traits, *self._intake.raters), strict=True))
        """The headings of the columns of scores, by their role in an `OutlierFilter`."""
        prompt, _, _, *groups = (heading_of(table, column) for column in self._layout.details)
        self.prompt_heading = prompt
        self.groups = {
            str(heading): extra_name(name, "group")
            for heading, name in zip(groups, names.groups or (), strict=True)
        }
        """The groups' headings, each with its name in an essay's `extras`."""
        self._faults: dict[str, list[str]] = defaultdict(list)

    def read(
        self, labels: Sequence[str] | None, given: StatedScale, scorer_trait: Trait | None = None
    ) -> tuple[dict[str, list[Row]], StatedScale, Notation | None]:
        """Give each prompt's rows, what is known of the scale, and how its grades are written."""
        essays = [essay for essay in self._intake.essays if not essay.origin.is_total]
        columns = [
            cells_of(essays, column, self.table.name, name)
            for column, name in enumerate(self.names.values())
        ]
        grades = read_for_comparing(columns, labels, scorer_trait)
        rows = []
        for essay, *scores in zip(essays, *(column.scores for column in grades), strict=True):
            if essay.prompt:
                rows.append(self._row(essay, dict(zip(self.names, scores, strict=True))))
            else:
                self._note(f"Left out: {self.prompt_heading} is empty", essay)
        found, human = by_prompt(rows), grades[0]
        check_prompt_count(len(found), self.table.name)
        shown = StatedScale(1, len(human.ladder), 1) if human.ladder else human.stated
        return found, given.or_else(shown), human.notation

    def used(self, sections: Sequence[Section]) -> str:
        """Say how many of the table's rows the sections have."""
        rows = sum(len(section.rows) for section in sections)
        return f"{rows:,} of {counted(len(self.table.rows), 'row')}"

    def warnings(self) -> list[str]:
        """Name the rows that lack something, by cause."""
        warnings = [
            f"{fault} in {counted(len(numbers), 'row')} ({self.table.unit} {listed(numbers)})."
            for fault, numbers in self._faults.items()
        ]
        if len(warnings) > _MOST_CAUSES:
            warnings[_MOST_CAUSES:] = [f"There are {len(warnings) - _MOST_CAUSES:,} more causes."]
        return warnings

    def doubts(self) -> list[str]:
        """Say which rows are no essays, and where unlike essays seem to be judged together."""
        table, essays, doubts = self.table, self._intake.essays, []
        if totals := [
            f"{table.unit} {row.number} ({quoted(next(filter(None, row.cells)))})"
            for row, essay in zip(table.rows, essays, strict=True)
            if essay.origin.is_total
        ]:
            doubts.append(f"Left out, as a summary of other rows and no essay: {listed(totals)}.")
        if promptless := sum(not (essay.prompt or essay.origin.is_total) for essay in essays):
            doubts.append(f"Left out, for want of a prompt: {counted(promptless, 'row')}.")
        is_predictions = set(PREDICTION_COLUMNS) <= set(table.columns)
        if is_predictions and (self._varies("split") or self._varies("trait")):
            doubts.append(
                "This is a run's predictions, and its splits and traits are mixed here. For a "
                "report on its test essays, trait by trait, give the run's folder."
            )
        prompts = [name for name in table.columns if prompt_column([name]) and self._varies(name)]
        if prompts and self.prompt_heading is None:
            doubts.append(
                f"The column {quoted(min(prompts))} seems to hold several prompts, which are "
                "judged together here. That can flatter the system. Name the column with --prompt."
            )
        return doubts

    def _varies(self, name: str) -> bool:
        """Tell whether a column other than the essays and their ids has several values."""
        column = self.table.columns.index(name)
        values = {name_key(row.get(column)) for row in self.table.rows} - {""}
        return column not in (self._layout.text, self._layout.id) and len(values) > 1

    def _row(self, essay: Essay, scores: Mapping[str, float]) -> Row:
        self._note_missing(essay, scores)
        prediction = Prediction(
            essay.id if essay.origin.id_column else "",
            essay.prompt,
            "test",
            self.names["human"],
            scores["human"],
            scores.get("raw", math.nan),
            score=math.nan,
            low=math.nan,
            high=math.nan,
            flags="",
            words=count_words(essay.text) if essay.text else math.nan,
            extras={heading: essay.extras[name] for heading, name in self.groups.items()},
        )
        return Row(
            prediction,
            scores.get("first", scores["human"]),
            scores.get("second", math.nan),
            replace(essay, origin=Origin(f"{self.table.unit} {essay.origin.row}")),
        )

    def _note_missing(self, essay: Essay, scores: Mapping[str, float]) -> None:
        for (role, score), grade in zip(scores.items(), essay.grades, strict=True):
            if not math.isnan(score):
                continue
            fault = f"{grade.trait} is {quoted(grade.written) if grade.written else 'empty'}"
            if grade.source == "scorer":
                fault = f"{GRADED_BY} is 'scorer'"
            if role in ("human", "raw"):
                self._note(f"Left out: {fault}", essay)
                return
            if grade.written:
                self._note(f"Taken as scored once: {fault}", essay)

    def _note(self, fault: str, essay: Essay) -> None:
        self._faults[fault].append(str(essay.origin.row))


def table_ratings(
    table: RatingsTable, labels: Sequence[str] | None, given: StatedScale, mark: PassMark | None
) -> Ratings:
    """Hold a table's column of system scores against its human ones."""
    found, stated, notation = table.read(labels, given)
    outliers, incomparable, rows = OutlierFilter(table.names, stated), set(), []
    for prompt, its_rows in found.items():
        scores = ScoreColumns.of(its_rows)
        if on_another_scale(scores.human, scores.raw, stated):
            incomparable.add(prompt)
        rows += filtered(its_rows, outliers, is_comparable=prompt not in incomparable)
    scored = by_prompt(row for row in rows if row.has_both_scores)
    source, human = table.table.name, table.names["human"]
    if not scored:
        causes = " ".join([*table.warnings(), *outliers.doubts()][:3])
        raise InputError(f"{source} has no row with both scores. {causes}")

    try:
        scales, of_scales = _scales(scored, stated, incomparable)
    except InputError as error:
        raise InputError(f"{source}, column {human}: {error}") from None
    sections, of_raters = with_raters(
        [
            Section(
                prompt,
                Trait(human, scale, notation.labels(scale) if notation else ()),
                _rounded(scored[prompt], scale),
                is_comparable=prompt not in incomparable,
            )
            for prompt, scale in scales.items()
        ]
    )
    return Ratings(
        shown_name(table.path),
        f"The column {table.names['raw']} against {human}, in {table.used(sections)}.",
        sections,
        list(table.groups),
        warnings=[*table.warnings(), *of_scales],
        doubts=[*table.doubts(), *outliers.doubts(), *column_doubts(sections), *of_raters],
        missing=[row for row in rows if not row.has_both_scores],
        pass_mark=mark,
    )


def _scales(
    scored: Mapping[str, Sequence[Row]], stated: StatedScale, incomparable: Collection[str]
) -> tuple[dict[str, ScoreScale], list[str]]:
    """Find each prompt's scale, in which odd values have no say, and warn of the scores off it."""
    usual = {}
    for prompt in sorted(scored, key=natural_order):
        scores = ScoreColumns.of(without_odd(scored[prompt]))
        usual[prompt] = scores.human, scores.human if prompt in incomparable else scores.raw
    scales, unsure = scales_for_rounding(usual, {p: len(scored[p]) for p in scored}, stated)
    beyond = between = 0
    for (human, raw), scale in zip(usual.values(), scales.values(), strict=True):
        beyond += int(np.sum(np.abs(scale.nearest(raw) - raw) > scale.step * (0.5 + TOLERANCE)))
        between += int(np.sum(~scale.holds(human)))

    warnings = []
    if unsure:
        warnings.append(
            f"Too few essays show the scale of prompt {listed(unsure)}, and the rounded scores "
            "depend on it. Give --low, --high and --step, in a report for each scale."
        )
    if beyond:
        advice = "" if None not in stated[:2] else " If it is wider, give --low and --high."
        warnings.append(
            f"The system's score is beyond the scale in {counted(beyond, 'essay')}, and is rounded "
            f"to the nearest end for QWK and for exact and adjacent agreement.{advice}"
        )
    if between:
        warnings.append(
            f"The human score is between the scale's steps in {counted(between, 'essay')}. It is "
            "kept as it is, so no rounded score agrees with it exactly."
        )
    return scales, warnings


def _rounded(rows: Sequence[Row], scale: ScoreScale) -> list[Row]:
    raw = np.array([row.prediction.raw for row in rows])
    # An odd score is kept as it is, and not moved to the end of a scale that it had no say in.
    is_kept = np.array([row.is_odd for row in rows]) & (raw == np.round(raw))
    scores = np.where(is_kept, raw, scale.nearest(raw)).tolist()
    return [row.predicting(score=score) for row, score in zip(rows, scores, strict=True)]
