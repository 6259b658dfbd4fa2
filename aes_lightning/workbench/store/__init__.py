"""The workbench's folder: one SQLite file, and beside it a folder for each assignment.

All the SQL is in this package. `tables.py` has the tables, `migrations.py` the steps between their
versions, `formats.py` the JSON in their cells, and each other file a `Transaction`'s methods on one
subject.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from aes_lightning.errors import InputError, WriteError
from aes_lightning.workbench.store.migrations import migrate
from aes_lightning.workbench.store.transaction import Transaction

DATABASE = "workbench.sqlite"


class ReadError(InputError):
    """The store cannot be read just now."""


class Store:
    """Threads and processes may share the folder, since each use has a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scratch = folder / "scratch"

    def files_of(self, assignment: int) -> Path:
        return self.folder / "assignments" / str(assignment)

    def upload_path(self, assignment: int, upload: int) -> Path:
        return self.files_of(assignment) / "uploads" / str(upload)

    def download_path(self, assignment: int, kind: str, upload: int = 0) -> Path:
        return self.files_of(assignment) / "downloads" / f"{kind}-{upload}"

    def scorer_path(self, assignment: int, revision: int) -> Path:
        return self.files_of(assignment) / f"scorer-{revision}"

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
        # With new tables, every assignment's files would pass for those of a deleted one.
        if any(self.folder.glob("assignments/*")) and not (path.exists() and path.stat().st_size):
            raise InputError(f"{path} is missing or empty. Put it back, or name another folder.")
        with ExitStack() as held:
            try:
                conn = held.enter_context(closing(self._connect()))
                migrate(conn, str(path))
                conn.execute("PRAGMA journal_mode = WAL")
                conn.execute("SELECT count(*) FROM assignments").fetchall()
            except sqlite3.DatabaseError as error:
                raise InputError(f"Cannot open {path}: {error}.") from error
            self.scratch.mkdir(exist_ok=True)
            for path in self.scratch.iterdir():
                _erase(path)
            self.erase_deleted()
            yield self

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Begin a transaction in which all that is read is of one moment."""
        try:
            with closing(self._connect()) as conn:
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
            with closing(self._connect()) as conn:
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

    def erase_downloads(self, assignment: int) -> None:
        shutil.rmtree(self.download_path(assignment, "").parent, ignore_errors=True)

    def erase_deleted(self) -> None:
        """Remove the files of what has no row, and the old copies of pages in SQLite's log."""
        with closing(self._connect()) as conn, suppress(sqlite3.OperationalError):
            # No row can be added between the look at the rows and that at the files.
            conn.execute("BEGIN IMMEDIATE")
            kept = {self.files_of(row["id"]) for row in conn.execute("SELECT id FROM assignments")}
            uploads = conn.execute("SELECT assignment, id FROM files")
            kept |= {self.upload_path(*row) for row in uploads}
            for pattern in ("assignments/[0-9]*", "assignments/*/uploads/*"):
                for path in set(self.folder.glob(pattern)) - kept:
                    _erase(path)
            conn.execute("COMMIT")
            conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")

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


def _is_faulty_query(error: sqlite3.OperationalError) -> bool:
    """Tell a mistake in the SQL from trouble with the disk or a lock."""
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_ERROR


def _erase(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
