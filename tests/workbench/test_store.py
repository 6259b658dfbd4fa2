"""The store's versions. The first release wrote `stored/workbench-1`: never remake that."""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from aes_lightning import InputError
from aes_lightning.workbench import migrations
from aes_lightning.workbench.finishing import reopen
from aes_lightning.workbench.intake.uploads import uploads_of
from aes_lightning.workbench.store import DATABASE, Store
from tests.running import read_json
from tests.workbench.bench import Bench, work

STORED = Path(__file__).parents[1] / "stored/workbench-1"


@pytest.fixture
def old(tmp_path):
    return Store(shutil.copytree(STORED / "workbench", tmp_path / "workbench"))


def shown(bench):
    return [
        [own.essay.who, own.grade, own.graded_by, own.essay.comment, [r.title for r in own.reasons]]
        for own in bench.lines
    ]


def version_of(store):
    with closing(sqlite3.connect(store.folder / DATABASE)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_version_1_shows_what_it_showed_and_the_work_goes_on(old):
    with old.opened():
        bench = Bench(old, 1)
        assert shown(bench) == read_json(STORED / "lines.json")
        with old.reading() as db:
            sheet = uploads_of(db, 1)[0]
        assert bench.filled(sheet) == read_json(STORED / "filled.json")
        work(old, ["pages"])
        assert len(zipfile.ZipFile(old.download_path(1, "pages")).namelist()) == 14
        reopen(old, 1)
        bench.mark("s12", "A", "review")
        assert bench.learn()["graded"] == 12


def test_a_later_version_is_reached_whole_or_not_at_all(old, monkeypatch):
    released, step = migrations.MIGRATIONS, "ALTER TABLE essays ADD COLUMN stars"
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, f"{step}; DROP TABLE missing"])
    with pytest.raises(InputError, match="Cannot open"), old.opened():
        pass
    assert version_of(old) == len(released)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, step])
    with old.opened():
        assert shown(Bench(old, 1)) == read_json(STORED / "lines.json")
    monkeypatch.undo()
    with pytest.raises(InputError, match="Upgrade aes_lightning"), old.opened():
        pass


def test_a_damaged_store_is_refused_and_no_file_is_removed(old):
    files = sorted(old.folder.glob("assignments/**/*"))
    (old.folder / DATABASE).write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="Cannot open"), old.opened():
        pass
    (old.folder / DATABASE).write_bytes(b"")
    with pytest.raises(InputError, match="is missing or empty"), old.opened():
        pass
    assert sorted(old.folder.glob("assignments/**/*")) == files
