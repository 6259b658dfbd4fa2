"""A real `aes-lightning app`, driven as its pages drive it. The tests use this too."""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx

from aes_lightning.workbench.records import Assignment, StoredEssay, Upload, concern_key
from aes_lightning.workbench.store import Store

_Found = TypeVar("_Found")


def wait_for(
    look: Callable[[], _Found | None], seconds: float = 120, every: float = 0.05
) -> _Found:
    end = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > end:
            raise TimeoutError(f"It did not happen in {seconds} seconds.")
        time.sleep(every)
    return found


class App:
    def __init__(self, folder: Path, **options: Any) -> None:
        command = [sys.executable, "-m", "aes_lightning", "app", str(folder), "--no-browser"]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        assert self.process.stdout is not None
        first = self.process.stdout.readline()
        if not (found := re.search(r"is at (http://\S+/)", first)):
            raise RuntimeError(first + self.process.communicate()[0])
        self.address, self.store = found[1], Store(folder)
        self.client = httpx.Client(
            base_url=self.address, trust_env=False, timeout=120, follow_redirects=True
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> str:
        """Kill it, and give what else it printed once all its processes have gone."""
        self.process.kill()
        self.client.close()
        return self.process.communicate(timeout=120)[0]

    def post(self, path: str, body: Any = None) -> Any:
        return self.client.post(path, json=body or {}).raise_for_status().json()

    def create(self, model: str = "ridge", name: str = "Essays", **scale: Any) -> int:
        setup = {"name": name, "criteria": [{"name": "Grade", **scale}], "model": model}
        return int(self.post("new", {"setup": setup})["go"].split("/")[-2])

    def send(self, assignment: int, name: str, content: bytes) -> int:
        answer = self.client.post(f"a/{assignment}/uploads", params={"name": name}, content=content)
        return int(answer.raise_for_status().json()["upload"])

    def once_read(self, assignment: int, upload: int) -> Upload:
        def read() -> Upload | None:
            with self.store.reading() as db:
                found = db.upload(assignment, upload)
            return found if found.state == "read" else None

        return wait_for(read)

    def add(self, assignment: int, name: str, content: bytes) -> None:
        upload = self.once_read(assignment, self.send(assignment, name, content))
        self.post(f"a/{assignment}/uploads/{upload.id}/add", {"version": upload.version})

    def mark(self, assignment: int, essay: int, version: int, grade: str, comment: str = "") -> Any:
        """Grade an essay, and give the answer whatever its status."""
        body = {"version": version, "place": "blind", "grade": {"Grade": grade}, "comment": comment}
        return self.client.post(f"a/{assignment}/essays/{essay}/mark", json=body)

    def assignment(self, assignment: int) -> Assignment:
        with self.store.reading() as db:
            return db.assignment(assignment)

    def essays(self, assignment: int) -> list[StoredEssay]:
        with self.store.reading() as db:
            return db.essays(db.assignment(assignment))

    def catch_up(self, assignment: int, seconds: float = 120) -> None:
        def is_ready() -> bool:
            with self.store.reading() as db:
                is_matched = all(upload.is_matched for upload in db.uploads(assignment))
                is_screened = not db.counts(assignment).to_screen
                parts = db.questions(assignment) or [db.assignment(assignment)]
            return all(part.is_up_to_date for part in parts) and is_matched and is_screened

        wait_for(is_ready, seconds)

    def read_concerns(self, assignment: int) -> None:
        """Say that each marked passage has been read."""
        for stored in self.essays(assignment):
            if keys := " ".join(map(concern_key, stored.unread_concerns)):
                self.post(f"a/{assignment}/essays/{stored.id}/read", {"seen": keys})
