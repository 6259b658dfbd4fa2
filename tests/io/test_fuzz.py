"""The first cases of benchmarks/fuzz.py."""

import json
import signal
import zipfile
from pathlib import Path

import pytest
from safetensors.numpy import load, save

import aes_lightning
from aes_lightning import InputError
from tests.io.making import reading, zip_file
from tests.tables import INPUTS

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGPROF"), reason="Windows has no CPU timer.")


@pytest.fixture
def fuzz(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import fuzz

    return fuzz


@pytest.mark.parametrize(
    ("reader", "cases"), [("tables", 150), ("documents", 120), ("vectors", 300), ("scorers", 30)]
)
def test_a_damaged_file_is_read_or_refused(fuzz, reader, cases):
    outcomes = [fuzz.run_case(reader, case) for case in range(cases)]
    assert [outcome for outcome in outcomes if outcome.trace] == []
    assert {outcome.kind for outcome in outcomes} == {"read", "refused"}


def test_a_traceback_and_a_hang_are_faults(fuzz, monkeypatch):
    def hang():
        while True:
            pass

    monkeypatch.setattr(fuzz, "CASE_SECONDS", 0.05)
    for read, fault in ((hang, "TooSlow"), (lambda: int("x"), "ValueError")):
        monkeypatch.setitem(fuzz.READERS, "faulty", lambda *_, read=read: read)
        assert fuzz.run_case("faulty", 0).kind.startswith(fault)


def test_an_xls_whose_sectors_run_in_a_circle():
    content = bytearray((INPUTS / "office/title-rows.xls").read_bytes())
    # The header says where the chain of short sectors is. Its first link now leads to itself.
    chain = 512 * (1 + int.from_bytes(content[60:64], "little"))
    content[chain : chain + 4] = bytes(4)
    with pytest.raises(InputError, match="run in a circle"):
        reading("a.xls", bytes(content))


@pytest.mark.parametrize(
    ("seed", "old", "new"),
    [
        ("title-rows.xlsx", b'<row r="5"', b'<row r="19000000"'),
        (
            "office/title-rows.ods",
            b"<table:table-row ",
            b'<table:table-row xmlns:far="far" far:number-rows-repeated="1000000" ',
        ),
    ],
)
def test_a_row_far_down_a_sheet(seed, old, new, monkeypatch):
    monkeypatch.setattr("aes_lightning.io.limits.MAX_SHEET_ROWS", 1000)
    with zipfile.ZipFile(INPUTS / seed) as book:
        parts = {name: book.read(name).replace(old, new, 1) for name in book.namelist()}
    with pytest.raises(InputError, match="rows in a sheet"):
        reading(seed, zip_file(parts))


@pytest.mark.parametrize(
    "fault",
    [
        lambda content, _: content["decoder"]["lines"][0].append(1.0),
        lambda content, _: content["intervals"]["margins"].clear(),
        lambda _, arrays: arrays.update({"held_out.raw": arrays["held_out.raw"][1:]}),
        lambda _, arrays: arrays.update({"flags.class_pairs": arrays["flags.class_pairs"][1:]}),
        lambda _, arrays: arrays.pop("flags.cues"),
        lambda content, _: content.update(
            encoder={"name": "lstm", "hidden": 4, "dropout": 0, "layers": 65536},
            fitted={"words": ["a"], "vector_size": 2},
        ),
    ],
)
def test_a_scorer_whose_parts_do_not_fit_is_refused_as_it_is_opened(fuzz, tmp_path, fault):
    files = fuzz._scorers()[-1]
    content, arrays = json.loads(files["scorer.json"]), load(files["weights.safetensors"])
    fault(content, arrays)
    files = {"scorer.json": json.dumps(content).encode(), "weights.safetensors": save(arrays)}
    for name, saved in fuzz._with_checksums(files).items():
        (tmp_path / name).write_bytes(saved)
    with pytest.raises(InputError, match="Cannot use the scorer"):
        aes_lightning.load(tmp_path)


def test_a_description_that_is_nested_without_end(tmp_path):
    (tmp_path / "scorer.json").write_text("[" * 100_000)
    with pytest.raises(InputError, match="damaged"):
        aes_lightning.load(tmp_path)
