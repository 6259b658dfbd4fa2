"""The rules of English grammar and usage. Each fits only where one correction is clearly meant."""

import re
from collections.abc import Sequence

from aes_lightning.text.corrections.lexicon import forms_of, inflect, pair_zipf
from aes_lightning.text.corrections.patterns import Fix, Rule, Rules
from aes_lightning.text.corrections.tokens import Token, labels_of

_Table = list[tuple[str, Fix]]

_SINGULAR = {"are": "is", "have": "has", "do": "does", "don't": "doesn't", "haven't": "hasn't"}
_PLURAL = {one: many for many, one in _SINGULAR.items()} | {"was": "were", "wasn't": "weren't"}
_FOR_ONE, _FOR_MANY = "|".join(_PLURAL), "|".join(_SINGULAR)
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|once|one$|u[bklrstv][aeiou]|uni|unan|ufo|ukr)[aeiou]|hour|honest"
)
# People differ over "an historic" and "an herb", and these starts have both sounds.
_EITHER_SOUND = re.compile(r"hist|herb|hono|heir|hotel|homage|uni[dmn]|x|.{1,2}\Z|[^aeiouy]+\Z")
# In tokens on each side of a verb.
_TENSE_REACH = 25

_PEOPLE = "people|children|men|women"
_ANYONE = "everyone|everybody|someone|somebody|nobody|everything"
_SAYS = "think|believe|know|feel|agree|said|say|means|show|shows"
_OFTEN = "always|never|often|usually|also|really|just|only|sometimes|still"
_NUMBER = "many|several|few|these|various|numerous"
_ANY_VERB = "BASE|THIRD|PAST|PARTICIPLE|ING|BE|HAVE|DO|MODAL"
_ANY_NOUN = "NOUN|PLURAL"
# What follows the last word of a noun phrase. "And" may join two words that describe a noun.
_AFTER_NOUN = "END|PREPOSITION|MODAL|BE|HAVE|DO|that|who|why|because|when|SUBJECT"
_AN_OBJECT = "the|a|an|my|your|his|our|their|OBJECT"
_ONE_THING = "COUNTABLE-ADJECTIVE|ADVERB|PLURAL|ING|PAST|VERB|people|fish|time|THIRD"
_THINGS = "PLURAL-NOUN|news|means|series|species|politics|physics|economics|mathematics"
_MORE = "better|worse|less|more|rather|easier|harder|bigger|faster|smarter|higher|greater|older"
_UNCOUNTED = "informations|knowledges|homeworks|equipments|furnitures|luggages|pollutions"


def _as(form: str, written_form: str) -> Fix:
    """Make a fix that puts a word into another of its forms."""

    def fix(tokens: Sequence[Token], at: int) -> str | None:
        lemma = forms_of(tokens[at].word).get(written_form)
        return inflect(lemma, form) if lemma else None

    return fix


_plural, _from_past = _as("PLURAL", "NOUN"), _as("BASE", "PAST")
_participle, _with_ing = _as("PARTICIPLE", "BASE"), _as("ING", "BASE")


def _for_one(tokens: Sequence[Token], at: int) -> str | None:
    """Return a verb's form for "she", unless the past tense may be what it lacks."""
    word = tokens[at].word
    for token in tokens[max(at - _TENSE_REACH, 0) : at + _TENSE_REACH]:
        is_past = "PAST" in token.labels and "BASE" not in token.labels
        if is_past or token.word in ("was", "were", "had", "did", "didn't", "ago"):
            return None
    return _SINGULAR.get(word) or inflect(word, "THIRD")


def _for_many(tokens: Sequence[Token], at: int) -> str | None:
    return _PLURAL.get(tokens[at].word) or _verb(tokens, at)


def _verb(tokens: Sequence[Token], at: int) -> str | None:
    """Take the "s" off a verb, unless the word is mostly a noun."""
    lemma = forms_of(tokens[at].word).get("THIRD")
    return lemma if lemma and "VERB" in labels_of(lemma) else None


