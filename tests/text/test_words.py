import pytest
from hypothesis import given
from hypothesis import strategies as st

from aes_lightning.io.limits import MAX_WORDS, LimitError, check_essay_length
from aes_lightning.text.languages import RARE, language_code, language_for, usual_languages
from aes_lightning.text.words import count_words, direction, with_spaces, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("我们的城市需要公园。", "我们 的 城市 需要 公园"),
        ("私は学校で日本語を勉強", "私 は 学校 で 日本語 を 勉強"),
        ("ฉันชอบเรียนภาษาไทย", "ฉัน ชอบ เรียน ภาษา ไทย"),
        ("हिन्दी भाषा सुंदर है।", "हिन्दी भाषा सुंदर है"),
        ("ذَهَبَ الوَلَدُ، مسرعا", "ذَهَبَ الوَلَدُ مسرعا"),
        ("من می\u200cروم", "من می\u200cروم"),
        ("我用iPhone看书", "我 用 iPhone 看书"),
    ],
)
def test_words_are_found_and_counted_in_any_script(text, words):
    assert words_of(text) == words.split()
    assert count_words(text) == len(words.split())


@given(st.text() | st.text("我们ภาษาの a'\u0301\ud800\U00020000。"))
def test_splitting_loses_no_character(text):
    assert "".join(with_spaces(text).split()) == "".join(text.split())


def test_the_limit_on_words_holds_without_spaces():
    check_essay_length("城市需要" * (MAX_WORDS // 2), "It")
    with pytest.raises(LimitError, match="words"):
        check_essay_length("城市需要" * (MAX_WORDS // 2 + 1), "It")


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("de", "Straße"),
        ("fr", "L'école"),
        ("tr", "Işık"),
        ("ar", "الْمَدْرَسَة"),
        ("zh", "學校 我要"),
        ("ko", "학교에서"),
        ("sr", "школа"),
    ],
)
def test_everyday_words_are_found_in_the_list_however_they_are_written(code, text):
    language = language_for(code)
    assert min(map(language.zipf, language.words(text))) > RARE


def test_a_language_has_one_code():
    assert list(map(language_code, ["pt-BR", "ZH", "deu", "iw"])) == ["pt", "zh", "de", "he"]
    for wrong in ("German", "xx", "und", "", "x-foo"):
        with pytest.raises(ValueError, match="ISO 639"):
            language_code(wrong)
    assert {"el": "Greek", "sw": "Swahili"}.items() <= usual_languages().items()


def test_direction_goes_by_most_letters():
    assert direction("Facebook مفيد للتواصل مع الناس") == "rtl"
    assert direction("علي wrote this essay") == direction("2024") == "ltr"
