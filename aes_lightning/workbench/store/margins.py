"""The store's comments and corrections, and the teacher's bank of comments."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from aes_lightning.workbench.records import GoneError, MarginNote
from aes_lightning.workbench.store.queries import Queries, among


class Margins(Queries):
    def margin_notes(
        self, assignment: int, ids: Sequence[int] | None = None
    ) -> defaultdict[int, list[MarginNote]]:
        """Load the notes of these submissions, or of all, the dropped ones too."""
        where, values = among(assignment, ids)
        query = f"""
            SELECT submission, start, end, quote, kind, text, margin_notes.id, is_dropped
            FROM submissions JOIN margin_notes ON submission = submissions.id WHERE {where}
        """
        notes = defaultdict(list)
        for essay, *cells, is_dropped in self._rows(query, values):
            notes[essay].append(MarginNote._make((*cells, bool(is_dropped))))
        return notes

    def add_notes(self, essay: int, notes: Iterable[MarginNote]) -> None:
        query = """
            INSERT INTO margin_notes (submission, start, end, quote, kind, text)
            VALUES (?, ?, ?, ?, ?, ?)
        """
        self._conn.executemany(query, ((essay, *note[:5]) for note in notes))

    def save_note(self, note: MarginNote) -> None:
        self._update("margin_notes", note.id, text=note.text, is_dropped=note.is_dropped)

    def assignments_to_correct(self) -> list[int]:
        query = """
            SELECT id FROM assignments WHERE finished IS NULL AND EXISTS (
                SELECT 1 FROM submissions WHERE assignment = assignments.id
                AND NOT is_corrected AND is_screened IS NOT NULL
            )
        """
        return [assignment for (assignment,) in self._rows(query, [])]

    def essays_to_correct(self, assignment: int, most: int) -> list[int]:
        """List some that have been screened, which tells their language."""
        query = """
            SELECT id FROM submissions
            WHERE assignment = ? AND NOT is_corrected AND is_screened IS NOT NULL LIMIT ?
        """
        return [essay for (essay,) in self._rows(query, [assignment, most])]

    def save_corrections(self, found: Mapping[int, Sequence[MarginNote]]) -> None:
        query = "UPDATE submissions SET is_corrected = 1 WHERE id = ? AND NOT is_corrected"
        for essay, corrections in found.items():
            # It may have been removed meanwhile.
            if self._conn.execute(query, [essay]).rowcount:
                self.add_notes(essay, corrections)

    def correct_again(self, assignment: int) -> None:
        """Drop the corrections, but for those that were dismissed, which are to stay so."""
        self._conn.execute(
            "DELETE FROM margin_notes WHERE kind != 'comment' AND NOT is_dropped "
            "AND submission IN (SELECT id FROM submissions WHERE assignment = ?)",
            [assignment],
        )
        query = "UPDATE submissions SET is_corrected = 0 WHERE assignment = ? AND response ISNULL"
        self._conn.execute(query, [assignment])

    def comments_in_use(self, assignment: int, most: int) -> list[tuple[str, int]]:
        """List an assignment's commonest comments, each with the number of essays that have it."""
        query = """
            SELECT text, count(DISTINCT submission) AS essays
            FROM submissions JOIN margin_notes ON submission = submissions.id
            WHERE assignment = ? AND kind = 'comment' AND NOT is_dropped
            GROUP BY text ORDER BY essays DESC, max(margin_notes.id) DESC LIMIT ?
        """
        return list(self._rows(query, [assignment, most]))

    def bank(self) -> dict[int, str]:
        """Give the teacher's comments to use again, by their ids."""
        query = "SELECT id, text FROM comment_bank ORDER BY text COLLATE NOCASE"
        return dict(self._rows(query, []))

    def add_to_bank(self, text: str) -> None:
        self._conn.execute("INSERT OR IGNORE INTO comment_bank (text) VALUES (?)", [text])

    def reword_in_bank(self, comment: int, text: str) -> None:
        query = "UPDATE OR REPLACE comment_bank SET text = ? WHERE id = ?"
        if not self._conn.execute(query, [text, comment]).rowcount:
            raise GoneError("That comment has been deleted. Add it again.")

    def delete_from_bank(self, comment: int) -> None:
        self._conn.execute("DELETE FROM comment_bank WHERE id = ?", [comment])
