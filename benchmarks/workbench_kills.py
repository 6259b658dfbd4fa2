"""Whether a grade that the workbench has confirmed outlives SIGKILL.

    python benchmarks/workbench_kills.py [--kills 50]

Two tabs regrade the built-in sample as fast as they can, and a third adds late work, until the app
is killed at a random moment. Every tenth kill waits until the scorer is learning. Half the kills
take its background processes too. The status is not zero if anything was lost.
"""

import argparse
import operator
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import httpx
from workbench_app import App, wait_for

from aes_lightning.workbench.records import StoredEssay
from aes_lightning.workbench.store import DATABASE

SAMPLE = 1


def marks_at(essay: int, version: int) -> tuple[str, str]:
    """Give a version's grade and comment, so that even one with no answer can be checked."""
    return str((essay + version) % 6 + 1), f"Version {version} of essay {essay}"


def keep_grading(app: App, essays: Sequence[StoredEssay], confirmed: dict[int, int]) -> int:
    """Grade until the app is gone, and give how often. `confirmed` gets each essay's version."""
    versions, count = {essay.id: essay.version for essay in essays}, 0
    with suppress(httpx.TransportError):
        while True:
            essay = random.choice(essays).id
            marks = marks_at(essay, versions[essay] + 1)
            answer = app.mark(SAMPLE, essay, versions[essay], *marks).raise_for_status()
            confirmed[essay] = versions[essay] = answer.json()["version"]
            count += 1
    return count


def add_late_work(app: App, name: str, added: list[str]) -> None:
    with suppress(httpx.TransportError):
        app.send(SAMPLE, name, f"{name} wants a park.".encode())
        added.append(name)


def faults_in(app: App, confirmed: dict[int, int], uploads: list[str]) -> int:
    faults = 0
    for stored in (stored for stored in app.essays(SAMPLE) if stored.id in confirmed):
        saved = stored.written.get("Grade"), stored.marks.comment
        is_behind = stored.version < confirmed[stored.id]
        faults += is_behind or saved != marks_at(stored.id, stored.version)
    with closing(sqlite3.connect(app.store.folder / DATABASE)) as conn:
        faults += conn.execute("PRAGMA integrity_check").fetchone()[0] != "ok"
    with app.store.reading() as db:
        kept = {upload.name: upload.id for upload in db.uploads(SAMPLE)}
    paths = (app.store.upload_path(SAMPLE, kept.get(name, 0)) for name in uploads)
    return faults + sum(not path.is_file() for path in paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills = parser.parse_args().kills
    random.seed(0)
    confirmed: dict[int, int] = {}
    uploads: list[str] = []
    grades = faults = 0
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(3) as tabs:
        for kill in range(1, kills + 1):
            with App(Path(folder), start_new_session=True) as app:
                if kill == 1:
                    app.post("sample")
                faults += faults_in(app, confirmed, uploads)
                if kill % 10 == 0:
                    app.catch_up(SAMPLE)
                essays, before = app.essays(SAMPLE)[:60], dict(confirmed)
                work = [tabs.submit(keep_grading, app, essays[n::2], confirmed) for n in (0, 1)]
                wait_for(partial(operator.ne, before, confirmed), every=0.005)
                late = tabs.submit(add_late_work, app, f"late-{kill}.txt", uploads)
                time.sleep(random.uniform(0, 3 if kill % 10 == 0 else 0.3))
                (os.killpg if random.random() < 0.5 else os.kill)(app.process.pid, signal.SIGKILL)
                grades += sum(tab.result() for tab in work)
                late.result()
        with App(Path(folder)) as app:
            faults += faults_in(app, confirmed, uploads)
            app.catch_up(SAMPLE)
            faults += not all(essay.result for essay in app.essays(SAMPLE))
    print(f"{kills} kills, {grades:,} grades and {len(uploads)} files confirmed, {faults} lost.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
