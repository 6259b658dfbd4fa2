"""Damaged files for each reader, which must read them or refuse them with a message, and quickly.

python benchmarks/fuzz.py tables|documents|vectors|scorers [--seconds 600] [--first 0] [--cases N]

A case follows from its number alone, so `--first N --cases 1` repeats it, with its traceback.
It needs Linux or macOS, for the timer.
"""

import argparse
import gzip
import hashlib
import json
import logging
import math
import os
import signal
import struct
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fuzz_mutations import in_bytes, mutated, zipped

import aes_lightning
from aes_lightning.errors import InputError, Notes
from aes_lightning.files import fingerprint
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.intake.reader import read_essays
from aes_lightning.intake.sources import TableSource
from aes_lightning.io.documents import DOCUMENT_SUFFIXES
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.tables import TABLE_SUFFIXES
from aes_lightning.text.prose import find_prose

PACKAGE = Path(aes_lightning.__file__).parent
TESTS = Path(__file__).parents[1] / "tests"
INPUTS = TESTS / "inputs"
# Of CPU time. A sound file takes milliseconds, and the first of its kind may import a library.
CASE_SECONDS = 20

Files = dict[str, bytes]
Reading = Callable[[], None]


class TooSlow(BaseException):
    """Not an `Exception`, which a reader may take for damage."""


class Outcome(NamedTuple):
    case: int
    kind: str
    """`read`, `refused`, or the fault and its place."""
    seconds: float
    trace: str = ""


@cache
def _files(folder: Path, suffixes: tuple[str, ...] | None = None) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    wanted = (path for path in paths if suffixes is None or path.suffix in suffixes)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in wanted}


def _damaged(seeds: Files, random: Random) -> InputFile:
    """Damage one file. Each format is as likely as the next, however many seeds it has."""
    suffix = random.choice(sorted({Path(name).suffix for name in seeds}))
    name = random.choice([name for name in seeds if name.endswith(suffix)])
    content = seeds[name]
    for _ in range(random.choice([1, 1, 2, 3, 6])):
        content = mutated(name, content, random)
    is_misnamed = random.random() < 0.03
    return InputFile(Path(random.choice(list(seeds)) if is_misnamed else name).name, content)


def table_case(random: Random, scratch: Path) -> Reading:
    unicode_text = {"unicode.txt": (INPUTS / "excel-unicode.txt").read_bytes()}
    file = _damaged(_files(INPUTS, TABLE_SUFFIXES) | unicode_text, random)
    (path := scratch / file.name).write_bytes(file.content)
    keys = random.choice(
        [{"path": path}] * 3
        + [{"path": path, "text": "essay", "score": "score"}]
        + [{"path": INPUTS / "exports/canvas-submissions/onepupil_7001_text.html", "grades": path}]
    )

    def read() -> None:
        TableSource.model_validate({"name": "table", **keys}).read_rows()

    return read


@cache
def _documents() -> Files:
    downloads = ("blackboard", "canvas-submissions", "moodle-submissions")
    archives = {f"{name}.zip": zipped(_files(INPUTS / "exports" / name)) for name in downloads}
    table = {"clean.csv": (INPUTS / "clean.csv").read_bytes()}
    archives |= {"nested.zip": zipped(table | {"inner.zip": archives["blackboard.zip"]})}
    return (
        _files(INPUTS / "exports", DOCUMENT_SUFFIXES)
        | _files(INPUTS / "office", DOCUMENT_SUFFIXES)
        | _files(INPUTS / "documents", DOCUMENT_SUFFIXES)
        | archives
    )


def document_case(random: Random, scratch: Path) -> Reading:
    file = _damaged(_documents(), random)

    def read() -> None:
        for essay in read_essays([file], Columns(), Notes()):
            find_prose(essay.text)
            # What cannot be encoded would fail when the scores are written.
            "".join([essay.id, essay.name, essay.text, *essay.notes]).encode()

    return read


def vector_case(random: Random, scratch: Path) -> Reading:
    from aes_lightning.training.embeddings.vector_file import read_vectors

    words = ["the", "Cat", "route 66", "é", "sat", "."]
    rows = [(word.encode(), [random.uniform(-1, 1) for _ in range(3)]) for word in words]
    text = b"".join(word + b" %.4f %.4f %.4f\n" % (x, y, z) for word, (x, y, z) in rows)
    packed = (w.replace(b" ", b"_") + b" " + struct.pack("<3f", *row) + b"\n" for w, row in rows)
    seeds = {"glove.txt": text, "header.txt": b"6 3\n" + text, "w.bin": b"6 3\n" + b"".join(packed)}
    content = _damaged(seeds, random).content
    if random.random() < 0.3:
        content = gzip.compress(content, 1, mtime=0)
        content = in_bytes(content, random) if random.random() < 0.5 else content
    (path := scratch / "vectors").write_bytes(content)

    def read() -> None:
        for vector in read_vectors(path, {word.lower() for word in words}, 3).values():
            assert len(vector) == 3
            assert all(map(math.isfinite, vector))

    return read


