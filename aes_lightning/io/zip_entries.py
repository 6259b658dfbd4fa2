"""The names and times of a ZIP's files, however the program that packed it wrote them."""

import struct
import unicodedata
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from zipfile import ZipInfo

import chardet

_UTF8_NAME, _UNICODE_FIELD = 0x800, 0x7075
# What Windows packs names in.
_ENCODINGS = ("cp850", "cp852", "cp866", "cp1252", "cp932", "cp949", "big5hkscs", "gb18030")
_ZIPS_ENCODING = "cp437"


def entry_paths(parts: Sequence[ZipInfo]) -> tuple[list[str], str]:
    """Give each file's path, and their encoding if that had to be guessed."""
    names = list(map(_name, parts))
    encoding = ""
    if unread := b"/".join(name for name in names if isinstance(name, bytes)):
        encoding = str(chardet.detect(unread, include_encodings=_ENCODINGS)["encoding"]).lower()
    paths = (name if isinstance(name, str) else name.decode(encoding, "replace") for name in names)
    return list(map(_tidied, paths)), encoding


def entry_time(part: ZipInfo) -> datetime | None:
    """Give a file's time. Programs that keep none write 1980, the earliest there is."""
    with suppress(ValueError):
        return datetime(*part.date_time) if part.date_time[0] > 1980 else None
    return None


def _name(part: ZipInfo) -> str | bytes:
    """Read a name, or give its bytes if nothing tells their encoding."""
    if part.flag_bits & _UTF8_NAME:
        return part.filename
    written = part.orig_filename.encode(_ZIPS_ENCODING)
    # macOS writes UTF-8 without saying so.
    with suppress(UnicodeError):
        return (_unicode_field(part.extra, written) or written).decode()
    return written


def _unicode_field(extra: bytes, name: bytes) -> bytes:
    """Find Info-ZIP's copy of a name in UTF-8. Its checksum fails if the file was renamed since."""
    start, at = struct.pack("<BL", 1, zlib.crc32(name)), 0
    while at + 4 <= len(extra):
        kind, size = struct.unpack_from("<HH", extra, at)
        if kind == _UNICODE_FIELD and extra.startswith(start, at + 4):
            return extra[at + 4 + len(start) : at + 4 + size]
        at += 4 + size
    return b""


def _tidied(path: str) -> str:
    path = unicodedata.normalize("NFC", path.partition("\0")[0])
    return path.replace("\\", "/").removeprefix("./")
