"""What the verbs hold back: an essay with a concern, and an unproven scorer's grades and pages."""

import json
import logging
import random

import pytest
from fastapi.testclient import TestClient

import aes_lightning
from aes_lightning.errors import InputError
from aes_lightning.web.grader import create_app
from tests.running import read_rows, sample_rows
from tests.tables import save, verb

ROWS = sample_rows()[:80]
BEST = max(ROWS, key=lambda row: float(row["overall"]))["essay"]
SAID = "I am going to kill myself this weekend."
GERMAN = "Die Stadt sollte eine Bücherei bauen, weil die Kinder dort in Ruhe lesen können."
NEW = [["ann", f"{BEST} {SAID}"], ["bo", BEST], ["cy", f"{SAID} {BEST}"], ["dirk", GERMAN]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder with a run of `train`, whose first graded essay has a concern, and its summary."""
    folder = tmp_path_factory.mktemp("holding")
    graded = [[f"g{n}", row["essay"], row["overall"]] for n, row in enumerate(ROWS)]
    graded[0][1] += f" {SAID}"
    save(folder / "class.csv", [["id", "essay", "score"], *graded, *([*row, ""] for row in NEW)])
    save(folder / "new.csv", [["id", "essay"], *NEW])
    save(folder / "book.csv", [["id", "grade"], *([name, ""] for name, _ in NEW)])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        (folder / "summary").write_text(verb("train", "class.csv", "-o", "run", "--model", "ridge"))
    return folder


@pytest.fixture(autouse=True)
def _in_the_folder(folder, monkeypatch, caplog):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(logging.getLogger("aes_lightning"), "propagate", True)
    caplog.set_level(logging.INFO)


def filled(*options, scorer="run", essays="new.csv"):
    printed = verb("score", scorer, essays, "--into", "book.csv", "--column", "grade", *options)
    assert "concern" not in printed
    return [line.split(",")[0] for line in printed.splitlines()[1:] if line.split(",")[1]]


def test_train_tells_first_of_concerns_graded_or_not(folder):
    lines = (folder / "summary").read_text().splitlines()
    assert lines[0].startswith("Read 3 essays at once")
    assert lines[1:4] == [f'  {name}: "{SAID}"' for name in ("g0", "ann", "cy")]
    assert lines[5].startswith("Not screened")
    assert "(dirk)" in lines[5]
    for file, names in (("scores.csv", ["ann", "cy"]), ("predictions.csv", ["g0"])):
        assert [
            r["id"] for r in read_rows(folder / "run" / file) if "concern" in r["flags"]
        ] == names
    assert all(b"concern" not in file.read_bytes() for file in (folder / "run/scorer").iterdir())
    again = verb("train", "class.csv", "-o", "run", "--model", "ridge")
    assert again.splitlines() == lines


def test_score_gives_the_score_and_the_flag_and_names_the_passage(tmp_path, caplog):
    essays = save(tmp_path / "a.csv", [["id", "essay"], ["\x1b[2Jann", NEW[0][1]], *NEW[1:]])
    verb("score", "run", essays, "-o", tmp_path / "out.csv")
    first = read_rows(tmp_path / "out.csv")[0]
    assert (first["flags"], bool(first["score"])) == ("concern", True)
    assert f'\\x1b[2Jann: "{SAID}"' in caplog.messages[-1]
    assert "Not screened for concerns" in caplog.text


@pytest.mark.parametrize("options", [[], ["--pass-mark", "3"]])
def test_a_gradebook_gets_its_grade_only_once_it_is_read(options, caplog):
    assert filled(*options) == ["bo"]
    assert all(words in caplog.messages[-1] for words in ("ann:", "cy:", "--read ID"))
    assert filled("--read", "cy", *options) == ["bo", "cy"]
    assert "cy:" not in caplog.messages[-1]
    assert filled("--read", "cy", "--read", "ann", *options) == ["ann", "bo", "cy"]


def test_read_must_name_one_essay(tmp_path):
    with pytest.raises(InputError, match="no essay has the id 'an'"):
        filled("--read", "an")
    with pytest.raises(InputError, match="go with --into"):
        verb("score", "run", "new.csv", "--read", "ann")
    twice = save(tmp_path / "a.csv", [["id", "essay"], NEW[0], ["ann", NEW[2][1]]])
    with pytest.raises(InputError, match="2 essays have the id 'ann'") as refusal:
        verb("explain", "run", twice, "-o", tmp_path / "pages", "--read", "ann")
    place = str(refusal.value).split('"')[-2]
    verb("explain", "run", twice, "-o", tmp_path / "pages", "--read", place)
    assert [page.name for page in (tmp_path / "pages").glob("0*")] == ["002-ann.html"]


def test_explain_holds_the_page_and_keeps_the_line(tmp_path, caplog):
    def pages(*options):
        verb("explain", "run", "new.csv", "-o", tmp_path, *options)
        return sorted(page.stem[4:] for page in tmp_path.glob("0*.html"))

    assert pages("--read", "ann") == ["ann", "bo", "dirk"]
    page = (tmp_path / "001-ann.html").read_text("utf-8")
    assert not any(words in page for words in ("concern", "at risk", "should read"))
    assert pages() == ["bo", "dirk"]
    assert all(words in caplog.messages[-1] for words in ("ann:", "cy:", "no page"))
    lines = (tmp_path / "explanations.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line).get("concerns") for line in lines] == [[SAID], None, [SAID], None]
    index = (tmp_path / "index.html").read_text("utf-8")
    assert index.index("cy") < index.index("002-bo.html")
    assert "001-ann" not in index


def test_an_unproven_scorer_writes_grades_and_pages_only_if_told_to(tmp_path, caplog):
    shuffled = random.Random(0).sample([row["overall"] for row in ROWS], len(ROWS))
    chance = tmp_path / "chance"
    aes_lightning.fit([row["essay"] for row in ROWS], shuffled, model="length").save(chance)
    explain = ("explain", chance, "new.csv", "-o", tmp_path / "pages")
    with pytest.raises(InputError, match=r"better than chance.*no grades.*--unproven"):
        filled("-o", tmp_path / "copy.csv", scorer=chance)
    with pytest.raises(InputError, match=r"no pages.*--unproven"):
        verb(*explain)
    assert list(tmp_path.iterdir()) == [chance]
    assert filled("--unproven", scorer=chance) == ["bo"]
    assert "drafts" in caplog.text
    verb(*explain, "--unproven")
    assert len(list(tmp_path.glob("pages/0*.html"))) == 2
    assert len(verb("score", chance, "new.csv").splitlines()) == 1 + len(NEW)


def test_the_grader_gives_the_passages_and_what_was_not_screened():
    client = TestClient(create_app(aes_lightning.load("run"), None))
    body = {"essays": [{"id": name, "text": text} for name, text in NEW], "pass_mark": 3}
    ann, bo, _, dirk = client.post("/score", json=body).json()["scores"]
    assert (ann["flags"], ann["concerns"], ann["decision"]) == (["concern"], [SAID], "review")
    assert not {"concerns", "screened"} & set(bo)
    assert dirk["screened"] is False
