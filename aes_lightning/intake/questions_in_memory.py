"""A task, sources and model answers as Python holds them: texts, paths, columns and dicts."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aes_lightning.core.rubric import Question
from aes_lightning.errors import InputError, Notes
from aes_lightning.files import expand_home
from aes_lightning.intake import memory
from aes_lightning.intake.question_files import source_texts
from aes_lightning.io.documents import DOCUMENT_SUFFIXES
from aes_lightning.io.rows import Row, Table, cell_text
from aes_lightning.text.phrases import listed, name_key

# The columns that `with_question` adds. The second is found by its name, as in a file.
MODEL_ANSWERS, _TASKS = "(model answers)", "question text"
_LONGEST_PATH = 250


def with_question(
    table: Table, task: Any, sources: Any, model_answers: Any
) -> tuple[Table, Question]:
    """Put what may differ by prompt in columns of the table, and give the rest as a question."""
    is_one_task = task is None or isinstance(task, str | os.PathLike)
    if model_answers is not None:
        table = _with_column(table, MODEL_ANSWERS, model_answers, "model_answers", "\n".join)
    if not is_one_task:
        if model_answers is None:
            raise InputError(
                "A task for each prompt goes with model_answers. Give one text or file."
            )
        table = _with_column(table, _TASKS, task, "tasks", " ".join)
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    texts = [
        text
        for each in ([] if given is None else given)
        for text in _texts(each, "source", table.notes)
    ]
    whole = "\n\n".join(_texts(task, "task", table.notes)) if is_one_task and task else ""
    return table, Question(whole, tuple(dict.fromkeys(texts)))


def _texts(given: Any, what: str, notes: Notes) -> list[str]:
    """Read a file, or take a text as it is. A file's name is never taken for a text."""
    if isinstance(given, str):
        may_be_path = (
            len(given.encode(errors="replace")) < _LONGEST_PATH
            and "\n" not in given
            and given.strip()
        )
        is_named = Path(given).suffix.lower() in DOCUMENT_SUFFIXES
        if not (may_be_path and (is_named or expand_home(given).exists())):
            return [given] if given.strip() else []
    elif not isinstance(given, os.PathLike):
        raise TypeError(f"A {what} is a text or a path, not {type(given).__name__}.")
    return source_texts(expand_home(given), notes, what)


def _with_column(
    table: Table, heading: str, given: Any, what: str, join: Callable[[list[str]], str]
) -> Table:
    def cell(value: Any) -> str:
        return (
            join(list(map(cell_text, value)))
            if isinstance(value, list | tuple)
            else cell_text(value)
        )

    at = table.columns.index(memory.PROMPT) if memory.PROMPT in table.columns else None
    if isinstance(given, Mapping):
        if at is None:
            raise InputError(f"A dict of {what} is by prompt, so give prompts too.")
        by_prompt = {name_key(cell_text(prompt)): cell(value) for prompt, value in given.items()}
        prompts = [name_key(row.get(at)) for row in table.rows]
        if unknown := [str(p) for p in given if name_key(cell_text(p)) not in set(prompts)]:
            raise InputError(f"No essay has the prompt {listed(unknown)}, of the {what}.")
        cells = [by_prompt.get(prompt, "") for prompt in prompts]
    else:
        cells = (
            [given] if isinstance(given, str) else list(map(cell, memory.column_of(given, what)))
        )
        if len(cells) != len(table.rows):
            if at is not None and len({row.get(at) for row in table.rows}) > 1:
                raise InputError(
                    f"There are {len(table.rows):,} essays but {len(cells):,} {what}. Give one for "
                    "each essay, or a dict by prompt."
                )
            cells = [join(cells)] * len(table.rows)
    rows = [Row(row.number, [*row.cells, c]) for row, c in zip(table.rows, cells, strict=True)]
    return replace(table, columns=[*table.columns, heading], rows=rows)
