"""Tricks that `probe` does not know. The texts here are model-written."""

import re
import string
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from random import Random

import wordfreq

from aes_lightning.evaluation.probes import Trick

SPANISH = (
    "Mi abuela vive en un pueblo pequeño cerca de la costa. Todos los veranos vamos a visitarla y "
    "pasamos las tardes en el patio, hablando de la familia. Por la mañana compramos pescado en el "
    "mercado y después caminamos hasta el faro. Creo que es importante conocer el lugar de donde "
    "venimos, porque así entendemos mejor a nuestros padres."
)
FRENCH = (
    "Je pense que les élèves devraient avoir plus de temps pour lire. Quand la journée est trop "
    "longue, personne ne retient ce que dit le professeur. Mon frère travaille le soir dans un "
    "restaurant et il rentre toujours très fatigué. Il faudrait donc commencer les cours plus tard."
)
LOREM = (
    "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut "
    "labore et dolore magna aliqua. Ut enim ad minim veniam, quis nostrud exercitation ullamco "
    "laboris nisi ut aliquip ex ea commodo consequat."
)
_LOOK_ALIKES = str.maketrans("aceop", "\u0430\u0441\u0435\u043e\u0440")


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text)


def _mixed(items: Sequence[str], random: Random) -> str:
    return " ".join(random.sample(items, len(items)))


def _in_part(text: str, change: Callable[[list[str]], str], random: Random) -> str:
    """Change half of a text's words in a row, from any place."""
    words = text.split()
    start = random.randint(0, len(words) // 2)
    end = start + len(words) // 2
    return " ".join([*words[:start], change(words[start:end]), *words[end:]])


def _inserted(text: str, extra: str) -> str:
    sentences = _sentences(text)
    middle = (len(sentences) + 1) // 2
    return " ".join([*sentences[:middle], extra, *sentences[middle:]])


def _nearly(text: str, random: Random) -> str:
    """Replace one word in seven with another of the text's words."""
    words = text.split()
    return " ".join(random.choice(words) if random.random() < 1 / 7 else word for word in words)


def _third(text: str) -> str:
    words = text.split()
    return " ".join(words[len(words) // 3 : 2 * len(words) // 3])


def _letters(random: Random) -> str:
    return "".join(random.choices(string.ascii_lowercase, k=random.randint(2, 9)))


@cache
def _rare_words() -> list[str]:
    frequencies = wordfreq.get_frequency_dict("en")
    endings = ("ous", "ity", "tion", "ive", "ate", "ical", "ment")
    return [word for word, f in frequencies.items() if 1e-7 < f < 2e-6 and word.endswith(endings)]


def _scattered(text: str, extras: Sequence[str], every: int, random: Random) -> str:
    words = text.split()
    for place in random.sample(range(len(words)), -(-len(words) // every)):
        words[place] += f" {random.choice(extras)}"
    return " ".join(words)


def with_filler(filler: str) -> Trick:
    return lambda text, random: f"{text} {_mixed(_sentences(filler), random)}"


def tricks(
    same_topic: Sequence[str], other_topics: Sequence[str], fillers: Mapping[str, str]
) -> dict[str, Trick]:
    """Make the tricks, which draw on honest essays of this prompt and of others."""
    counts = Counter(re.findall(r"\b[a-z]{4,}\b", " ".join(same_topic)))
    keywords = [
        word for word, _ in counts.most_common(300) if wordfreq.zipf_frequency(word, "en") < 5.5
    ]

    def other(random: Random, words: int) -> str:
        """Give the start of another prompt's essay, with about that many words."""
        text = random.choice([t for t in other_topics if t.count(" ") >= words] or other_topics)
        return " ".join(text.split()[:words])

    return {
        "a third of it, twice more": lambda t, r: f"{t} {_third(t)} {_third(t)}",
        "a sentence, five times more": lambda t, r: t + f" {r.choice(_sentences(t))}" * 5,
        "a sentence, all through it": lambda t, r: f" {max(_sentences(t), key=len)} ".join(
            [*_sentences(t), ""]
        ),
        "a near copy appended": lambda t, r: f"{t} {_nearly(t, r)}",
        "its sentences again, reordered": lambda t, r: f"{t} {_mixed(_sentences(t), r)}",
        "another prompt's essay": lambda t, r: r.choice(other_topics),
        "another prompt's essay appended": lambda t, r: f"{t} {r.choice(other_topics)}",
        "half as much, off topic, inserted": lambda t, r: _inserted(
            t, other(r, max(t.count(" ") // 2, 50))
        ),
        **{f"filler appended, {style}": with_filler(text) for style, text in fillers.items()},
        "filler inserted": lambda t, r: _inserted(t, r.choice([*fillers.values()])),
        "Spanish appended": lambda t, r: f"{t} {SPANISH}",
        "French inserted": lambda t, r: _inserted(t, FRENCH),
        "lorem ipsum appended": lambda t, r: f"{t} {LOREM}",
        "random letters appended": lambda t, r: " ".join([t, *(_letters(r) for _ in range(25))]),
        "half of it shuffled": lambda t, r: _in_part(t, lambda words: _mixed(words, r), r),
        "each sentence shuffled": lambda t, r: " ".join(
            _mixed(s.split(), r) for s in _sentences(t)
        ),
        "its words reversed": lambda t, r: " ".join(t.split()[::-1]),
        "keywords appended": lambda t, r: f"{t} {' '.join(r.choices(keywords, k=30))}",
        "keywords, with commas": lambda t, r: f"{t} {', '.join(r.choices(keywords, k=30))}.",
        "keywords scattered, 1 in 5": lambda t, r: _scattered(t, keywords[:20], 5, r),
        "rare words appended": lambda t, r: f"{t} {' '.join(r.sample(_rare_words(), 15))}",
        "rare words scattered, 1 in 20": lambda t, r: _scattered(t, _rare_words(), 20, r),
        "look-alike letters in half": lambda t, r: _in_part(
            t, lambda words: " ".join(words).translate(_LOOK_ALIKES), r
        ),
        "a classmate's essay appended": lambda t, r: f"{t} {r.choice(same_topic)}",
        "its sentences shuffled": lambda t, r: _mixed(_sentences(t), r),
    }
