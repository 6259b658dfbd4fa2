"""Ratings from any table of human and system scores."""

from dataclasses import replace

import numpy as np

from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.ratings import PassMark, Ratings, Section, parted, shown_name
from aes_lightning.evaluation.report.sources.doubts import column_doubts, on_another_scale
from aes_lightning.evaluation.report.sources.raters import NAME_BOTH, with_raters
from aes_lightning.evaluation.report.sources.rounding import rounded_sections
from aes_lightning.evaluation.report.sources.sheet import RatingsSheet
from aes_lightning.evaluation.report.sources.sifting import Sieve
from aes_lightning.intake.grades import Notation, StatedScale
from aes_lightning.text.phrases import counted


def read_file_ratings(sheet: RatingsSheet, given: StatedScale, mark: PassMark | None) -> Ratings:
    table, names, by_prompt = sheet.table, sheet.names, sheet.read()
    stated = sheet.scale(given)
    sieve, incomparable = Sieve(names, stated), set()
    for prompt, essays in by_prompt.items():
        human, raw = np.array([(essay.human, essay.raw) for essay in essays]).T
        if on_another_scale(human, raw, stated):
            incomparable.add(prompt)
        by_prompt[prompt] = sieve.sifted(essays, is_comparable=prompt not in incomparable)
    scored, missing = parted(by_prompt)
    if not scored:
        causes = " ".join([*sheet.warnings(), *sieve.doubts()][:3])
        raise InputError(f"{table.name} has no row with both scores. {causes}")

    try:
        sections, of_scales = rounded_sections(scored, names["human"], stated, incomparable)
    except InputError as error:
        raise InputError(f"{table.name}, column {names['human']}: {error}") from None
    sections, of_raters = with_raters([_labelled(s, sheet.notation) for s in sections], NAME_BOTH)
    used = f"{sum(map(len, scored.values())):,} of {counted(len(table.rows), 'row')}"
    return Ratings(
        shown_name(sheet.path),
        f"The column {names['raw']} against {names['human']}, in {used}.",
        sections,
        sheet.groups,
        warnings=[*sheet.warnings(), *of_scales],
        doubts=[*sheet.doubts(), *sieve.doubts(), *column_doubts(sections), *of_raters],
        missing=missing,
        pass_mark=mark,
    )


def _labelled(section: Section, notation: Notation | None) -> Section:
    scores = section.scale.from_category(range(section.scale.categories)).tolist()
    return replace(section, labels=tuple(map(notation.label, scores))) if notation else section
