"""What only our own processes do: progress and warnings on standard error, and a quick start."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from aes_lightning.errors import harmless


class _Formatter(logging.Formatter):
    def __init__(self, prefix: str) -> None:
        super().__init__()
        self.prefix = prefix

    def format(self, record: logging.LogRecord) -> str:
        kind = "Warning: " if record.levelno == logging.WARNING else ""
        return f"{self.prefix}{kind}{harmless(super().format(record))}"


def say(*lines: str, aside: bool = False) -> None:
    """Print lines that may quote a user's file, to standard error if they are an `aside`."""
    print(harmless("\n".join(lines)), file=sys.stderr if aside else sys.stdout, flush=True)


def collect_less() -> None:
    """Importing torch makes many lasting objects, which each full collection would walk."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def show_log(prefix: str = "") -> None:
    """Send our log to standard error.

    Only our own processes call this. A program that imports the package keeps its own logging.
    """
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(prefix))
    log = logging.getLogger("aes_lightning")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


@contextmanager
def quiet_log() -> Iterator[None]:
    """Log only errors in the block, so that work which is done twice gives its messages once."""
    log = logging.getLogger("aes_lightning")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
