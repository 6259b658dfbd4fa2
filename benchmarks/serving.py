"""The grader under load: whether many clients get the scores that one does, and how soon.

    python benchmarks/serving.py SCORER FILE [--text COL] [--prompt COL] [--seconds 60]

It starts a grader of its own. Each client sends one of the file's first essays at a time, and the
next as soon as it has the answer. The status is not zero after any error or differing score.
"""

import argparse
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import httpx
import numpy as np

from aes_lightning.cli.options import read_files
from aes_lightning.intake.columns import Columns
from aes_lightning.text.words import count_words

ESSAYS = 200


def ask(client: httpx.Client, essay: dict[str, Any]) -> Any:
    """Give the grader's answer, or None after an error."""
    try:
        return client.post("score", json={"essays": [essay]}).raise_for_status().json()
    except httpx.HTTPError as error:
        print(error, file=sys.stderr)
        return None


def load(address: str, essays: list[dict[str, Any]], clients: int, seconds: float) -> bool:
    """Print the figures, and give whether all went well."""
    senders = [httpx.Client(base_url=address, timeout=120, trust_env=False) for _ in range(clients)]
    alone = [ask(senders[0], essay) for essay in essays]
    if None in alone:
        return False

    def keep_asking(number: int) -> list[tuple[float, bool, bool]]:
        """Give each request's wait, whether it failed, and whether its scores differed."""
        turns = cycle(zip(essays, alone, strict=True))
        outcomes = []
        for essay, expected in islice(turns, number * len(essays) // clients, None):
            if (sent := time.perf_counter()) > started + seconds:
                break
            answer = ask(senders[number], essay)
            wait = time.perf_counter() - sent
            outcomes.append((wait, answer is None, answer not in (None, expected)))
        return outcomes

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        waits, failed, differed = np.concatenate(list(pool.map(keep_asking, range(clients)))).T
    taken = time.perf_counter() - started
    words = fmean(count_words(essay["text"]) for essay in essays)
    median, slow = 1000 * np.percentile(waits, [50, 95])
    print(
        f"{clients} clients, {taken:.0f} s, {len(waits):,} essays of {words:.0f} words on average"
    )
    print(f"Errors: {failed.sum():.0f}. Scores unlike one client's: {differed.sum():.0f}.")
    print(f"{len(waits) / taken:.1f} essays a second")
    print(f"Wait: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
    return not (failed.any() or differed.any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer")
    parser.add_argument("file", type=Path)
    parser.add_argument("--text")
    parser.add_argument("--prompt")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()

    read = read_files([given.file], Columns(text=given.text, prompt=given.prompt))
    essays = [{"id": e.id, "text": e.text, "prompt": e.prompt} for e in read[:ESSAYS]]
    command = [sys.executable, "-m", "aes_lightning", "serve", given.scorer, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = re.search(r"http://\S+", server.stdout.readline())
            went_well = address and load(address[0], essays, given.clients, given.seconds)
        finally:
            server.terminate()
    sys.exit(0 if went_well else 1)


if __name__ == "__main__":
    main()
