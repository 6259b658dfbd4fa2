"""A piece of work, and how far it has come."""

from typing import NamedTuple

# About how long a long task works before it gives way.
STEP_SECONDS = 1


class Task(NamedTuple):
    kind: str
    """The module of `workbench.tasks` whose `run(store, task)` does it."""
    assignment: int
    subject: int = 0
    """The upload or the essay that it is about."""
    stamp: int = 0
    """It differs when the work has to begin again."""


class Progress(NamedTuple):
    """A long task yields these, and may be made to wait at each while another runs."""

    done: int = 0
    total: int = 0
