"""Files that LibreOffice saved, and ours as LibreOffice opens them."""

import datetime
import os
import shutil
import subprocess
from random import Random

import openpyxl
import pytest

from aes_lightning.cli.options import read_files
from aes_lightning.intake.columns import Columns
from aes_lightning.io.tables import read_table
from aes_lightning.io.writing import write_table
from aes_lightning.text.asides import Aside
from aes_lightning.text.prose import find_prose
from benchmarks.marked_up import marked_up
from tests.intake.test_sheets_as_kept import MERGED_PROMPTS, merged_workbook
from tests.io.making import EXPORTS, ONE, THREE, TWO, word_file, words
from tests.io.test_documents import HIDDEN, SHOWN, hiding_document, pasted_photo
from tests.tables import INPUTS, triples

pytestmark = pytest.mark.slow

DOCUMENTS = ["docx", "odt", "rtf", "html", "pdf"]
LONG = "\n\n".join([ONE, TWO, THREE] * 2)
SCORES = [["007", 3.5, "=1+1"], ["1E5", -0.25, "Zoë, “so”\nthen"], ["@2", 4, "+ more"]]


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    if shutil.which("soffice") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no soffice on PATH.")
    profile = tmp_path_factory.mktemp("profile")

    def convert(files, target, *options, language="en_US"):
        folder = tmp_path_factory.mktemp("converted")
        command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", *options]
        command += ["--convert-to", target, "--outdir", folder, *files]
        environment = os.environ | {"LC_ALL": f"{language}.UTF-8"}
        subprocess.run(command, check=True, capture_output=True, timeout=300, env=environment)
        return folder

    return convert


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_documents(convert, tmp_path, suffix):
    hiding_document().save(tmp_path / "hiding.docx")
    (tmp_path / "long.docx").write_bytes(word_file(LONG))
    (tmp_path / "photo.docx").write_bytes(pasted_photo())
    for seed in range(4):
        markup = marked_up(LONG, Random(seed), in_margin=suffix == "pdf" and seed > 1)
        (tmp_path / f"marked-{seed}.fodt").write_text(markup, encoding="utf-8")
    folder = convert([*tmp_path.iterdir(), *(EXPORTS / "headings").iterdir()], suffix)
    found = {essay.id.rpartition(".")[0]: essay for essay in read_files([folder], Columns())}

    for name in ("long", *(f"marked-{seed}" for seed in range(4))):
        assert words(find_prose(found[name].text).text) == words(LONG)
        assert (Aside.FOOTNOTES.value in found[name].notes) == (name != "long")
    for name in ("2-heading", "2-works-cited"):
        assert words(find_prose(found[name].text).text) == words(TWO)
    assert "a scan or a photo" in found["photo"].notes[0]
    assert (words(found["hiding"].text), found["hiding"].notes) == (SHOWN, HIDDEN)


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_workbooks(convert, tmp_path, suffix):
    book = openpyxl.Workbook()
    book.active.append(["id", "essay", "score", "same", "same too", "day", "share"])
    for _ in range(2):
        book.active.append([7, "A  b\n\nc", "=7/3", 1, 1, datetime.date(2025, 10, 6), 0.85])
    for row in (2, 3):
        for column, shown in (("A", "000"), ("C", "0.0"), ("G", "0%")):
            book.active[f"{column}{row}"].number_format = shown
        book.active[f"B{row}"].comment = openpyxl.comments.Comment("Good!", "Ms Lee")
    book.create_sheet("Old").append(["essay"])
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "cells.xlsx")
    merged = merged_workbook(tmp_path / "merged.xlsx")
    folder = convert([tmp_path / "cells.xlsx", merged, INPUTS / "title-rows.xlsx"], suffix)

    essays = read_files([folder / f"merged.{suffix}"], Columns(prompt="task"))
    assert [essay.prompt for essay in essays] == MERGED_PROMPTS
    assert triples(folder / f"title-rows.{suffix}") == triples(INPUTS / "clean.csv")
    cells = ["007", "A  b\n\nc", "2.33333333333333", "1", "1", "2025-10-06", "85%"]
    assert read_table(folder / f"cells.{suffix}").rows == [(2, cells), (3, cells)]


@pytest.fixture
def ours(tmp_path):
    for suffix in ("csv", "xlsx"):
        write_table(
            tmp_path / f"{suffix}.{suffix}", ["id", "score", "essay"], SCORES, for_excel=True
        )
    return tmp_path


def values(path):
    return [list(row) for row in openpyxl.load_workbook(path, data_only=True).active.values][1:]


@pytest.mark.parametrize("language", ["en_US", "de_DE"])
def test_our_csv_opens_with_its_text_and_numbers(convert, ours, language):
    # What docs/scoring.md says to choose: commas, UTF-8, the ids as text, and English numbers.
    choices = "--infilter=CSV:44,34,76,1,1/2,1033"
    assert values(convert([ours / "csv.csv"], "xlsx", choices, language=language) / "csv.xlsx") == [
        ["007", 3.5, "'=1+1"],
        SCORES[1],
        ["'@2", 4, "'+ more"],
    ]


@pytest.mark.parametrize(("language", "score"), [("en_US", "3.5"), ("de_DE", "3,5")])
def test_our_xlsx_opens_as_it_is_and_reads_back(convert, ours, language, score):
    with_semicolons = "csv:Text - txt - csv (StarCalc):59,34,76"
    again = convert([ours / "xlsx.xlsx"], with_semicolons, language=language) / "xlsx.csv"
    assert f"007;{score};=1+1" in again.read_text(encoding="utf-8").replace('"', "")
    assert triples(again) == [(essay_id, text, score) for essay_id, score, text in SCORES]
