"""Files as the readers take them: from a disk, an upload, a folder, or a ZIP within a ZIP.

Nothing is unpacked onto a disk.
"""

import codecs
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple, NoReturn

import chardet

from aes_lightning.errors import InputError, Notes
from aes_lightning.files import name_as_text
from aes_lightning.io import limits
from aes_lightning.io.limits import LimitError
from aes_lightning.io.zip_entries import entry_paths, entry_time
from aes_lightning.text.phrases import natural_order

# What Word, macOS and Windows leave in a folder.
_LITTER = re.compile(r"\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$|Icon\r$", re.IGNORECASE)
_OUTSIDE = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_ENCRYPTED = 0x1
# What spreadsheets and editors save. With rarer ones, an accented name can pass for one of those.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp125{number}" for number in range(9)),
    *("cp874", "cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004", "koi8-r", "koi8-u"),
    *("iso8859-2", "iso8859-5", "iso8859-7"),
)
# Pasted text has a few control characters, for which chardet would call a short file binary.
_CONTROLS_AS_SPACES = bytes.maketrans(bytes([*range(1, 9), 11, 12, *range(14, 32)]), b" " * 28)
# However small a ZIP is, its documents may unpack to this much.
_LEAST_ALLOWED_MB = 100


class InputFile(NamedTuple):
    name: str
    """What messages call it. Its extension tells its format."""
    content: bytes

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()


