"""Pages in a browser, and what must hold on every one."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe

MARKUP = "</td></script>'\"><img id=ran src=x onerror=alert(1)>"


@contextmanager
def watched(page):
    """Keep every address that a page asks for in `page.asked`, and fail if a script does."""
    errors, page.asked = [], []
    page.on("request", lambda request: page.asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda said: "Content Security" in said.text and errors.append(said.text))
    yield page
    assert not errors
    page.close()


def check_shown_safely(page):
    assert page.locator("#ran").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def check_screen(page):
    check_shown_safely(page)
    found = Axe().run(page).response["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    assert not [(fault["id"], fault["nodes"][0]["html"]) for fault in serious]


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path().read_bytes()
