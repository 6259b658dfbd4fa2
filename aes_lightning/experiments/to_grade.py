"""`to-grade.csv`: the order in which to grade a class, before there is a scorer and after."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aes_lightning.cache import drop_cache
from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError
from aes_lightning.experiments.run_folder import CACHE, SCORER, TO_GRADE
from aes_lightning.files import fingerprint, write_text
from aes_lightning.intake.dataset import TooFewGradesError
from aes_lightning.io.writing import Cell, csv_for_excel
from aes_lightning.outputs import RUN_FILE, output_folder
from aes_lightning.text.readings import Reader
from aes_lightning.text.repeats import indices_by_key
from aes_lightning.training.first_essays import FIRST_ESSAYS, first_to_grade
from aes_lightning.training.fitting import with_language
from aes_lightning.training.pool import concerns_in, prior_ranking, read_pool
from aes_lightning.training.questions import UngradedQuizError, screen_answers
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.splits import related_sets

_STATE_THE_SCALE = (
    "To be told which to grade first, give --rubric, or the scale, as in --low 1 --high 6 (under "
    "Hydra, dataset.rubric or dataset.scale)."
)


class Candidate(NamedTuple):
    essay: Essay
    quality: float
    """Its likely quality, of which only the order matters."""
    is_flagged: bool


def spread_over(candidates: Sequence[Candidate], graded: Collection[int] = ()) -> list[Essay]:
    """Choose five that span the class, starting with those that the graded ones leave wanting."""
    ranking = [each.quality for each in candidates]
    # A flagged essay would mislead, and a second one of a student's counts for nothing.
    unsuited = {index for index, each in enumerate(candidates) if each.is_flagged}
    for members in related_sets([each.essay for each in candidates]):
        unsuited.update(members if set(members) & set(graded) else members[1:])
    chosen = first_to_grade(ranking, graded, unsuited)
    chosen += first_to_grade(ranking, passed_over={*unsuited, *graded, *chosen})
    chosen += first_to_grade(ranking, passed_over={*graded, *chosen})
    return [candidates[index].essay for index in chosen[:FIRST_ESSAYS]]


def grading_order(essays: Sequence[Essay], first: Sequence[Essay], seed: int) -> str:
    """Give the text of `to-grade.csv`."""
    return csv_for_excel(["id"], [[essay.id] for essay in _in_order(essays, first, seed)])


def order_by_question(graded: Sequence[Essay], ungraded: Sequence[Essay], seed: int) -> str:
    """Give the text of a quiz's `to-grade.csv`, which goes question by question.

    Where a question has too few grades, its first answers range from the shortest to the longest.
    """
    rows: list[list[Cell]] = []
    answers = [*graded, *(essay for essay in ungraded if essay.text)]
    for indices in indices_by_key(answer.prompt for answer in answers):
        its, done = [answers[i] for i in indices], sum(i < len(graded) for i in indices)
        first = []
        if done < FIRST_ESSAYS <= len(its):
            first = spread_over([Candidate(e, len(e.text), False) for e in its], range(done))
        rows += [[essay.id, essay.prompt] for essay in _in_order(its[done:], first, seed)]
    return csv_for_excel(["id", "prompt"], rows)


def _in_order(essays: Sequence[Essay], first: Sequence[Essay], seed: int) -> list[Essay]:
    """Put the essays in the order in which to grade them.

    After the `first`, only a random order keeps the graded essays a fair sample. By a hash of each
    essay, it stays the same as others are graded or added.
    """
    rest = [essay for essay in essays if not any(essay is chosen for chosen in first)]
    return [*first, *sorted(rest, key=lambda essay: fingerprint([seed, essay.id, essay.text]))]


def list_first_essays(
    shortage: TooFewGradesError, recipe: Recipe, folder: Path, *, drops_cache: bool
) -> dict[str, Any]:
    """Write `to-grade.csv` alone, and give what to tell the user. Raise where that is no help."""
    read, graded = recipe.reader(), shortage.graded
    if recipe.protocol != "cv":
        raise shortage
    ungraded = [essay for essay in shortage.ungraded if read(essay.text).text]
    if len(graded) + len(ungraded) < FIRST_ESSAYS or not ungraded:
        raise shortage
    if not shortage.has_scale:
        raise InputError(f"{shortage} {_STATE_THE_SCALE}") from None
    if (folder / RUN_FILE).exists() or (folder / SCORER).exists():
        raise InputError(f"{shortage} {folder} holds a run already. Name another folder.") from None
    essays = [*graded, *ungraded]
    if isinstance(shortage, UngradedQuizError):
        with output_folder(folder, "train", [TO_GRADE]) as output:
            screenings = screen_answers(essays, recipe.model_copy(update={"cache_dir": None}))
            write_text(output.drafts / TO_GRADE, order_by_question(graded, ungraded, recipe.seed))
        found = zip(essays, screenings, strict=True)
        return {
            "no_scorer": str(shortage),
            "concerns": [(e.id, each.concerns) for e, each in found if each.concerns],
        }
    with output_folder(folder, "train", [TO_GRADE]) as output:
        try:
            recipe = with_language(recipe, essays, read)
            first = spread_over(_by_the_prior(essays, recipe, read), range(len(graded)))
            concerns = concerns_in([essay.text for essay in essays], recipe)
        finally:
            if drops_cache:
                drop_cache(folder / CACHE)
        write_text(output.drafts / TO_GRADE, grading_order(ungraded, first, recipe.seed))
    return {
        "graded": len(graded),
        "first_to_grade": [essay.id for essay in first[: FIRST_ESSAYS - len(graded)]],
        "concerns": [(e.id, found) for e, found in zip(essays, concerns, strict=True) if found],
    }


def _by_the_prior(essays: Sequence[Essay], recipe: Recipe, read: Reader) -> list[Candidate]:
    texts = [essay.text for essay in essays]
    flags = read_pool(sorted(set(texts)), recipe, read).flags_of(essays)
    return list(map(Candidate, essays, prior_ranking(texts, recipe).tolist(), map(bool, flags)))
