"""The grader's page with real files. Its server runs in a thread, so scorers can be swapped."""

import csv
import io
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import openpyxl
import pytest
from playwright.sync_api import expect

import aes_lightning
from aes_lightning.scoring.by_prompt import ByPrompt
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.web.grader import create_app
from aes_lightning.web.server import STALL_SECONDS, address_of, listen, server_for
from benchmarks.workbench_app import wait_for
from tests.cli.test_quizzes import ENDS, KEY, SALT
from tests.io.making import word_file, zip_file
from tests.lettered import lettered_scorer
from tests.running import COMMAND, sample_rows
from tests.tables import save
from tests.web.screens import downloaded
from tests.web.test_browser import browser, page  # noqa: F401

pytestmark = pytest.mark.slow

# ruff: noqa: F811
ROWS = sample_rows()
TEXTS = [row["essay"] for row in ROWS if 70 < len(row["essay"].split()) < 120]
QUESTIONS = [
    f"Question {n}: what should our town build on the empty lot, and why? " * 2 for n in (1, 2)
]


@pytest.fixture(scope="module")
def scorers():
    """A scorer out of 6 for the prompt `lot`, and one out of 4 for `ideas`."""
    texts = [row["essay"] for row in ROWS]
    return {
        prompt: aes_lightning.fit(
            texts, [row[trait] for row in ROWS], model="length", prompts=prompt
        )
        for prompt, trait in (("lot", "overall"), ("ideas", "ideas"))
    }


@contextmanager
def served(scorer, port=0):
    with listen("127.0.0.1", port) as listener:
        server = server_for(create_app(scorer, None))
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = address_of(listener)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def plain(scorers):
    with served(scorers["lot"]) as address:
        yield address


@pytest.fixture(scope="module")
def by_prompt(scorers):
    with served(ByPrompt(list(scorers.values()))) as address:
        yield address


def choose(page, *paths):
    page.get_by_label("Choose files").set_input_files(paths)


