"""Past a limit there is a refusal that names it."""

import zipfile

import openpyxl
import pytest

from aes_lightning import InputError
from aes_lightning.cli.options import read_files
from aes_lightning.intake.columns import Columns
from aes_lightning.io import limits
from tests.io.making import pdf_file, reading
from tests.tables import HEADER, graded, read, save, task, triples, typed

FORMATS = ["csv", "xlsx", "jsonl"]


@pytest.mark.parametrize(
    ("longest", "more", "limit"),
    [("a " * 19_999 + "a", " a", "20,000 words"), ("a" * 200_000, "a", "200,000 characters")],
    ids=["words", "characters"],
)
def test_an_essays_length(tmp_path, longest, more, limit):
    assert triples(save(tmp_path / "a.csv", [HEADER, [1, longest, 2]])) == [("1", longest, 2)]
    with pytest.raises(InputError, match=f"line 2 is past the limit of {limit}"):
        read(save(tmp_path / "a.csv", [HEADER, [1, longest + more, 2]]))
    with pytest.raises(InputError, match=f"a.txt is past the limit of {limit}"):
        read_files([typed(tmp_path, longest + more, "a.txt")], Columns())


def test_a_lines_length(tmp_path):
    with pytest.raises(InputError, match="line 2 is past the limit of 2,000,000 characters"):
        read(typed(tmp_path, "id,essay\n" + "," * 2_000_001))


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(("limit", "name"), [("MAX_ESSAYS", "essays"), ("MAX_CELLS", "cells")])
def test_a_tables_extent(tmp_path, monkeypatch, suffix, limit, name):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(InputError, match=f"past the limit of 10 {name}"):
        read(save(tmp_path / f"a.{suffix}", graded(range(11))))


@pytest.mark.parametrize("suffix", [*FORMATS, "txt", "docx"])
def test_a_files_size(tmp_path, suffix):
    with (path := tmp_path / f"a.{suffix}").open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(InputError, match="past the limit of 500 MB"):
        read_files([path], Columns())


@pytest.mark.parametrize(
    ("suffix", "size", "limit"), [("xlsx", 501, "500 MB"), ("docx", 21, "20 MB of text")]
)
def test_an_archives_unpacked_size(tmp_path, suffix, size, limit):
    with zipfile.ZipFile(path := tmp_path / f"a.{suffix}", "w") as archive:
        archive.writestr("part.xml", "")
        archive.getinfo("part.xml").file_size = size * 1_000_000
    with pytest.raises(InputError, match=f"past the limit of {limit}"):
        read_files([path], Columns())


def test_a_stray_cell_far_away(tmp_path, caplog):
    book = openpyxl.load_workbook(path := save(tmp_path / "a.xlsx", [HEADER, [1, "A", 2]]))
    book.active["XFD20000"] = "x"
    book.save(path)
    assert triples(path) == [("1", "A", 2)]
    assert "passed over row 20000" in caplog.text


def test_a_scales_categories(tmp_path):
    with pytest.raises(InputError, match=r"column score: .*limit of 1,001 scores"):
        task(save(tmp_path / "a.csv", graded([1, 2000, 3000, 5000] * 10)))


def test_a_pdfs_shapes(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PDF_OBJECTS", 10)
    with pytest.raises(InputError, match="past the limit of 10 shapes"):
        reading("a.pdf", pdf_file(*["0 0 9 9 re f " * 6] * 2))
