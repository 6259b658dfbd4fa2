"""The store's uploads: what was read from each, and which submissions are in it."""

import sqlite3
from collections.abc import Iterable

from aes_lightning.workbench.records import GoneError, Picks, Preview, Staged, Upload
from aes_lightning.workbench.store import formats
from aes_lightning.workbench.store.queries import Queries

_UPLOADS = """
    SELECT *, (SELECT count(*) FROM submission_files WHERE file = id) AS essays FROM files
    WHERE assignment = ?
"""


class Files(Queries):
    def uploads(self, assignment: int) -> list[Upload]:
        rows = self._conn.execute(f"{_UPLOADS} ORDER BY id", [assignment])
        return list(map(_upload_of, rows))

    def upload(self, assignment: int, upload: int) -> Upload:
        query = f"{_UPLOADS} AND id = ?"
        if (row := self._conn.execute(query, [assignment, upload]).fetchone()) is None:
            raise GoneError("There is no such file. It may have been removed.")
        return _upload_of(row)

    def unread_uploads(self) -> list[tuple[int, int, int]]:
        """List the assignment, id and version of each upload that waits to be read."""
        query = "SELECT assignment, id, version FROM files WHERE state = 'reading' ORDER BY id"
        return list(self._rows(query, []))

    def add_upload(self, assignment: int, name: str) -> int:
        return self._insert("files", assignment=assignment, name=name)

    def read_again(self, upload: int, picks: Picks) -> None:
        """Have an upload read anew, which makes its preview stale."""
        self._conn.execute(
            "UPDATE files SET picks = ?, state = 'reading', version = version + 1 WHERE id = ?",
            [formats.dump_picks(picks), upload],
        )

    def stage(self, upload: Upload, preview: Preview, found: Iterable[Staged]) -> None:
        """Keep what was read from an upload, unless its picks have changed meanwhile."""
        if self._conn.execute(
            "UPDATE files SET state = 'read', preview = ? WHERE id = ? AND version = ?",
            [formats.dump_preview(preview), upload.id, upload.version],
        ).rowcount:
            self._conn.execute("DELETE FROM staged WHERE file = ?", [upload.id])
            rows = ((upload.id, row.submission, formats.dump_essay(row.essay)) for row in found)
            self._conn.executemany("INSERT INTO staged VALUES (?, ?, ?)", rows)

    def staged(self, upload: int) -> list[Staged]:
        query = "SELECT essay, submission FROM staged WHERE file = ? ORDER BY rowid"
        rows = self._rows(query, [upload])
        return [Staged(formats.load_essay(essay), submission) for essay, submission in rows]

    def mark_added(self, upload: int, preview: Preview) -> None:
        self._conn.execute("DELETE FROM staged WHERE file = ?", [upload])
        self._update("files", upload, state="added", preview=formats.dump_preview(preview))

    def set_matched(self, upload: int) -> None:
        self._update("files", upload, is_matched=True)

    def save_preview(self, upload: int, preview: Preview) -> None:
        self._update("files", upload, preview=formats.dump_preview(preview))

    def match_again(self, assignment: int) -> None:
        """Have the gradebooks matched anew, since the students have changed."""
        self._conn.execute(
            """
            UPDATE files SET version = version + 1, is_matched = state != 'added',
                state = iif(state = 'added', state, 'reading')
            WHERE assignment = ? AND json_extract(preview, '$.kind') = 'gradebook'
            """,
            [assignment],
        )

    def unmatched_gradebooks(self) -> list[tuple[int, int, int]]:
        """List the assignment, id and version of each that waits to be matched anew."""
        query = "SELECT assignment, id, version FROM files WHERE NOT is_matched ORDER BY id"
        return list(self._rows(query, []))

    def place_in_upload(self, upload: int, essay: int, row: int | None) -> None:
        self._insert("submission_files", file=upload, submission=essay, row=row)

    def essays_by_row(self, upload: int) -> dict[int, int]:
        """Give the submission in each row of a sheet, by the row's number."""
        query = "SELECT row, submission FROM submission_files WHERE file = ? AND row NOTNULL"
        return dict(self._rows(f"{query} ORDER BY row", [upload]))

    def delete_upload(self, upload: int) -> None:
        self._conn.execute("DELETE FROM files WHERE id = ?", [upload])
        self._conn.execute("DELETE FROM downloads WHERE file = ?", [upload])


def _upload_of(row: sqlite3.Row) -> Upload:
    picks = formats.load_picks(row["picks"])
    preview = row["preview"] and formats.load_preview(row["preview"])
    about = row["id"], row["name"], row["state"], row["version"]
    return Upload(*about, picks, preview, row["essays"], bool(row["is_matched"]))
