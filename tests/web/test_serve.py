"""The grader's routes, and scorers that differ by prompt."""

import csv
import io
import json
import mimetypes
import socket
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest
from fastapi.testclient import TestClient

import aes_lightning
from aes_lightning import InputError
from aes_lightning.core.rubric import Rubric
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.web.grader import create_app
from tests.running import sample_rows, train_tiny
from tests.tables import INPUTS, save, verb

ESSAYS = [{"id": f"00{n}", "text": row["essay"]} for n, row in enumerate(sample_rows()[:8])]
FIELDS = ("score", "raw", "low", "high")


def client_of(scorer):
    return TestClient(create_app(scorer, ["localhost", "::1"]), base_url="http://localhost:8000")


@pytest.fixture(scope="module")
def client(sample_run):
    return client_of(aes_lightning.load(sample_run))


def upload(client, path, **query):
    return client.post(
        "/score-file", params={"name": path.name, **query}, content=path.read_bytes()
    )


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_scores_are_those_of_score(client, sample_run, tmp_path):
    essays = [*ESSAYS, {"id": "blank", "text": " \n"}]
    path = save(tmp_path / "a.csv", [["id", "text"], *(essay.values() for essay in essays)])
    expected = [
        {"id": row["id"], "flags": row["flags"].split(), "traits": {}}
        | {name: float(row[name]) if row[name] else None for name in FIELDS}
        for row in rows_of(verb("score", sample_run, path))
    ]
    assert client.post("/score", json={"essays": essays}).json() == {"scores": expected}
    assert client.post("/score", json={"essays": []}).json() == {"scores": []}


def test_an_explanation_is_that_of_explain(client, sample_run):
    [expected] = aes_lightning.load(sample_run).explain([ESSAYS[0]["text"]])
    answer = client.post("/score", json={"essays": ESSAYS[:1], "explain": True}).json()
    assert answer["scores"][0]["explanation"] == expected.as_json()
    many = {"essays": [{"id": 1, "text": ""}] * 201, "explain": True}
    assert client.post("/score", json=many).status_code == 413


def test_the_script_keeps_its_type_where_the_system_calls_it_text(sample_run):
    mimetypes.add_type("text/plain", ".js")  # As Python does from Windows' registry.
    answer = client_of(aes_lightning.load(sample_run)).get("/static/grader.js")
    assert answer.headers["content-type"].startswith("text/javascript")


def test_an_upload_gives_the_file_of_score_and_touches_no_file(client, sample_run, tmp_path):
    document = docx.Document()
    document.add_paragraph(ESSAYS[0]["text"])
    document.save(tmp_path / "Zoë.docx")
    (tmp_path / "one.txt").write_text(ESSAYS[1]["text"], encoding="utf-16")
    names = ["title-rows.xlsx", "excel-europe.csv", "essays.jsonl", "formulas.csv"]
    test_thread, written = threading.current_thread(), []

    def watch(event, details):
        if event == "open" and test_thread and threading.current_thread() is not test_thread:
            written.extend([details[0]] * bool(details[2] & 3 and ".pyc" not in str(details[0])))

    sys.addaudithook(watch)
    try:
        for path in [tmp_path / "Zoë.docx", tmp_path / "one.txt", *(INPUTS / n for n in names)]:
            verb("score", sample_run, path, "-o", tmp_path / "out.csv")
            assert (
                upload(client, path).json()["csv"].encode() == (tmp_path / "out.csv").read_bytes()
            )
        large = b"essay,unused\n" + (b"Fine.," + b"x" * 100_000 + b"\n") * 12
        assert client.post("/score-file?name=a.csv&text=essay", content=large).status_code == 200
    finally:
        test_thread = None  # A hook cannot be removed.
    assert written == []


def test_what_the_reader_says_goes_to_the_sender_and_not_to_the_log(client, tmp_path, caplog):
    path = save(tmp_path / "a.csv", [["id", "essay"], ["Ann Lee", "One."], ["Ann Lee", "Two."]])
    assert "repeated: 'Ann Lee'" in upload(client, path).json()["notes"][-1]
    assert "Ann Lee" not in caplog.text


def test_a_failure_logs_no_essay(client, monkeypatch, caplog):
    monkeypatch.setattr(Scorer, "score", lambda self, texts, prompt: list(map(int, texts)))
    assert client.post("/score", json={"essays": ESSAYS}).status_code == 500
    assert "ValueError" in caplog.text
    assert ESSAYS[0]["text"][:20] not in caplog.text


