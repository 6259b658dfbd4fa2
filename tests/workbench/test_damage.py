"""Damage to the workbench's folder gets one message, and what can be made again is."""

import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from aes_lightning import InputError
from aes_lightning.workbench.assignments import delete_assignment
from aes_lightning.workbench.records import LostScorerError
from aes_lightning.workbench.scheduler import Worker, file_tasks
from aes_lightning.workbench.store import DATABASE, Store
from tests.workbench.bench import Bench, sample_class, work


def uploads_in(folder):
    return {path: path.read_bytes() for path in folder.glob("assignments/*/uploads/*")}


def test_an_older_database_erases_and_replaces_none_of_a_newer_ones_files(tmp_path):
    with Store(tmp_path).opened() as store:
        first = Bench(store)
        first.add("a.csv", sample_class(2, 0))
    older = (tmp_path / DATABASE).read_bytes()
    with store.opened():
        first.add("late.csv", sample_class(2, 0, first=2))
        Bench(store).add("b.csv", sample_class(2, 0, first=4))
    newer, files = (tmp_path / DATABASE).read_bytes(), uploads_in(tmp_path)
    assert len(files) == 3

    (tmp_path / DATABASE).write_bytes(older)
    with store.opened():
        first.remove(first.add("other.csv", sample_class(2, 0, first=6)))
        delete_assignment(store, Bench(store).id)
        store.erase_deleted()
    with store.opened():
        assert uploads_in(tmp_path) == files
    (tmp_path / DATABASE).write_bytes(newer)
    with store.opened():
        assert [essay.essay.id for essay in Bench(store, 2).essays] == ["s4", "s5"]
        assert uploads_in(tmp_path) == files


def test_a_zeroed_page_gets_one_message_at_the_start_and_on_a_page(tmp_path):
    path = tmp_path / DATABASE
    with Store(tmp_path).opened() as store:
        bench = Bench(store)
        bench.add("a.csv", sample_class(3, 0))
    with closing(sqlite3.connect(path)) as conn:
        [[page]] = conn.execute("SELECT rootpage FROM sqlite_master WHERE name = 'submissions'")
    with path.open("rb+") as file:
        file.seek(4096 * (page - 1))
        file.write(bytes(4096))
    with pytest.raises(InputError, match="is damaged"), store.opened():
        pass
    answer = bench.client.get("review")
    assert answer.headers["content-type"].startswith("text/html")
    assert "workbench.sqlite is damaged" in answer.text


@pytest.fixture
def finished(store):
    bench = Bench(store)
    bench.add("a.csv", sample_class(16, 12))
    bench.learn()
    bench.finish()
    return bench


def test_a_deleted_download_or_page_of_copies_is_made_again(finished, store):
    before = finished.workbook()
    store.download_path(finished.id, "grades").unlink()
    store.copies_path(finished.id).unlink()
    for path in ("downloads/grades/0", "copies"):
        answer = finished.client.get(path)
        assert (answer.status_code, "being made" in answer.text) == (404, True)
    work(store, ["compare"])
    assert finished.workbook() == before
    assert finished.client.get("copies").status_code == 200


@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_lost_scorer_is_learned_again_and_the_issued_grades_stay(finished, store, is_deleted):
    folder, grades = (
        store.scorer_path(finished.id, finished.assignment.learned),
        finished.standing(),
    )
    weights = (folder / "weights.safetensors").read_bytes()
    if is_deleted:
        shutil.rmtree(folder)
    else:
        (folder / "weights.safetensors").write_bytes(weights[:-9])
        with pytest.raises(LostScorerError):
            work(store, ["scorer"])
    work(store, ["scorer", "pages"])
    assert not store.download_path(finished.id, "scorer").exists()
    work(store, ["learn", "scorer"])
    assert (folder / "weights.safetensors").read_bytes() == weights
    assert store.download_path(finished.id, "scorer").exists()
    assert finished.standing() == grades


def test_a_deleted_upload_is_named(finished, store):
    store.upload_path(finished.id, finished.uploads[0].id).unlink()
    with pytest.raises(InputError, match=r"copy of a\.csv is gone"):
        work(store, ["sheet"])


@pytest.mark.slow
def test_a_stopped_workers_drafts_go_with_it(finished, store):
    def wanted():
        with store.reading() as db:
            return [task for task in file_tasks(store, db) if task.kind == "grades"]

    stepped = threading.Event()
    worker = Worker(store.folder, wanted, lambda *_: stepped.set())
    worker.start()
    assert stepped.wait(120)
    [drafts] = store.scratch.iterdir()
    (drafts / "sheet.xml").write_text("Ann Lee, 4")
    worker.close()
    assert not list(store.scratch.iterdir())