def _article(tokens: Sequence[Token], at: int) -> str | None:
    following = tokens[at + 1].word
    article = "an" if _VOWEL_SOUND.match(following) else "a"
    return None if _EITHER_SOUND.match(following) or article == tokens[at].word else article


def _their(tokens: Sequence[Token], at: int) -> str | None:
    following = tokens[at + 1].word
    is_likelier = pair_zipf("their", following) > max(pair_zipf("there", following) + 0.8, 3)
    return "their" if is_likelier else None


def _with_apostrophe(tokens: Sequence[Token], at: int) -> str:
    return f"{tokens[at].word[:-1]}'s"


def _apostrophes() -> _Table:
    negatives = "dont didnt doesnt isnt arent wasnt werent hasnt havent hadnt couldnt wouldnt"
    others = "shouldn't that's there's what's they're you're they've you've we've you'll they'll"
    others += " you'd they'd would've could've should've mustn't who's"
    words = [f"{word[:-1]}'t" for word in negatives.split()] + others.split()
    plain = [(f"[{word.replace(chr(39), '')}]", word) for word in words]
    return [
        *plain,
        ("[im] WORD", "I'm"),
        ("[ive] WORD", "I've"),
        ("[hes|shes] WORD", _with_apostrophe),
        ("-DETERMINER [cant] VERB|be|do|have|even|just|really|always", "can't"),
        ("SUBJECT [cant]", "can't"),
        ("-DETERMINER|BE [wont] VERB|be|do|have|even|ever", "won't"),
        ("START [lets] VERB", "let's"),
        ("[its] a|an|the|not|because|been|my|your|our|like|too|just|so|okay|ok|about", "it's"),
        ("CLAUSE|that|so|,|think [its] ADJECTIVE|going-own to|for|that|because", "it's"),
        ("CLAUSE|that|so|,|think [its] very|really ADJECTIVE to|for|that|because|END", "it's"),
        ("CLAUSE [its] fun|hard|easy|true|important|over and|but|END|,", "it's"),
        ("[eachothers]", "each other's"),
        ("[it's] own", "its"),
        (f"[todays|someones|everyones|anyones|childrens] {_ANY_NOUN}-VERB|THIRD", _with_apostrophe),
        ("other|some|many [peoples] lives|opinions|ideas|feelings|minds", _with_apostrophe),
        ("of|with|from|into [it's] NOUN-ADJECTIVE|ADVERB|ING", "its"),
    ]


