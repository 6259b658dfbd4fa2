"""Languages by their ISO 639 codes, such as "en" and "zh"."""

import re
from functools import cache

import langcodes
from langcodes.registry_parser import parse_registry

ENGLISH = "en"
_NO_LANGUAGE = (None, "mis", "mul", "zxx")


def language_code(tag: str) -> str:
    """The shortest code of the language itself, whatever its script or country.

    >>> language_code("pt-BR"), language_code("deu")
    ('pt', 'de')
    """
    if langcodes.tag_is_valid(tag):
        code = langcodes.Language.get(tag).prefer_macrolanguage().language
        if code is not None and code.isalpha() and len(code) <= 3 and code not in _NO_LANGUAGE:
            return code
    raise ValueError(f"{tag!r} is not the ISO 639 code of a language, as en, de and zh are")


def language_name(code: str) -> str:
    """In English."""
    return _names().get(code, code)


def usual_languages() -> dict[str, str]:
    """The names of those to choose from, by their codes, in the order of the names."""
    codes = {language_code(code) for code in _names() if len(code) == 2}
    return {code: language_name(code) for code in sorted(codes, key=language_name)}


@cache
def _names() -> dict[str, str]:
    return {
        entry["Subtag"]: re.sub(r"^Modern | \(.*", "", entry["Description"][0])
        for entry in parse_registry()
        if entry.get("Type") == "language"
    }
