"""What each English word can do to an answer's meaning, and the word that a misspelling is for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from aes_lightning.text.corrections.lexicon import dictionary, forms_of, zipf
from aes_lightning.text.corrections.tokens import labels_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = _words(
    "a an the this that these those it its itself they them their i me my you your we us our there "
    "am is are was were be been being do does did has have had having will would can could should "
    "of to in on at for with as into onto about and but then when if which who what thing "
    "something just really very also actually um think believe guess maybe probably answer reason"
)
LINKS = _words("by from or than")
"""Each of these changes how the next word is related to the last."""
CAUSES = _words("because so")
"""These are filler unless they join two statements, when they tell the cause from the effect."""
PRONOUNS = _words("he she")
LIGHT = CAUSES | PRONOUNS
LIGHT |= _words("get make use go put need way know how where why too like still well may might")
"""These add nothing to an answer, but one in another word's place does change it."""

NEGATIONS = _words(
    "not no never none nothing nobody nowhere neither nor without non un dis im ir il "
    # Other languages' negations that are English words too, for a class that mixes languages.
    "ne ni pas sans sin sem nada nie nein mai dim hindi"
)
_NOT = re.compile(
    r"(?:do|doe?se?|did[ie]?|is[ie]?|are?|was[ie]?|were?|has|have?|had|ca|can|wo|ai|must|need|might"
    r"|(?:c|w|sh)ou?l?d[ie]?)n'?o?'?t'?|\w+n't"
)
_BEFORE_PASSIVE = _words("is are was were be been being get gets got")
_ENDINGS = re.compile(r"'(?:s|re|ve|ll|d|m)?\Z")
_SAME_WORD = {
    **dict.fromkeys(("him", "his"), "he"),
    **dict.fromkeys(("her", "hers"), "she"),
    **dict.fromkeys(("since", "cuz"), "because"),
    **dict.fromkeys(("therefore", "thus"), "so"),
    "theyre": "they",
    "thats": "that",
}

_SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
DIGITS = {word: str(number) for number, word in enumerate(_SMALL_NUMBERS.split())}
_NUMBER = re.compile(
    r"(?:thir|for|fif|six|seven|eigh|nine|twen)t(?:y|ieth)|hundred(?:th)?|thousand(?:th)?"
    r"|\w+illion(?:th)?|dozen|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th"
    r"|\w+teenth|half|halve|quarter|once|twice|single|double|triple|pair|percent|per|plus|minus"
    r"|(?=[ivx]{2})x{0,3}(?:ix|iv|v?i{0,3})"
)

# Each of these can turn an answer round, or limit it, merely by being added.
_TURNING = _words(
    "yes true false wrong incorrect agree disagree doubt opposite reverse inverse except unless "
    "instead rather hardly barely scarcely slightly rarely seldom almost nearly partly sometimes "
    "always only both few fewer fewest little less least lower slower weaker smaller worse "
    "fail lack absent absence miss stop cease quit prevent avoid block resist refuse deny reject "
    "oppose inhibit lose loss remove destroy kill ban free fake anti negative decrease reduce "
    # These stand against prepositions that are filler, as "out" does against "in".
    "out off away against down backward backwards over under above below beneath behind beside "
    "near between before after"
)
_NEGATIVE_PREFIX = re.compile("un|non|in|im|il|ir|dis|mis|anti")

DONT_KNOW = re.compile(
    r"(?:(?:sorry|um|i|im|am|do|really|honestly|have|got|just) )*"
    r"(?:not (?:really )?(?:k?now?|kno|konw|sure|remember|understand|get)|no (?:idea|clue)"
    r"|idk|i d k|dunn?o|donno|unsure|forgot)"
    r"(?: (?:sorry|it|this|that|one|the|answer|question|why|how|yet|really|at all))*"
)
ABOUT_FORM = re.compile(
    r"\b(?:spell|spelt|tenses?\b|plural|singular|gramma|punctuat|apostrophe|translat|conjugat"
    r"|verbs?\b|pronoun|preposition|adjective|adverb|rewrite"
    r"|(?:correct|right) form|capital(?: letter|i[sz]))",
    re.IGNORECASE,
)
"""A question in which the very spelling or form of the words may be what is marked."""

