"""Folders and ZIP files: a row for every essay, and a quick refusal past a limit."""

import io
import re
import struct
import subprocess
import sys
import zipfile

import pytest

from aes_lightning import InputError
from aes_lightning.cli.options import read_files
from aes_lightning.intake.columns import Columns
from aes_lightning.io.limits import LimitError
from aes_lightning.web.grader import read_upload
from tests.io.making import ONE, PAGE_PICTURE, TWO, line, pdf_file, reading, zip_file
from tests.tables import triples

CLASS = {
    "10.txt": ONE,
    "2.pdf": pdf_file(PAGE_PICTURE),
    "3.docx": b"Text",
    "4.jpg": b"\xff\xd8",
    "5.txt": "word " * 20_001,
    "6.zip": b"PK",
    "7.zip": zip_file({"Zoë.html": f"<p>{TWO[:50]}</p>"}),
    "8.pages": b"PK",
    "grades.csv": "name,score\nAnn,3\n",
    "list.py": "",
    "__MACOSX/._10.txt": b"\0",
    "~$3.docx": b"\0",
}


@pytest.mark.parametrize("is_packed", [False, True])
def test_one_unreadable_file_does_not_stop_the_class(tmp_path, caplog, is_packed):
    (path := tmp_path / "class.zip").write_bytes(zip_file({f"8b/{n}": c for n, c in CLASS.items()}))
    zipfile.ZipFile(path).extractall(tmp_path)
    essays = read_files([path if is_packed else tmp_path / "8b"], Columns())
    assert [(e.id, e.text) for e in essays if not e.origin.is_unreadable] == [
        ("7.zip/Zoë.html", TWO[:50].strip()),
        ("10.txt", ONE),
    ]
    causes = ["a scan", "not DOCX", "a photo", "20,000 words", "not ZIP", "save it as DOCX"]
    unreadable = [essay for essay in essays if essay.origin.is_unreadable]
    for essay, cause in zip(unreadable, causes, strict=True):
        assert cause in essay.notes[0]
        assert essay.notes[0] in caplog.text
    assert re.search(r"leaves out 2 files: .*list\.py, .*grades\.csv", caplog.text)


def test_tables_in_a_zip(tmp_path):
    table = "id,essay,score\n7,Yes.,3\n"
    (path := tmp_path / "form.zip").write_bytes(zip_file({"form.csv": table, ".DS_Store": ""}))
    assert triples(path) == [("7", "Yes.", 3)]
    essays, _ = reading("a.zip", zip_file({"a.txt": "No.", "b.csv": table, "c.csv": "essay\nSo."}))
    assert [(e.id, e.text) for e in essays] == [
        ("a.txt", "No."),
        ("7", "Yes."),
        ("c.csv:1", "So."),
    ]


def test_names_as_macos_and_windows_pack_them():
    content = zip_file({"ZoXXX.txt": "A", "8b\\Bo.txt": "B"}).replace(b"XXX", "e\u0308".encode())
    assert [essay.id for essay in reading("a.zip", content)[0]] == ["8b/Bo.txt", "Zoë.txt"]


def test_a_file_with_a_password_is_a_row():
    content = bytearray(zip_file({"a.txt": "A", "b.txt": "B"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    locked, plain = reading("a.zip", bytes(content))[0]
    assert (locked.origin.is_unreadable, plain.text) == (True, "B")
    assert "password" in locked.notes[0]


@pytest.mark.parametrize("path", ["../a.txt", "/a.txt", "b/../../a.txt", "..\\a.txt", "C:\\a.txt"])
def test_a_path_that_leaves_the_zip(path):
    with pytest.raises(InputError, match="leads out of it"):
        reading("a.zip", zip_file({path: "A", "b.txt": "B"}))


def nested(depth):
    return zip_file({"a.txt": "A"} if depth == 1 else {"inner.zip": nested(depth - 1)})


def test_the_limits_themselves_are_allowed():
    assert reading("a.zip", nested(3))[0][0].text == "A"
    assert reading("a.pdf", pdf_file(*[line("A")] * 200))[0][0].text.count("A") == 200


def test_an_upload_has_a_lower_limit_on_the_zips_inside_it():
    content = zip_file({"inner.zip": declaring(zip_file({"a.txt": "A"}), 51_000_000)})
    with pytest.raises(LimitError, match="50 MB, unpacked"):
        read_upload("a.zip", content, Columns())


def declaring(content, size):
    """Make a ZIP of one file declare another size for it."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


def many_files(count):
    """Make a ZIP whose directory lists one file over and over."""
    content = zip_file({"a.txt": ""})
    start, end = content.index(b"PK\x01\x02"), content.index(b"PK\x05\x06")
    directory = content[start:end] * count
    closing = content[end : end + 12] + struct.pack("<I", len(directory)) + content[end + 16 :]
    return content[:start] + directory + closing


def zeros(name, megabytes):
    """Make a ZIP of one long file, without holding that in memory."""
    with (
        zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, True, 1) as archive,
        archive.open(name, "w") as file,
    ):
        for _ in range(megabytes):
            file.write(bytes(1_000_000))
    return content.getvalue()


CAPPED = """
import resource, sys
from pathlib import Path
from aes_lightning.errors import InputError
from aes_lightning.io.documents import pdf, rtf, word
from aes_lightning.intake.reader import Columns, Notes, read_essays
from aes_lightning.io.tables import workbooks

held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 250_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(0)[:2])) + 10,) * 2)
for name in sys.argv[1:]:
    try:
        print(read_essays([Path(name)], Columns(), Notes())[0].notes)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")
def test_refusals_fit_in_250_mb_and_ten_seconds_of_cpu(tmp_path):
    long = zeros("a.xml", 300)
    rows = '<table-row number-rows-repeated="999999"><table-cell number-columns-repeated="9999">'
    swollen = declaring(zip_file({"a.xml": ""}), 19_000_000)
    cases = {
        "size.zip": (declaring(long, 501_000_000), "500 MB, unpacked"),
        "sum.zip": (zip_file({"a.zip": long, "b.zip": long}), "500 MB, unpacked"),
        "false-size.zip": (declaring(zeros("a.txt", 300), 10), "damaged"),
        "false-size.docx": (declaring(long, 10), "damaged"),
        "bzip2.zip": (zip_file({"a.txt": "A"}, zipfile.ZIP_BZIP2), "unusual way"),
        "files.zip": (many_files(1_000_000), "50,000 files"),
        "files-inside.zip": (zip_file({f"{n}.zip": many_files(30_000) for n in "ab"}), "50,000"),
        "deep.zip": (nested(4), "3 ZIP files, one inside another"),
        "swollen.zip": (zip_file({f"{n}.docx": swollen for n in range(999)}), "100 times its size"),
        "pages.pdf": (pdf_file(*[line("A")] * 5000), "5,000 pages, past the limit of 200"),
        "drawing.pdf": (pdf_file(" " * 21_000_000), "20 MB of text and markup"),
        "words.pdf": (pdf_file(*[line("a " * 60) + line("b " * 60, 600)] * 200), "20,000 words"),
        "cells.ods": (
            zip_file({"content.xml": f"<table>{rows}<p>a</p></table-cell></table-row></table>"}),
            "20,000,000 cells",
        ),
        "long.rtf": (b"{\\rtf1 " + b"a" * 20_000_001 + b"}", "20 MB of text"),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in cases)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    for message, (_, limit) in zip(done.stdout.splitlines(), cases.values(), strict=True):
        assert limit in message