_CONFUSED: _Table = [
    (f"is|are|be|much|lot|way|even|far|no {_MORE} [then] WORD-SUBJECT|again|MODAL", "than"),
    ("more|less|rather [then] a|an|just|one|two|ever|ING|others|OBJECT|that|once", "than"),
    ("be|is|are|much more|less ADJECTIVE [then] WORD-SUBJECT", "than"),
    ("[there|they're] own", "their"),
    (f"PREPOSITION|VERB|do-go|get|stay|live|come|stand|sit [there] {_ANY_NOUN}-ADVERB", _their),
    (f"CLAUSE|that [there] {_ANY_NOUN}-VERB|THIRD|ADJECTIVE|ADVERB|ING BE|MODAL|HAVE|DO", _their),
    (
        "[their] BE-be|been|being|am a|an|no|many|some|lots|more|also|so|two|PLURAL",
        "there",
    ),
    ("[their] will|would|should|might|must|could be a|an|no|more|less|many", "there"),
    ("[their] not|gonna WORD-so|very|too|yet|quite|ADVERB", "they're"),
    ("[their] going to VERB|be|have|do", "they're"),
    ("CLAUSE|that [your] a|an|the|in|on|at|not|gonna WORD-so|very|too|yet|quite", "you're"),
    ("CLAUSE|that|,|START [your] going to VERB|be|have|do", "you're"),
    ("[you're] own", "your"),
    ("BE|way|spend|spending|spends|it's [to] much|many WORD-of|people|others", "too"),
    (
        "BE|it's|way|far [to] late|hard|big|young|old|small|busy|hot|heavy|expensive to|for|END",
        "too",
    ),
    ("want|wants|wanted|need|going|able|how|have|started [too] VERB|be|do-ADJECTIVE|ADVERB", "to"),
    ("a|an|no|positive|negative|bad|good|big|great|huge [affect] on|END", "effect"),
    ("the|positive|negative|bad|good|side|many [affects] on|of", "effects"),
    ("MODAL|DO-do [effect] OBJECT|you|your|our|their|my|people|how", "affect"),
    ("it|this|setting [effects] OBJECT|you|your|our|their|my|the|people|how", "affects"),
    ("MODAL|don't|didn't|you|they|we [loose] DETERMINER|weight|END", "lose"),
    ("to [loose] your|their|my|our|his|her|weight", "lose"),
    ("could|would|should|couldn't|wouldn't|shouldn't [of] PARTICIPLE|been|had|done", "have"),
    ("[weather] or not", "whether"),
    ("don't|didn't|doesn't [no] what|how|why|where|if|that|about|who", "know"),
    ("CLAUSE i|we|they|you [thing] that|SUBJECT|about|the", "think"),
    ("CLAUSE|that they|we [where] ING|not|all|very|able|so", "were"),
    ("BE [suppose] to", "supposed"),
    ("BE|not [aloud] to|in", "allowed"),
    ("be|being|is|was|become [apart] of", "a part"),
    (", [witch] is|was|means|makes", "which"),
    ("CLAUSE|, even [thought] SUBJECT", "though"),
    ("he|she|it [dose] not", "does"),
    ("of [coarse] ,|SUBJECT|not|END", "course"),
    ("START [in] the other hand ,|SUBJECT|there|some", "on"),
    ("depend|depends|depending [of]", "on"),
]

_AGREEMENT: _Table = [
    (f"CLAUSE|,|so|then|because he|she [BASE|{_FOR_MANY}-PAST|ADJECTIVE|PARTICIPLE]", _for_one),
    (f"CLAUSE he|she|it {_OFTEN} [VERB|{_FOR_MANY}-PAST|ADJECTIVE]", _for_one),
    (f"CLAUSE it [VERB|{_FOR_MANY}-PAST|ADJECTIVE|PARTICIPLE]", _for_one),
    (f"CLAUSE {_ANYONE} [VERB|{_FOR_MANY}-PAST|ADJECTIVE|please] WORD-me|us|your", _for_one),
    (f"CLAUSE this [make|help|mean|give|have|allow] {_AN_OBJECT}|that|you|people", _for_one),
    ("-and|or|DO|HAVE|what|why|how he|she|it [don't]", "doesn't"),
    (f"-PREPOSITION|BE|HAVE|DO they|we [THIRD|{_FOR_ONE}-PLURAL]", _for_many),
    (f"CLAUSE|,|that they|we [THIRD] {_AN_OBJECT}|to|that|it", _for_many),
    (f"CLAUSE-but you [THIRD|{_FOR_ONE}-PLURAL]", _for_many),
    ("CLAUSE|, i [THIRD|has|does|doesn't-PLURAL]", _for_many),
    (f"CLAUSE {_PEOPLE} [THIRD|{_FOR_ONE}-PLURAL]", _for_many),
    (f"CLAUSE|, many|some|most|these|those {_PEOPLE} [THIRD|{_FOR_ONE}]", _for_many),
    (f"CLAUSE many|some|most|these|those|the|my|our|their {_THINGS} [{_FOR_ONE}]", _for_many),
    (f"{_SAYS} that {_PEOPLE}|students [{_FOR_ONE}]", _for_many),
    (f"CLAUSE students|kids|teachers|parents [{_FOR_ONE}]", _for_many),
    (f"-PREPOSITION there [is|was] many|several|numerous {_ANY_NOUN}|ADJECTIVE|more", _for_many),
    (f"-PREPOSITION|out there [is|was] {_PEOPLE}|students|things", _for_many),
    (f"-PREPOSITION there [is|was] some|so|too|two|three many|{_PEOPLE}|{_THINGS}", _for_many),
    (f"PREPOSITION|CLAUSE|all [this] {_THINGS}|THIRD -{_ANY_NOUN}|ING|ADJECTIVE", "these"),
    (f"PREPOSITION|VERB|have|has-see so|too|how [much] {_PEOPLE}|{_THINGS}|THIRD", "many"),
    (f"{_NUMBER} [{_ONE_THING}|BASE] {_AFTER_NOUN}", _plural),
    (f"many|several|various [{_ONE_THING}] END|that|why|to|in|for", _plural),
    (f"many|several different|other [{_ONE_THING}] {_AFTER_NOUN}", _plural),
    (f"one of the|my|our|their [{_ONE_THING}|family|class|group] is|was|that|why", _plural),
    (f"one of the|my SUPERLATIVE|main [{_ONE_THING}] {_AFTER_NOUN}", _plural),
    (f"have|has|are|for two|three|four|five [{_ONE_THING}] END|why|that", _plural),
    (f"every [{_THINGS}|THIRD] {_AFTER_NOUN}", _as("NOUN", "PLURAL")),
]

