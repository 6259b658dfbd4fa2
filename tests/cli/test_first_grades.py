"""`train` with under ten grades: which essays to grade, and then drafts."""

from pathlib import Path

import pytest

import aes_lightning
from aes_lightning import InputError
from aes_lightning.scoring.proof import why_unproven
from tests.running import read_json, read_rows, sample_rows
from tests.tables import save, verb

pytestmark = pytest.mark.slow

ROWS = {row["id"]: row for row in sample_rows()[:30]}
TRAIN = ("train", "class.csv", "-o", "run", "--model", "ridge")
SCALE = ("--low", "1", "--high", "6")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grade(ids, score=None):
    cells = (
        [name, row["essay"], (score or row["overall"]) if name in ids else ""]
        for name, row in ROWS.items()
    )
    save(Path("class.csv"), [["id", "essay", "grade"], *cells])


def order():
    return [row["id"] for row in read_rows(Path("run/to-grade.csv"))]


def files():
    return sorted(path.name for path in Path("run").iterdir() if not path.name.startswith(".aes"))


def test_one_command_leads_from_no_grade_to_drafts():
    grade([])
    printed = verb(*TRAIN, *SCALE)
    first = order()[:5]
    assert (files(), sorted(order())) == (["to-grade.csv"], sorted(ROWS))
    assert ", ".join(first) in printed
    assert len({ROWS[name]["overall"] for name in first}) >= 3
    for command in (["report", "-o", "r"], ["table"], ["score", "class.csv"], ["plot", "-o", "p"]):
        with pytest.raises(InputError, match=r"no scorer in run yet.*same train command again"):
            verb(command[0], "run", *command[1:])

    grade(first[:2])
    assert "Grade 3 essays" in verb(*TRAIN, *SCALE)
    assert (order()[:3], len(order())) == (first[2:], 28)

    grade(first)
    printed = verb(*TRAIN, *SCALE)
    assert "drafts" in printed
    assert "QWK" not in printed
    assert "qwk" not in str(read_json(Path("run/metrics.json")))
    assert "to-grade-earlier.csv" not in files()
    scores = read_rows(Path("run/scores.csv"))
    assert sorted(row["id"] for row in scores) == sorted(order()) == sorted(ROWS.keys() - first)
    assert len({row["score"] for row in scores}) > 2
    assert not any(row.get("low") for row in scores)
    assert verb(*TRAIN, *SCALE) == printed
    for command in (["report", "-o", "r"], ["table"], ["plot", "-o", "p"]):
        with pytest.raises(InputError, match=r"(no|an) agreement"):
            verb(command[0], "run", *command[1:])

    grade([*first, *order()[:5]])
    with pytest.raises(InputError, match="Name another folder, or empty this one"):
        verb(*TRAIN, *SCALE)
    grade([])
    with pytest.raises(InputError, match="holds a run already"):
        verb(*TRAIN, *SCALE)


def test_with_no_prior_the_first_five_span_the_lengths():
    grade([])
    verb(*TRAIN, *SCALE, "--model", "length")
    lengths = sorted(len(row["essay"].split()) for row in ROWS.values())
    places = sorted(lengths.index(len(ROWS[name]["essay"].split())) for name in order()[:5])
    assert places == pytest.approx([3, 9, 15, 20, 26], abs=2)


@pytest.mark.parametrize("stated", [SCALE, ("--labels", "Poor,Fair,Good")])
@pytest.mark.parametrize("named", [(), ("--score", "grade")])
def test_the_scale_must_be_stated_in_some_way(stated, named):
    grade([])
    with pytest.raises(InputError, match=r"which to grade first.*--low 1 --high 6"):
        verb(*TRAIN, *named)
    assert not Path("run").exists()
    verb(*TRAIN, *named, *stated, "--model", "length")
    assert len(order()) == 30


def test_a_list_that_the_user_has_written_in_is_never_lost():
    grade([])
    verb(*TRAIN, *SCALE, "--model", "length")
    grade(order()[:5])
    Path("run/to-grade.csv").write_text("id,my notes\n")
    verb(*TRAIN, *SCALE, "--model", "length")
    assert Path("run/to-grade-earlier.csv").read_text() == "id,my notes\n"


def test_five_equal_grades_get_a_message():
    grade(list(ROWS)[:5], score=3)
    with pytest.raises(InputError, match=r"all have one score for grade.*weaker and stronger"):
        verb(*TRAIN, *SCALE)


def test_python_drafts_from_five_and_claims_nothing():
    essays, scores = ([row[key] for row in ROWS.values()] for key in ("essay", "overall"))
    scorer = aes_lightning.fit(essays, [*scores[:9], *[None] * 21], model="length")
    assert "only 9 graded essays" in why_unproven(scorer)
    assert scorer.coverage is None
    assert "test essays" not in scorer._repr_html_()
    with pytest.raises(InputError, match="has 4 graded essays"):
        aes_lightning.fit(essays, [*scores[:4], *[None] * 26], model="length")
