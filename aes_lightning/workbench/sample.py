"""The built-in sample as an assignment, partly graded so that there are scores at once."""

import csv

from aes_lightning.intake.corpora.sample import SAMPLE_FILE, SCALES
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.writing import csv_for_excel
from aes_lightning.workbench.assignments import create_assignment
from aes_lightning.workbench.intake.reading import Picks, read_upload
from aes_lightning.workbench.intake.uploads import add_upload, find_upload, receive, stage
from aes_lightning.workbench.setup import Criterion, Setup
from aes_lightning.workbench.store import Store

_ESSAYS, _GRADED = 120, 40
_SETUP = Setup(
    name="Sample: the empty lot",
    task="What should our town build on the empty lot? Give your reasons.\n\nThese essays are "
    f"model-written, and the {_GRADED} grades that come with them are model-labelled. "
    "Three essays were changed, to show what a review finds.",
    criteria=[Criterion(name="Grade", low=SCALES["overall"].low, high=SCALES["overall"].high)],
    model="ridge",
)


def add_sample(store: Store) -> int:
    with SAMPLE_FILE.open(encoding="utf-8", newline="") as source:
        essays = list(csv.DictReader(source))[:_ESSAYS]
    _plant_faults(essays)
    rows = [
        [f"Student {number}", essay["essay"], essay["overall"] if number <= _GRADED else ""]
        for number, essay in enumerate(essays, start=1)
    ]
    file = InputFile("sample.csv", csv_for_excel(["Name", "Essay", "Grade"], rows).encode())
    assignment = create_assignment(store, _SETUP)
    (scratch := store.scratch / f"sample-{assignment}").write_bytes(file.content)
    number = receive(store, assignment, file.name, scratch)
    with store.reading() as db:
        upload = find_upload(db, assignment, number)
    stage(store, assignment, upload, *read_upload(file, Picks(), _SETUP, {}))
    add_upload(store, assignment, upload.id, upload.version)
    return assignment


def _plant_faults(essays: list[dict[str, str]]) -> None:
    """Of the ungraded essays, one is cut short, one says it all three times, and one copies."""
    by_length = sorted(essays[_GRADED:], key=lambda own: -len(own["essay"]))
    original, copier, padded, unfinished = (by_length[place] for place in (0, 20, 40, 60))
    copier["essay"] = (
        f"{copier['essay'].partition('. ')[0]}. {original['essay'].partition('. ')[2]}"
    )
    padded["essay"] = " ".join([padded["essay"]] * 3)
    unfinished["essay"] = " ".join(unfinished["essay"].split()[:4])