_BEFORE_TO = "want|wants|wanted|need|needs|have|has|able|try|trying|order|how|decided"
_ONLY_PAST = "PAST-BASE|NOUN|ADJECTIVE"
_WORD_FORMS: _Table = [
    ("SUBJECT|PLURAL|people|which MODAL [THIRD-PLURAL]", _verb),
    (f"SUBJECT|this MODAL [THIRD] {_AN_OBJECT}|you|to|people", _verb),
    ("SUBJECT|PLURAL|people MODAL [has]", "have"),
    (f"SUBJECT|PLURAL|people can|will|can't|won't|cannot [{_ONLY_PAST}|PARTICIPLE]", _from_past),
    (f"SUBJECT|PLURAL|people can|will|can't [{_ONLY_PAST}] {_AN_OBJECT}", _from_past),
    (f"SUBJECT can|can't|cannot [ING-NOUN] {_AN_OBJECT}", _as("BASE", "ING")),
    (f"SUBJECT|PLURAL|people didn't [{_ONLY_PAST}|used|supposed]", _from_past),
    (f"SUBJECT|PLURAL|people did not [{_ONLY_PAST}|used|supposed]", _from_past),
    ("SUBJECT doesn't|didn't|don't [THIRD]", _verb),
    ("SUBJECT does|did|do not [THIRD]", _verb),
    ("doesn't|didn't|don't [has|had]", "have"),
    (f"{_BEFORE_TO} to [{_ONLY_PAST}|PARTICIPLE]", _from_past),
    (f"{_BEFORE_TO} to [{_ONLY_PAST}] {_AN_OBJECT}", _from_past),
    (f"{_BEFORE_TO} to [THIRD-PLURAL]", _verb),
    (f"CLAUSE|that|, SUBJECT HAVE [{_ONLY_PAST}|PARTICIPLE|got]", _as("PARTICIPLE", "PAST")),
    (f"MODAL have [{_ONLY_PAST}|PARTICIPLE|got]", _as("PARTICIPLE", "PAST")),
    ("be|been|is|are|was|were [VERB-PARTICIPLE|ADJECTIVE|NOUN|ADVERB] by", _participle),
    ("MODAL be [allow|require|force|consider|expect] to|a|as", _participle),
    ("instead of [VERB-NOUN|ADJECTIVE|PARTICIPLE]", _with_ing),
    (f"by|without [VERB-NOUN|ADJECTIVE|PARTICIPLE] {_AN_OBJECT}", _with_ing),
    ("SUBJECT MODAL [able] to", "be able"),
    (f"[{_UNCOUNTED}] -DETERMINER|OBJECT|it", lambda tokens, at: tokens[at].word[:-1]),
    ("[childs|childrens] END|PREPOSITION|MODAL|BE|HAVE", "children"),
    ("[theirselves|themselfs|theirselfs]", "themselves"),
    ("[hisself]", "himself"),
]

