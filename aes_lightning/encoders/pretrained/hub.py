"""A model of the Hugging Face Hub as a folder: from the cache with no request, or fetched once."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rich.console import Console
from rich.progress import DownloadColumn, Progress

from aes_lightning.encoders.pretrained import fetching

log = logging.getLogger(__name__)

# Seconds with no new byte, after which a download is given up.
PATIENCE = 15


class Download(NamedTuple):
    """A model that is not on this computer yet."""

    name: str
    size: int | None
    """Its weights' size in bytes, where that is known."""
    fetched: int = 0

    def __str__(self) -> str:
        return self.name if self.size is None else f"{self.name} ({self.size / 1e6:,.0f} MB)"


def hub_folder(name: str, revision: str | None, size: int | None = None) -> Path:
    """Return the model's folder, fetching it if need be. The folder's name is its commit."""
    if (folder := cached_folder(name, revision)) is None:
        _with_bar(download(Download(name, size), revision))
        if (folder := cached_folder(name, revision)) is None:
            raise OSError("it lacks a tokenizer, or weights in safetensors")
    return folder


def cached_folder(name: str, revision: str | None) -> Path | None:
    # The Hub's other functions call it even when they are told to keep to local files.
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(config := try_to_load_from_cache(name, "config.json", None, revision), str):
        return None
    folder = Path(config).parent
    weights = fetching.shards_in(index) if (index := folder / fetching.INDEX).exists() else []
    has_weights = all((folder / file).exists() for file in weights or [fetching.WEIGHTS])
    has_tokenizer = any((folder / file).exists() for file in fetching.VOCABULARIES)
    return folder if has_weights and has_tokenizer else None


def download(wanted: Download, revision: str | None) -> Generator[Download, None, None]:
    """Fetch a model, and yield how far that is ten times a second. Closing this stops it.

    It is done in a process that can be stopped, since the library retries for minutes.
    """
    from huggingface_hub.constants import HF_HUB_CACHE

    log.info(f"Downloading {wanted} to {HF_HUB_CACHE}. This is needed once.")
    repository = Path(HF_HUB_CACHE, f"models--{wanted.name.replace('/', '--')}")
    # Xet writes a file in bursts, which on a slow line would look like a stall.
    environment = os.environ | {"HF_HUB_CACHE": str(HF_HUB_CACHE), "HF_HUB_DISABLE_XET": "1"}
    with TemporaryDirectory() as scratch:
        notes = Path(scratch)
        # By its path, so that it starts without torch.
        script = [sys.executable, "-P", fetching.__file__]
        command, quiet = [*script, wanted.name, revision or "main", scratch], subprocess.DEVNULL
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=environment
        ) as child:
            try:
                for fetched in _growth(child, repository):
                    with suppress(OSError, ValueError):
                        wanted = wanted._replace(size=int((notes / fetching.SIZE).read_bytes()))
                    yield wanted._replace(fetched=min(fetched, wanted.size or fetched))
            finally:
                child.terminate()
        if child.returncode:
            failure = notes / fetching.FAILURE
            raise OSError(failure.read_text("utf-8") if failure.exists() else "the download failed")


def _growth(child: subprocess.Popen, repository: Path) -> Iterator[int]:
    """Wait while the folder grows, which it also does when another job fetches the same model."""
    start = size = _size_of(repository)
    last_change = time.monotonic()
    while child.poll() is None:
        time.sleep(0.1)
        before, size = size, _size_of(repository)
        if size != before:
            last_change = time.monotonic()
        elif time.monotonic() - last_change > PATIENCE:
            raise TimeoutError(f"the Hub sent nothing for {PATIENCE} seconds")
        yield max(size - start, 0)


def _with_bar(steps: Generator[Download, None, None]) -> None:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    progress = Progress(*columns, console=console, disable=not console.is_terminal)
    with progress, closing(steps):
        bar = progress.add_task("Downloading", total=None)
        for step in steps:
            progress.update(bar, total=step.size, completed=step.fetched)


def _size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # It has just been renamed.
                size += Path(parent, name).lstat().st_size
    return size
