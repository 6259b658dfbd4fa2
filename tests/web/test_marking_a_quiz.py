"""A Forms export of five questions, to a gradebook of totals, in Chromium."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from tests.tables import save
from tests.web.screens import MARKUP, check_screen, check_shown_safely
from tests.web.test_browser import browser  # noqa: F401
from tests.web.test_workbench_in_browser import (  # noqa: F401
    LAPTOP,
    PATIENCE,
    PHONE,
    add,
    app,
    drop,
    fetched,
    grade,
    page,
    press,
    step,
)
from tests.workbench.quiz_class import FIVE, SPOON, address, forms_export, total_of

pytestmark = pytest.mark.slow

# ruff: noqa: F811
STUDENTS = range(10)
QUESTIONS = [*FIVE[:4], FIVE[4]._replace(task=f"{FIVE[4].task} {MARKUP}")]


def check_at_both_widths(page):
    check_screen(page)
    page.set_viewport_size(PHONE)
    check_shown_safely(page)
    page.set_viewport_size(LAPTOP)


def mark_group(page, asked):
    """Give a group the mark of its first answer, having taken out any that earns another."""
    expect(page.locator("#essay")).to_be_focused()
    before, texts = page.url, page.locator(".members .essay").all_inner_texts()
    for text in texts:
        page.keyboard.press("ArrowDown")
        if asked.marks[text] != asked.marks[texts[0]]:
            page.keyboard.press("Space")
    page.keyboard.type(str(asked.marks[texts[0]]))
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: url != before)
    expect(page.locator(".saved")).to_contain_text("of a group")


def mark_question(page, asked):
    page.wait_for_url(re.compile(r"/(grade|groups)/\d+"))
    while "/groups/" in page.url:
        mark_group(page, asked)
    while re.search(r"/grade/\d", page.url):
        grade(page, str(asked.marks[page.locator("#essay").inner_text().strip()]))


def test_from_a_forms_export_of_five_questions_to_a_gradebook_of_totals(page, app, tmp_path):
    (export := tmp_path / "responses.csv").write_bytes(forms_export(QUESTIONS, STUDENTS))
    page.get_by_role("link", name="Grade a quiz").click()
    page.get_by_label("Name").fill("Heat and water")
    press(page, "Go on to the answers")
    page.wait_for_url("**/essays")
    number = int(page.url.split("/")[-2])
    drop(page, export)
    columns = page.locator("[data-column]")
    expect(columns).to_have_count(5, timeout=PATIENCE)
    expect(columns.nth(1)).to_contain_text("It is marked already")
    for place, asked in enumerate(QUESTIONS):
        expect(columns.nth(place).get_by_label("Out of")).to_have_value(str(asked.high))
        if asked.model_answer:
            columns.nth(place).get_by_label("Model answer").fill(asked.model_answer)
    page.reload()
    check_at_both_widths(page)
    add(page, "Add this quiz")
    with app.store.reading() as db:
        questions = db.with_questions(number)[1:]
    app.catch_up(number)
    page.get_by_role("link", name="Start grading").click()
    expect(page.locator(".questions > li").nth(1)).to_contain_text("Done")
    check_at_both_widths(page)

    # Before any grade, the answer that denies the model answer is there to be read.
    page.locator(f"#unread-{questions[0]}").click()
    expect(page.locator("#reasons")).to_contain_text("the opposite of the model answer")
    expect(page.locator(".points")).to_contain_text("Not found")
    check_at_both_widths(page)
    page.get_by_role("link", name="All their answers").click()
    expect(page.locator("main")).to_contain_text("No total")
    check_at_both_widths(page)

    # One answer is taken out of a group, and one key takes the others' mark back.
    page.goto(f"{app.address}a/{questions[2]}/groups")
    expect(page.locator(".model")).to_contain_text(SPOON.model_answer)
    expect(page.locator("#ticked")).to_have_text("5 answers")
    for key in ("ArrowDown", "ArrowDown", "Space", "3"):
        page.keyboard.press(key)
    check_at_both_widths(page)
    page.keyboard.press("Enter")
    expect(page.locator(".saved")).to_contain_text("3 for 3 answers")
    page.keyboard.press("Control+z")
    expect(page.locator("#ticked")).to_have_text("5 answers")
    assert not any(stored.is_graded for stored in app.essays(questions[2]))

    step(page, "Grade", "questions")
    page.get_by_role("link", name="Grade Q1").click()
    for asked in (asked for asked in QUESTIONS if not asked.is_choice):
        mark_question(page, asked)
        page.get_by_role("link", name=re.compile("Go on to Q|See the totals")).click()
    expect(page.locator(".class tbody tr")).to_have_count(10)
    check_at_both_widths(page)
    step(page, "Finish")
    press(page, "Finish the assignment")
    expect(page.locator("h1")).to_contain_text("Finished on")

    rows = [["Email", "Heat and water"], *([address(student), ""] for student in STUDENTS)]
    drop(page, save(tmp_path / "book.csv", rows))
    add(page, "Add this gradebook")
    filled = csv.DictReader(io.StringIO(fetched(page, "book - graded.csv").decode("utf-8-sig")))
    totals = {address(student): str(total_of(QUESTIONS, student)) for student in STUDENTS}
    assert {row["Email"]: row["Heat and water"] for row in filled} == totals
    fetched(page, "pages to print.html")
    page.goto(f"{app.address}a/{number}/print")
    expect(page.locator(".answered")).to_have_count(50)
    check_at_both_widths(page)
