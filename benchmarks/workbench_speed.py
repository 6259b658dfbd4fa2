"""How long a teacher waits for the workbench, in Chromium, and how much memory it takes.

    python benchmarks/workbench_speed.py ASAP_FILE [--essays 1000] [--large 10000]
                                         [--model hybrid --cache DIR]

The class is a Canvas ZIP of Word files, from ASAP's set 1. The large one is a CSV from all sets,
with 100 grades, and is scored by `ridge`. `--cache` is a `cache_dir` that has `hybrid`'s vectors of
set 1, and spares the minutes of encoding. It needs Linux, and `chromium` on the PATH.
"""

import argparse
import io
import shutil
import tempfile
import time
import zipfile
from pathlib import Path

import docx
import numpy as np
import pandas as pd
from playwright.sync_api import Page, expect, sync_playwright
from pools import asap_sets
from workbench_app import App

from aes_lightning.workbench.setup import MAX_ESSAYS

GRADES, REFITS, PATIENCE = 60, 5, 1800
# `wait` is the milliseconds from the last key to the end of the frame that shows the next essay.
TIMER = """
addEventListener("keydown", ({ timeStamp }) => {
    window.wait = new Promise((resolve) => document.addEventListener("turned", () =>
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp))),
    { once: true }));
}, true);
"""


def write_download(path: Path, texts: list[str]) -> Path:
    document = docx.Document()
    paragraph = document.add_paragraph()
    with zipfile.ZipFile(path, "w") as archive:
        for number, text in enumerate(texts):
            paragraph.text = "".join(c for c in text if c.isprintable() or c == "\n")
            document.save(content := io.BytesIO())
            archive.writestr(
                f"pupil{number}_{number}_{90000 + number}_essay.docx", content.getvalue()
            )
    return path


def upload(page: Page, app: App, assignment: int, path: Path) -> float:
    """Choose a file on the page of essays, and give the time at which that was done."""
    page.goto(f"{app.address}a/{assignment}/essays")
    started = time.perf_counter()
    page.get_by_label("Choose files").set_input_files(path)
    return started


def one_class(page: Page, app: App, essays: pd.DataFrame, options: argparse.Namespace) -> None:
    number = app.create(options.model, low=2, high=12)
    if options.cache:
        for vectors in options.cache.glob("frozen-*"):
            shutil.copytree(vectors, app.store.cache_path(number) / vectors.name)
    path = write_download(app.store.folder.parent / "class.zip", essays["text"].tolist())
    started = upload(page, app, number, path)
    page.get_by_role("button", name="Add these essays").click()
    page.get_by_role("link", name="Start grading").click()
    expect(page.locator("#essay")).to_be_focused()
    print(f"{len(essays):,} Word files, {options.model}")
    print(f"  From the upload to the first essay: {time.perf_counter() - started:.1f} s")
    grade_of = {s.id: essays["score"].iloc[int(s.essay.id)] for s in app.essays(number)}

    def grade() -> float:
        """Grade the essay that is shown, and give the time at which Enter was pressed."""
        expect(page.locator("#essay")).to_be_focused()
        essay = int(page.url.partition("?")[0].rpartition("/")[2])
        page.keyboard.type(f"{grade_of[essay]:g}")
        pressed = time.perf_counter()
        page.keyboard.press("Enter")
        page.wait_for_url(f"**?after={essay}")
        return pressed

    waits = []
    for count in range(min(GRADES, len(essays) - REFITS - 1)):
        # Half are graded while it reads the essays, and half while it fits.
        if count == GRADES // 2:
            app.catch_up(number, PATIENCE)
            print(f"  From the upload to the first scores: {time.perf_counter() - started:.0f} s")
        grade()
        waits.append(page.evaluate("wait"))
    middle, high = np.percentile(waits, [50, 95])
    print(f"  The next essay, while it learns: median {middle:.0f} ms, 95% within {high:.0f} ms")
    refits = []
    for _ in range(REFITS):
        app.catch_up(number, PATIENCE)
        pressed = grade()
        app.catch_up(number, PATIENCE)
        refits.append(time.perf_counter() - pressed)
    print(
        f"  From a grade to new scores: median {np.median(refits):.1f} s, most {max(refits):.1f} s"
    )


def large_class(page: Page, app: App, sets: list[pd.DataFrame], count: int) -> None:
    ranked = [one.assign(score=np.ceil(6 * one["score"].rank(pct=True))) for one in sets]
    essays = pd.concat(ranked).sample(frac=1, random_state=0).reset_index(drop=True)
    essays["score"] = essays["score"].where(essays.index < 100)
    path, number = app.store.folder.parent / "large.csv", app.create()

    essays[["text", "score"]][: MAX_ESSAYS + 1].to_csv(path, index_label="id")
    started = upload(page, app, number, path)
    expect(page.locator(".pending")).to_contain_text("past the limit")
    print(f"{MAX_ESSAYS + 1:,} essays are refused in {time.perf_counter() - started:.1f} s")
    page.get_by_role("button", name="Cancel").first.click()

    essays[["text", "score"]][:count].to_csv(path, index_label="id")
    started = upload(page, app, number, path)
    page.get_by_role("button", name="Add these essays").click()
    expect(page.get_by_role("link", name="Go on grading")).to_be_visible()
    page.goto("about:blank")
    app.catch_up(number, PATIENCE)
    print(f"{count:,} essays in a CSV, ridge")
    print(f"  From the upload to the first scores: {time.perf_counter() - started:.0f} s")
    for title, query in (("The class table", ""), ("Searched", "?search=computer&sort=student")):
        started = time.perf_counter()
        page.goto(f"{app.address}a/{number}/review{query}")
        print(f"  {title}: {time.perf_counter() - started:.2f} s")
    print(f"  The peaks of its processes, added up: {peak_of(app.process.pid) / 1e9:.2f} GB")


def peak_of(process: int) -> int:
    """Add up the peak memory of a process and of its children, in bytes."""
    status = Path(f"/proc/{process}/status").read_text(encoding="utf-8")
    peak = 1024 * int(status.partition("VmHWM:")[2].split()[0])
    lists = Path(f"/proc/{process}/task").glob("*/children")
    return peak + sum(peak_of(int(child)) for path in lists for child in path.read_bytes().split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("asap", type=Path)
    parser.add_argument("--essays", type=int, default=1000, help="0 leaves that class out.")
    parser.add_argument("--large", type=int, default=10_000, help="0 leaves that class out.")
    parser.add_argument("--model", choices=["ridge", "hybrid"], default="ridge")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    sets = asap_sets(options.asap)
    expect.set_options(timeout=1000 * PATIENCE)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script(TIMER)
        if options.essays:
            with App(Path(scratch, "class")) as app:
                one_class(page, app, sets["1"][: options.essays], options)
        if options.large:
            with App(Path(scratch, "large")) as app:
                large_class(page, app, list(sets.values()), options.large)


if __name__ == "__main__":
    main()