# On the Zipf scale. A spelling that is nearly as common as another is a word in its own right.
_RARER = 1.5
_SHORTEST_SLIP, _TWO_SLIPS = 5, 9
# Terms are told apart by their ends, as hypotonic, hypertonic, butane and butyne are.
_PREFIX, _SUFFIX = 4, 3


def plain_form(word: str) -> str:
    """Write a word in lower case without what is contracted into it. Any "n't" becomes "not".

    >>> plain_form("Dosent"), plain_form("Julie's")
    ('not', 'julie')
    """
    word = word.lower()
    if _NOT.fullmatch(word):
        return "not"
    word = _ENDINGS.sub("", word)
    return _SAME_WORD.get(word, word)


def is_known(word: str) -> bool:
    return word in dictionary() or word in FILLER or bool(forms_of(word))


@lru_cache(maxsize=1 << 16)
def is_number(word: str) -> bool:
    return word[-1].isdigit() or bool(_NUMBER.fullmatch(word))


def role(word: str) -> str:
    """Name the words that this one can replace. A pronoun replaces no noun: it stands for one."""
    return "cause" if word in CAUSES else "pronoun" if word in PRONOUNS else "other"


@lru_cache(maxsize=1 << 16)
def word_class(word: str) -> str:
    """Return what a word mostly is: an adjective, a verb, or else a noun."""
    labels = labels_of(word)
    if labels & {"ADJECTIVE", "COMPARATIVE", "SUPERLATIVE"}:
        return "adjective"
    is_verb = "VERB" in labels or ("BASE" in labels and "NOUN" not in labels)
    return "verb" if is_verb else "noun"


def is_passive(before: str, word: str) -> bool:
    """Say whether a word is as in "it is eaten", which differs from "it eats" in who does it."""
    return before in _BEFORE_PASSIVE and "PARTICIPLE" in forms_of(word)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Take off a word's inflection, and no more: a stemmer would join "organ" and "organism".

    >>> stem("threw"), stem("vibrations"), stem("harder")
    ('throw', 'vibrate', 'harder')
    """
    forms = forms_of(word)
    if word not in _TURNING:
        inflections = ("ING", "THIRD", "PLURAL", "PAST", "PARTICIPLE")
        word = next((forms[form] for form in inflections if form in forms), word)
    if (
        word.endswith("ation")
        and len(word) > len("station")
        and "BASE" in forms_of(verb := f"{word[:-3]}e")
    ):
        return verb
    return word


@lru_cache(maxsize=1 << 16)
def is_turning(word: str) -> bool:
    """Say whether adding this word to an answer may turn it round."""
    if word in _TURNING or word.endswith("less"):
        return True
    prefix = _NEGATIVE_PREFIX.match(word)
    return bool(prefix and len(rest := word[prefix.end() :]) > 3 and is_known(rest))


def respellings(words: Iterable[str], given: Collection[str]) -> dict[str, str]:
    """Map each misspelling to the one word in use that it is a slip for, where there is just one.

    `given` has the teacher's words, which are spelt right. Unlike the corrections of essays, this
    finds rare terms, and costs little for each of thousands of misspellings.
    """
    used = {*words, *given, *FILLER, *LIGHT}
    right = {word for word in used if word in given or is_known(word)}
    by_start = defaultdict(list)
    for word in right:
        by_start[word[:1]].append(word)
    meant = {}
    for word in used - right:
        most = 2 if len(word) >= _TWO_SLIPS else 1
        near = process.extract(
            word, by_start[word[:1]], scorer=OSA.distance, score_cutoff=most, limit=None
        )
        nearest = sorted(other for other, edits, _ in near if edits == near[0][1])
        if len(set(map(stem, nearest))) == 1 and _is_slip(word, nearest[0]):
            meant[word] = nearest[0]
    return meant


def _is_slip(word: str, meant: str) -> bool:
    if not word.isalpha() or (zipf(word) and zipf(meant) - zipf(word) < _RARER):
        return False
    if sorted(word) == sorted(meant):
        return len(word) > 2
    if OSA.distance(word, meant) > 1:
        return word[:_PREFIX] == meant[:_PREFIX] and word[-_SUFFIX:] == meant[-_SUFFIX:]
    is_other_ending = len(word) == len(meant) and word[-_SUFFIX:] != meant[-_SUFFIX:]
    return len(meant) >= _SHORTEST_SLIP and not is_other_ending
