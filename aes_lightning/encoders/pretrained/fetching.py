"""The download that `hub.py` starts, as `python fetching.py NAME REVISION NOTES`.

It imports nothing of ours, so that it starts quickly.
"""

import json
import os
import signal
import sys
import threading
from functools import partial
from pathlib import Path

WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"
VOCABULARIES = (
    *("tokenizer.json", "vocab.txt", "vocab.json"),
    *("spm.model", "spiece.model", "sentencepiece.bpe.model", "tokenizer.model"),
)
_TOKENIZER_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
)
# The files in NOTES: the weights' size in bytes, and why the download failed.
SIZE, FAILURE = "size", "failure"


def shards_in(index: Path) -> list[str]:
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))


def fetch(name: str, revision: str, notes: Path) -> None:
    """Download a model's files. The weights come last, so that a model with them is complete."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    # Its own 10 MB at a time would look like a stall on a slow line.
    constants.DOWNLOAD_CHUNK_SIZE = 2**16

    def size_of(file: str) -> int:
        return get_hf_file_metadata(hf_hub_url(name, file, revision=revision)).size or 0

    def exists(file: str) -> bool:
        """Tell by the status, since a mirror does not add the Hub's code for a missing file."""
        try:
            size_of(file)
        except HfHubHTTPError as error:
            if error.response.status_code != 404:
                raise
            return False
        return True

    size_of("config.json")  # This is tried only once, so a refusal is known at once.
    commit = Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    download = partial(hf_hub_download, name, revision=commit)
    for file in filter(exists, (*_TOKENIZER_FILES, *VOCABULARIES)):
        download(file)
    weights = shards_in(Path(download(INDEX))) if exists(INDEX) else [WEIGHTS]
    if all(map(exists, weights)):
        (notes / SIZE).write_text(str(sum(map(size_of, weights))))
        for file in weights:
            download(file)


def _end_with_parent() -> None:
    """Wait for the parent's end of the pipe to close, as it does even if the parent is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    # An orderly end, in which the library removes the half of a file.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        fetch(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except Exception as error:
        Path(sys.argv[3], FAILURE).write_text(str(error) or type(error).__name__, "utf-8")
        sys.exit(1)
