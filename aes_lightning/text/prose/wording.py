"""Signs that a few words are a sentence, a title or a name."""

import re

import wordfreq

# Chinese, Japanese, Thai and Lao, which put no space between words.
UNSPACED = re.compile("[\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff]")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What stays in lower case in a name or a title.
_PARTICLES = _set_of(
    "a an and as at by for from in into of on or the to vs with about al bin da das de del den der "
    "di do dos du e el em et la le und van von y"
)
_FIRST_PERSON = _set_of("i i'm i'll i've i'd me my myself ich mich mir eu")
_PERSONAL = _FIRST_PERSON | _set_of("you your you're")
_VERBS_AND_PRONOUNS = _set_of(
    "am is are was were be been has have had does did don't can't can could should would it's "
    "we they she it him them this that not because ist sind nicht wir não é"
)
_ENDINGS = ("s", "es", "ed", "d", "ing", "ly", "al", "ful")


def words_of(text: str) -> list[str]:
    """The words in letters, where a script without spaces has one to every two characters."""
    return [
        part
        for word in _WORD.findall(text)
        for part in (re.findall("..?", word) if UNSPACED.search(word) else [word])
    ]


def uncapitalised(text: str) -> list[str]:
    """The words that a title or a name would have begun with a capital."""
    return [word for word in words_of(text) if not word[0].isupper() and word not in _PARTICLES]


def is_title_case(text: str) -> bool:
    return not text[:1].islower() and len(uncapitalised(text)) * 4 <= len(words_of(text))


def is_personal(text: str) -> bool:
    """Whether the writer speaks of themself or to the reader. The initial `I.` does not."""
    return not _PERSONAL.isdisjoint(words_of(re.sub(r"\bI\.", "", text).casefold()))


def speaks_of_self(text: str) -> bool:
    return not _FIRST_PERSON.isdisjoint(words_of(text.casefold()))


def has_sentence_words(text: str) -> bool:
    """Whether it has words that sentences need and names, classes and publishers do without."""
    return is_personal(text) or not _VERBS_AND_PRONOUNS.isdisjoint(words_of(text.casefold()))


def could_be_name(text: str, essay: str) -> bool:
    """Two to four capitalised words, unless they are ordinary ones that the essay takes up."""
    words = {word.casefold() for word in words_of(text) if len(word) > 1}
    has_form_of_name = (
        2 <= len(text.split()) <= 4
        and all(letter.isalpha() or letter in " .,'-" for letter in text)
        and text[0].isupper()
        and text[-1].isalpha()
        and not uncapitalised(text)
        and not has_sentence_words(text)
        and words.isdisjoint({"the", "of", "and", "in", "for", "to", "on", "or"})
    )
    if not has_form_of_name:
        return False
    stems = {word.removesuffix("s") for word in words_of(essay)}
    new_words = {word for word in words if word.removesuffix("s") not in stems}
    return new_words == words or not all(map(_is_inflected, new_words))


def _is_inflected(word: str) -> bool:
    """An ordinary word has a form nearly as common as itself (`attitudes`), and a name has none."""
    frequencies = wordfreq.get_frequency_dict("en", "small")
    forms = [word + ending for ending in _ENDINGS]
    forms += [
        word.removesuffix(end) + e for end in _ENDINGS if word.endswith(end) for e in ("", "e")
    ]
    return (
        len(word) > 3
        and word in frequencies
        and any(frequencies.get(form, 0) * 15 > frequencies[word] for form in forms if form != word)
    )
