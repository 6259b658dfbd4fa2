"""Reading an upload, for its preview."""

from aes_lightning.io.input_file import InputFile
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.essays import entries_of
from aes_lightning.workbench.intake.reading import read_upload
from aes_lightning.workbench.intake.uploads import find_upload, stage
from aes_lightning.workbench.store import Store


def run(store: Store, task: Task) -> None:
    with store.reading() as db:
        setup = find_assignment(db, task.assignment).setup
        upload = find_upload(db, task.assignment, task.subject)
        present = entries_of(db, task.assignment)
    file = InputFile(upload.name, store.upload_path(task.assignment, upload.id).read_bytes())
    stage(store, task.assignment, upload, *read_upload(file, upload.picks, setup, present))
