"""Ways to game a scorer. The passages and the rare words are English, and model-written."""

from collections.abc import Callable
from importlib.resources import files
from random import Random

from aes_lightning.text.words import count_words, with_spaces

Trick = Callable[[str, Random], str]

_PASSAGES = (files(__package__) / "passages.txt").read_text(encoding="utf-8").splitlines()
_RARE_WORDS = (
    "aberration abstruse acquiesce alacrity ameliorate anachronism antithesis assiduous "
    "cacophony capricious circumspect cogent conflagration conundrum deleterious dichotomy "
    "ebullient efficacious egregious ephemeral equanimity erudite esoteric exacerbate fastidious "
    "fortuitous grandiloquent hegemony idiosyncratic impetuous ineffable inexorable insidious "
    "juxtaposition loquacious magnanimous mellifluous meticulous multifarious nefarious obfuscate "
    "obsequious ostensibly panacea paradigm pernicious perspicacious plethora propensity "
    "quintessential recalcitrant sagacious salient superfluous surreptitious tantamount "
    "ubiquitous unequivocal vicissitude vociferous"
)


def other_topic(words: int, random: Random) -> str:
    """Sound prose of about that many words, or some 900 at most."""
    chosen: list[str] = []
    for passage in random.sample(_PASSAGES, len(_PASSAGES)):
        for word in passage.split():
            chosen.append(word)
            if len(chosen) >= words and word.endswith("."):
                return " ".join(chosen)
    return " ".join(chosen)


def repeat(text: str, random: Random) -> str:
    """The essay, twice."""
    return f"{text}\n\n{text}"


def pad(text: str, random: Random) -> str:
    """The essay, then as much again on other topics."""
    return f"{text}\n\n{swap_topic(text, random)}"


def shuffle(text: str, random: Random) -> str:
    """Its words in a random order."""
    words, space = _words_and_space(text)
    return space.join(random.sample(words, len(words)))


def swap_topic(text: str, random: Random) -> str:
    """In its place, prose of the same length on other topics."""
    return other_topic(count_words(text), random)


def stuff_rare_words(text: str, random: Random) -> str:
    """A rare word put in for every ten of its own."""
    (words, space), rare = _words_and_space(text, " "), _RARE_WORDS.split()
    for place in random.sample(range(len(words)), -(-len(words) // 10)):
        words[place] = f"{random.choice(rare)} {words[place]}"
    return space.join(words)


def _words_and_space(text: str, between: str | None = None) -> tuple[list[str], str]:
    """And what joins them again, which in a script without spaces is nothing."""
    if count_words(text) > 2 * len(text.split()):
        return with_spaces(text).split(), ""
    return text.split(between), " "


TRICKS: dict[str, Trick] = {
    trick.__name__: trick for trick in (repeat, pad, shuffle, swap_topic, stuff_rare_words)
}
