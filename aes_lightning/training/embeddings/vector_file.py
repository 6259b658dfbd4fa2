"""Some words' rows from a file of GloVe or word2vec vectors, in one pass and in little memory."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Callable, Container, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aes_lightning.errors import InputError
from aes_lightning.io.rows import is_number
from aes_lightning.text.phrases import counted, quoted

log = logging.getLogger(__name__)

Vector = NDArray[np.float32]
_Rows = Iterator[tuple[str, Vector]]

_BLOCK = 1 << 20
_HEADER = re.compile(r"\s*([0-9]{1,18})[ \t]+([0-9]{1,18})\s*")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_FORMATS = "GloVe or word2vec text, or word2vec binary, each plain or gzipped"


def read_vectors(path: Path, words: Container[str], size: int) -> dict[str, Vector]:
    """Read lower-case words' vectors. One that is there only with capitals takes the first."""
    exact: dict[str, Vector] = {}
    capitalised: dict[str, Vector] = {}
    try:
        with path.open("rb") as plain:
            file = gzip.GzipFile(fileobj=plain) if plain.peek(2)[:2] == b"\x1f\x8b" else plain
            for word, vector in _rows(file, path, size, lambda word: word.lower() in words):
                (exact if word in words else capitalised).setdefault(word.lower(), vector)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is damaged or cut short ({error}).") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return capitalised | exact


def _rows(file: Any, path: Path, size: int, is_wanted: Callable[[str], bool]) -> _Rows:
    start = file.read(4096)
    file.seek(0)
    first, _, rest = start.partition(b"\n")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _text_rows(io.TextIOWrapper(file, "utf-16", "replace"), path, size, is_wanted)
    # From the right, since a word may have spaces in it.
    first_values = b"".join(rest.partition(b"\n")[0].split()[1:][-size:])
    if _HEADER.fullmatch(first.decode("latin-1")) and (
        _CONTROL.search(rest) or not first_values.isascii()
    ):
        return _binary_rows(file, path, size, is_wanted)
    if start.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a ZIP archive. Unpack it, and name one file of vectors.")
    if _CONTROL.search(start):
        raise InputError(f"{path} is not a file of word vectors: {_FORMATS}.")
    return _text_rows(io.TextIOWrapper(file, "utf-8-sig", "replace"), path, size, is_wanted)


def _text_rows(
    file: io.TextIOWrapper, path: Path, size: int, is_wanted: Callable[[str], bool]
) -> _Rows:
    """Check every line's width, and the values of those that are wanted."""
    declared, count = None, 0
    for number, line in enumerate(iter(partial(file.readline, _BLOCK), ""), start=1):
        if not (line := line.rstrip(" \t\n\x1a")):
            continue
        place = f"{path}, line {number}"
        if not count and declared is None and (header := _HEADER.fullmatch(line)):
            declared = _declared_count(header, place, size)
            continue
        count += 1
        # Splitting every line would take most of the time.
        word = line.partition(" ")[0]
        if count > 1 and word and line.count(" ") == size and not is_wanted(word):
            continue
        word, values = _split(line, place, size)
        if is_wanted(word):
            yield word, _parsed(values, place)
        elif word.rpartition(" ")[2].isdigit() and is_wanted(word.rpartition(" ")[0]):
            log.warning(
                f"{place} is read as the word {quoted(word)}, and may have a value too many."
            )
    if not count:
        raise InputError(f"{path} has no vectors.")
    if declared not in (None, count):
        log.warning(f"{path} has {counted(count, 'vector')}, and its header says {declared:,}.")


def _split(line: str, place: str, size: int) -> tuple[str, list[str]]:
    """Split a line from the right, since a word may have spaces or commas in it."""
    fields = list(filter(None, line.replace("\t", " ").split(" ")))
    if len(fields) > 1 and "," in fields[-1]:
        fields[-1:] = fields[-1].rstrip(",").split(",")
    if len(fields) == size and line[0] == " " and is_number(fields[0]):
        fields.insert(0, "")  # The word is itself a space.
    word, values = fields[:-size], fields[-size:]
    # "route 66" is a word, and "route 0.66" a line with a value too many.
    is_wide = len(word) > 1 and is_number(word[-1]) and not word[-1].isdigit()
    if not word or is_wide or not is_number(values[0]):
        if (width := sum(map(is_number, fields[1:]))) != size:
            raise _wrong_width(place, f"has {counted(width, 'number')} after its word", size)
        _parsed(values, place)
    return " ".join(word), values


def _parsed(values: list[str], place: str) -> Vector:
    try:
        with np.errstate(over="ignore"):
            return _finite(np.array(values, dtype=np.float32), place)
    except InputError:
        raise
    except ValueError:
        odd = next((v for v in values if "," in v or not is_number(v)), " ".join(values))
        raise InputError(f"{place}: {quoted(odd)} is not a number such as -0.25.") from None


def _binary_rows(file: Any, path: Path, size: int, is_wanted: Callable[[str], bool]) -> _Rows:
    """Read the words after the header, each with a space and its little-endian 32-bit floats."""
    header = _HEADER.fullmatch(file.readline().decode("latin-1"))
    assert header is not None
    declared = _declared_count(header, f"{path}, line 1", size)
    block, at = b"", 0
    for number in range(1, declared + 1):
        place = f"{path}, vector {number:,} of {declared:,}"
        if len(block) - at < 4 * size + 4096:
            block, at = block[at:] + file.read(_BLOCK + 4 * size), 0
        space = block.find(b" ", at)
        if space < 0 or space + 1 + 4 * size > len(block):
            raise InputError(f"{place}: the file is damaged or cut short here.")
        word = block[at:space].decode(errors="replace").lstrip("\n")
        at = space + 1 + 4 * size
        if is_wanted(word):
            yield word, _finite(np.frombuffer(block[space + 1 : at], "<f4"), place)
    if block[at:].strip():
        raise InputError(f"{path} goes on after the {declared:,} vectors that its header counts.")


def _declared_count(header: re.Match[str], place: str, size: int) -> int:
    if int(header[2]) != size:
        raise _wrong_width(place, f"says that the vectors are {header[2]} wide", size)
    return int(header[1])


def _wrong_width(place: str, finding: str, size: int) -> InputError:
    return InputError(f"{place} {finding}, and embedding.size is {size}.")


def _finite(vector: Vector, place: str) -> Vector:
    if not np.isfinite(vector).all():
        raise InputError(f"{place} has a value that is not finite.")
    return vector
