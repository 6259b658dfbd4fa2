"""How long a teacher waits while marking one class by its rubric, with `hybrid`, in Chromium.

    python benchmarks/workbench_class.py DATA [--pages FILE.pdf]

The class is 28 of ELLIPSE's essays on one prompt, as Word files, with its rubric and its raters'
grades. The language model must be on the disk. It needs `chromium` on the PATH.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, expect, sync_playwright
from workbench_app import App, wait_for
from workbench_speed import TIMER, upload, write_download

from aes_lightning.training.first_essays import FIRST_ESSAYS

STUDENTS, PATIENCE = 28, 600


def mark_class(page: Page, app: App, data: Path) -> int:
    essays = pd.read_csv(data / "ellipse/ellipse.csv")
    essays = essays[essays["prompt"] == essays["prompt"].mode()[0]][:STUDENTS]
    page.goto(f"{app.address}new")
    page.get_by_label("Name").fill(essays["prompt"].iloc[0])
    page.get_by_label("Choose a rubric").set_input_files(data / "ellipse/rubric.docx")
    expect(page.locator("#rubric-notes")).to_contain_text("Check the rubric")
    page.get_by_role("button", name="Go on to the essays").click()
    page.wait_for_url("**/essays")
    number = int(page.url.split("/")[-2])
    path = write_download(app.store.folder.parent / "class.zip", essays["full_text"].tolist())
    started = upload(page, app, number, path)
    page.get_by_role("button", name="Add these essays").click()
    page.get_by_role("link", name="Start grading").click()
    expect(page.locator("#essay")).to_be_focused()
    print(f"From the upload to the first essay: {time.perf_counter() - started:.1f} s")
    row_of = {stored.id: essays.iloc[int(stored.essay.id)] for stored in app.essays(number)}
    traits = app.assignment(number).setup.rubric.names

    def grade() -> float:
        """Grade the essay that is shown, and give the time at which Enter was pressed."""
        expect(page.locator("#essay")).to_be_focused()
        essay = int(page.url.partition("?")[0].rpartition("/")[2])
        for trait in traits:
            # The rubric has whole levels, and the corpus the mean of two raters'.
            level = int(row_of[essay][trait] + 0.5)
            page.locator(f"[data-trait='{trait}'] [value='{level}']").check()
        # An unchanged draft cannot be saved at once, for fear of a double press.
        expect(page.locator("#marking button").first).to_be_enabled()
        pressed = time.perf_counter()
        page.keyboard.press("Enter")
        page.wait_for_url(f"**?after={essay}")
        return pressed

    waits = []
    for _ in range(FIRST_ESSAYS):
        pressed = grade()
        waits.append(page.evaluate("wait"))
    wait_for(lambda: app.assignment(number).learning, PATIENCE)
    print(f"From the fifth grade to the drafts: {time.perf_counter() - pressed:.1f} s")
    print(f"From the upload to the drafts: {time.perf_counter() - started:.1f} s")
    app.read_concerns(number)
    page.get_by_role("link", name="Go through the drafts").click()
    for _ in range(STUDENTS - FIRST_ESSAYS - 1):
        grade()
        waits.append(page.evaluate("wait"))
    grade()
    middle, high = np.percentile(waits, [50, 95])
    print(f"The next essay: median {middle:.0f} ms, 95% within {high:.0f} ms")
    return number


def print_pages(page: Page, app: App, number: int, path: Path) -> None:
    app.catch_up(number, PATIENCE)
    page.goto(f"{app.address}a/{number}/finish")
    page.get_by_role("button", name="Finish the assignment").click()
    page.goto(page.get_by_role("link", name="Open it to print").evaluate("link => link.href"))
    page.pdf(path=path, format="A4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pages", type=Path, help="Print the students' pages to this PDF.")
    options = parser.parse_args()
    expect.set_options(timeout=1000 * PATIENCE)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script(TIMER)
        with App(Path(scratch, "class")) as app:
            number = mark_class(page, app, options.data)
            if options.pages:
                print_pages(page, app, number, options.pages)


if __name__ == "__main__":
    main()
