"""Groups of like answers: what never parts two answers, and what always does."""

from collections import Counter
from itertools import combinations
from random import Random

import pandas as pd
import pytest

from aes_lightning.core.rubric import MarkingPoint, Question
from aes_lightning.evaluation import like_answers as grouping
from aes_lightning.evaluation.like_answers import like_answers

PLANTS = Question("A plant stands on a shelf. What do plants need to make food?")
OPENINGS = ["", "I think ", "Because ", "Maybe it is because ", "My answer is that "]
ENDINGS = ["", ".", "!", " ...", " I think.", " in the beaker."]

# Within a row, any two fillings make answers that must be marked apart.
CONTRASTS = {
    "the salt {} dissolve in warm water": [
        ["will", "can", "does", "will really"],
        ["will not", "won't", "wont", "doesnt", "dosen't", "cannot", "can’t", "will nto", "DON'T"],
        ["will never"],
        ["will hardly"],
        ["fails to"],
        ["is unable to"],
        ["will not not"],
    ],
    "the seed grows tall {} light": [["with"], ["without", "wihtout"], ["with no"], ["with less"]],
    "the white powder is {} in water": [["soluble"], ["insoluble"], ["unsoluble"], ["in-soluble"]],
    "the metal wire is {} today": [["safe"], ["unsafe"], ["un-safe"], ["harmful"], ["harmless"]],
    "the ball rolls {} down the ramp": [
        [filling]
        for filling in (  # noqa: SIM905
            "|5|-5|+5|−6|.5|0.05|5.5|5,5|55|1/5|5/1|½|5½|5%|$5|5!|5'|5\"|5²|5^2|52|six|sixty|sixth"
            "|sixty-five|five hundred|half|twice|5 m|5 M|5 cm|5 mm|5 Mm|5 in|5 feet|5 m/s|> 5|< 5"
            "|5 metres|5 square metres|5 metres per second|5 to 6|5 or 6|5 of 6|5 and 6|5:6|5-6"
        ).split("|")
    ],
    "the short string makes a {} sound": [["higher"], ["lower"], ["louder"], ["shrill"], ["dull"]],
    "the water {} on the glass": [["condenses"], ["evaporates"], ["freezes"], ["boils"]],
    "the heavy box has {} friction": [["more"], ["less"], ["no"], ["the same"]],
    "blood flows {} the heart": [["to", "into"], ["from"], ["out of"], ["under"]],
    "cup {} holds the salty water": [["A"], ["B", "b"], ["C"], ["I"], ["II"], ["IV"], ["B2"]],
    "the cell divides by {} here": [["mitosis", "mitossis"], ["meiosis"], ["miosis"]],
    "the clear gas is {} here": [["ethane"], ["ethene"], ["ethyne"], ["CO"], ["Co"], ["CO2"]],
    "the tall parent is {}": [["BB"], ["Bb"], ["bb"], ["AaBb"], ["AABB"], ["aabb"]],
    "the sea water is {} here": [["hypotonic"], ["hypertonic"], ["isotonic"]],
    "the war ended in {} 1945": [["May"], ["June"], ["March"]],
    "{}": [
        ["A is harder than B", "a is harder than b"],
        ["B is harder than A"],
        ["quartz scratches calcite"],
        ["calcite scratches quartz"],
        ["quartz is scratched by calcite"],
        ["ice turns into water"],
        ["water turns into ice"],
        ["hot air rises and cold air sinks"],
        ["hot air sinks and cold air rises"],
        ["iron rusts and gold does not shine"],
        ["iron does not rust and gold shines"],
        ["the road is wet because cars slide"],
        ["the road is wet so cars slide"],
        ["he paid her the money"],
        ["she paid him the money"],
        ["no, light passes through"],
        ["no light passes through"],
    ],
}


def are_alike(text, other, question=PLANTS):
    return like_answers([text, other], question) == [[0, 1]]


def dressed(text, random):
    text = random.choice(OPENINGS) + text + random.choice(ENDINGS)
    return text.replace(" ", random.choice([" ", " ", "  ", "\u00a0"]))


def made_up_class(frame, random):
    """Give answers in many wordings, each with the number of its meaning."""
    rows = [
        (dressed(frame.format(filling), random), meaning)
        for meaning, fillings in enumerate(CONTRASTS[frame])
        for filling in fillings * 4
    ]
    random.shuffle(rows)
    return [text for text, _ in rows], [meaning for _, meaning in rows]


