"""What all the pages of an assignment show: its steps, its scorer, and the work going on."""

from typing import Any

from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench.assignments import counts_of, find_assignment
from aes_lightning.workbench.essays import find_essay
from aes_lightning.workbench.standing import scorer_notes, standing_of
from aes_lightning.workbench.store import Db


def frame_of(visit: Visit, db: Db, number: int, after: int | None = None) -> dict[str, Any]:
    """`after` is the essay that was saved last, which the page confirms from the store."""
    assignment, counts = find_assignment(db, number), counts_of(db, number)
    return {
        "assignment": assignment,
        "setup": assignment.setup,
        "here": f"{visit.root}/a/{number}",
        "counts": counts,
        "standing": standing_of(assignment, counts),
        "scorer_notes": scorer_notes(assignment),
        "activities": visit.crew.activities(number),
        "saved": after and find_essay(db, number, after),
    }
