"""The workbench's whole job, in Chromium."""

import csv
import io
import re
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import openpyxl
import pytest
from lxml import html
from playwright.sync_api import expect

import aes_lightning
from benchmarks.workbench_app import App
from tests.io.making import word_file, zip_file
from tests.running import read_rows, sample_rows
from tests.tables import save, verb
from tests.web.screens import MARKUP, check_screen, check_shown_safely, downloaded, watched
from tests.web.test_browser import browser  # noqa: F401
from tests.workbench.bench import DISCLOSURE, ROWS, table

pytestmark = pytest.mark.slow

# ruff: noqa: F811
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
LETTERS = {1: "F", 1.5: "F", 2: "F", 2.5: "D", 3: "C", 3.5: "B", 4: "A", 4.5: "A", 5: "A"}
FIRST_NAMES = ("Ann", "Bo", "Cy", "Di", "Ed", "Flo")
LAST_NAMES = ("Avery", "Brandt", "Costa", "Dunne", "Ekdal", "Farah")
PATIENCE = 90_000


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    running = App(tmp_path_factory.mktemp("workbench"))
    yield running
    assert running.kill() == ""


@pytest.fixture
def page(browser, app):
    with watched(browser.new_context(viewport=LAPTOP).new_page()) as tab:
        tab.on("dialog", lambda dialog: dialog.accept())
        tab.goto(app.address)
        yield tab
        assert all(url.startswith((app.address, "data:")) for url in tab.asked)


