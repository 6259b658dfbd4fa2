"""The size of one request. A file's limits are higher, but a request is held in memory."""

from aes_lightning.io.limits import LimitError

MAX_BODY_MB = 10
MAX_UNPACKED_MB = 50
MAX_ESSAYS = 5_000
MAX_EXPLAINED = 200
# How long a body may pause, and how long a server that is stopping waits for its requests.
STALL_SECONDS = 20
STOPPING_SECONDS = 3


def check_essays(count: int, name: str, *, explained: bool = False) -> None:
    if explained and count > MAX_EXPLAINED:
        raise LimitError(
            f"{name} has {count:,} essays, past the limit of {MAX_EXPLAINED} that a request may "
            "have explained. Divide it, or use the command `explain`."
        )
    if count > MAX_ESSAYS:
        raise LimitError(
            f"{name} has {count:,} essays, past the limit of {MAX_ESSAYS:,} in a request. "
            "Divide it, or use the command `score`."
        )