@pytest.mark.parametrize("frame", CONTRASTS)
@pytest.mark.parametrize("seed", range(3))
def test_no_group_mixes_meanings_even_if_the_question_has_all_their_words(frame, seed):
    texts, meanings = made_up_class(frame, Random(seed))
    all_words = " ".join(frame.format(row[0]) for row in CONTRASTS[frame])
    for question in (PLANTS, Question(f"{all_words}?"), Question(f"{all_words}. Why?")):
        groups = like_answers(texts, question)
        assert sum(map(len, groups)) > len(texts) / 2
        for group in groups:
            assert len({meanings[n] for n in group}) == 1, [texts[n] for n in group]


@pytest.mark.parametrize("seed", range(5))
def test_the_groups_do_not_depend_on_the_order(seed):
    random = Random(seed)
    words = ["salt", "water", "dissolves", "warm", "quickly", "plants", "shelf", "not", "watter"]
    texts = [" ".join(word for word in words if random.random() < 0.5) for _ in range(200)]

    def found():
        return [sorted(texts[n] for n in group) for group in like_answers(texts, PLANTS)]

    first = found()
    random.shuffle(texts)
    assert found() == first
    assert [len(group) for group in first] == sorted(map(len, first), reverse=True)
    assert any(len(set(group)) > 2 for group in first)


@pytest.mark.parametrize("seed", range(3))
def test_each_member_is_like_every_other(seed):
    random = Random(seed)
    words = ["warm", "salty", "water", "slowly", "melts", "thick", "ice", "plants", "shelf"]
    texts = [" ".join(word for word in words if random.random() < 0.5) for _ in range(80)]
    groups = like_answers(texts, PLANTS)
    assert max(map(len, groups)) > 2
    assert max(Counter(n for group in groups for n in group).values()) == 1
    for group in groups:
        assert all(are_alike(texts[n], texts[m]) for n, m in combinations(group, 2))


def test_a_plain_answer_does_not_join_two_that_differ():
    texts = ["string makes a sound", "string makes a high sound", "string makes a deep sound"]
    assert [len(group) for group in like_answers(texts)] == [2]


@pytest.mark.parametrize(
    "texts",
    [
        ["Sunlight", "sunlight.", "SUNLIGHT!", "Plants need sunlight to make food.", "- sunlight"],
        ["It is photosynthesis", "photosinthesis", "Photosythesis", "I think photosynthisis"],
        ["They need chlorophyll", "chlorophyl", "they need clorophyll"],
        ["The water evaporated", "Becuase teh water evaporates", "the watter will evaporate"],
        ["It doesn't melt", "it does not melt", "It dosent melt.", "It won’t melt", "it cant melt"],
        ["It vibrates", "it vibrates the air", "Vibrations"],
        ["water melts ice", "the water slowly melts ice", "water melts thick ice"],
        ["two leaves", "2 leaves", "It has two leaves."],
        ["B", "b", "B.", "(b)", "The answer is B"],
        ["B, because B is heavier", "B. It is heavier.", "b is heavier"],
        ["", " ", "\n", "...", "\u200b"],
        [
            "I don't know",
            "i dont no",
            "IDK",
            "dunno",
            "?",
            "No idea, sorry",
            "I'm not sure",
            "im not sure",
        ],
        ["Das Eis schmilzt nicht.", "das eis  schmilzt nicht", "DAS EIS SCHMILZT NICHT!"],
        ["冰不会融化。", "冰不会融化", " 冰不会融化！"],
        ["Лёд не тает", "лёд не тает.", "Ле\u0308д не тает"],
    ],
    ids=lambda texts: ascii(texts[0]),
)
def test_wordings_of_one_answer_are_one_group(texts):
    assert like_answers(texts, PLANTS) == [list(range(len(texts)))]


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("", "I don't know"),
        ("", "it is"),
        ("", "-"),
        ("+", "-"),
        ("I know", "I don't know"),
        ("I don't know", "I don't know but maybe sunlight"),
        ("he", "she"),
        ("is", "are"),
        ("cell", "cell wall"),
        ("carbon dioxide", "carbon dioxide and oxygen"),
        ("Sunlight is needed", "Sunlight and soil are needed"),
        ("warm water", "soil and warm water"),
        ("the long roots", "the long roots and the stem"),
        ("the small fish eats", "the small fish is eaten"),
        ("salt", "salt water"),
        ("the string has a high pitch today", "the string's pitch is deep today"),
        ("in mitosis the cells divide again", "cells divide in meiosis again"),
        ("oxygen is a gas that leaves release", "a gas that leaves release is cold"),
        ("red, green", "red, green, blue"),
        ("iron and steel", "iron or steel"),
        ("the salt does not dissolve", "the salt does not fully dissolve"),
        ("A, A, T", "A, T"),
        ("(2+3)*4", "2+3*4"),
        ("x - y", "x y"),
        ("f'(x)", "f(x)"),
        ("x != 2", "x = 2"),
        ("Henry I", "Henry"),
        ("Das Eis schmilzt in der Sonne", "Das Eis schmilzt nicht in der Sonne"),
        ("No, es metal", "No es metal"),
        ("color natural", "sin color natural"),
        ("Buz güneşte erir", "Buz güneşte erimez"),
        ("Led taje na slunci", "Led netaje na slunci"),
        ("冰在太阳下会融化", "冰在太阳下不会融化"),
        ("有三个", "有五个"),
        ("氷は溶ける", "氷は溶けない"),
        ("يذوب الجليد في الشمس", "لا يذوب الجليد في الشمس"),
        ("बर्फ़ पिघलती है", "बर्फ़ नहीं पिघलती है"),
        ("कम", "काम"),
        ("má", "mà"),
    ],
    ids=ascii,
)
def test_these_are_never_alike_whatever_the_class_writes_in(text, other):
    assert not are_alike(text, other)
    english = ["The water in the glass gets warm when it stands in the sun"] * 2
    assert like_answers([text, other, *english], PLANTS) == [[2, 3]]