def one(**essay):
    return json.dumps({"essays": [{"id": "1", "text": "Fine."} | essay]})


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 422, "must be like"),
        ("[]", 422, "must be like"),
        ('{"essays": [', 422, "not valid JSON"),
        (b'{"\xff": 1}', 400, "parsing the body"),
        ('{"essays": [{"id": "1"}]}', 422, "essays[0].text in the body: Field required"),
        (one(text=7), 422, "essays[0].text"),
        (one(id="\ud800"), 422, "essays[0].id"),
        (one(prompt="9"), 422, "essays[0]: This scorer has not learned prompt '9'"),
        (one(text="a " * 20_001), 413, "20,000 words"),
        (json.dumps({"essays": [{"id": 1, "text": ""}] * 5001}), 413, "5,000 in a request"),
        (b" " * 10_000_001, 413, "10 MB"),
        (iter([b" " * 1_000_000] * 11), 413, "10 MB"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_bad_request(client, body, status, cause):
    answer = client.post("/score", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_a_bad_upload(client):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("sheet.xml", bytes(51_000_000))
    for name, body, status, cause in [
        ("a.csv", b"", 422, "a.csv: it is empty"),
        ("a.pdf", b"%PDF-", 422, "is not PDF"),
        ("a.docx", b"Text", 422, "is not DOCX"),
        ("a.xlsx", b"Text", 422, "is not XLSX"),
        ("a.csv", b"id,a,b\n1,One,Two\n", 422, 'in the field "Essay column"'),
        # A name is only a name, even if the grader's machine has such a file.
        (str(INPUTS / "clean.csv"), b"", 422, "it is empty"),
        ("a.csv", b"essay\n" + b"Fine.\n" * 5001, 413, "5,000 in a request"),
        ("a.xlsx", packed.getvalue(), 413, "50 MB, unpacked"),
        ("a.csv", iter([b" " * 1_000_000] * 11), 413, "10 MB"),
    ]:
        answer = client.post("/score-file", params={"name": name}, content=body)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    assert client.post("/score-file?name=a.csv", files={"file": b"essay"}).status_code == 415
    assert client.post("/score", data={"essay": "Fine."}).status_code == 415


def test_hosts_and_headers(client):
    for host, status in [("LOCALHOST", 200), ("[::1]:80", 200), ("localhost.example:8000", 400)]:
        answer = client.get("/health", headers={"Host": host})
        assert answer.status_code == status
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert set(client.get("/openapi.json").json()["paths"]) == {"/score", "/score-file", "/health"}


def test_eight_clients_take_turns_at_the_network(client, monkeypatch):
    def ask(essay):
        return client.post("/score", json={"essays": [essay]}).json()["scores"]

    alone, inside, crowds, score = list(map(ask, ESSAYS)), [], [], Scorer.score

    def slowly(self, texts, prompt):
        if not texts:  # Only a check of the prompt.
            return []
        inside.append(texts)
        time.sleep(0.01)
        crowds.append(len(inside))
        results = score(self, texts, prompt)
        inside.pop()
        return results

    monkeypatch.setattr(Scorer, "score", slowly)
    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(ask, ESSAYS * 2)) == alone * 2
    assert set(crowds) == {1}


def test_a_port_in_use(sample_run):
    with socket.create_server(("127.0.0.1", 0)) as ours, pytest.raises(InputError, match="--port"):
        verb("serve", sample_run, "--port", ours.getsockname()[1])


class ByPrompt:
    """Real scorers, chosen by prompt, with only the members that `score` and `serve` may use."""

    needs_prompt, coverage, language, rubric = True, None, None, Rubric(())

    def __init__(self, **members):
        self._members, self.prompts = members, list(members)

    def traits_of(self, prompt):
        return self._members[prompt].traits

    def score(self, texts, prompt):
        prompts = [prompt] if isinstance(prompt, str) else prompt
        if unknown := set(prompts) - set(self.prompts):
            raise InputError(f"No prompt {unknown}.")
        return [self._members[p].score([t])[0] for t, p in zip(texts, prompts, strict=bool(texts))]


def test_a_scorer_that_differs_by_prompt(tmp_path, monkeypatch):
    members = {
        name: aes_lightning.load(train_tiny(tmp_path / name, "+model=length", f"dataset.score={s}"))
        for name, s in (("a", "[overall,ideas]"), ("b", "[ideas,conventions]"))
    }
    scorer, text = ByPrompt(**members), ESSAYS[0]["text"]
    monkeypatch.setattr(aes_lightning, "load", lambda path, device: scorer)
    path = save(tmp_path / "a.csv", [["essay", "set"], [text, "b"], ["", "z"], [text, "a"]])
    printed = verb("score", "any", path, "--prompt", "set")
    [a], [b] = (member.score([text]) for member in members.values())
    assert [
        (row["score"], row["ideas_score"], row["conventions_score"]) for row in rows_of(printed)
    ] == [
        (f"{b.score:g}", "", f"{b.traits['conventions'].score:g}"),
        ("", "", ""),
        (f"{a.score:g}", f"{a.traits['ideas'].score:g}", ""),
    ]
    assert (
        rows_of(verb("score", "any", path, "--prompt-name", "a"))[0]["raw"] == f"{a.raw_for_files}"
    )
    with pytest.raises(InputError, match="differs by prompt"):
        verb("score", "any", path)

    client = client_of(scorer)
    assert upload(client, path, prompt="set").json()["csv"] == printed
    assert upload(client, path, prompt_name="b").json()["prompts"][::2] == ["b", "b"]
    assert upload(client, path, prompt="set", prompt_name="b").json()["csv"] == printed
    [answer] = client.post("/score", json={"essays": [ESSAYS[0] | {"prompt": "b"}]}).json()[
        "scores"
    ]
    assert (answer["raw"], list(answer["traits"])) == (b.raw_for_files, ["conventions"])
    assert "needs one of: a, b" in client.post("/score", json={"essays": ESSAYS}).json()["detail"]
    assert '<option value="b">' in client.get("/").text
