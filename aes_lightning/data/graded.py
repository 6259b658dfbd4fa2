"""From a table's rows to graded essays, and the rows that training leaves out."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from aes_lightning.data.essays import (
    ONLY_PROMPT,
    PREDICTION_COLUMNS,
    Dataset,
    Essay,
    LeftOut,
    StatedScale,
)
from aes_lightning.errors import InputError
from aes_lightning.io.cells import NO_SCORE, is_number, read_score
from aes_lightning.io.columns import id_column, named_column, score_column, text_column
from aes_lightning.io.entries import Entry, read_entries, report_repeated_ids
from aes_lightning.io.rows import Row, Table
from aes_lightning.text.cleaning import clean
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import counted, listed, quoted

_PART_OF = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class ColumnNames(NamedTuple):
    """The columns that the user named."""

    text: str | None
    score: Sequence[str] | None
    id: str | None
    prompt: str | None
    student: str | None
    split: str | None
    rater2: str | None
    groups: Sequence[str] | None


def read_graded(
    table: Table, names: ColumnNames, stated: tuple[StatedScale, ...]
) -> Dataset | list[Entry]:
    """Only the entries, if no column of scores is named or found. Adds to the table's notes."""
    prompt, student, split, rater2 = (
        None if name is None else named_column(table, name)
        for name in (names.prompt, names.student, names.split, names.rater2)
    )
    groups = {_extra_name(n, "group"): named_column(table, n) for n in names.groups or ()}
    traits = [named_column(table, name) for name in names.score or ()]
    taken = [prompt, split, rater2, *groups.values(), *traits]
    text = text_column(table, names.text, [*taken, student])
    ids = id_column(table, names.id, [*taken, text])
    entries = read_entries(table, text, ids)
    report_repeated_ids(entries, table.notes)
    if not traits:
        if (main := score_column(table, [*taken, student, text, ids])) is None:
            return entries
        traits = [main]
    if len({text, *traits}) <= len(traits) or rater2 in traits:
        raise InputError(f"{table.name}: the essays and each score need a column of their own.")

    labels = {column: _labels(table, column) for column in (prompt, student, *groups.values())}
    essays, left_out, ungraded = [], [], []
    for index, (row, entry) in enumerate(zip(table.rows, entries, strict=True)):
        if _is_empty(entry.text):
            left_out.append(LeftOut(entry.place, entry.id, "no text"))
            continue
        scores = [_score(table, row, column) for column in traits]
        if cause := _lack(table, row, scores[0], traits[0], prompt, split):
            left_out.append(LeftOut(entry.place, entry.id, cause))
            if (its_prompt := labels[prompt][index]) and name_key(row.get(traits[0])) in NO_SCORE:
                ungraded.append(Essay(entry.id, entry.text, (), its_prompt, place=entry.place))
            continue
        extras = {name: labels[column][index] for name, column in groups.items()}
        if names.rater2 is not None and rater2 is not None:
            second = _score(table, row, rater2)
            shown = "" if math.isnan(second) else f"{second:.12g}"
            extras = {_extra_name(names.rater2, "rater2"): shown} | extras
        essays.append(
            Essay(
                entry.id,
                entry.text,
                tuple(scores),
                labels[prompt][index] or ONLY_PROMPT,
                extras,
                labels[student][index],
                "" if split is None else _part(table, row, split),
                entry.place,
            )
        )
    # Merged cells, or a name typed once for several rows, leave the rest empty.
    if student is not None and (unnamed := [e.place for e in essays if not e.student]):
        table.notes.warn(
            f"{table.columns[student]} is empty for {counted(len(unnamed), 'essay')}, first at "
            f"{unnamed[0]}. Each is split as if its student wrote no other."
        )
    for column in (*traits[1:], rater2):
        if column is not None:
            _report_codes(table, column)
    trait_names = tuple(table.columns[column] for column in traits)
    return Dataset(table.name, essays, trait_names, {}, stated, left_out, ungraded)


def _is_empty(text: str) -> bool:
    """As the scorer judges it. Only what has no letter or digit can be cleaned away."""
    return not any(map(str.isalnum, text)) and not clean(text)


def _score(table: Table, row: Row, column: int) -> float:
    score = read_score(table.cell(row, column), f"{table.place(row)}: {table.columns[column]}")
    return math.nan if score is None else score


def _lack(
    table: Table, row: Row, score: float, main: int, prompt: int | None, split: int | None
) -> str | None:
    """Why a row that has text is left out, if it is."""
    if math.isnan(score):
        return f"the code {quoted(row.get(main))}" if row.get(main) else "no score"
    for role, column in (("prompt", prompt), ("split", split)):
        if column is not None and not row.get(column):
            return f"no {role}"
    return None


def _labels(table: Table, column: int | None) -> list[str]:
    """Each row's prompt, student or group. Spellings that differ in case or spacing are one."""
    spelling: dict[str, str] = {}
    cells = (table.cell(row, column) for row in table.rows)
    return [spelling.setdefault(name_key(cell), cell) for cell in cells]


def _part(table: Table, row: Row, column: int) -> str:
    cell = table.cell(row, column)
    if (part := _PART_OF.get(name_key(cell))) is None:
        raise InputError(
            f"{table.place(row)}: {table.columns[column]} is {quoted(cell)}, "
            "where train, dev or test is needed."
        )
    return part


def _extra_name(name: str, role: str) -> str:
    """Its column in predictions.csv, which has a `score` and a `prompt` of its own."""
    return f"{role}_{name.strip()}" if name_key(name) in PREDICTION_COLUMNS else name.strip()


def _report_codes(table: Table, column: int) -> None:
    cells = (row.get(column) for row in table.rows)
    if codes := Counter(cell for cell in cells if cell and not is_number(cell)):
        counts = listed(f"{quoted(code)} in {count:,}" for code, count in codes.most_common())
        table.notes.warn(f"{table.name}: {table.columns[column]} is taken as missing for {counts}.")