def test_a_word_of_the_model_answer_or_of_a_point_parts_those_without_it():
    texts = ["The string moves", "The string moves with vibrations"]
    assert are_alike(*texts)
    assert not are_alike(*texts, Question(model_answers=("It vibrates.",)))
    assert not are_alike(*texts, Question(points=(MarkingPoint("vibration"),)))


@pytest.mark.parametrize(
    ("task", "alike", "other"),
    [
        (
            "What is the capital of Peru?",
            ["Lima", "The capital is Lima", "Lima is the capital of Peru."],
            "Peru is the capital of Lima",
        ),
        (
            "Why does oil float on water?",
            ["It is lighter", "Oil floats on water because it is lighter", "The oil is lighter"],
            "The water is lighter",
        ),
    ],
)
def test_the_question_may_be_said_again_but_not_the_wrong_way_round(task, alike, other):
    assert like_answers(alike, Question(task)) == [[0, 1, 2]]
    assert not are_alike(alike[-1], other, Question(task))


def test_a_choice_that_the_question_offers_is_no_mere_repeat():
    question = Question("Is steam a solid, a liquid or a gas?")
    texts = ["Gas", "Steam is a gas", "It spreads", "A solid, it spreads", "A gas, it spreads"]
    assert like_answers(texts, question) == [[0, 1]]
    texts = ["Talc", "Talc is softer", "Quartz is softer", "It is softer"]
    assert like_answers(texts, Question("Which is softer, talc or quartz?")) == [[0, 1]]


@pytest.mark.parametrize(
    "task", ["Ann and Bob carry bags. Who is slower?", "Of Ann and Bob, who is slower?", ""]
)
def test_two_answers_cannot_each_name_another_in_a_different_place(task):
    assert not are_alike("Ann has the heavier bag", "The heavier bag is Bob's", Question(task))


def test_capitals_part_labels_where_the_question_has_both():
    assert not are_alike("B", "b", Question("Is B or b recessive?"))


def test_a_question_about_form_takes_answers_as_they_are_typed():
    texts = ["She walked home", "She walks home", "She walkd home", "She  walked home "]
    assert like_answers(texts, Question("Put it in the past tense.")) == [[0, 3]]
    assert like_answers(texts, Question("What did Ann do?")) == [[0, 1, 2, 3]]


def test_long_essays_are_alike_only_as_copies():
    essay = "The park should stay open because children play there. " * 2000
    assert like_answers([essay, essay + "Not.", essay.replace(" ", "\n")]) == [[0, 2]]


def test_no_answers_and_one_answer_make_no_group():
    assert like_answers([]) == like_answers(["Sunlight"]) == like_answers(["\ud800", "\0"]) == []


def test_an_answer_is_compared_with_few_others(monkeypatch):
    random, calls, likeness = Random(0), [], grouping._likeness
    monkeypatch.setattr(grouping, "_likeness", lambda *pair: calls.append(1) or likeness(*pair))
    words = ["salt", "water", "ice", "sand", "rock", "glass", "steam", "wood", "paper", "oil"]
    like_answers([" ".join(random.sample(words, 6)) for _ in range(1000)])
    assert 1000 < len(calls) < 50 * 1000


def test_real_answers_in_a_group_mostly_share_a_label(shared):
    answers = pd.read_csv(shared / "data/more/science-answers.csv", keep_default_na=False)
    answers = answers[answers["question"].isin(sorted(set(answers["question"]))[::3])]
    grouped = agreeing = 0
    for (task, model_answer), rows in answers.groupby(["question_text", "model_answer"]):
        for group in like_answers(list(rows["answer"]), Question(task, (), (model_answer,))):
            grouped += len(group)
            agreeing += rows["label"].iloc[group].value_counts().max()
    assert grouped >= len(answers) / 5
    assert agreeing >= 0.9 * grouped
