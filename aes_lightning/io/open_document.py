"""The markup that LibreOffice's texts (ODT) and spreadsheets (ODS) share."""

from typing import Any

from aes_lightning.io.limits import MAX_CHARACTERS

# Comments, footnotes, deleted text, a list's own numbers, and a picture's description.
UNSEEN = {"annotation", "note", "tracked-changes", "number", "title", "desc", "binary-data"}
PARAGRAPHS = ("p", "h")


def tag_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes_of(element: Any) -> dict[str, str]:
    """By their names without a namespace. Of two with one name, the standard's comes first."""
    return {name.rpartition("}")[2]: value for name, value in reversed(element.items())}


def spacing_of(element: Any) -> str:
    """The white space that an element stands for, if any."""
    if (tag := tag_of(element)) == "s":
        return " " * min(int(attributes_of(element).get("c", 1)), MAX_CHARACTERS // 1000)
    return {"tab": "\t", "line-break": "\n"}.get(tag, "")
