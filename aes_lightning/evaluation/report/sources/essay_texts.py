"""Finding a run's essays again in their files, to give their rows and quote them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.ratings import Rated, Ratings, opening_of
from aes_lightning.text.phrases import counted
from aes_lightning.text.words import count_words


def with_texts(ratings: Ratings, entries: Sequence[Essay]) -> Ratings:
    """By id and number of words, so that another file's essay 8 is not quoted as this one."""
    by_key = defaultdict(list)
    for entry in entries:
        # The first release counted by spaces, even in a script that has none.
        for words in {count_words(entry.text), len(entry.text.split())}:
            by_key[entry.id, words].append(entry)

    def found(essay: Rated) -> Rated:
        own = by_key.get((essay.id, int(essay.words)), [])
        if len(own) != 1:
            return essay
        return essay._replace(place=PurePath(own[0].place).name, opening=opening_of(own[0].text))

    sections = [replace(s, essays=list(map(found, s.essays))) for s in ratings.sections]
    ratings = replace(ratings, sections=sections)
    places = [essay.place for section in ratings.main for essay in section.essays]
    if not any(places):
        raise InputError(
            "--essays has none of the run's essays, by id and length. Give the files that it was "
            "trained on."
        )
    if lost := places.count(""):
        warning = f"--essays has no one match for {counted(lost, 'essay')}, by id and length."
        ratings = replace(ratings, warnings=[*ratings.warnings, warning])
    return ratings
