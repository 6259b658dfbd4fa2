"""The store's tables. Its version is the number of these scripts that it has had.

Never change a script that has been released: add one, and a stored workbench for its tests.
"""

import sqlite3

from aes_lightning.errors import InputError

# Ids are never used twice, so an old address or a late task cannot reach another's data.
MIGRATIONS = [
    """
    CREATE TABLE assignments (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        created TEXT NOT NULL DEFAULT (date('now', 'localtime')),
        setup TEXT NOT NULL,
        setup_version INTEGER NOT NULL DEFAULT 1,
        earlier TEXT,
        revision INTEGER NOT NULL DEFAULT 0,
        essays_revision INTEGER NOT NULL DEFAULT 0,
        prepared INTEGER NOT NULL DEFAULT 0,
        compared INTEGER NOT NULL DEFAULT 0,
        learned INTEGER NOT NULL DEFAULT 0,
        learning TEXT,
        obstacle TEXT,
        fallback TEXT,
        copies_note TEXT,
        is_paused INTEGER NOT NULL DEFAULT 0,
        finished TEXT,
        finishes INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE uploads (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
        name TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'reading',
        version INTEGER NOT NULL DEFAULT 1,
        choices TEXT NOT NULL DEFAULT '{}',
        preview TEXT
    );
    CREATE TABLE staged (
        upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
        submission TEXT NOT NULL
    );
    CREATE TABLE essays (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
        upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
        given_id TEXT NOT NULL,
        name TEXT NOT NULL,
        student TEXT NOT NULL,
        is_superseded INTEGER NOT NULL DEFAULT 0,
        text_hash TEXT NOT NULL,
        characters INTEGER NOT NULL,
        is_unreadable INTEGER NOT NULL,
        notes TEXT NOT NULL,
        doubt TEXT NOT NULL,
        code TEXT NOT NULL,
        turn TEXT NOT NULL,
        origin TEXT,
        grade TEXT,
        blind_grade TEXT,
        comment TEXT NOT NULL DEFAULT '',
        is_checked INTEGER NOT NULL DEFAULT 0,
        version INTEGER NOT NULL DEFAULT 0,
        before TEXT,
        result TEXT,
        final TEXT
    );
    CREATE TABLE texts (
        essay INTEGER PRIMARY KEY REFERENCES essays ON DELETE CASCADE,
        cells TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE TABLE sheet_rows (
        upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
        number INTEGER NOT NULL,
        essay INTEGER NOT NULL REFERENCES essays ON DELETE CASCADE,
        PRIMARY KEY (upload, number)
    );
    CREATE TABLE copies (
        essay INTEGER NOT NULL REFERENCES essays ON DELETE CASCADE,
        other INTEGER NOT NULL REFERENCES essays ON DELETE CASCADE,
        words INTEGER NOT NULL,
        PRIMARY KEY (essay, other)
    );
    CREATE TABLE downloads (
        assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
        kind TEXT NOT NULL,
        upload INTEGER NOT NULL,
        name TEXT NOT NULL,
        notes TEXT NOT NULL,
        PRIMARY KEY (assignment, kind, upload)
    );
    CREATE INDEX essays_in_turn ON essays (assignment, turn);
    CREATE INDEX essays_of_students ON essays (assignment, student);
    CREATE INDEX essays_of_uploads ON essays (upload);
    CREATE INDEX staged_of_uploads ON staged (upload);
    CREATE INDEX sheet_rows_of_essays ON sheet_rows (essay);
    CREATE INDEX copies_of_others ON copies (other);
    """,
]


def migrate(db: sqlite3.Connection, name: str) -> None:
    """Each script runs whole or not at all."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise InputError(
            f"{name} is of version {version}, and this release knows only {len(MIGRATIONS)}. "
            "Upgrade aes_lightning."
        )
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")