@pytest.fixture(scope="module")
def ellipse(shared):
    rows = read_rows(shared / "data/ellipse/ellipse.csv")
    return [row for row in rows if row["prompt"] == "Distance learning"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click(timeout=PATIENCE)


def step(page, name, path=None):
    page.get_by_role("navigation", name="Steps").get_by_role("link", name=name).click()
    page.wait_for_url(f"**/{path or name.lower()}**")


def start(page, name, criteria, pass_mark=""):
    """Start an assignment. Each criterion has its labels, or its lowest, highest and step."""
    page.get_by_role("link", name="Start an assignment").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("The task").fill(f"The task of {name}")
    for number, (called, scale) in enumerate(criteria.items()):
        if number:
            press(page, "Add a trait")
        row = page.locator(".criterion").nth(number)
        row.get_by_label("Called").fill(called)
        row.get_by_label("Scale").select_option("words" if isinstance(scale, str) else "numbers")
        if isinstance(scale, str):
            row.get_by_label("Grades, lowest first").fill(scale)
        else:
            for label, value in zip(("Lowest", "Highest", "Step"), scale, strict=True):
                row.get_by_label(label, exact=True).fill(str(value))
    page.get_by_label("Pass mark").fill(pass_mark)
    page.get_by_label("Quick.").check()
    page.reload()
    press(page, "Go on to the essays")
    page.wait_for_url("**/essays")
    return int(page.url.split("/")[-2])


def drop(page, *paths):
    page.get_by_label("Choose files").set_input_files(paths)


def add(page, name="Add these essays"):
    press(page, name)
    expect(page.locator(".pending")).to_have_count(0)


def essay_shown(page):
    page.wait_for_url(re.compile(r"/(grade|essays)/\d+"))
    expect(page.locator("#essay")).to_be_focused()
    return int(re.search(r"/(\d+)(\?|$)", page.url)[1])


def grade(page, *keys):
    """Grade the essay by keyboard, with the keys of each trait in turn."""
    essay = essay_shown(page)
    for number, typed in enumerate(keys):
        if number:
            page.keyboard.press("Tab")
        page.keyboard.type(typed)
    page.keyboard.press("Enter")
    page.wait_for_url(f"**?after={essay}")
    expect(page.locator(".saved")).to_contain_text("Saved")


def finish(page, app, number, choice):
    app.catch_up(number)
    app.read_concerns(number)
    step(page, "Finish")
    page.get_by_label(choice).check()
    press(page, "Finish the assignment")
    expect(page.locator("h1")).to_contain_text("Finished on")


def fetched(page, ending):
    link = page.locator("a[download]", has_text=ending)
    expect(link).to_be_visible(timeout=PATIENCE)
    return downloaded(page, link)


def test_from_a_platforms_zip_to_its_gradebook(page, app, ellipse, tmp_path):
    rows, ids = ellipse[:36], [str(7000 + n) for n in range(36)]
    names = [f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES]
    texts = [f"Name: {n}\n\n{row['full_text']}" for n, row in zip(names, rows, strict=True)]
    texts[35] = f"{rows[35]['full_text'][:200]}. {rows[34]['full_text']}"
    files = {
        f"{''.join(name.lower().split()[::-1])}_{id_}_9{id_}_essay.docx": word_file(text)
        for name, id_, text in zip(names, ids, texts, strict=True)
    }
    (download := tmp_path / "submissions.zip").write_bytes(zip_file(files))
    truth = dict(zip(ids, (f"{float(row['Overall']):g}" for row in rows), strict=True))

    number = start(page, "Distance learning", {"Grade": (1, 5, 0.5)})
    drop(page, download)
    expect(page.locator(".pending")).to_contain_text("36 new essays", timeout=PATIENCE)
    add(page)
    page.get_by_role("link", name="Start grading").click()
    id_of, given = {stored.id: stored.essay.id for stored in app.essays(number)}, {}
    for _ in range(26):
        student = id_of[essay_shown(page)]
        assert names[ids.index(student)] not in page.locator("body").inner_text()
        grade(page, given.setdefault(student, truth[student]))
    expect(page.locator("#scorer")).to_contain_text("of 26 essays", timeout=PATIENCE)

    step(page, "Review")
    expect(page.locator(".class")).to_contain_text("It shares passages with")
    page.get_by_role("link", name=re.compile("Read (it|them)")).click()
    student = id_of[essay_shown(page)]
    expect(page.locator(".reasons")).to_contain_text("Length", timeout=PATIENCE)
    expect(page.locator("#nearest li")).to_have_count(3)
    grade(page, given.setdefault(student, truth[student]))
    finish(page, app, number, "All of them")

    def gradebook(name, grades):
        head = [["Student", "ID", "SIS Login ID", "Essay (4401)"], ["Points Possible", "", "", 5]]
        pairs = zip(names, ids, strict=True)
        return save(tmp_path / name, head + [[n, i, f"s{i}", grades.get(i, "")] for n, i in pairs])

    drop(page, gradebook("canvas.csv", {}))
    page.get_by_label("Grade is in").select_option("Essay (4401)")
    expect(page.locator(".sample thead .used")).to_have_text("Essay (4401)")
    add(page, "Add this gradebook")
    filled = list(csv.DictReader(io.StringIO(fetched(page, "canvas - graded.csv").decode())))[1:]

    scale = ["--low", 1, "--high", 5, "--step", 0.5, "--model", "ridge", "--score", "Essay (4401)"]
    verb(
        "train", download, "--grades", gradebook("given.csv", given), *scale, "-o", tmp_path / "run"
    )
    trained = {row["id"]: row for row in read_rows(tmp_path / "run/scores.csv")}
    assert {row["ID"]: row["Essay (4401)"] for row in filled} == given | {
        student: row["score"] for student, row in trained.items()
    }
    assert list(filled[0]) == ["Student", "ID", "SIS Login ID", "Essay (4401)"]
    raws = {s.essay.id: s.result.raw for s in app.essays(number) if not s.written}
    assert raws == pytest.approx({i: float(row["raw"]) for i, row in trained.items()}, abs=2e-4)

    assert len(zipfile.ZipFile(io.BytesIO(fetched(page, "pages.zip"))).namelist()) == 36
    assert "Each of the 26 graded essays" in fetched(page, "report.html").decode()
    zipfile.ZipFile(io.BytesIO(fetched(page, "scorer.zip"))).extractall(tmp_path)
    student = next(iter(trained))
    [result] = aes_lightning.load(tmp_path / "scorer").score([texts[ids.index(student)]])
    assert result.raw == pytest.approx(raws[student], abs=1e-3)


def test_from_a_half_graded_workbook_with_letters_and_traits(page, app, ellipse, tmp_path):
    header, rows = ["Student ID", "Work", "Mark", "Cohesion", "Gram."], ellipse[40:100]
    rows[-1] = rows[-1] | {"full_text": "I like it."}
    truth = {
        f"s{n}": [LETTERS[float(row[name])] for name in ("Overall", "Cohesion", "Grammar")]
        for n, row in enumerate(rows)
    }

    def workbook(name, graded):
        book = openpyxl.Workbook()
        book.active.append(["id", "essay"])
        book.active.append(["old", ellipse[0]["full_text"]])
        sheet = book.create_sheet("Year 10")
        sheet.append(header)
        for (student, grades), row in zip(truth.items(), rows, strict=True):
            sheet.append([student, row["full_text"], *(grades if student in graded else [])])
        book.save(tmp_path / name)
        return tmp_path / name

    graded, ladder = list(truth)[::2], "F, D, C, B, A"
    number = start(page, "Year 10", dict.fromkeys(("Grade", "Cohesion", "Grammar"), ladder))
    drop(page, workbook("class.xlsx", graded))
    page.get_by_label("Sheet").select_option("Year 10", timeout=PATIENCE)
    expect(page.get_by_label("Grade is in")).to_have_value("Mark")
    page.get_by_label("Grammar is in").select_option("Gram.")
    expect(page.locator(".sample thead .used")).to_have_count(5)
    expect(page.locator(".pending")).to_contain_text("30 with a grade")
    add(page)
    step(page, "Grade")
    id_of = {stored.id: stored.essay.id for stored in app.essays(number)}
    for _ in range(3):
        graded.append(student := id_of[essay_shown(page)])
        grade(page, *(letter.lower() for letter in truth[student]))
    finish(page, app, number, "All but those of flagged essays")
    assert app.assignment(number).is_proven

    columns = [part for name in header[2:] for part in ("--score", name)]
    options = ["--sheet", "Year 10", "--text", "Work", *columns, "--labels", "F,D,C,B,A"]
    verb("train", workbook("b.xlsx", graded), *options, "--model", "ridge", "-o", tmp_path / "run")
    expected = {student: [*truth[student], *["teacher"] * 3] for student in graded}
    held = {s.essay.id for s in app.essays(number) if s.marks.issued.unread and not s.written}
    for row in read_rows(tmp_path / "run/scores.csv"):
        labels = [row["label"], row["Cohesion_label"], row["Gram._label"], *["scorer"] * 3]
        expected[row["id"]] = [None] * 6 if row["id"] in held else labels
        assert row["id"] in held or row["flags"] in ("", "concern")
    assert 0 < len(held) < 27
    expect(page.locator(".notice.warn").first).to_contain_text(f"{len(held)} flagged essay")
    book = openpyxl.load_workbook(io.BytesIO(fetched(page, "class - graded.xlsx")))
    names, *filled = book["Year 10"].iter_rows(values_only=True)
    assert names == (*header, *(f"Graded by ({name})" for name in header[2:]))
    assert {row[0]: list(row[2:]) for row in filled} == expected
    assert book.worksheets[0]["A2"].value == "old"


def test_two_tabs_a_double_press_undo_back_and_reload(page, app):
    press(page, "Try the sample")
    first, number = essay_shown(page), int(page.url.split("/")[-3])
    app.post(f"a/{number}/pause")

    def saved():
        return {
            stored.id: (stored.written, stored.marks.comment)
            for stored in app.essays(number)
            if stored.marks.decision and stored.marks.decision.source == "person"
        }

    page.evaluate("""() => [..."3.5"].forEach((key) =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))""")
    expect(page.locator("#marking")).to_contain_text("“3.5” is not on the scale")
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    page.reload()
    other = page.context.new_page()
    other.goto(page.url)
    page.keyboard.type("4")
    page.get_by_label("Comment").fill("Half a thought")
    page.reload()
    expect(page.get_by_label("Comment")).to_have_value("Half a thought")
    page.get_by_role("button", name="Save and go on").dblclick()
    page.wait_for_url(f"**?after={first}")
    page.keyboard.press("Enter")
    assert saved() == {first: ({"Grade": "4"}, "Half a thought")}

    other.keyboard.type("2")
    other.keyboard.press("Enter")
    expect(other.locator("#marking")).to_contain_text("It now has Grade 4")
    other.keyboard.press("Enter")
    other.reload()
    press(other, "Save and go on")
    expect(other.get_by_role("button", name="Replace it with mine")).to_be_visible()
    assert saved() == {first: ({"Grade": "4"}, "Half a thought")}
    press(other, "Replace it with mine")
    other.wait_for_url(f"**?after={first}")
    assert saved() == {first: ({"Grade": "2"}, "")}

    page.go_back()
    expect(page.get_by_role("radio", name="2")).to_be_checked()
    essay_shown(other)
    other.keyboard.press("Control+z")
    other.wait_for_url(f"**/grade/{first}?after={first}")
    essay_shown(other)
    assert saved() == {first: ({"Grade": "4"}, "Half a thought")}
    expect(other.get_by_role("radio", name="2")).to_be_checked()
    other.close()

    step(page, "Review")
    page.get_by_role("searchbox").fill("half a THOUGHT")
    expect(page.locator(".class tbody tr")).to_have_count(1)
    page.locator(".class tbody a").click()
    page.get_by_role("link", name="Back to the class").click()
    expect(page.get_by_role("searchbox")).to_have_value("half a THOUGHT")
    page.get_by_role("searchbox").fill("")
    page.get_by_role("link", name="By you 41").click()
    expect(page.locator(".class tbody tr")).to_have_count(41)
    page.locator("#sort-grade").click()
    expect(page.locator(".by-grade")).to_have_attribute("aria-sort", "ascending")
    page.reload()
    grades = page.locator(".class .grade").all_inner_texts()
    assert (len(grades), grades) == (41, sorted(grades))
    page.go_back()
    expect(page.locator(".by-reason")).to_have_attribute("aria-sort", "ascending")


def test_arrows_scroll_and_undo_goes_back_several_grades(page, app):
    app.post(f"a/{(number := app.create(low=2, high=12))}/pause")
    long_essays = ([f"s{n}", "\n".join([row["essay"]] * 12)] for n, row in enumerate(ROWS[:4]))
    app.add(number, "class.csv", table(["id", "essay"], *long_essays))
    page.goto(f"{app.address}a/{number}/grade")

    def given():
        return sorted(stored.written["Grade"] for stored in app.essays(number) if stored.written)

    first = essay_shown(page)
    page.keyboard.type("8")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert page.evaluate("scrollY") > 0
    page.keyboard.press("Enter")
    page.wait_for_url(f"**?after={first}")
    second = essay_shown(page)
    grade(page, "5")
    assert given() == ["5", "8"]
    page.keyboard.press("Control+z")
    page.wait_for_url(f"**/grade/{second}?after={first}")
    essay_shown(page)
    page.keyboard.press("Control+z")
    page.wait_for_url(f"**/grade/{first}")
    assert given() == []


def test_a_concern_a_new_scale_an_appeal_and_late_work(page, app, tmp_path):
    number = app.create(name="Libraries")
    names = [f"{first} {last}" for first in FIRST_NAMES[:4] for last in LAST_NAMES]
    rows = [[name, row["essay"], row["overall"]] for name, row in zip(names, ROWS, strict=False)]
    rows[20:] = [[*row[:2], ""] for row in rows[20:]]
    rows[23][1] = f"{DISCLOSURE} {rows[23][1]}"
    page.goto(f"{app.address}a/{number}/essays")
    drop(page, save(tmp_path / "class.csv", [["Name", "Essay", "Grade"], *rows]))
    add(page)
    expect(page.locator("#concerned")).to_contain_text(names[23], timeout=PATIENCE)
    check_screen(page)
    page.locator("#concerned").get_by_role("link", name=names[23]).click()
    expect(page.locator("#essay mark.concern")).to_contain_text(DISCLOSURE)
    page.get_by_text("Whose essay is this?").click()
    check_screen(page)
    press(page, "I have read it")
    press(page, "Keep the scorer's grade")
    page.wait_for_url("**?after=*")

    app.catch_up(number)
    step(page, "Finish")
    page.get_by_label("None: only my own").check()
    expect(page.locator(".tally:visible dd")).to_have_text(["20", "1", "3"])
    page.get_by_label("All of them").check()
    expect(page.locator(".tally:visible dd")).to_have_text(["20", "4", "0"])
    finish(page, app, number, "All of them")
    step(page, "Essays")
    press(page, "Reopen to add late work")
    expect(page.get_by_text("Drop files here")).to_be_visible()

    page.goto(f"{app.address}a/{number}/essays/{app.essays(number)[21].id}")
    expect(page.locator("#nearest li")).to_have_count(3, timeout=PATIENCE)
    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert [name for name in names if name in printed] == [names[21]]
    page.emulate_media(media="screen")
    grade(page, "6")
    app.catch_up(number)
    step(page, "Finish")
    expect(page.locator("table.changes:visible tbody tr")).to_have_text(
        [re.compile(f"{names[21]}.*Grade 6")]
    )
    check_screen(page)

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Called").fill("Mark")
    page.get_by_label("Lowest", exact=True).fill("0")
    page.get_by_label("Highest").fill("100")
    press(page, "Save the settings")
    expect(page.get_by_label("4 becomes")).to_have_value("67")
    check_screen(page)
    page.get_by_label("6 becomes").select_option("95")
    press(page, "Save the settings")
    page.wait_for_url("**/essays")
    assert app.essays(number)[21].written == {"Mark": "95"}


def test_every_page_on_a_phone_with_markup_in_everything(page, app, tmp_path):
    low, high, trait = f"={MARKUP}", f"B{MARKUP}", f"T{MARKUP}"
    rows = [
        [f"=1+{n}{MARKUP}", f"{row['essay']} <b id=ran>&amp; {MARKUP}"]
        + [high if int(row["overall"]) > 3 else low] * 2 * (n < 14)
        for n, row in enumerate(sample_rows()[:20])
    ]
    rows += [["Copier", rows[15][1]], [rows[16][0], rows[16][1][:99]], ["Nobody", ""]]
    rows.append(["ليلى", "نحتاج إلى حديقة في مدينتنا."])
    rows = [[*row, "", ""][:4] for row in rows]
    path = save(tmp_path / "'><img id=ran>.csv", [["Name", MARKUP, "Grade", trait], *rows])
    page.set_viewport_size(PHONE)
    check_screen(page)
    number = start(page, MARKUP, dict.fromkeys(("Grade", trait), f"{low}, {high}"), high)
    drop(page, path)
    expect(page.locator(".pending")).to_contain_text("1 second submission", timeout=PATIENCE)
    check_screen(page)
    add(page)
    check_screen(page)
    step(page, "Grade")
    graded = essay_shown(page)
    page.get_by_label("Comment").fill(f"=2+2{MARKUP}")
    page.get_by_role("radio", name=low).first.check()
    press(page, "Save and go on")
    expect(page.locator(".saved")).to_contain_text(low)
    app.catch_up(number)

    def path_of(name):
        return f"essays/{next(s.id for s in app.essays(number) if s.essay.name == name)}"

    for scheme, tail in [
        *(("light", tail) for tail in ("grade", "review", path_of("Copier"), "finish", "settings")),
        *(
            ("dark", tail)
            for tail in (f"grade/{graded}", "review", path_of(rows[16][0]), "../../new")
        ),
    ]:
        page.emulate_media(color_scheme=scheme)
        page.goto(f"{app.address}a/{number}/{tail}")
        expect(page.locator("#explained .busy")).to_have_count(0, timeout=PATIENCE)
        assert MARKUP in page.locator("body").text_content()
        check_screen(page)
    page.goto(f"{app.address}a/{number}/{path_of('ليلى')}")
    expect(page.locator("#essay p")).to_have_css("direction", "rtl")
    finish(page, app, number, "All of them")

    pages = zipfile.ZipFile(io.BytesIO(fetched(page, "pages.zip")))
    documents = [fetched(page, "report.html"), *map(pages.read, pages.namelist())]
    for document in map(html.fromstring, documents):
        assert not document.xpath("//*[@id='ran'] | //script")
        assert MARKUP in document.text_content()
    cells = [
        cell
        for row in csv.reader(io.StringIO(fetched(page, "graded.csv").decode()))
        for cell in row
    ]
    assert {f"'=2+2{MARKUP}", f"'{low}"} <= set(cells)
    sheet = openpyxl.load_workbook(io.BytesIO(fetched(page, "grades.xlsx"))).active
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}
    check_screen(page)
    for tail in ("copies", "report", "essays/0"):
        page.goto(f"{app.address}a/{number}/{tail}")
        check_shown_safely(page)

    page.goto(f"{app.address}a/{number}/settings")
    press(page, "Delete the assignment")
    page.wait_for_url(app.address)
    assert MARKUP not in page.locator("body").text_content()


def test_another_sites_page_gets_nothing_even_with_the_secret(browser, app, tmp_path):
    number = app.create(name="Private")
    (tmp_path / "index.html").write_text("<!DOCTYPE html><title>Another site</title><body>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        outcomes = page.evaluate(
            """async ([home, action]) => {
                const loaded = (tag, src) => new Promise((resolve) => {
                    const ends = {onload: () => resolve(true), onerror: () => resolve(false)};
                    document.body.append(Object.assign(document.createElement(tag), {src}, ends));
                });
                await fetch(action, {method: "POST", mode: "no-cors"}).catch(() => {});
                await loaded("iframe", home);
                const read = await fetch(home).then(() => true, () => false);
                return [read, await loaded("img", home + "static/icon.svg")];
            }""",
            [app.address, f"{app.address}a/{number}/delete"],
        )
        assert outcomes == [False, False]
        assert "Private" not in page.frames[1].content()
        page.set_content(f"<form method=post action='{app.address}a/{number}/delete'><button>")
        with page.expect_response("**/delete") as answer:
            page.get_by_role("button").click()
        assert answer.value.status == 403
        page.close()
        site.shutdown()
    assert app.assignment(number).setup.name == "Private"