def shown_scores(scorer, texts):
    return [f"{result.score:g}" for result in scorer.score(texts)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_result_names_its_prompt_and_sheet_and_gives_way_to_another(page, by_prompt, tmp_path):
    rows = [["id", "essay"], *enumerate(TEXTS[:3])]
    path = workbook(tmp_path / "a.xlsx", Class=rows, Notes=[["remark"], ["none"]])
    page.goto(by_prompt)
    page.get_by_label("Prompt", exact=True).select_option("lot")
    choose(page, path)
    expect(page.locator("#result h2")).to_have_text("a.xlsx, sheet Class: 3 essays")
    expect(page.locator("#result")).to_contain_text("Prompt: lot")
    page.get_by_label("Prompt", exact=True).select_option("ideas")
    assert "Prompt: lot" not in page.locator("#result").inner_text()
    expect(page.locator(".essays tbody tr").first).to_contain_text("of 4")
    page.get_by_label("Prompt", exact=True).select_option("")
    expect(page.get_by_role("alert")).to_contain_text("Choose the prompt")
    assert page.locator("#result *").count() == 0


def test_ten_word_files_or_their_zip_are_one_table(page, plain, scorers, tmp_path):
    files = {f"Zoë {n}.docx": word_file(text) for n, text in enumerate(TEXTS[:10])}
    for name, content in (files | {"all.zip": zip_file(files)}).items():
        (tmp_path / name).write_bytes(content)
    page.goto(plain)
    downloads = []
    for names, title in ((files, "10 files.zip"), (["all.zip"], "all.zip")):
        choose(page, *(tmp_path / name for name in names))
        expect(page.locator("#result h2")).to_have_text(f"{title}: 10 essays")
        downloads.append(downloaded(page, page.get_by_role("link", name="Download CSV")))
    assert downloads[0] == downloads[1]
    lines = [line.split(",")[:2] for line in downloads[0].decode("utf-8-sig").splitlines()[1:]]
    assert lines == list(map(list, zip(files, shown_scores(scorers["lot"], TEXTS), strict=False)))


def test_columns_are_picked_from_lists_and_each_file_has_its_own(page, plain, scorers, tmp_path):
    rows = [["id", *QUESTIONS], *([n, TEXTS[n], TEXTS[n + 3]] for n in range(3))]
    page.goto(plain)
    choose(page, workbook(tmp_path / "form.xlsx", Monday=rows[:3], Friday=rows))
    page.get_by_label("Sheet").select_option("Friday")
    page.get_by_label("Essay column").select_option(index=3)
    expect(page.locator(".essays strong")).to_have_text(shown_scores(scorers["lot"], TEXTS[3:6]))

    (tmp_path / "one.txt").write_text("\n".join(TEXTS[:11]), encoding="utf-8")
    choose(page, tmp_path / "one.txt")
    expect(page.locator("#result h2").first).to_have_text("one.txt: 1 essay")
    expect(page.locator("#columns select")).to_have_count(0)


@pytest.mark.parametrize(
    ("header", "cells", "shown"),
    [
        (["First name", "Last name"], ["=Ann", "<Lee>"], "=Ann <Lee>"),
        (["id", "Name"], ["007", "Ann Lee"], "Ann Lee (007)"),
    ],
)
def test_names_stay_in_the_table_and_the_downloads(page, plain, tmp_path, header, cells, shown):
    rows = [[*header, "essay"], [*cells, TEXTS[0]], ["8", "Ray", TEXTS[1]]]
    page.goto(plain)
    choose(page, save(tmp_path / "a.csv", rows))
    expect(page.locator(".who").first).to_have_text(shown)
    content = downloaded(page, page.get_by_role("link", name="Download XLSX"))
    names, first, _ = openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows()
    found = {name.value: cell for name, cell in zip(names, first, strict=True)}
    assert [(found[name].value, found[name].data_type) for name in header] == [
        (cell, "s") for cell in cells
    ]
    assert found["score"].data_type == "n"
    assert cells[1].encode() in downloaded(page, page.get_by_role("link", name="Download CSV"))


def test_an_essay_that_spills_has_a_warning_on_its_row(page, plain, tmp_path):
    rows = [["id", "essay"], ["a", TEXTS[0]], ["b", TEXTS[1], "and the rest of it"]]
    page.goto(plain)
    choose(page, save(tmp_path / "a.xlsx", rows))
    expect(page.locator(".essays tbody th").first).to_contain_text("bIts row has cells under no")
    assert "No review flags" not in page.locator("#result").inner_text()


def test_a_files_own_prompt_column_is_used_or_mentioned(page, plain, by_prompt, tmp_path):
    rows = [["id", "essay", "Prompt"], ["a", TEXTS[0], "lot"], ["b", TEXTS[1], "ideas"]]
    path = save(tmp_path / "a.csv", rows)
    page.goto(by_prompt)
    page.get_by_label("Prompt", exact=True).select_option("lot")
    choose(page, path)
    expect(page.locator(".essays tbody tr")).to_contain_text(["of 6", "of 4"])
    page.goto(plain)
    choose(page, path)
    expect(page.locator("#result")).to_contain_text("'Prompt' ('lot', 'ideas') was not used")


def test_the_chosen_prompt_is_for_rows_without_one_and_downloads_say_so(page, by_prompt, tmp_path):
    rows = [["Your name", "essay", "Prompt", ""]]
    rows += [
        [f"Pupil {n}", TEXTS[n], p, ""] for n, p in enumerate(["ideas", "", "Parks", *["lot"] * 20])
    ]
    rows[1][3] = "And so on."
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(by_prompt)
    page.get_by_label("Prompt", exact=True).select_option("lot")
    choose(page, save(tmp_path / "a.csv", rows))
    expect(page.locator("#result h2")).to_be_in_viewport()
    for chosen in ("lot", "ideas"):
        page.get_by_label("Prompt", exact=True).select_option(chosen)
        said = f"scored as '{chosen}', which you chose: Pupil 1, Pupil 2."
        expect(page.locator(".notice.prompts")).to_contain_text(said)
        text = downloaded(page, page.get_by_role("link", name="Download CSV")).decode("utf-8-sig")
        lines = list(csv.DictReader(io.StringIO(text)))
        assert [line["prompt"] for line in lines[:4]] == ["ideas", chosen, chosen, "lot"]
        assert (lines[0]["id"], lines[1]["notes"]) == ("Pupil 0", "")
        assert "cells under no heading" in lines[0]["notes"]


@pytest.mark.parametrize("before", [b"", b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n"])
def test_half_a_header_is_not_waited_for(plain, monkeypatch, before):
    monkeypatch.setattr("aes_lightning.web.server.STALL_SECONDS", 0.3)
    with socket.create_connection(("127.0.0.1", urlsplit(plain).port), timeout=15) as client:
        client.sendall(before + b"GET /health HTTP/1.1\r\nHo")
        assert client.makefile("rb").read().count(b"200 OK") == bool(before)


@pytest.mark.parametrize("width", [1280, 360])
def test_flagged_essays_come_first_and_in_no_box(page, plain, tmp_path, width):
    texts = [text if n not in (9, 19, 29) else "A park." for n, text in enumerate(TEXTS[:30])]
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(plain)
    choose(page, save(tmp_path / "a.csv", [["id", "essay"], *enumerate(texts)]))
    rows = page.locator(".essays tbody th")
    expect(rows).to_have_count(30)
    flagged = page.locator(".essays tbody th:has(.flagged)").all_inner_texts()
    assert rows.all_inner_texts()[: len(flagged)] == flagged
    assert {f"{n}\nToo short" for n in (9, 19, 29)} <= set(flagged)
    box = page.locator(".flagged").first.bounding_box()
    assert box["x"] + box["width"] <= width
    assert page.locator("#result .scroll").evaluate("own => own.scrollHeight <= own.clientHeight")


def test_a_restart_with_another_scorer_gives_its_scale(page, scorers):
    def score():
        page.get_by_role("button", name="Score the essay").click()

    with served(scorers["lot"]) as address:
        page.goto(address)
        page.get_by_label("Paste an essay").fill(TEXTS[0])
        score()
        expect(page.locator(".score")).to_contain_text("1 to 6")
    with served(aes_lightning.load(lettered_scorer()), urlsplit(address).port):
        score()
        expect(page.locator(".score")).to_contain_text("F to A")
        expect(page.locator(".traits tbody tr")).to_have_count(2)
    with served(ByPrompt(list(scorers.values())), urlsplit(address).port):
        score()
        page.get_by_label("Prompt", exact=True).select_option("ideas")
        score()
        expect(page.locator(".score")).to_contain_text("1 to 4")


def test_a_photo_is_named_as_one_and_a_mended_file_is_scored(page, plain, tmp_path):
    (tmp_path / "IMG_1.JPG").write_bytes(b"\xff\xd8\xff\xe0\x00\x10JFIF\x00" + bytes(200))
    page.goto(plain)
    choose(page, tmp_path / "IMG_1.JPG")
    expect(page.get_by_role("alert")).to_contain_text("it is a scan or a photo")
    choose(page, save(tmp_path / "a.csv", [["id", "essay"], ["a", "#REF!"], ["b", TEXTS[1]]]))
    expect(page.get_by_role("alert")).to_contain_text("#REF!")
    choose(page, save(tmp_path / "a.csv", [["id", "essay"], ["a", TEXTS[0]], ["b", TEXTS[1]]]))
    expect(page.locator(".essays strong")).to_have_count(2)


def sending(address, body, length):
    """Open a connection, and send this much of a file to score."""
    connection = socket.create_connection((urlsplit(address).hostname, urlsplit(address).port))
    head = (
        f"POST /score-file?name=a.csv HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    )
    connection.sendall(head.encode() + b"\r\n" + body)
    return connection


def test_a_stalled_body_times_out(plain, monkeypatch):
    monkeypatch.setattr("aes_lightning.web.server.STALL_SECONDS", 0.1)
    with sending(plain, b"essay\n", 1000) as connection:
        assert connection.makefile("rb").readline().split()[1] == b"408"


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="Windows has no such signals.")
def test_a_stalled_body_does_not_keep_the_grader_from_stopping():
    command = [*COMMAND, "serve", str(lettered_scorer()), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        address = server.stdout.readline().split()[4]
        with sending(address, b"essay\n", 1000), sending(address, b"", 0) as later:
            assert later.recv(12)  # So the stalled one has been taken up.
            server.terminate()
            assert "Traceback" not in server.communicate(timeout=STALL_SECONDS - 5)[0]


def test_the_work_stops_when_the_client_goes(plain, monkeypatch):
    scored, score = [], Scorer.score

    def slowly(self, texts, prompt):
        scored.extend(texts)
        time.sleep(0.02)
        return score(self, texts, prompt)

    monkeypatch.setattr(Scorer, "score", slowly)
    body = b"essay\n" + b"We need a park.\n" * 2000
    with sending(plain, body, len(body)):
        wait_for(lambda: scored, every=0.01)
    before = -1
    while before < (before := len(scored)):
        time.sleep(0.5)
    assert len(scored) < 1000


def test_concerns_come_first_with_the_passage_marked(page, plain, tmp_path):
    said, german = "I am going to kill myself this weekend.", "Die Stadt braucht eine Bücherei."
    rows = [["id", "essay"], ["a", german], ["b", TEXTS[0]], ["c", f"{TEXTS[1]} {said}"]]
    page.goto(plain)
    choose(page, save(tmp_path / "a.csv", rows))
    expect(page.locator("#result .notice").first).to_contain_text("Read 1 essay at once")
    expect(page.locator(".concerns mark")).to_have_text(said)
    expect(page.locator(".essays .who")).to_have_text(["c", "a", "b"])
    expect(page.locator(".unscreened")).to_contain_text("only English: a.")
    page.get_by_label("Paste an essay").fill(rows[3][1])
    page.get_by_role("button", name="Score the essay").click()
    expect(page.locator("#result > *").first).to_contain_text("Read this essay at once")
    page.get_by_role("button", name="Why this score?").click()
    expect(page.locator(".why .essay")).to_contain_text(said)
    assert "myself" not in "".join(page.locator(".why mark").all_inner_texts())


def test_a_quizs_export_needs_no_choice_and_shows_the_points_made(page, tmp_path):
    answers = [f"{text} {end}" for end in ENDS[:4] for text in SALT]
    keys = {"prompts": ["Q1"] * 12 + ["Q2"] * 12, "model_answers": {"Q1": KEY}}
    scorer = aes_lightning.fit(answers * 2, [0, 1, 2] * 4 + [1] * 12, **keys)
    rows = [["Name", "Q1", "Q2"], ["Ana Silva", SALT[2], SALT[0]]]
    with served(scorer) as address:
        page.goto(address)
        choose(page, save(tmp_path / "quiz.csv", rows))
        unscored, scored = (page.locator(".essays tbody tr").nth(place) for place in (0, 1))
        expect(unscored).to_contain_text("No scorer")
        expect(scored).to_contain_text("2 of 2")
        expect(scored.locator(".points li").first).to_contain_text("The water evaporates (1)")
