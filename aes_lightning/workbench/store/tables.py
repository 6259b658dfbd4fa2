"""The tables that each version of the store made. Never change those of a released version."""

# With AUTOINCREMENT no id is used twice, so an old address or a late task cannot reach another's
# data.
TABLES_1 = """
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
"""

# Version 2 keeps `assignments`, `files` (as `uploads` is now called) and `downloads`.
TABLES_2 = """
CREATE TABLE students (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    key TEXT NOT NULL,  -- Empty for the unknown writer of one essay.
    given_id TEXT NOT NULL,
    name TEXT NOT NULL,
    is_named INTEGER NOT NULL DEFAULT 0,  -- Whether the teacher gave those two.
    listed_as TEXT NOT NULL DEFAULT ''  -- Their name in a gradebook.
);
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    student INTEGER NOT NULL REFERENCES students ON DELETE CASCADE,
    prompt TEXT NOT NULL,
    given_id TEXT NOT NULL,  -- These two are as this submission's file has them.
    name TEXT NOT NULL,
    notes TEXT NOT NULL,
    characters INTEGER NOT NULL,
    is_unreadable INTEGER NOT NULL,
    is_guess INTEGER NOT NULL,
    spills INTEGER NOT NULL,
    text_hash TEXT NOT NULL,
    turn TEXT NOT NULL,  -- Its place in the order of grading.
    chosen_over INTEGER NOT NULL DEFAULT 0,
    version INTEGER NOT NULL DEFAULT 0,
    is_graded INTEGER NOT NULL DEFAULT 0,  -- These two follow from the ledger, and are here so
    is_waiting INTEGER NOT NULL DEFAULT 1,  -- that counting and the next essay need not read it.
    is_joined INTEGER NOT NULL DEFAULT 0,  -- Whether the teacher said that it is this student's.
    submitted TEXT,
    serial INTEGER,
    is_screened INTEGER,  -- NULL until it has been tried, and 0 if its language cannot be read.
    concerns TEXT NOT NULL DEFAULT '[]',
    is_corrected INTEGER NOT NULL DEFAULT 0,
    ranking REAL,  -- How good it seems before any is graded.
    response INTEGER REFERENCES submissions ON DELETE CASCADE,  -- For an answer in a quiz.
    alike INTEGER,  -- The first submission of its group of like answers.
    flags TEXT NOT NULL DEFAULT '[]',  -- These two are what it says, beside its question's texts.
    points TEXT
);
CREATE TABLE texts (  -- What the lists of a class do without.
    submission INTEGER PRIMARY KEY REFERENCES submissions ON DELETE CASCADE,
    place TEXT NOT NULL,
    row INTEGER,
    id_column TEXT,
    cells TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE TABLE submission_files (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    row INTEGER,  -- Where the file is a sheet.
    PRIMARY KEY (file, submission)
);
CREATE TABLE ledger (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    action TEXT NOT NULL,
    source TEXT NOT NULL,
    file INTEGER,  -- No foreign key, since the entry stays when its file is removed.
    file_name TEXT NOT NULL DEFAULT '',
    made_at TEXT,
    saw_scorer INTEGER NOT NULL,
    grades TEXT NOT NULL,  -- As they are written, so that B stays B when the scale gains a letter.
    sources TEXT NOT NULL DEFAULT '{}',  -- Of the traits whose source is not the entry's.
    comment TEXT NOT NULL,
    seen TEXT NOT NULL DEFAULT '[]',
    unread TEXT NOT NULL DEFAULT '[]',  -- These two are for an `issue`.
    is_superseded INTEGER NOT NULL DEFAULT 0,
    mapping TEXT NOT NULL DEFAULT '[]',  -- For a `rescale`.
    batch INTEGER  -- The same for the answers of a group that was marked at once.
);
CREATE TRIGGER ledger_is_never_changed BEFORE UPDATE ON ledger
BEGIN SELECT raise(ABORT, 'The ledger is only added to.'); END;
CREATE TRIGGER ledger_lasts_as_long_as_its_submission BEFORE DELETE ON ledger
WHEN old.submission IN (SELECT id FROM submissions)
BEGIN SELECT raise(ABORT, 'The ledger is only added to.'); END;
CREATE TABLE results (
    submission INTEGER PRIMARY KEY REFERENCES submissions ON DELETE CASCADE,
    score REAL,
    raw REAL,
    low REAL,
    high REAL,
    label TEXT,
    flags TEXT NOT NULL,
    traits TEXT NOT NULL,
    notes TEXT NOT NULL,
    p_pass REAL,
    decision TEXT
);
CREATE TABLE copies (
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    other INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    words INTEGER NOT NULL,
    PRIMARY KEY (submission, other)
);
CREATE TABLE staged (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    submission INTEGER,  -- Where the file is a gradebook or a quiz's export.
    essay TEXT NOT NULL
);
CREATE TABLE margin_notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    quote TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    is_dropped INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE comment_bank (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL UNIQUE
);
CREATE TABLE rubrics (
    id INTEGER PRIMARY KEY,  -- That of its assignment, which may have been deleted.
    name TEXT NOT NULL,
    criteria TEXT NOT NULL
);
CREATE INDEX margin_notes_of_submissions ON margin_notes (submission);
CREATE INDEX comments_of_submissions ON margin_notes (submission) WHERE kind = 'comment';
CREATE INDEX submissions_to_correct ON submissions (assignment) WHERE NOT is_corrected;
CREATE INDEX students_of_assignments ON students (assignment);
CREATE INDEX submissions_of_assignments ON submissions (assignment);
CREATE INDEX submissions_in_turn
    ON submissions (assignment, is_waiting, turn, characters, is_graded, is_screened);
CREATE INDEX submissions_to_screen ON submissions (assignment) WHERE is_screened IS NULL;
CREATE INDEX submissions_of_concern ON submissions (assignment) WHERE concerns != '[]';
CREATE INDEX submissions_of_students ON submissions (student);
CREATE INDEX answers_of_responses ON submissions (response) WHERE response NOTNULL;
CREATE INDEX submissions_alike ON submissions (assignment, alike) WHERE alike NOTNULL;
CREATE INDEX ledger_of_batches ON ledger (batch) WHERE batch NOTNULL;
CREATE INDEX files_of_submissions ON submission_files (submission);
CREATE INDEX ledger_of_submissions ON ledger (submission);
CREATE INDEX copies_of_others ON copies (other);
CREATE INDEX staged_of_files ON staged (file);
"""
