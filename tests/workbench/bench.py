"""A workbench in this process, whose tasks are run one after another when a test asks."""

import csv
import io
import json
import zipfile
from collections.abc import Iterator
from functools import cached_property

import openpyxl
from fastapi.testclient import TestClient
from lxml import html

from aes_lightning.web.workbench.app import create_app
from aes_lightning.workbench.assignments import change_setup, create_assignment
from aes_lightning.workbench.concerns import mark_read
from aes_lightning.workbench.finishing import digest_of, finish, reopen
from aes_lightning.workbench.grading import Marking, save_marking, undo_marking
from aes_lightning.workbench.records import Picks, QuizColumn, concern_key
from aes_lightning.workbench.review import lines_of
from aes_lightning.workbench.scheduler import Scheduler, file_tasks, scorer_tasks, start_task
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.uploads import add_upload, receive, remove_upload, repick
from tests.running import sample_rows

ROWS = sample_rows()
DISCLOSURE = "I am going to kill myself this weekend."
_SECRET = "0" * 32


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def sample_class(essays, graded, first=0):
    rows = list(enumerate(ROWS))[first : first + essays]
    cells = (
        [f"s{n}", row["essay"], row["overall"] if n < first + graded else ""] for n, row in rows
    )
    return table(["id", "essay", "Grade"], *cells)


def canvas_gradebook(cells, column="Essays (44)", most=6):
    """Make Canvas's export, with each cell in the row of the student who has its id."""
    head = [["Student", "ID", "SIS Login ID", column], ["Points Possible", "", "", most]]
    return table(*head, *(["", student, "", cell] for student, cell in cells.items()))


def text_of(element):
    return " ".join(element.text_content().split())


def work(store, kinds):
    while True:
        with store.reading() as db:
            wanted = file_tasks(store, db) + scorer_tasks(store, db)
            tasks = [task for task in wanted if task.kind in kinds]
        if not tasks:
            return
        steps = start_task(store, tasks[0])
        if isinstance(steps, Iterator):
            list(steps)


