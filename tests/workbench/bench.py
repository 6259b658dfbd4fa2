"""A workbench in this process, whose tasks are run one after another when a test asks."""

import csv
import io
from collections.abc import Iterator
from importlib import import_module

from aes_lightning.workbench.assignments import create_assignment, find_assignment
from aes_lightning.workbench.background.plan import file_tasks, scorer_tasks
from aes_lightning.workbench.essays import essays_of
from aes_lightning.workbench.finishing import digest_of, finish
from aes_lightning.workbench.grading import Marking, save_marking
from aes_lightning.workbench.intake.reading import Picks
from aes_lightning.workbench.intake.uploads import add_upload, find_upload, receive, repick
from aes_lightning.workbench.review import lines_of
from aes_lightning.workbench.setup import Setup
from tests.running import sample_rows

ROWS = sample_rows()


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def sample_class(essays, graded, first=0):
    rows = list(enumerate(ROWS))[first : first + essays]
    cells = ([f"s{n}", own["essay"], own["overall"] * (n < first + graded)] for n, own in rows)
    return table(["id", "essay", "Grade"], *cells)


def work(store, kinds):
    while True:
        with store.reading() as db:
            tasks = [task for task in file_tasks(db) + scorer_tasks(db) if task.kind in kinds]
        if not tasks:
            return
        steps = import_module(f"aes_lightning.workbench.tasks.{tasks[0].kind}").run(store, tasks[0])
        if isinstance(steps, Iterator):
            list(steps)


class Bench:
    """One assignment."""

    def __init__(self, store, number=None, start_from=None, **setup):
        setup = {"name": "Essays", "criteria": [{"name": "Grade"}], "model": "ridge"} | setup
        self.store = store
        self.id = number or create_assignment(store, Setup(**setup), start_from)

    def _read(self, look, *more):
        with self.store.reading() as db:
            return look(db, self.id, *more)

    @property
    def assignment(self):
        return self._read(find_assignment)

    @property
    def essays(self):
        return self._read(essays_of)

    @property
    def lines(self):
        return self._read(lambda db, _: lines_of(db, self.assignment))

    def essay(self, given_id):
        return [own for own in self.essays if own.given_id == given_id][-1]

    def reasons(self):
        found = ((own.essay.given_id, [r.title for r in own.reasons]) for own in self.lines)
        return {given_id: titles for given_id, titles in found if titles not in ([], ["In doubt"])}

    def preview(self, name, content, **picks):
        (scratch := self.store.scratch / "upload").write_bytes(content)
        upload = receive(self.store, self.id, name, scratch)
        repick(self.store, self.id, upload, Picks(**picks))
        work(self.store, ["read"])
        return self._read(find_upload, upload)

    def add(self, name, content, **picks):
        upload = self.preview(name, content, **picks)
        add_upload(self.store, self.id, upload.id, upload.version)
        return self._read(find_upload, upload.id)

    def mark(self, given_id, grade="", place="blind", **more):
        essay = self.essay(given_id)
        marking = {"version": essay.version, "place": place, "grade": {"Grade": grade}} | more
        return save_marking(self.store, self.id, essay.id, Marking(**marking))

    def learn(self):
        work(self.store, ["compare", "prepare", "learn"])
        return self.assignment.learning

    def finish(self, filling="all"):
        finish(self.store, self.id, filling, digest_of(self.lines))

    def filled(self, upload):
        """The rows of its CSV."""
        work(self.store, ["sheet"])
        text = self.store.download_path(self.id, "sheet", upload.id).read_text("utf-8-sig")
        return list(csv.reader(io.StringIO(text)))