_EXTRA_WORDS: _Table = [
    *(
        (f"[{word} {word}]", word)
        for word in ["the", "a", "an", "of", "and", "with", "from", "are", "they", "we"]
    ),
    ("BE|much|lot|get|become|becomes|feel|it|them [more COMPARATIVE-NOUN] -" + _ANY_NOUN, "{1}"),
    ("BE|much|lot|get|become|becomes|feel|it|them [more better|worse] -" + _ANY_NOUN, "{1}"),
    ("the [most SUPERLATIVE-ADJECTIVE|NOUN]", "{1}"),
    ("[despite of]", "{0}"),
    ("CLAUSE|, i [am agree|disagree]", "{1}"),
    ("SUBJECT [should|must to] VERB|be|have|do", "{0}"),
]

_WRITTEN_APART: _Table = [
    ("[my|your|him|her|it self] MARK|PREPOSITION|CONJUNCTION|DETERMINER", "{0}{1}"),
    ("[them|our|your selves]", "{0}{1}"),
    ("-DETERMINER|ADJECTIVE|NOUN [some|every|any thing] -that", "{0}{1}"),
    ("[some|every|any where]", "{0}{1}"),
    ("[some|every one] MODAL|BE|HAVE|THIRD|else|who-PLURAL", "{0}{1}"),
    ("[with out] DETERMINER|ING|any|it|them", "{0}{1}"),
    ("[now a days]", "nowadays"),
    ("START [further more]", "{0}{1}"),
    ("START [there fore]", "{0}{1}"),
    ("[class mates|mate|room|rooms] -for", "{0}{1}"),
    ("your|their|my|his|her|our|do [home work]", "{0}{1}"),
    ("WORD-the|an|and|of|or [everyday] END|because|but|for|to|at|in", "every day"),
    ("[an other] NOUN", "another"),
    ("[alot]", "a lot"),
    ("[noone]", "no one"),
]

_OPENERS = (
    "therefore|furthermore|moreover|nevertheless|consequently|additionally|unfortunately"
    "|firstly|secondly|thirdly|lastly|meanwhile"
)
_A_SUBJECT = "SUBJECT|DETERMINER|there|if|when|some|many|people|students"
_COMMAS: _Table = [
    (f"START [{_OPENERS}|however] {_A_SUBJECT}", "{0},"),
    (f"START for [example|instance] {_A_SUBJECT}|in", "{0},"),
    (f"START in [conclusion|addition|summary|contrast|fact] {_A_SUBJECT}", "{0},"),
    (f"START in my [opinion] {_A_SUBJECT}", "{0},"),
    (f"START on the other [hand] {_A_SUBJECT}", "{0},"),
    ("START first|second|last of [all] SUBJECT|there|if|when", "{0},"),
    (f"START as a [result] {_A_SUBJECT}", "{0},"),
    ("START to sum [up] SUBJECT|there", "{0},"),
]

_ARTICLES: _Table = [
    (
        f"PREPOSITION|{_ANY_VERB}|START|such|as|it's [a|an] "
        "NOUN|ADJECTIVE|ADVERB-PLURAL|other|information|advice|equipment|evidence",
        _article,
    ),
]

GRAMMAR = Rules(
    Rule(kind, pattern, fix)
    for kind, table in (
        ("apostrophe", _apostrophes()),
        ("confused_word", _CONFUSED),
        ("extra_word", _EXTRA_WORDS),
        ("agreement", _AGREEMENT),
        ("word_form", _WORD_FORMS),
        ("spelling", _WRITTEN_APART),
        ("punctuation", _COMMAS),
        ("article", _ARTICLES),
    )
    for pattern, fix in table
)
