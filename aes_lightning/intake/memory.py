"""Essays and scores as Python holds them: in lists, arrays, Series and DataFrames."""

import math
import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from aes_lightning.errors import InputError
from aes_lightning.io.limits import check_essay_count, check_essay_length
from aes_lightning.io.rows import Row, Table, cell_text

# The columns of `table_of`, beside those of the scores.
NUMBER, TEXT, PROMPT, STUDENT, SPLIT = "(number)", "(essays)", "(prompts)", "(students)", "(splits)"


def essay_texts(essays: Any) -> list[str]:
    """Check the essays' texts. A missing value is an empty essay."""
    texts = ["" if value is None else value for value in column_of(essays, "essays")]
    for number, text in enumerate(texts, start=1):
        if not isinstance(text, str):
            raise TypeError(f"Essay {number} is {type(text).__name__}, not text.")
        check_essay_length(text, f"Essay {number}")
    return texts


def is_one_prompt(prompt: object) -> bool:
    return isinstance(prompt, str) or not isinstance(prompt, Iterable)


def prompt_names(prompts: Any, essays: int) -> list[str]:
    """Spell each essay's prompt as training does, where the number 3.0 is the prompt 3."""
    names = [cell_text(name) for name in column_of(prompts, "prompts")]
    if len(names) != essays:
        raise InputError(f"There are {essays} essays but {len(names)} prompts.")
    return names


def score_columns(scores: Any) -> dict[str, list[Any]]:
    """Give each trait's scores by its name, with the main score first."""
    if hasattr(scores, "columns") or isinstance(scores, Mapping):
        named = [(str(name), scores[name]) for name in getattr(scores, "columns", scores)]
    elif (array := np.asarray(_listed(scores, "scores"), dtype=object)).ndim == 2:
        named = [(f"score{n + 1}" if n else "score", column) for n, column in enumerate(array.T)]
    else:
        name = getattr(scores, "name", None)
        named = [(name if isinstance(name, str) and name.strip() else "score", array)]
    if not named:
        raise InputError("There is no column of scores.")
    return {name: column_of(column, "scores") for name, column in named}


def table_of(
    essays: Any, scores: Any, prompts: Any, students: Any, splits: Any = None
) -> tuple[Table, list[str]]:
    """Make the table that a file of these essays would give, and name its columns of scores."""
    _check_aligned(essays, scores, prompts, students, splits)
    texts, traits = essay_texts(essays), score_columns(scores)
    check_essay_count(len(texts), "The list of essays")
    columns: dict[str, list[Any]] = {NUMBER: [*range(1, len(texts) + 1)], TEXT: texts, **traits}
    if prompts is not None:
        is_one = is_one_prompt(prompts)
        columns[PROMPT] = [prompts] * len(texts) if is_one else column_of(prompts, "prompts")
    if students is not None:
        columns[STUDENT] = column_of(students, "students")
    if splits is not None:
        columns[SPLIT] = column_of(splits, "splits")
    for name, values in columns.items():
        if len(values) != len(texts):
            what = "scores" if name in traits else name.strip("()")
            raise InputError(f"There are {len(texts):,} essays but {len(values):,} {what}.")
    return _table("the data", columns), list(traits)


def table_of_frame(frame: Any, name: str) -> Table:
    if not hasattr(frame, "columns"):
        raise InputError(f"{name} must be read as a DataFrame, not a {type(frame).__name__}.")
    check_essay_count(len(frame), name)
    return _table(name, {str(column): column_of(frame[column], name) for column in frame.columns})


def _table(name: str, columns: Mapping[str, list[Any]]) -> Table:
    cells = zip(*columns.values(), strict=True)
    rows = [Row(number, [*map(cell_text, row)]) for number, row in enumerate(cells, start=1)]
    return Table(name, "essay", list(columns), rows)


def _listed(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(
            f"A list of {what} is needed, and not a {type(values).__name__}. Put one in a list too."
        )
    if hasattr(values, "columns") or getattr(values, "ndim", 1) > 1:
        return list(np.asarray(values, dtype=object).tolist())
    return list(values.tolist() if hasattr(values, "tolist") else values)


def column_of(values: Any, what: str) -> list[Any]:
    """List the values, with None for each missing one."""
    # Iterating over a DataFrame would give the names of its columns.
    if getattr(values, "ndim", 1) == 2:
        if values.shape[1] != 1:
            raise InputError(
                f"The {what} are a table of {values.shape[1]} columns. Give just one column."
            )
        values = np.asarray(values, dtype=object)[:, 0]
    return [None if _is_missing(value) else value for value in _listed(values, what)]


def _is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    # pandas is slow to import, and a program that has its missing values has imported it.
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def _check_aligned(*columns: Any) -> None:
    """Values are paired by position. One Series sorted without the other would teach nonsense."""
    indexes = [column.index for column in columns if hasattr(column, "iloc")]
    for index in indexes[1:]:
        if not index.equals(indexes[0]) and set(index) == set(indexes[0]):
            raise InputError(
                "The essays and their scores or other columns have the same index in another "
                "order. Take them from one DataFrame, or pair them by position with .to_numpy()."
            )
