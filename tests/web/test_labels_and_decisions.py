"""Labels, notes and pass marks in the grader's routes."""

import pytest

import aes_lightning
from tests.lettered import HEADING, LETTER_OF, lettered_scorer
from tests.running import sample_rows
from tests.tables import save, verb
from tests.web.test_serve import client_of, upload

TEXTS = [row["essay"] for row in sample_rows()[:8]]


@pytest.fixture(scope="module")
def client():
    return client_of(aes_lightning.load(lettered_scorer()))


def post(client, texts, **more):
    essays = [{"id": number, "text": text} for number, text in enumerate(texts)]
    return client.post("/score", json={"essays": essays, **more})


def test_labels_and_notes_come_where_there_are_any(client):
    headed, plain = post(client, [HEADING + TEXTS[0], TEXTS[0]]).json()["scores"]
    assert headed.pop("notes")
    assert set(headed) == {"id", "score", "raw", "low", "high", "label", "flags", "traits"}
    assert plain["label"] == LETTER_OF[f"{plain['score']:g}"]
    assert ["label" in trait for trait in plain["traits"].values()] == [True, False]


@pytest.mark.parametrize("pass_mark", ["C", 4])
def test_decisions_are_those_of_python(client, pass_mark):
    scores = post(client, [*TEXTS, ""], pass_mark=pass_mark, max_error=0.2).json()["scores"]
    scorer = aes_lightning.load(lettered_scorer())
    expected = scorer.score([*TEXTS, ""], pass_mark=4, max_error=0.2)
    assert [(s["p_pass"], s["decision"]) for s in scores] == [
        (r.p_pass, r.decision) for r in expected
    ]
    assert "decision" not in post(client, TEXTS).json()["scores"][0]


def test_an_upload_with_a_pass_mark_gives_the_file_of_score(client, tmp_path):
    path = save(tmp_path / "a.csv", [["id", "essay"], *enumerate(TEXTS)])
    answer = upload(client, path, pass_mark="C", max_error=0.2).json()
    options = ("--pass-mark", "C", "--max-error", 0.2)
    assert answer["csv"] == verb("score", lettered_scorer(), path, *options)
    assert all(score["decision"] for score in answer["scores"])


@pytest.mark.parametrize(
    "more",
    [{"pass_mark": 9}, {"pass_mark": True}, {"max_error": 0.1}, {"pass_mark": 4, "max_error": 1}],
)
def test_a_wrong_pass_mark_is_refused(client, more):
    assert post(client, TEXTS[:1], **more).status_code == 422
