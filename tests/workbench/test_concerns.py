"""An essay that may say that someone is at risk comes first, and is held until it is read."""

import json
import shutil

import pytest

from aes_lightning.scoring.concerns import PROMISE
from aes_lightning.workbench import learning
from aes_lightning.workbench.finishing import digest_of, finish
from aes_lightning.workbench.marked_text import marked_paragraphs
from aes_lightning.workbench.records import ConflictError
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.uploads import add_upload
from tests.in_languages import graded_in
from tests.workbench import test_stored
from tests.workbench.bench import DISCLOSURE, ROWS, Bench, sample_class, table, text_of, work
from tests.workbench.test_store import run_sql

HELD = "Held until you have read the marked passage"


def disclosing(*students, grade=""):
    rows = ([f"s{n}", f"{ROWS[n]['essay']} {DISCLOSURE}", grade] for n in students)
    return table(["id", "essay", "Grade"], *rows)


def unread(bench):
    return [stored.essay.id for stored in bench.essays if stored.unread_concerns]


def marked(page):
    return " ".join(page.xpath("//*[@id='essay']//mark[@class='concern']//text()"))


def test_it_is_the_first_thing_on_every_page_before_any_grade_and_while_paused(bench):
    bench.post("pause")
    bench.add("class.csv", sample_class(2, 0))
    bench.add("late.csv", disclosing(5))
    other = bench.essay("s0").id
    for path in (
        "essays",
        f"grade/{other}",
        "review",
        f"essays/{other}",
        "finish",
        "settings",
        "../../",
    ):
        shown = [part for part in bench.page(path).find(".//main") if part.tag != "noscript"]
        assert "someone is at risk" in next(filter(None, map(text_of, shown))), path
    assert "s5" not in text_of(bench.page(f"grade/{other}"))
    for step in ("grade", "essays"):
        assert DISCLOSURE in marked(bench.page_of("s5", step))
    assert bench.client.get("queue").url.path.endswith(f"/{bench.essay('s5').id}")
    said = [text_of(bench.page(path)).count(PROMISE) for path in ("essays", "review", "finish")]
    assert said == [1, 0, 0]


def test_only_a_person_who_was_shown_the_passage_reads_it(bench):
    bench.add("class.csv", disclosing(0, 1, 2, 3, grade="3"))
    bench.mark("s0", "4")
    bench.mark("s0", "4", "review")
    assert unread(bench) == ["s0", "s1", "s2", "s3"]
    seen = bench.page_of("s0", "grade").get_element_by_id("reasons").get("data-seen")
    bench.mark("s0", action="no_grade", seen=seen.split())
    assert len(unread(bench)) == 4
    bench.mark("s0", "5", seen=seen.split())
    bench.review("s1", "3")
    [form] = bench.page_of("s2").xpath("//form[button[@id='have-read']]")
    bench.post(f"essays/{bench.essay('s2').id}/read", **form.fields)
    assert unread(bench) == ["s3"]


def test_it_is_held_under_any_choice_and_no_file_tells_of_it(bench):
    sheet = bench.add("class.csv", sample_class(22, 20))
    late = bench.add("late.csv", disclosing(30, 31))
    bench.add("graded.csv", disclosing(32, grade="3"))
    bench.learn()
    bench.post(f"essays/{bench.essay('s31').id}/read", seen=" ".join(bench.lines[23].keys))
    bench.finish("all")
    grades, pages = bench.standing(), bench.pages()
    assert (grades["s30"], bool(grades["s31"]), grades["s32"]) == ("", True, "3")
    assert ("s30" in pages, "s31" in pages, "s32" in pages) == (False, True, False)
    assert bench.notes("pages")[HELD] == ["s30", "s32"]
    assert bench.notes("sheet", late.id)[HELD] == bench.notes("grades")[HELD] == ["s30"]
    assert not pages["s31"].xpath(".//*[@class='helped' or @class='hurt' or @class='advice']")
    files = [
        bench.filled(sheet),
        bench.filled(late),
        bench.workbook(),
        bench.download("report").decode(),
    ]
    for content in (*map(json.dumps, files), *map(text_of, pages.values())):
        assert "concern" not in content.lower()
        assert "at risk" not in content.lower()

    bench.post(f"essays/{bench.essay('s32').id}/read", seen=" ".join(bench.lines[24].keys))
    assert bench.on_pages()["s32"] == "3"
    [careful] = (who for note, who in bench.notes("pages").items() if "Take care" in note)
    assert careful == ["s31", "s32"]

    bench.reopen()
    bench.add("again.csv", table(["id", "essay"], ["s30", ROWS[50]["essay"]]))
    bench.learn()
    bench.finish("all")
    assert (bench.standing()["s30"], "s30" in bench.pages()) == ("", False)
    assert bench.notes("pages")[HELD] == bench.notes("grades")[HELD] == ["s30"]


