"""Word vectors by name, through gensim's downloader."""

import logging
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from filelock import FileLock
from gensim import downloader

from aes_lightning.encoders.pretrained.hub import PATIENCE
from aes_lightning.errors import InputError

log = logging.getLogger(__name__)


def downloaded(name: str) -> Path:
    """Fetch the file alone: gensim's own loading would run downloaded code, and hold every row."""
    folder = Path(downloader.BASE_DIR)
    # gensim would go online for its list even when it has the file.
    if (path := folder / name / f"{name}.gz").is_file():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    # The lock is for a sweep's jobs, and gensim prints its progress among the results.
    with FileLock(folder / f"{name}.lock"), redirect_stdout(sys.stderr), _timing_out():
        try:
            if name in (offered := downloader.info()["models"]):
                log.info(f"Downloading {name} to {folder}.")
                return Path(downloader.load(name, return_path=True))
        except Exception as error:  # It raises a bare Exception for a wrong checksum.
            raise InputError(
                f"Cannot download {name} ({error}). With a copy of the vectors, use "
                "embedding=file embedding.path=FILE."
            ) from error
    names = ", ".join(sorted(model for model in offered if not model.startswith("_")))
    raise InputError(f"gensim's downloader has no vectors {name!r}. It has: {names}.")


@contextmanager
def _timing_out() -> Iterator[None]:
    """Set a time-out for gensim's requests, which have none of their own."""
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE)
    try:
        yield
    finally:
        socket.setdefaulttimeout(before)