def load_file(source: Path | InputFile) -> InputFile:
    if isinstance(source, InputFile):
        return source
    try:
        limits.check_file_size(source.stat().st_size, str(source))
        return InputFile(str(source), source.read_bytes())
    except FileNotFoundError:
        raise InputError(f"There is no file {source}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error


@contextmanager
def refusing_damage(file: InputFile) -> Iterator[None]:
    """Turn any error in the block into a message: parsers have no one error for damage."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        kind = file.suffix.removeprefix(".").upper()
        cause = str(error)[:200].rstrip(".")
        raise InputError(
            f"Cannot read {file.name}: it is damaged, has a password, or is not {kind} ({cause})."
        ) from error


def encoding_of(content: bytes) -> str:
    """Give Python's name for the encoding of a text file, or "" if it is no text."""
    evened = content.translate(_CONTROLS_AS_SPACES)
    found = chardet.detect(evened, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    name = codecs.lookup(found["encoding"]).name if found["encoding"] else ""
    # So that a file with no accent so far can be filled in with one.
    return "utf-8" if name == "ascii" else name


def read_text(source: Path | InputFile, notes: Notes | None = None, legacy: str = "") -> str:
    """Decode a text file. If the encoding is a guess, say so in `notes`.

    `legacy` names the encoding of a known file, which has it unless it was saved again as Unicode.
    """
    name, content = load_file(source)
    encoding = encoding_of(content)
    if legacy and not encoding.startswith("utf"):
        encoding = legacy
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {name}: it is not plain text, or is damaged. Save it as UTF-8 text."
        ) from error
    if text.startswith(("%PDF-", "{\\rtf", "PK\x03\x04")):
        raise InputError(f"Cannot read {name}: it is not plain text, whatever its name says.")
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise InputError(f"{name}, line {line} has a NUL character. Save the file as UTF-8 text.")
    if notes is not None and not encoding.startswith("utf"):
        guess = encoding.replace("cp125", "windows-125")
        notes.tell(
            f"{name} is not UTF-8, and is read as {guess}. If its "
            "accents or quotes are wrong that way, save it as UTF-8 or XLSX."
        )
    return text.removeprefix("\ufeff")


class Member(NamedTuple):
    """One file in a folder or a ZIP, which is not read until it is loaded."""

    path: str
    """The path within the folder or the ZIP, with `/` between its parts."""
    place: str
    """What messages call it."""
    load: Callable[[], InputFile]
    time: datetime | None = None
    """Its time in the outermost ZIP."""
    guessed_encoding: str = ""
    """The encoding in which its ZIP's names were read, if the ZIP does not tell it."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()


class ArchiveLimitError(LimitError):
    """A limit on a whole ZIP, where another `InputError` is about one file in it."""


def folder_members(folder: Path, most_mb: int) -> Iterator[Member]:
    """Yield a folder's files by name. One ZIP is in memory at a time, if the caller lets go."""
    paths = [(name_as_text(path.relative_to(folder).as_posix()), path) for path in _files(folder)]
    limits.check_essay_count(len(paths), str(folder))
    for name, path in sorted(paths, key=lambda pair: natural_order(pair[0])):
        member = Member(name, str(path), partial(load_file, path))
        if member.suffix != ".zip":
            yield member
            continue
        try:
            inner = archive_members(member.load(), most_mb)
        except InputError as error:
            yield member._replace(load=partial(_fail, error))
        else:
            yield from (each._replace(path=f"{name}/{each.path}") for each in inner)


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if _LITTER.match(path.name):
            continue
        # A link may lead in a circle, and a Pages document may be a folder.
        if path.is_dir() and not path.is_symlink() and path.suffix != ".pages":
            yield from _files(path)
        else:
            yield path


def archive_members(file: InputFile, most_mb: int) -> list[Member]:
    """List a ZIP's files by name. `most_mb` bounds the size of them all, unpacked."""
    return _Unpacker(file, most_mb).members(file, depth=1)


def lone_member(file: InputFile, suffixes: Collection[str]) -> Member | None:
    """Return the ZIP's only file, if it has one of these extensions, unpacking nothing."""
    with refusing_damage(file):
        names, _ = entry_paths(limits.open_archive(file.content, file.name).infolist())
    names = [name for name in names if _is_wanted(name)]
    if len(names) != 1 or PurePosixPath(names[0]).suffix.lower() not in suffixes:
        return None
    return archive_members(file, limits.MAX_FILE_MB)[0]


class _Unpacker:
    """A reader of one ZIP and all those inside it, which keeps count against the limits."""

    def __init__(self, file: InputFile, most_mb: int) -> None:
        self._name, self._most_mb = file.name, most_mb
        self._files = self._size = self._parsed = 0
        self._most_parsed = max(len(file.content) * limits.MAX_EXPANSION, _LEAST_ALLOWED_MB * 10**6)

    def members(self, file: InputFile, depth: int) -> list[Member]:
        with refusing_damage(file):
            archive = limits.open_archive(file.content, file.name)
        self._count(archive.infolist(), depth)
        paths, encoding = entry_paths(archive.infolist())
        parts = list(zip(paths, archive.infolist(), strict=True))
        if outside := [path for path, _ in parts if _OUTSIDE.search(path)]:
            raise InputError(
                f"Cannot read {file.name}: the path {outside[0][:100]!r} leads out of it. Make the "
                "ZIP again from a folder of essays."
            )
        members = []
        for path, part in sorted(parts, key=lambda pair: natural_order(pair[0])):
            if _is_wanted(path):
                place = f"{file.name}/{path}"
                load = partial(self._load, archive, part, place)
                member = Member(path, place, load, entry_time(part), encoding)
                members += self._inner(member, depth) if member.suffix == ".zip" else [member]
        return members

    def _inner(self, archive: Member, depth: int) -> list[Member]:
        try:
            members = self.members(archive.load(), depth + 1)
        except LimitError:
            raise
        except InputError as error:
            return [archive._replace(load=partial(_fail, error))]
        return [m._replace(path=f"{archive.path}/{m.path}", time=archive.time) for m in members]

    def _count(self, parts: list[zipfile.ZipInfo], depth: int) -> None:
        self._files += len(parts)
        self._size += sum(part.file_size for part in parts)
        limits.check_file_count(self._files, self._name)
        if self._size > self._most_mb * 10**6:
            self._refuse(f"{self._most_mb} MB, unpacked")
        if depth > limits.MAX_ARCHIVE_DEPTH:
            self._refuse(f"{limits.MAX_ARCHIVE_DEPTH} ZIP files, one inside another")

    def _load(self, archive: zipfile.ZipFile, part: zipfile.ZipInfo, place: str) -> InputFile:
        if part.flag_bits & _ENCRYPTED or part.compress_type not in limits.BOUNDED_COMPRESSIONS:
            raise InputError(
                f"Cannot read {place}: it has a password, or is packed in an unusual way. Unpack "
                "the ZIP, and give the folder."
            )
        with refusing_damage(InputFile(place, b"")), archive.open(part) as packed:
            # With no size, all would be unpacked before a false size came to light.
            file = InputFile(place, packed.read(part.file_size))
        if file.suffix != ".zip":
            self._parsed += limits.unpacked_size(file.content, place)
        if self._parsed > self._most_parsed:
            self._refuse(f"documents that unpack to {limits.MAX_EXPANSION} times its size")
        return file

    def _refuse(self, limit: str) -> NoReturn:
        raise ArchiveLimitError(f"{self._name} is past the limit of {limit}.")


def _is_wanted(path: str) -> bool:
    parts = path.split("/")
    return bool(parts[-1]) and not any(_LITTER.match(part) and part != ".." for part in parts)


def _fail(error: InputError) -> NoReturn:
    raise error
