"""Essay files in each format, and the ways to read them back."""

import csv
import json
from pathlib import Path

import openpyxl
from typer.testing import CliRunner

from aes_lightning.cli.app import app
from aes_lightning.intake.sources import TableSource
from aes_lightning.training.task import load_task

INPUTS = Path(__file__).with_name("inputs")
HEADER = ["id", "essay", "score"]


def save(path, rows, **csv_options):
    """Write a table. `rows` begin with the header."""
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".jsonl":
        lines = (json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
        path.write_text("\n".join(lines), encoding="utf-8")
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, **csv_options).writerows(rows)
    return path


def typed(folder, text, name="essays.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def graded(scores, **columns):
    """Rows of distinct essays whose length grows with their score."""
    essays = [
        [f"e{n}", f"Essay number {n} says" + " more" * (n % 3 + 2 * sorted({*scores}).index(s)), s]
        for n, s in enumerate(scores)
    ]
    rows = zip(essays, *columns.values(), strict=True)
    return [[*HEADER, *columns], *([*essay, *more] for essay, *more in rows)]


def read(path, **keys):
    return TableSource(name="table", path=path, **keys).read()


def triples(path, **keys):
    return [(essay.id, essay.text, *essay.scores) for essay in read(path, **keys).essays]


def task(path, prompts=None, fold=0, **keys):
    return load_task(TableSource(name="table", path=path, **keys), prompts, fold)


def verb(*arguments):
    """Run a verb, and give what it prints."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
