"""The workbench's folder: one SQLite file, and beside it a folder for each assignment.

All the SQL is in this package. `tables.py` has the tables, `migrations.py` the steps between their
versions, `formats.py` the JSON in their cells, and each other file a `Transaction`'s methods on one
subject.
"""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from aes_lightning.errors import DamageError, InputError, WriteError
from aes_lightning.files import writing
from aes_lightning.io.input_file import InputFile
from aes_lightning.workbench.records import Assignment, Download, Upload
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store.migrations import migrate
from aes_lightning.workbench.store.transaction import Transaction

DATABASE = "workbench.sqlite"
_IN_DOUBT = "in-doubt-"


class ReadError(InputError):
    """The store cannot be read just now."""


class StoreDamageError(ReadError):
    """The database in a folder is damaged."""

    def __str__(self) -> str:
        return (
            f"{self.args[0] / DATABASE} is damaged. Stop the workbench, and put back a copy of "
            "that file or of its folder. The files that you added are still in the folder, under "
            "assignments."
        )


class Store:
    """Threads and processes may share the folder, since each use has a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scratch = folder / "scratch"

    def files_of(self, assignment: int) -> Path:
        return self.folder / "assignments" / str(assignment)

    def upload_path(self, assignment: int, upload: int) -> Path:
        return self.files_of(assignment) / "uploads" / str(upload)

    def read_upload(self, assignment: int, upload: Upload) -> InputFile:
        try:
            return InputFile(upload.name, self.upload_path(assignment, upload.id).read_bytes())
        except FileNotFoundError:
            raise DamageError(
                f"The workbench's copy of {upload.name} is gone. Add the file again, and then "
                "remove this one."
            ) from None

    def download_path(self, assignment: int, kind: str, upload: int = 0) -> Path:
        return self.files_of(assignment) / "downloads" / f"{kind}-{upload}"

    def scorer_path(self, assignment: int, revision: int) -> Path:
        return self.files_of(assignment) / f"scorer-{revision}"

    def lacks_scorer(self, assignment: Assignment) -> bool:
        """Tell whether a scorer that has been learned is gone, so that it must be learned again."""
        folder = self.scorer_path(assignment.id, assignment.learned)
        return assignment.learning is not None and not (folder / "scorer.json").exists()

    def downloads(self, db: Transaction, assignment: int) -> dict[tuple[str, int], Download]:
        """Give the downloads that have been made and are still there, by their kind and upload."""
        made = db.downloads(assignment)
        return {key: made[key] for key in made if self.download_path(assignment, *key).exists()}

    def prior_path(self, assignment: int) -> Path:
        return self.files_of(assignment) / "prior"

    def cache_path(self, assignment: int) -> Path:
        return self.files_of(assignment) / "cache"

    def copies_path(self, assignment: int) -> Path:
        return self.files_of(assignment) / "copies.html"

    @contextmanager
    def opened(self) -> Iterator[Self]:
        """Bring the tables up to date and tidy the folder, for the one process that owns it.

        The connection that it holds keeps SQLite's index in place, so a full disk can be read.
        """
        path = self.folder / DATABASE
        if any(self.folder.glob("assignments/*")) and not (path.exists() and path.stat().st_size):
            raise InputError(f"{path} is missing or empty. Put it back, or name another folder.")
        with ExitStack() as held:
            try:
                conn = held.enter_context(closing(self._connect()))
                if conn.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    raise StoreDamageError(self.folder)
                migrate(conn, str(path))
                conn.execute("PRAGMA journal_mode = WAL")
                conn.execute("SELECT count(*) FROM assignments").fetchall()
            except sqlite3.DatabaseError as error:
                if _is_damage(error):
                    raise StoreDamageError(self.folder) from error
                raise InputError(f"Cannot open {path}: {error}.") from error
            self.scratch.mkdir(exist_ok=True)
            self.erase_deleted()
            for path in self.scratch.iterdir():
                if not path.name.startswith(_IN_DOUBT):
                    _erase(path)
            yield self

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Begin a transaction in which all that is read is of one moment."""
        try:
            with self._telling_damage(), closing(self._connect()) as conn:
                conn.execute("BEGIN")
                yield Transaction(conn)
        except sqlite3.OperationalError as error:
            if _is_faulty_query(error):
                raise
            raise ReadError(f"{self.folder} cannot be read just now ({error}).") from error

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Begin a transaction whose changes are on the disk at its end. After an error, none is."""
        try:
            with self._telling_damage(), closing(self._connect()) as conn:
                conn.execute("BEGIN IMMEDIATE")
                yield Transaction(conn)
                conn.execute("COMMIT")
        except sqlite3.OperationalError as error:
            if _is_faulty_query(error):
                raise
            raise WriteError(
                f"This was not saved, as {self.folder} cannot be written to ({error}). If the disk "
                "is full, make room and try again. All that was saved before is safe."
            ) from error

    def add_assignment(
        self, db: Transaction, setup: Setup, earlier: str | None = None, quiz: int | None = None
    ) -> int:
        """Add an assignment's row, under a number that has no files."""
        assignment = db.add_assignment(setup, earlier, quiz)
        # After an older database is put back, a number may have a newer assignment's files.
        while self.files_of(assignment).exists():
            db.delete_assignment(assignment)
            assignment = db.add_assignment(setup, earlier, quiz)
        self.doubt(assignment)
        return assignment

    def delete_assignment(self, db: Transaction, assignment: int) -> None:
        """Delete its rows, and its questions'. `erase_deleted` removes their files."""
        deleted = db.with_questions(assignment)
        if db.delete_assignment(assignment):
            for number in deleted:
                self.doubt(number)

    def erase_downloads(self, assignment: int) -> None:
        shutil.rmtree(self.download_path(assignment, "").parent, ignore_errors=True)

    def doubt(self, assignment: int, upload: int = 0) -> None:
        """Note, in the transaction that adds or deletes its row, that files may be left without it.

        Only such files are ever erased. Any others may be those of a newer copy of the database.
        """
        with writing(self.folder):
            (self.scratch / f"{_IN_DOUBT}{assignment}-{upload}").touch()

    def erase_deleted(self) -> None:
        """Remove the doubted files that have no row, and the old pages in SQLite's log."""
        with (
            self._telling_damage(),
            closing(self._connect()) as conn,
            suppress(sqlite3.OperationalError),
        ):
            # Each transaction that has left a note has then ended.
            conn.execute("BEGIN IMMEDIATE")
            for note in self.scratch.glob(f"{_IN_DOUBT}*"):
                assignment, upload = map(int, note.name.removeprefix(_IN_DOUBT).split("-"))
                query = f"SELECT 1 FROM {'files' if upload else 'assignments'} WHERE id = ?"
                path = self.upload_path(assignment, upload) if upload else self.files_of(assignment)
                if path.exists() and not conn.execute(query, [upload or assignment]).fetchone():
                    _erase(path)
                note.unlink()
            conn.execute("COMMIT")
            conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _telling_damage(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            if isinstance(error, json.JSONDecodeError) or _is_damage(error):
                raise StoreDamageError(self.folder) from error
            raise

    def _connect(self) -> sqlite3.Connection:
        conn = sqlite3.connect(self.folder / DATABASE, timeout=30, isolation_level=None)
        conn.row_factory = sqlite3.Row
        # Deleted rows are overwritten, and no draft of a query goes outside the folder.
        settings = ("foreign_keys", "secure_delete", "fullfsync")
        conn.executescript(
            "".join(f"PRAGMA {name} = ON;" for name in settings)
            + "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
        )
        return conn


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _is_faulty_query(error: sqlite3.OperationalError) -> bool:
    """Tell a mistake in the SQL from trouble with the disk or a lock."""
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_ERROR


def _erase(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
