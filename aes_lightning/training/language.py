"""Settling the language of a fit, once, and saying what follows from it."""

import logging

from aes_lightning.text.detection import are_alike, detect_language
from aes_lightning.text.languages import ENGLISH, language_for, language_name
from aes_lightning.text.readings import Reader
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.task import Task

log = logging.getLogger(__name__)


def with_language(recipe: Recipe, task: Task, read: Reader) -> Recipe:
    """With the essays' language, unless one is set, or the method is the first release's."""
    essays = (*task.split.train, *(task.ungraded if recipe.protocol == "cv" else ()))
    detected = detect_language((essay.text for essay in essays), recipe.reading, read)
    if task.unseen:
        others, detected = detected, detect_language(task.unseen.texts, recipe.reading, read)
        if not are_alike(others.language, detected.language):
            log.warning(
                f"The unseen prompt's essays are in {language_name(detected.language)}, and those "
                f"that it learns from in {language_name(others.language)}. Do not trust its scores."
            )
    if recipe.language is None and recipe.reading == "plain":
        for doubt in detected.doubts(ENGLISH):
            log.warning(f"{doubt} reading=plain takes all for English, unless you set language.")
        return recipe
    language = language_for(recipe.language or detected.language)
    source = "as set" if recipe.language else "going by the essays"
    log.info(f"Language: {language.name} ({language.code}), {source}.")
    for doubt in detected.doubts(language.code):
        log.warning(doubt)
    if language.lacks:
        log.log(logging.INFO if language.word_list else logging.WARNING, language.lacks)
    return recipe.model_copy(update={"language": language.code})
