"""Office's "Strict Open XML" files, which differ from the usual ones in their namespaces."""

import io
import re
import zipfile

from aes_lightning.io.limits import open_archive

_STRICT = re.compile(rb"(?<=[\"'])http://purl\.oclc\.org/ooxml/(\w+)/")


def in_usual_namespaces(markup: bytes) -> bytes:
    return _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", markup)


def as_usual_workbook(content: bytes, name: str) -> bytes:
    """Give a workbook that openpyxl can read. It finds no sheets in a strict one."""
    with open_archive(content, name) as archive:
        names = archive.namelist()
        if "_rels/.rels" not in names or not _STRICT.search(archive.read("_rels/.rels")):
            return content
        with zipfile.ZipFile(usual := io.BytesIO(), "w") as copy:
            for part in dict.fromkeys(names):
                copy.writestr(part, in_usual_namespaces(archive.read(part)))
    return usual.getvalue()
