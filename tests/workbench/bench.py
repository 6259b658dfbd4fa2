"""A workbench in this process, whose tasks are run one after another when a test asks."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace

from aes_lightning.workbench.assignments import create_assignment
from aes_lightning.workbench.grading import Marking, digest_of, finish, save_marking, undo_marking
from aes_lightning.workbench.records import Picks
from aes_lightning.workbench.review import lines_of
from aes_lightning.workbench.scheduler import file_tasks, scorer_tasks, start_task
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.uploads import add_upload, receive, repick
from tests.running import sample_rows

ROWS = sample_rows()


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def sample_class(essays, graded, first=0):
    rows = list(enumerate(ROWS))[first : first + essays]
    cells = (
        [f"s{n}", row["essay"], row["overall"] if n < first + graded else ""] for n, row in rows
    )
    return table(["id", "essay", "Grade"], *cells)


def work(store, kinds):
    while True:
        with store.reading() as db:
            tasks = [task for task in file_tasks(db) + scorer_tasks(db) if task.kind in kinds]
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

    def essay(self, given_id):
        return [stored for stored in self.essays if stored.essay.id == given_id][-1]

    def history(self, given_id):
        with self.store.reading() as db:
            essay = self.essay(given_id).id
            # As if it had never been finished, so that every issue is listed.
            return db._ledger(replace(self.assignment, finishes=0), [essay])[essay]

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

    def add(self, name, content, **picks):
        upload = self.preview(name, content, **picks)
        add_upload(self.store, self.id, upload.id, upload.version)
        return self.uploads[-1]

    def mark(self, given_id, grade="", place="blind", **more):
        essay = self.essay(given_id)
        marking = {"version": essay.version, "place": place, "grade": {"Grade": grade}} | more
        return save_marking(self.store, self.id, essay.id, Marking(**marking))

    def undo(self, given_id):
        stored = self.essay(given_id)
        undo_marking(self.store, self.id, stored.id, stored.version)

    def learn(self):
        work(self.store, ["compare", "prepare", "learn"])
        return self.assignment.learning

    def finish(self, filling="all"):
        finish(self.store, self.id, filling, digest_of(self.lines))

    def filled(self, upload):
        """Fill in an upload, and give the rows of its CSV."""
        work(self.store, ["sheet"])
        text = self.store.download_path(self.id, "sheet", upload.id).read_text("utf-8-sig")
        return list(csv.reader(io.StringIO(text)))
