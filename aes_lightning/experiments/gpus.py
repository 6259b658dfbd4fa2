"""Sharing one machine's GPUs between the jobs of a sweep."""

import getpass
import logging
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from aes_lightning.files import fingerprint

log = logging.getLogger(__name__)


def visible_gpus() -> list[str]:
    """Each GPU of this process, by the name that CUDA_VISIBLE_DEVICES knows it by."""
    count = torch.cuda.device_count()
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (
        [name.strip() for name in named.split(",")][:count] if named else [*map(str, range(count))]
    )


@contextmanager
def claimed(gpus: Sequence[str], count: int) -> Iterator[list[str]]:
    """Hold `count` of `gpus` that no other job holds, waiting until that many are free.

    Jobs finish out of order, so a job's number cannot say which GPU is free.
    """
    folder = Path(tempfile.gettempdir(), f"aes_lightning-{getpass.getuser()}")
    # Slurm gives each job GPUs of its own, and may call the first of each "0".
    allocation = os.environ.get("SLURM_JOB_ID")
    waited = False
    while True:
        with ExitStack() as held:
            taken: list[str] = []
            for gpu in gpus:
                with suppress(Timeout):
                    held.enter_context(FileLock(folder / fingerprint([allocation, gpu]), timeout=0))
                    taken.append(gpu)
                if len(taken) == count:
                    yield taken
                    return
        # Holding none meanwhile, so that two jobs cannot each wait for the other's.
        if not waited:
            log.info("Waiting for a free GPU.")
            waited = True
        time.sleep(1)
