"""Comparing an assignment's essays with each other: for shared passages, and for like answers."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from aes_lightning.files import write_text
from aes_lightning.io.limits import LimitError
from aes_lightning.text.phrases import counted, listed
from aes_lightning.workbench.records import Assignment, StoredEssay, Task
from aes_lightning.workbench.store import Store

# In characters: about fifty words.
_LONGEST_SHORT_ANSWER = 300


def compare(store: Store, task: Task) -> None:
    """Group the like answers, find the essays that share passages, and make the page of those."""
    # It loads SciPy, which the server does without.
    from aes_lightning.evaluation.like_answers import like_answers

    with store.reading() as db:
        assignment = db.assignment(task.assignment)
        essays = db.essays(assignment)
    written = [stored for stored in essays if stored.characters]
    are_answers, groups = _are_answers(assignment, written), []
    if are_answers:
        groups = like_answers([stored.essay.text for stored in written], assignment.setup.question)
    try:
        pairs, note = _copies(store, assignment, essays, are_answers) if essays[1:] else ([], None)
    except LimitError:
        pairs, note = [], "The essays share too much to be searched for copies, pair by pair."
    with store.writing() as db:
        db.save_groups(assignment.id, ([written[index].id for index in group] for group in groups))
        db.save_copies(task, pairs, note)


def _are_answers(assignment: Assignment, written: Sequence[StoredEssay]) -> bool:
    """Tell whether students who work alone may well write the same thing."""
    if assignment.piece == "answer":
        return True
    return bool(written) and median(s.characters for s in written) <= _LONGEST_SHORT_ANSWER


def _copies(
    store: Store, assignment: Assignment, essays: Sequence[StoredEssay], are_answers: bool
) -> tuple[list[tuple[int, int, int]], str | None]:
    """Give the pairs and a note. Students may repeat the question's texts, and themselves."""
    from aes_lightning.evaluation.copies.finding import ENOUGH_WORDS, find_overlap
    from aes_lightning.evaluation.copies.page import copies_page

    setup, entries = assignment.setup, [stored.essay for stored in essays]
    texts = {"task": setup.task, "source": setup.source, "model answer": setup.model_answer}
    given = {f"the {name}": text for name, text in texts.items() if text}
    writers = [stored.student for stored in essays]
    overlap = find_overlap([essay.text for essay in entries], list(given.values()), writers)
    if are_answers:
        # One sentence can be said in few ways, so it proves nothing even if it is all the answer.
        long_pairs = [pair for pair in overlap.pairs if pair.words >= ENOUGH_WORDS]
        long = [i for i in overlap.mostly_common if overlap.units.words_in(i) >= ENOUGH_WORDS]
        overlap = replace(overlap, pairs=long_pairs, mostly_common=long)
    write_text(store.copies_path(assignment.id), copies_page(overlap, entries, list(given)))
    found = [(essays[pair.essay].id, essays[pair.other].id, pair.words) for pair in overlap.pairs]
    if not (alike := overlap.mostly_common):
        return found, None
    return found, (
        f"{counted(len(alike), assignment.piece)} consist mostly of passages that many "
        f"{assignment.piece}s share: {listed((essays[index].who for index in alike), 10)}."
    )
