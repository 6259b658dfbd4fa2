"""The report on a phone and on paper."""

import numpy as np

from tests.reports import report_on
from tests.web.test_browser import browser  # noqa: F401

HUMAN = np.tile([1, 2, 3, 4, 5], 48)
# Whatever reaches past the window, or has to be scrolled within the page.
CUT_OFF = """[...document.querySelectorAll("main *")]
    .filter(e => e.getBoundingClientRect().right > innerWidth + 1
        || (e.matches(".scroll") && e.scrollWidth > e.clientWidth + 1))
    .map(e => e.outerHTML.slice(0, 80))"""


def test_nothing_lies_off_a_phones_screen_or_the_paper(browser, tmp_path):  # noqa: F811
    is_learner = np.arange(240) % 3 == 0
    columns = {
        "status": np.where(is_learner, "Learning English as a second language", "Other"),
        "task": np.repeat(["Cars", "Parks"], 120),
        "essay": ["A few words of an essay, said again. " * 8] * 240,
    }
    options = ["--group", "status", "--prompt", "task", "--text", "essay", "--pass-mark", 3]
    report_on(tmp_path, *options, human=HUMAN, system=HUMAN - 0.6 * is_learner, **columns)
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "report/report.html").as_uri())
    assert page.evaluate(CUT_OFF) == []
    row = page.locator("#section-1 .groups tr", has_text="Learning English")
    assert all(shown in row.inner_text() for shown in ("-0.422", "Not met"))
    assert row.bounding_box()["height"] < 150

    # A4 less its margins.
    page.set_viewport_size({"width": 688, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []
