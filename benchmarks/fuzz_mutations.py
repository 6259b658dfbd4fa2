"""Damage to a file's bytes, and to its structure: cells, markup, JSON, tensors and archives."""

import copy
import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePath
from random import Random
from typing import Any

from lxml import etree

NUMBERS = ["0", "-1", "1", "2", "99", "3.5", "1e99", "1e999", "nan", "inf", "65536", "9" * 30]
CELLS = [
    *NUMBERS,
    *("", " ", "²", "٣", "½", "9" * 5000, "1,000", "4/5", "0/0", "1/" + "9" * 400, "80%", "B+"),
    *("3 - Good", "=A1", "#REF!", "Total", "Points Possible", "id", "essay", "score", "sep=;"),
    *('"', "a\nb", "\t", "\ufeff", "\ud800", "\u0301" * 2000, "<p><br></p>", "<b " * 2000),
    *("&#x110000;", "&#" + "9" * 5000 + ";", "_xD800_", "(" * 3000, "word " * 300, "../up"),
]
SNIPPETS = [
    *(b"\0", b"\xff\xfe", b"\xef\xbb\xbf", b"\xed\xa0\x80", b"\r", b"\n", b"\t", b" ", b",", b";"),
    *(b'"', b"{", b"}", b"[", b"]", b"<", b"<![", b"<!--", b"<div>", b"&#", b"\\", b"\\u-1"),
    *(b"\\bin99 ", b"\\ansicpg1 ", b"\\'", b"\\ud800", b"PK\x03\x04", b"%PDF-", b"\xff" * 4),
]
VALUES: list[Any] = [
    *(None, True, 0, -1, 1, 2, 0.5, 1e-300, 1e300, 10**30, 5000),
    *("", "x", [], [[]], {}, [0]),
]
_PDF_STREAM = re.compile(rb"(?<=stream\n).*?(?=\s*endstream)", re.DOTALL)

Mutation = Callable[[bytes, Random], bytes]


def mutated(name: str, content: bytes, random: Random) -> bytes:
    """Damage a file, mostly within its format's structure, so as to pass the first check."""
    mutation = _STRUCTURED.get(PurePath(name).suffix)
    if mutation and random.random() < 0.75:
        # What was damaged a moment ago may have no structure left.
        with suppress(Exception):
            return mutation(content, random)
    return in_bytes(content, random)


def in_bytes(content: bytes, random: Random) -> bytes:
    start = random.randint(0, len(content))
    end = start + random.choice([0, 1, 1, 2, 4, 8, 50, 1000])
    numbers = list(re.finditer(rb"\d+(\.\d+)?", content[:100_000]))
    if numbers and random.random() < 0.25:
        (start, end), new = random.choice(numbers).span(), random.choice(NUMBERS).encode()
    elif random.random() < 0.05:
        return content[:start]
    elif random.random() < 0.03:
        return content.decode("latin-1").encode(random.choice(["utf-16", "utf-16-le", "utf-32"]))
    else:
        old, times = content[start:end], random.choice([1, 1, 1, 2, 30, 3000])
        new = random.choice(
            [
                b"",
                bytes(len(old)),
                random.randbytes(len(old)),
                old[:50] * (times + 1),
                random.choice(SNIPPETS) * times,
                random.choice(CELLS).encode(errors="surrogatepass"),
            ]
        )
    return content[:start] + new + content[end:]


def in_list(items: list[Any], random: Random) -> None:
    """Lose, repeat or move an item."""
    item = items.pop(random.randrange(len(items)))
    for _ in range(random.choice([0, 1, 2, 40])):
        items.insert(random.randint(0, len(items)), copy.deepcopy(item))


def in_cells(content: bytes, random: Random) -> bytes:
    rows = list(csv.reader(io.StringIO(content.decode(), newline="")))
    row = random.choice([rows[0], *random.choices(rows, k=3)])
    column, kind = random.randrange(len(row)), random.random()
    if kind < 0.25:
        in_list(random.choice([rows, row]), random)
    else:
        cells = random.choices(CELLS, k=3)
        for target in rows[1:] if kind < 0.5 else [row]:
            target[column : column + 1] = [random.choice(cells)]
    csv.writer(text := io.StringIO(), delimiter=random.choice(",,,;\t")).writerows(rows)
    return text.getvalue().encode(errors="surrogatepass")


def in_value(root: Any, random: Random) -> None:
    """Damage a JSON value. Each level is as likely as the next, however many items it has."""
    parent = root
    while True:
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and random.random() < 0.85):
            break
        parent = parent[key]
    if (kind := random.random()) < 0.15:
        del parent[key]
    elif kind < 0.4 and isinstance(parent, list):
        in_list(parent, random)
    elif kind < 0.7 and isinstance(parent[key], int | float):
        parent[key] = random.choice([-parent[key], parent[key] + 1, parent[key] * 100, 0])
    else:
        parent[key] = copy.deepcopy(random.choice([*VALUES, float("nan"), random.choice(CELLS)]))


def _in_json_lines(content: bytes, random: Random) -> bytes:
    objects = list(map(json.loads, content.splitlines()))
    in_value(objects, random)
    return "\n".join(map(json.dumps, objects)).encode()


def _in_markup(content: bytes, random: Random) -> bytes:
    root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    element, other = random.choices(list(root.iter("{*}*"))[1:], k=2)
    if (kind := random.random()) < 0.35 and element.keys():
        element.set(random.choice(element.keys()), random.choice(CELLS))
    elif kind < 0.6:
        element.text = random.choice(CELLS)
    elif kind < 0.75:
        element.getparent().remove(element)
    elif kind < 0.85:
        element.tag = other.tag
    else:
        other.extend([copy.deepcopy(element) for _ in range(random.choice([1, 1, 10]))])
    return etree.tostring(root)


def _in_archive(content: bytes, random: Random) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    bodies = [name for name in files if re.search(r"(document|content|sheet1|Strings)\.xml$", name)]
    name = random.choice(bodies if bodies and random.random() < 0.7 else list(files))
    if (kind := random.random()) < 0.05:
        del files[name]
    elif kind < (0.1 if bodies else 0.4):
        files[in_bytes(name.encode(), random).decode(errors="replace")[:2000]] = files[name]
    else:
        files[name] = mutated(name, files[name], random)
    return zipped(files)


def zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        for name, member in files.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, 1)
    return content.getvalue()


def _in_drawing(content: bytes, random: Random) -> bytes:
    """Damage one of a PDF's packed streams. Its reader copes with the wrong length."""
    stream, drawing = random.choice(list(_unpacked_streams(content)))
    packed = zlib.compress(in_bytes(drawing, random), 1)
    return content[: stream.start()] + packed + content[stream.end() :]


def _unpacked_streams(content: bytes) -> Iterator[tuple[re.Match[bytes], bytes]]:
    for stream in _PDF_STREAM.finditer(content):
        with suppress(zlib.error):
            yield stream, zlib.decompress(stream[0])


def _in_tensors(content: bytes, random: Random) -> bytes:
    import numpy as np
    import safetensors.numpy

    tensors = safetensors.numpy.load(content)
    name = random.choice(sorted(tensors))
    array = tensors.pop(name)
    changes: list[Callable[[], Any]] = [
        lambda: array[: random.randrange(len(array))],
        lambda: array[None],
        lambda: array[::-1],
        lambda: array.astype(random.choice(["bool", "int8", "int64", "float16", "float64"])),
        lambda: np.full_like(array, random.choice([0, -1, 2**31 - 1, float("nan"), float("inf")])),
    ]
    if random.random() < 0.9:
        with np.errstate(all="ignore"):
            tensors[name] = np.array(random.choice(changes)(), order="C")
    return safetensors.numpy.save(tensors)


def _in_json(content: bytes, random: Random) -> bytes:
    in_value(value := json.loads(content), random)
    return json.dumps(value).encode()


def _in_lines(content: bytes, random: Random) -> bytes:
    lines = content.splitlines()
    if random.random() < 0.3:
        in_list(lines, random)
    else:
        fields = lines[number := random.randrange(len(lines))].split(b" ")
        fields[random.randrange(len(fields))] = random.choice(CELLS).encode(errors="surrogatepass")
        lines[number] = b" ".join(fields)
    return b"\n".join(lines)


_STRUCTURED: dict[str, Mutation] = {
    **dict.fromkeys((".zip", ".xlsx", ".ods", ".docx", ".odt"), _in_archive),
    **dict.fromkeys((".xml", ".rels"), _in_markup),
    ".csv": in_cells,
    ".txt": _in_lines,
    ".jsonl": _in_json_lines,
    ".json": _in_json,
    ".pdf": _in_drawing,
    ".safetensors": _in_tensors,
}