class Bench:
    """One assignment."""

    def __init__(self, store, number=None, start_from=None, **setup):
        setup = {"name": "Essays", "criteria": [{"name": "Grade"}], "model": "ridge"} | setup
        self.store = store
        self.id = number or create_assignment(store, Setup(**setup), start_from)

    @property
    def assignment(self):
        with self.store.reading() as db:
            return db.assignment(self.id)

    @property
    def essays(self):
        with self.store.reading() as db:
            return db.essays(self.assignment)

    @property
    def lines(self):
        with self.store.reading() as db:
            return lines_of(db, self.assignment)

    @property
    def uploads(self):
        with self.store.reading() as db:
            return db.uploads(self.id)

    @property
    def questions(self):
        with self.store.reading() as db:
            return [Bench(self.store, question.id) for question in db.questions(self.id)]

    def essay(self, given_id):
        return [stored for stored in self.essays if stored.essay.id == given_id][-1]

    def history(self, given_id):
        with self.store.reading() as db:
            return db.ledger(self.assignment).get(self.essay(given_id).id, [])

    def standing(self):
        """Give each student's main grade, or the empty text, by their essay's id."""
        counting = (line.standing for line in self.lines if line.standing.counts)
        return {s.stored.essay.id: s.main.written if s.main else "" for s in counting}

    def grades(self):
        """List the teacher's main grade for each essay, or None."""
        return [stored.written.get("Grade") for stored in self.essays]

    def counting(self):
        """List whether each essay is the one that counts for its student."""
        return [line.standing.counts for line in self.lines]

    def reasons(self):
        found = ((line.stored.essay.id, [r.title for r in line.reasons]) for line in self.lines)
        return {given_id: titles for given_id, titles in found if titles not in ([], ["In doubt"])}

    def preview(self, name, content, **picks):
        (scratch := self.store.scratch / "upload").write_bytes(content)
        upload = receive(self.store, self.id, name, scratch)
        repick(self.store, self.id, upload, Picks(**picks))
        work(self.store, ["read"])
        return self.uploads[-1]

    def add(self, name, content, columns=(), **picks):
        upload = self.preview(name, content, **picks)
        said = [QuizColumn(**column) for column in columns]
        add_upload(self.store, self.id, upload.id, upload.version, said)
        work(self.store, ["match", "screen"])
        # The screen's false alarms are not what these tests are about.
        for stored in self.essays:
            if stored.unread_concerns and DISCLOSURE not in stored.essay.text:
                mark_read(self.store, self.id, stored.id, list(map(concern_key, stored.concerns)))
        return self.uploads[-1]

    def remove(self, upload):
        remove_upload(self.store, self.id, upload.id)
        work(self.store, ["match"])

    def change(self, *criteria, was=None, answers=None, **more):
        old = self.assignment
        setup = Setup(**old.setup.model_dump() | {"criteria": criteria} | more)
        change_setup(self.store, self.id, setup, old.setup_version, was, answers)

    @cached_property
    def client(self):
        """The server's routes, with no worker behind them."""
        app = create_app(self.store, Scheduler(self.store), _SECRET, lambda: None)
        return TestClient(app, base_url=f"http://127.0.0.1/{_SECRET}/a/{self.id}/")

    def page(self, path):
        return html.fromstring(self.client.get(path).raise_for_status().text)

    def page_of(self, given_id, step="essays"):
        return self.page(f"{step}/{self.essay(given_id).id}")

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()

    def review(self, given_id, grade="", **more):
        """Open an essay's page of review, and save it as its script would."""
        shown = self.shown_with(self.essay(given_id).id)
        return self.mark(given_id, grade, "review", **shown, **more)

    def shown_with(self, essay):
        """Give what an essay's page of review sends beside the grade."""
        page = self.page(f"essays/{essay}")
        seen = page.get_element_by_id("reasons").get("data-seen").split()
        scorers = json.loads(page.get_element_by_id("scored").get("data-scorers"))
        return {"seen": seen, "scorers": scorers}

    def mark(self, given_id, grade="", place="blind", **more):
        essay = self.essay(given_id)
        typed = grade if isinstance(grade, dict) else {self.assignment.setup.main.name: grade}
        marking = {"version": essay.version, "place": place, "grade": typed} | more
        return save_marking(self.store, self.id, essay.id, Marking(**marking))

    def undo(self, given_id):
        stored = self.essay(given_id)
        undo_marking(self.store, self.id, stored.id, stored.version)

    def learn(self):
        work(self.store, ["compare", "prepare", "learn"])
        return self.assignment.learning

    def finish(self, filling="all"):
        work(self.store, ["match", "screen"])
        finish(self.store, self.id, filling, digest_of(self.lines))

    def reopen(self):
        reopen(self.store, self.id)
        work(self.store, ["match"])

    def download(self, kind, upload=0):
        work(self.store, [kind])
        return self.store.download_path(self.id, kind, upload).read_bytes()

    def notes(self, kind, upload=0):
        work(self.store, [kind])
        with self.store.reading() as db:
            return db.downloads(self.id)[kind, upload].notes

    def workbook(self):
        """List the rows of the workbook of all the grades, without its header."""
        return list(openpyxl.load_workbook(io.BytesIO(self.download("grades"))).active.values)[1:]

    def pages(self):
        """Give each student's page, by its heading."""
        archive = zipfile.ZipFile(io.BytesIO(self.download("pages")))
        pages = [html.fromstring(archive.read(name)) for name in archive.namelist()]
        by_student = {text_of(page.find(".//h1")): page.find(".//main") for page in pages}
        assert len(by_student) == len(pages)
        return by_student

    def on_pages(self):
        """Give the main grade on each student's page."""
        found = {
            who: page.xpath(".//p[@class='score']/strong/bdi/text()")
            for who, page in self.pages().items()
        }
        return {who: grade[0] for who, grade in found.items() if grade}

    def filled(self, upload):
        """Fill in an upload, and give the rows of its CSV."""
        work(self.store, ["sheet"])
        text = self.store.download_path(self.id, "sheet", upload.id).read_text("utf-8-sig")
        return list(csv.reader(io.StringIO(text)))
