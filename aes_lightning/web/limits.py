"""The size of one request. A file's limits are higher, but a request is held in memory."""

from aes_lightning.io.limits import LimitError

MAX_BODY_MB = 10
MAX_UNPACKED_MB = 50
MAX_ESSAYS = 5_000


def check_essays(count: int, name: str) -> None:
    if count > MAX_ESSAYS:
        raise LimitError(
            f"{name} has {count:,} essays, past the limit of {MAX_ESSAYS:,} in a request. "
            "Divide it, or use the command `score`."
        )