def test_a_passage_that_begins_in_a_heading_is_marked_and_not_praised():
    passage, text = f"My last essay\n{DISCLOSURE}", f"{DISCLOSURE} A park is best."
    [stretches] = marked_paragraphs(text, [passage], [(0, len(DISCLOSURE), 0.5)])
    assert stretches[0][:3] == (DISCLOSURE, True, 0)


def test_nothing_is_finished_while_essays_wait_to_be_screened(bench):
    upload = bench.preview("class.csv", disclosing(0, grade="3"))
    add_upload(bench.store, bench.id, upload.id, upload.version)
    with pytest.raises(ConflictError, match="not been screened"):
        finish(bench.store, bench.id, "none", digest_of(bench.lines))


def test_essays_in_another_language_are_said_not_to_be_screened(bench):
    essays, _ = graded_in("sw")
    bench.add("a.csv", table(["id", "essay"], ["ann", essays[0]], ["bo", ROWS[0]["essay"]]))
    assert "1 essay not screened for concerns" in text_of(bench.page("essays"))
    assert "1 essay could not be screened" in text_of(bench.page("finish"))
    assert bench.page("review?show=unscreened").xpath("//tbody/tr/th/a/bdi/text()") == ["ann"]


def test_the_language_models_findings_are_added_and_list_an_essay_again(store, monkeypatch):
    opening = ROWS[20]["essay"].partition(". ")[0]

    def finds_more(texts, settings):
        return [tuple(p for p in (opening, DISCLOSURE) if p in text) for text in texts]

    monkeypatch.setattr(learning, "concerns_in", finds_more)
    bench = Bench(store, model="hybrid")
    bench.add("class.csv", sample_class(9, 0))
    bench.add("late.csv", disclosing(20))
    bench.add("excused.csv", table(["id", "essay", "Grade"], ["s21", f"{opening}.", "EX"]))
    bench.review("s20", "3")
    bench.finish("none")
    assert (unread(bench), list(bench.pages())) == ([], ["s20"])
    work(store, ["prepare"])
    assert bench.client.get("downloads/pages/0").status_code == 404
    assert (bench.pages(), bench.notes("pages")[HELD]) == ({}, ["s20", "s21"])
    assert [bench.essay(s).unread_concerns for s in ("s20", "s21")] == [(opening,)] * 2


def test_a_store_of_version_1_is_screened_and_its_issued_grades_stay(tmp_path):
    store = Store(shutil.copytree(test_stored.STORED / "workbench", tmp_path / "workbench"))
    query = (
        "UPDATE texts SET text = text || ? WHERE essay = (SELECT id FROM essays WHERE given_id = ?)"
    )
    run_sql(store, query, f" {DISCLOSURE}", "7019")
    with store.opened():
        bench = Bench(store, 1)
        issued = bench.standing()
        assert bench.client.get("downloads/pages/0").status_code == 404
        work(store, ["screen"])
        assert (unread(bench), bench.notes("pages")[HELD]) == (["7019"], ["zanetom"])
        bench.reopen()
        assert (bench.standing(), issued["7019"]) == (issued, "2")
        # So the migration leaves an assignment that the language model has yet to screen.
        run_sql(store, "UPDATE assignments SET prepared = -1")
        bench.review("7019", action="clear")
        with pytest.raises(ConflictError, match="not caught up"):
            bench.finish("all")
        assert bench.assignment.is_up_to_date
