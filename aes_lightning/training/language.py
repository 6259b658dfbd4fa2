"""Settling the language of a fit, once, and saying what follows from it."""

import logging

from aes_lightning.data.task import Task
from aes_lightning.settings.schema import Recipe
from aes_lightning.text.languages.codes import ENGLISH, language_name
from aes_lightning.text.languages.detection import are_alike, detect_language
from aes_lightning.text.languages.language import language_for

log = logging.getLogger(__name__)


def with_language(recipe: Recipe, task: Task) -> Recipe:
    """With the essays' language, unless one is set, or the method is the first release's."""
    essays = (*task.split.train, *(task.ungraded if recipe.protocol == "cv" else ()))
    detected = detect_language((essay.text for essay in essays), recipe.reading)
    seeming = language_name(detected.language)
    if mixture := detected.mixture:
        log.warning(f"{mixture} A scorer is made for one, so train one for each if you can.")
    if recipe.language is None and recipe.reading == "plain":
        if detected.language != ENGLISH:
            log.warning(
                f"The essays seem to be in {seeming}, and reading=plain takes them for English. "
                f"Add language={detected.language}."
            )
        return recipe
    language = recipe.language or detected.language
    name = language_name(language)
    log.info(f"Language: {name} ({language}){'' if recipe.language else ', going by the essays'}.")
    if not are_alike(language, detected.language):
        log.warning(f"The language is set to {name}, but the essays look more like {seeming}.")
    if lacks := (known := language_for(language)).lacks:
        log.log(logging.INFO if known.word_list else logging.WARNING, lacks)
    return recipe.model_copy(update={"language": language})
