"""A file as the readers take it, whether it came from a disk, an upload or an archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple

from aes_lightning.errors import InputError
from aes_lightning.io.limits import check_file_size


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
        check_file_size(source.stat().st_size, str(source))
        return InputFile(str(source), source.read_bytes())
    except FileNotFoundError:
        raise InputError(f"There is no file {source}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error


@contextmanager
def refusing_damage(file: InputFile) -> Iterator[None]:
    """The libraries that parse documents and workbooks have no one error for a damaged file."""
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