@cache
def _scorers() -> list[Files]:
    """Give the files of the stored scorers of each format, and of a newly fitted one."""
    essays = TableSource(name="table", path=SAMPLE_FILE, score=["overall"]).read().essays[:30]
    scorer = aes_lightning.fit([e.text for e in essays], [e.scores[0] for e in essays])
    with TemporaryDirectory() as folder:
        scorer.save(folder)
        newest = _files(Path(folder))
    return [*map(_files, sorted(TESTS.glob("stored/format-*/*/scorer"))), *[newest] * 5]


def _with_checksums(files: Files) -> Files:
    """Make the checksums fit the damage, so that the loader behind them is reached."""
    files, members = dict(files), list[str]()
    # Members come before the description that lists them.
    for name in sorted(name for name in files if name.endswith(".json")):
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            content = json.loads(files[name])
            content.pop("checksum", None)
            if "members" in content and members:
                content["members"] = members
            weights = files.get(name.replace("scorer.json", "weights.safetensors"), b"")
            members = [*members, fingerprint([content, hashlib.sha256(weights).hexdigest()])]
            files[name] = json.dumps({"checksum": members[-1]} | content).encode()
    return files


def scorer_case(random: Random, scratch: Path) -> Reading:
    files = dict(random.choice(_scorers()))
    for name in random.choices(list(files), k=random.choice([1, 1, 1, 2])):
        files[name] = mutated(name, files[name], random)
    for name, content in (_with_checksums(files) if random.random() < 0.9 else files).items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_bytes(content)

    def read() -> None:
        scorer = aes_lightning.load(scratch)
        prompt = scorer.prompts[0] if scorer.needs_prompt else None
        essays = ["Our town should build a park, because children need a place to play.", ""]
        result, _ = scorer.score(essays, prompt)
        assert result.score is not None
        assert scorer.traits_of(prompt)[0].scale.holds([result.score]).all()
        # Earlier formats have no pass rule, which is no refusal of the scorer.
        with suppress(InputError):
            scorer.score(essays, prompt, pass_mark=scorer.traits_of(prompt)[0].scale.high)
        with suppress(InputError):
            scorer.explain(essays, prompt)

    return read


READERS = {
    "tables": table_case,
    "documents": document_case,
    "vectors": vector_case,
    "scorers": scorer_case,
}


@contextmanager
def _time_limit() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TooSlow

    earlier = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)


def run_case(reader: str, case: int) -> Outcome:
    with TemporaryDirectory() as scratch:
        read = READERS[reader](Random(f"{reader} {case}"), Path(scratch))
        start, kind, trace = time.process_time(), "read", ""
        try:
            with _time_limit():
                read()
        except InputError:
            kind = "refused"
        except (Exception, TooSlow) as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if PACKAGE in Path(frame.filename).parents]
            last = (ours or frames)[-1]
            kind = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
            trace = traceback.format_exc()
        return Outcome(case, kind, time.process_time() - start, trace)


def report(reader: str, outcomes: Iterable[Outcome]) -> bool:
    """Print each kind of fault once, as it is found, and give whether there was any."""
    kinds, slowest, start = Counter[str](), Outcome(0, "", 0), time.monotonic()
    for outcome in outcomes:
        if outcome.trace and outcome.kind not in kinds:
            print(f"Case {outcome.case}: {outcome.kind}\n{outcome.trace}", flush=True)
        kinds[outcome.kind] += 1
        slowest = max(slowest, outcome, key=lambda each: each.seconds)
    print(
        f"{reader}: {kinds.total():,} cases in {time.monotonic() - start:.0f} s, with "
        f"{time.process_time():.0f} s of CPU; the slowest is {slowest.case}, at "
        f"{slowest.seconds:.1f} s. {dict(kinds.most_common())}"
    )
    return bool(kinds.keys() - {"read", "refused"})


def main() -> None:
    import resource  # Windows has none, and the tests import this file.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--cases", type=int, default=sys.maxsize)
    options = parser.parse_args()
    # A damaged scorer may name any model, and a damaged size may ask for any memory.
    os.environ |= {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    logging.disable()
    end, last = time.monotonic() + options.seconds, options.first + options.cases
    cases = takewhile(lambda case: case < last and time.monotonic() < end, count(options.first))
    sys.exit(report(options.reader, (run_case(options.reader, case) for case in cases)))


if __name__ == "__main__":
    main()
