"""One class and a rubric, to a gradebook and printed pages, in Chromium."""

import csv
import io

import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.io.making import word_file, zip_file
from tests.tables import save
from tests.web.screens import MARKUP, check_screen
from tests.web.test_browser import browser  # noqa: F401
from tests.web.test_workbench_in_browser import (  # noqa: F401
    FIRST_NAMES,
    LAST_NAMES,
    PATIENCE,
    PHONE,
    add,
    app,
    drop,
    essay_shown,
    fetched,
    finish,
    grade,
    page,
    press,
)
from tests.workbench.bench import ROWS

pytestmark = pytest.mark.slow

# ruff: noqa: F811
RUBRIC = [
    ["Criterion", "4", "3", "2", "1"],
    [
        "Ideas (x2)",
        "Reasons are developed.",
        "Reasons are given.",
        "One is named.",
        "No view.",
    ],
    ["Conventions", "Hardly a slip.", "A few slips.", "Slips distract.", "It is hard to read."],
]


def test_from_28_word_files_and_a_rubric_to_a_gradebook_and_printed_pages(page, app, tmp_path):
    names = [f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES][:28]
    rows = dict(zip(names, ROWS, strict=False))
    files = {f"{name}.docx": word_file(f"\U0001f333 {row['essay']}") for name, row in rows.items()}
    (download := tmp_path / "class.zip").write_bytes(zip_file(files))

    page.get_by_role("link", name="Start an assignment").click()
    page.get_by_label("Name").fill("The empty lot")
    page.get_by_label("Choose a rubric").set_input_files(save(tmp_path / "rubric.xlsx", RUBRIC))
    expect(page.locator(".sum:visible")).to_contain_text("out of 12")
    page.get_by_label("Descriptor").first.fill(MARKUP)
    page.get_by_label("Quick.").check()
    check_screen(page)
    press(page, "Go on to the essays")
    page.wait_for_url("**/essays")
    number = int(page.url.split("/")[-2])
    drop(page, download)
    add(page)
    page.get_by_role("link", name="Start grading").click()
    name_of = {s.id: s.essay.id.removesuffix(".docx") for s in app.essays(number)}

    def mark():
        row = rows[name_of[essay_shown(page)]]
        grade(page, row["ideas"], row["conventions"])

    # By keyboard alone: the second and third words, and then the same comment on a sentence.
    first = essay_shown(page)
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowRight"):
        page.keyboard.press(key)
    words = page.evaluate("getSelection().toString()")
    assert rows[name_of[first]]["essay"].split()[1] in words
    page.keyboard.type("3 reasons would be better")
    check_screen(page)
    page.keyboard.press("Enter")
    expect(page.locator(".under-comment").first).to_be_visible()
    assert "".join(page.locator(".under-comment").all_text_contents()) == words
    assert page.locator("#marking :checked").count() == 0
    mark()
    expect(page.locator("#offered option")).to_have_attribute("value", "3 reasons would be better")
    page.keyboard.press(">")
    page.keyboard.type(f"See {MARKUP}")
    page.keyboard.press("Enter")
    expect(page.locator(".margin-note.remark")).to_contain_text(MARKUP)
    # Dropping a note by pointer leaves Enter to the grade, and a half-written one holds it back.
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("Not this")
    page.get_by_role("link", name="Your bank of comments").click()
    expect(page.locator("#margin")).to_contain_text("Save or cancel")
    page.keyboard.press("Enter")
    page.locator(".remark", has_text="Not this").get_by_title("Drop").click()
    expect(page.locator(".margin-note.remark")).to_have_count(1)
    for _ in range(4):
        mark()

    page.get_by_role("link", name="Go through the drafts").click(timeout=PATIENCE)
    essay_shown(page)
    expect(page.locator("#marking :checked")).to_have_count(2)
    check_screen(page)
    for _ in range(23):
        mark()
    page.get_by_role("link", name="What to teach next").click()
    expect(page.locator("main")).to_contain_text("From 28 essays.")
    page.set_viewport_size(PHONE)
    check_screen(page)
    finish(page, app, number, "All of them")

    drop(page, save(tmp_path / "book.csv", [["Name", "Total"], *([name, ""] for name in names)]))
    add(page, "Add this gradebook")
    filled = csv.DictReader(io.StringIO(fetched(page, "book - graded.csv").decode("utf-8-sig")))
    totals = {name: 2 * int(row["ideas"]) + int(row["conventions"]) for name, row in rows.items()}
    assert {row["Name"]: int(row["Total"]) for row in filled} == totals

    fetched(page, "pages to print.html")
    page.goto(f"{app.address}a/{number}/print")
    check_screen(page)
    sheets = [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf())]
    assert [[name for name in names if name in text] for text in sheets] == [[n] for n in names]
    assert "3 reasons would be better" in sheets[names.index(name_of[first])]
