"""Leading from a run's predictions to its essays: their rows, their students and their text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from yaml import YAMLError

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.errors import InputError, Notes
from aes_lightning.evaluation.report.ratings import Ratings, Row
from aes_lightning.experiments.run_folder import Run, read_config, read_places, short_place
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.questions import may_be_exports, read_exports
from aes_lightning.intake.reader import read_essays
from aes_lightning.text.phrases import counted, listed, name_key
from aes_lightning.text.words import count_words


def with_essays(ratings: Ratings, essays: Iterable[tuple[Essay, int]]) -> tuple[Ratings, int]:
    """Give each row its essay, from pairs of one and its word count, and count those left without.

    Id and length must both match, so that another file's essay 8 is not shown as this one.
    """
    by_key = defaultdict(list)
    for essay, words in essays:
        by_key[essay.id, words].append(essay)
    lost = set()

    def with_essay(row: Row) -> Row:
        given = row.prediction
        matches = by_key.get((given.id, int(given.words)), [])
        if len(matches) > 1:
            matches = [e for e in matches if name_key(e.prompt) == name_key(given.prompt)]
        if len(matches) != 1:
            lost.add(id(row))
            return row
        [essay] = matches
        # A gradebook may have named the student, whom the essay's own file does not.
        name = essay.name or (row.essay.name if row.essay else "")
        return row._replace(essay=replace(essay, name=name, origin=Origin(short_place(essay))))

    sections = [replace(s, rows=list(map(with_essay, s.rows))) for s in ratings.sections]
    return replace(ratings, sections=sections), sum(id(row) in lost for row in ratings.main_rows)


def with_lengths(essays: Iterable[Essay]) -> list[tuple[Essay, int]]:
    # A run folder of format 1 may have counted by spaces, even in a script that has none.
    return [(e, words) for e in essays for words in {count_words(e.text), len(e.text.split())}]


def with_run_essays(
    ratings: Ratings, run: Run, files: Sequence[Path], names: Columns, notes: Notes
) -> Ratings:
    """Add what a run has of its essays, and their text from `files` or from where it read them."""
    ratings, _ = with_essays(ratings, read_places(run.folder))
    keys = run.settings.get("dataset", {})
    named = Columns(**{r: getattr(names, r) or keys.get(r) for r in ("text", "id", "sheet")})
    if files:
        quoted, lost = with_essays(ratings, _read(files, named, keys.get("prompt"), notes))
        if lost == len(ratings.main_rows):
            raise InputError(
                "--essays has none of the run's essays, by id and length. Give the files that it "
                "was trained on."
            )
        return _warned(quoted, "--essays has", lost)
    if not (files := _files_of(run)):
        return ratings
    with suppress(InputError):
        quoted, lost = with_essays(ratings, _read(files, named, keys.get("prompt"), Notes()))
        if lost < len(ratings.main_rows):
            return _warned(quoted, f"{listed(file.name for file in files)} now has", lost)
    notes.tell(
        f"The run's essays are no longer in {listed(map(str, files))}. To read them from the "
        "report, name their files with --essays."
    )
    return ratings


def _read(
    files: Sequence[Path], names: Columns, prompt: str | None, notes: Notes
) -> list[tuple[Essay, int]]:
    """Read the essays, with their prompts unless those were in a gradebook."""
    may_be_quiz = prompt is None and may_be_exports(files, names)
    if may_be_quiz and (quiz := read_exports(files, names, notes, zeros="ungraded")):
        return with_lengths(quiz.answers)
    with suppress(InputError):
        if prompt is not None:
            return with_lengths(read_essays(files, names._replace(prompt=prompt), notes))
    return with_lengths(read_essays(files, names, notes))


def _warned(ratings: Ratings, source: str, lost: int) -> Ratings:
    warning = f"{source} no one match for {counted(lost, 'essay')}, by id and length."
    return replace(ratings, warnings=[*ratings.warnings, warning]) if lost else ratings


def _files_of(run: Run) -> list[Path]:
    """Find the user's files that a run read. It was started here, or in a folder above its own."""
    try:
        source: Mapping[str, Any] = read_config(run.folder)["dataset"]
        paths = [Path(source["path"]), *map(Path, source.get("more_paths") or ())]
    except (OSError, YAMLError, LookupError, TypeError, ValueError):
        return []
    if source.get("name") != "table":
        return []
    for start in (Path(), *run.folder.resolve().parents):
        if all((start / path).exists() for path in paths):
            return [start / path for path in paths]
    return paths
