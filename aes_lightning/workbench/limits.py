"""The size of one assignment, whose essays are all in memory while the scorer learns."""

from aes_lightning.io.limits import LimitError

MAX_ESSAYS = 10_000
MAX_CHARACTERS = 30_000_000
MAX_TRAITS = 12
MAX_NAME = 200
MAX_TASK = 50_000
MAX_COMMENT = 5_000


def check_size(essays: int, characters: int) -> None:
    for count, most, things in (
        (essays, MAX_ESSAYS, "essays"),
        (characters, MAX_CHARACTERS, "characters"),
    ):
        if count > most:
            raise LimitError(
                f"That makes {count:,} {things}, past the limit of {most:,} in an assignment. "
                "Divide them among several."
            )
