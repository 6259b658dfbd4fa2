"""The report on a phone and on paper."""

import numpy as np
import pytest

from tests.reports import report_on
from tests.web.test_browser import browser  # noqa: F401

pytestmark = pytest.mark.slow

HUMAN = np.tile([1, 2, 3, 4, 5], 48)
GRADES = ["Not yet meeting expectations", "Approaching", "Meeting expectations", "Good", "Superb"]
GROUP = "Learning_English_as_a_second_or_further_language_since_2024"
# Whatever reaches past the window, or has to be scrolled within the page.
CUT_OFF = """[...document.querySelectorAll("main *")]
    .filter(e => e.getBoundingClientRect().right > innerWidth + 1
        || (e.matches(".scroll") && e.scrollWidth > e.clientWidth + 1))
    .map(e => e.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A report with the longest names that a school might use, some with no space to break at."""
    folder, is_learner = tmp_path_factory.mktemp("report"), np.arange(240) % 3 == 0
    columns = {
        "id": [f"first.last.{n}@students.riverside-academy.example.org" for n in range(240)],
        "human": [GRADES[score - 1] for score in HUMAN],
        "system": [GRADES[score - 1] for score in np.maximum(HUMAN - is_learner, 1)],
        "status": np.where(is_learner, GROUP, "Other"),
        "task": np.repeat(["Should_driverless_cars_be_allowed_on_public_roads", "Parks"], 120),
        "essay": ["A few words of an essay, said again. " * 8] * 240,
    }
    options = ["--group", "status", "--prompt", "task", "--text", "essay"]
    options += ["--labels", ",".join(GRADES), "--pass-mark", GRADES[2]]
    return report_on(folder, *options, **columns), (folder / "report/report.html").as_uri()


def test_a_phone_shows_each_groups_name_smd_and_verdict_together(browser, made):  # noqa: F811
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(made[1])
    assert page.evaluate(CUT_OFF) == []
    for name in (GROUP, "Other"):
        smd = made[0].figure("smd", prompt="Parks", value=name)
        row = page.locator("#section-1 .groups tr", has_text=name)
        assert all(shown in row.inner_text() for shown in (f"{smd:+.3f}", "Not met"))
        assert row.bounding_box()["height"] < 150
    assert "It is harsher than the raters on: Parks" in page.locator("#verdict").inner_text()
    assert f"1 is {GRADES[0]}; 2 is" in page.locator("#section-1 .matrix").inner_text()


def test_nothing_is_cut_off_in_print(browser, made):  # noqa: F811
    # A4 less its margins.
    page = browser.new_page(viewport={"width": 688, "height": 1000})
    page.emulate_media(media="print")
    page.goto(made[1])
    assert page.evaluate(CUT_OFF) == []
