"""An export that was saved again gives the same results in training, scoring and a report."""

import csv
import io

import pytest

from tests.io.making import EXPORTS
from tests.running import read_rows, train_tiny
from tests.tables import verb


def resaved(name, folder, separator=",", encoding="utf-8", case=str, title=()):
    with (EXPORTS / name).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    rows = [[cell.replace("computer", "café") for cell in row] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [*title, list(map(case, header)), *rows]
    )
    (folder / name).write_bytes(text.getvalue().encode(encoding))
    return folder / name


def results(folder, **how):
    form, book = (resaved(n, folder, **how) for n in ("google-forms.csv", "canvas-gradebook.csv"))
    run = train_tiny(folder / "run", "model=ridge", "dataset=table", f"dataset.path={form}")
    verb("report", book, "--human", "E", "--system", "F", "-o", folder / "report")
    return (
        [(row["id"], row["human"], row["raw"]) for row in read_rows(run / "predictions.csv")],
        verb("score", run, form),
        float(read_rows(folder / "report/summary.csv")[0]["qwk"]),
    )


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    found = results(tmp_path_factory.mktemp("as-downloaded"))
    assert found[2] == pytest.approx(0.4, abs=0.0005)
    return found


@pytest.mark.parametrize(
    "how",
    [
        {"separator": ";", "encoding": "cp1252", "case": str.upper},
        {"separator": "\t", "encoding": "utf-16", "title": [["Year 8, autumn"], []]},
    ],
)
def test_the_same_results(tmp_path, expected, how):
    assert results(tmp_path, **how) == expected
