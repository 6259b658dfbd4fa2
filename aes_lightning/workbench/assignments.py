"""Starting an assignment, changing its settings, and the built-in sample."""

import csv
import shutil
from collections.abc import Sequence

from aes_lightning.errors import InputError
from aes_lightning.files import writing
from aes_lightning.intake.corpora import SAMPLE_FILE, SAMPLE_SCALES
from aes_lightning.io.writing import csv_for_excel
from aes_lightning.text.phrases import name_key
from aes_lightning.workbench.quizzes import add_up_scales, check_question, shared_by_questions
from aes_lightning.workbench.records import Assignment, ConflictError
from aes_lightning.workbench.rescaling import Answers, Rescaling
from aes_lightning.workbench.setup import Criterion, Setup
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction
from aes_lightning.workbench.uploads import add_upload, read_upload, receive

_SAMPLE_ESSAYS, _SAMPLE_GRADED = 120, 40
_SAMPLE_SETUP = Setup(
    name="Sample: the empty lot",
    task="What should our town build on the empty lot? Give your reasons.\n\nThese essays are "
    f"model-written, and the {_SAMPLE_GRADED} grades that come with them are model-labelled. "
    "Three essays were changed, to show what a review finds.",
    criteria=[
        Criterion(
            name="Grade", low=SAMPLE_SCALES["overall"].low, high=SAMPLE_SCALES["overall"].high
        )
    ],
    model="ridge",
)


def create_assignment(store: Store, setup: Setup, start_from: int | None = None) -> int:
    """Start an assignment, if need be from the scorer of an earlier one, and give its id."""
    setup.check()
    with store.writing() as db:
        earlier = None if start_from is None else db.assignment(start_from)
        if earlier is not None:
            if earlier.learning is None or store.lacks_scorer(earlier):
                raise InputError(f"{earlier.setup.name} has no scorer to start from.")
            setup = setup.model_copy(update={"model": earlier.model})
        assignment = store.add_assignment(db, setup, earlier.setup.name if earlier else None)
        db.keep_rubric(assignment, setup)
        if earlier is not None:
            with writing(prior := store.prior_path(assignment)):
                shutil.copytree(store.scorer_path(earlier.id, earlier.learned), prior)
    store.erase_deleted()
    return assignment


def create_quiz(store: Store, setup: Setup) -> int:
    """Start a quiz, whose questions will come with its export, and give its id."""
    setup.check()
    with store.writing() as db:
        db.make_quiz(quiz := store.add_assignment(db, setup))
    store.erase_deleted()
    return quiz


def delete_assignment(store: Store, assignment: int) -> None:
    """Delete its rows. `Store.erase_deleted` removes its files, once no task writes them."""
    with store.writing() as db:
        quiz = next((a.quiz for a in db.assignments() if a.id == assignment), None)
        if quiz is not None:
            db.assignment(quiz).check_unfinished()
            if len(db.questions(quiz)) == 1:
                raise InputError("This is the quiz's only question. Delete the quiz instead.")
        store.delete_assignment(db, assignment)
        if quiz is not None:
            add_up_scales(db, quiz)


def change_setup(
    store: Store,
    assignment: int,
    setup: Setup,
    version: int,
    was: Sequence[str] | None = None,
    answers: Answers | None = None,
) -> None:
    """Save new settings over the version that the page showed.

    Where grades are on a scale that changes, it raises `MappingNeededError` until `answers` say
    what each becomes. `was` has each trait's old name.
    """
    with store.writing() as db:
        old = db.assignment(assignment)
        old.check_unfinished()
        if version != old.setup_version:
            if setup.model_dump() == old.setup.model_dump():
                return
            raise ConflictError("The settings were changed in another tab. Reload to see them.")
        if old.is_quiz:
            setup = old.setup.changed(name=setup.name, **shared_by_questions(setup))
            setup.check()
            db.save_setup(assignment, setup)
            for question in db.questions(assignment):
                _save_setup(db, question, question.setup.changed(**shared_by_questions(setup)))
        elif old.quiz:
            check_question(setup := setup.changed(**shared_by_questions(old.setup)))
            others = (each for each in db.questions(old.quiz) if each.id != assignment)
            if any(name_key(each.setup.name) == name_key(setup.name) for each in others):
                raise InputError("Another question has that name.")
            _save_setup(db, old, setup, was, answers)
            add_up_scales(db, old.quiz)
        else:
            _save_setup(db, old, setup, was, answers)


def _save_setup(
    db: Transaction,
    old: Assignment,
    setup: Setup,
    was: Sequence[str] | None = None,
    answers: Answers | None = None,
) -> None:
    """Save the settings, and have all that was worked out from the old ones done again."""
    if setup.scales != old.setup.scales:
        setup = Rescaling(db, old, setup, was).apply(answers)
    else:
        setup.check()
        db.save_setup(old.id, setup)
    reads_anew = (setup.model, setup.language) != (old.model, old.setup.language)
    asks_anew = setup.question != old.setup.question
    db.note_change(old.id, of_essays=reads_anew or asks_anew or old.without_answer is not None)
    db.keep_rubric(old.id, setup)
    if setup.scales != old.setup.scales or reads_anew or asks_anew:
        db.forget_scores(old.id)
    if reads_anew or asks_anew:
        db.forget_readings(old.id)
    if setup.language != old.setup.language:
        db.screen_again(old.id)
        db.correct_again(old.id)


def add_sample(store: Store) -> int:
    """Start an assignment from the built-in sample, partly graded so that it has scores at once."""
    with SAMPLE_FILE.open(encoding="utf-8", newline="") as source:
        essays = list(csv.DictReader(source))[:_SAMPLE_ESSAYS]
    _plant_faults(essays)
    rows = [
        [f"Student {number}", essay["essay"], essay["overall"] if number <= _SAMPLE_GRADED else ""]
        for number, essay in enumerate(essays, start=1)
    ]
    assignment = create_assignment(store, _SAMPLE_SETUP)
    scratch = store.scratch / f"sample-{assignment}"
    scratch.write_bytes(csv_for_excel(["Name", "Essay", "Grade"], rows).encode())
    upload = receive(store, assignment, "sample.csv", scratch)
    add_upload(store, assignment, upload, read_upload(store, assignment, upload))
    return assignment


def _plant_faults(essays: list[dict[str, str]]) -> None:
    """Cut one ungraded essay short, have one say it all three times, and have one copy another."""
    by_length = sorted(essays[_SAMPLE_GRADED:], key=lambda essay: -len(essay["essay"]))
    original, copier, padded, unfinished = (by_length[place] for place in (0, 20, 40, 60))
    copier["essay"] = (
        f"{copier['essay'].partition('. ')[0]}. {original['essay'].partition('. ')[2]}"
    )
    padded["essay"] = " ".join([padded["essay"]] * 3)
    unfinished["essay"] = " ".join(unfinished["essay"].split()[:4])
