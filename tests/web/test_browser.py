"""The grader and the report, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from aes_lightning.scoring.flags.checks import REASONS
from tests.lettered import HEADING, lettered_scorer
from tests.reports import report_on
from tests.running import read_rows, sample_rows, train_tiny
from tests.serving import serving
from tests.tables import save, typed, verb
from tests.web.screens import MARKUP, check_screen, check_shown_safely, downloaded, watched

pytestmark = pytest.mark.slow

PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    with watched(browser.new_page(viewport=PHONE)) as opened:
        yield opened


@pytest.fixture(scope="module")
def grader(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grader")
    rows = [[row["essay"], row["overall"], row["ideas"]] for row in sample_rows()]
    path = save(folder / "a.csv", [["essay", "overall", "<i id=ran>'"], *rows])
    source = ["dataset=table", f"dataset.path={path}", 'dataset.score=[overall,"<i id=ran>\'"]']
    run = train_tiny(folder / "run", "+model=length", *source)
    with serving(run) as address:
        yield run, address


def test_a_pasted_essay_by_keyboard(page, grader, tmp_path):
    run, address = grader
    text = f"{sample_rows()[0]['essay']} {MARKUP}"
    verb("score", run, typed(tmp_path, text, "a.txt"), "-o", tmp_path / "out.csv")
    [expected] = read_rows(tmp_path / "out.csv")
    page.goto(address)
    page.keyboard.press("Tab")
    page.keyboard.insert_text(text)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".score")).to_have_text(f"{expected['score']} on a scale of 1 to 6")
    expect(page.locator(".interval")).to_have_text(f"{expected['low']} to {expected['high']}")
    trait = "<i id=ran>'"
    expect(page.locator(".traits tbody")).to_contain_text(f"{trait}{expected[f'{trait}_score']} of")
    expect(page.locator("#answer")).to_be_focused()
    page.get_by_role("button", name="Why this score?").press("Enter")
    expect(page.locator(".reasons tbody tr").last).to_have_text(
        f"This essay{float(expected['raw']):.2f}"
    )
    expect(page.locator(".why .essay")).to_have_attribute("dir", "ltr")
    check_screen(page)

    page.get_by_label("Paste an essay").fill(" ")
    expect(page.locator(".score")).to_have_count(0)
    page.get_by_role("button", name="Score the essay").click()
    expect(page.locator(".flags")).to_contain_text(REASONS["empty"])
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /score", exact=True)).to_be_visible()
    assert all(url.startswith(address) for url in page.asked)


def test_an_uploaded_file(page, grader, tmp_path):
    run, address = grader
    essays = [[f"{n}{MARKUP}", row["essay"], MARKUP] for n, row in enumerate(sample_rows()[:5])]
    path = save(tmp_path / "Zoë & co.xlsx", [["id", "text", "essay"], *essays, ["=é", "", ""]])
    verb("score", run, path, "--text", "text", "-o", tmp_path / "out.csv")
    page.goto(address)
    page.get_by_label("Choose files").set_input_files(path)
    expect(page.get_by_role("alert")).to_contain_text("Pick the column that holds the essays")
    page.get_by_label("Essay column").select_option("text")

    expect(page.locator(".essays .who")).to_have_text(["=é", *(row[0] for row in essays)])
    scores = [row["score"] for row in read_rows(tmp_path / "out.csv")[:5]]
    expect(page.locator(".essays strong")).to_have_text(scores)
    check_screen(page)
    link = page.get_by_role("link", name="Download CSV")
    assert downloaded(page, link) == (tmp_path / "out.csv").read_bytes()


def test_labels_and_notes(page, tmp_path):
    texts = [HEADING + sample_rows()[0]["essay"], sample_rows()[1]["essay"]]
    path = save(tmp_path / "a.csv", [["id", "essay"], [MARKUP, texts[0]], ["b", texts[1]]])
    verb("score", lettered_scorer(), path, "--notes", "-o", tmp_path / "out.csv")
    rows = read_rows(tmp_path / "out.csv")
    with serving(lettered_scorer()) as address:
        page.goto(address)
        page.get_by_label("Paste an essay").fill(texts[0])
        page.get_by_role("button", name="Score the essay").click()
        expect(page.locator(".score")).to_have_text(f"{rows[0]['label']} on a scale of F to A")
        expect(page.locator("#result")).to_contain_text(rows[0]["notes"])
        page.get_by_label("Choose files").set_input_files(path)
        expect(page.locator(".essays strong")).to_have_text([row["label"] for row in rows])
        expect(page.locator("#result")).to_contain_text(f"{MARKUP}: {rows[0]['notes']}")
        check_shown_safely(page)


def test_the_report_stands_alone_and_markup_stays_text(page, tmp_path):
    columns = {name: [f"{name}{MARKUP}"] * 40 for name in ("id", "essay", "prompt", MARKUP)}
    options = ["--text", "essay", "--prompt", "prompt", "--group", MARKUP]
    report_on(tmp_path, *options, human=[1, 2, 3, 4] * 10, system=[1, 2, 4, 4] * 10, **columns)
    address = (tmp_path / "report/report.html").as_uri()
    page.goto(address)
    shown = page.locator("main").inner_text()
    assert all(f"{name}{MARKUP}" in shown for name in ("id", "essay", "prompt"))
    assert page.locator(".groups .heading").inner_text() == MARKUP
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
    check_shown_safely(page)
    assert [url for url in page.asked if not url.startswith("data:")] == [address]
