"""A student's name: its plain spelling, hiding it, and learning it from a gradebook."""

import pytest

from aes_lightning.core.essay import Essay
from aes_lightning.intake.names import name_words, without_name
from aes_lightning.intake.students import match_students, real_names
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.tables import read_table
from aes_lightning.text.prose import find_prose
from tests.io.making import ONE, reading, word_file, zip_file


def test_letters_that_have_no_accent_to_take_off():
    plain = ["lukasz", "soren", "isil", "duc", "ilker", "laerke", "hal", "weiss", "иван", "李华"]
    assert name_words("Łukasz Søren Işıl Đức İlker Lærke Ħal Weiß Иван 李华") == plain
    assert name_words("Þór GUÐMUNDSSON") == name_words("Thor Gudmundsson")


@pytest.mark.parametrize(
    "signed", ["Jane Smith", "jane smith", "Jane", "Jane A. Smith", "J. Smith", "SMITH, JANE"]
)
def test_a_canvas_essays_signature_is_hidden(signed):
    [essay], _ = reading("smithjane_701_90001_a.docx", word_file(f"{ONE}\nSincerely,\n{signed}"))
    shown = without_name(find_prose(essay.text).text, essay)
    assert shown.split("Sincerely,")[1].split() == ["[name]"]
    assert shown.startswith(find_prose(ONE).text)


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("smithjane", "I, Jane Smith, think so.", "I, [name], think so."),
        ("smithjane", "Jane Smith's view is right.", "[name]'s view is right."),
        ("obrienmarykate", "I am Mary-Kate O'Brien and I vote.", "I am [name] and I vote."),
        ("wrobellukasz", "I am Łukasz Wróbel and I vote.", "I am [name] and I vote."),
        ("Smith, Jane", "so says jane\nsmith today", "so says [name] today"),
        ("smithrobert", "Yours, Bob Smith.", "Yours, [name]."),
        ("王小明", "我的朋友。\n王小明", "我的朋友。\n[name]"),
        ("smithjane", "Jane Eyre met a smith, and Mr Smith.", None),
        ("goodman", "He is a good man, I think.", None),
        ("Rose", "Rose petals fell as the sun rose.", None),
        ("", "Sincerely,\nJane", None),
    ],
)
def test_only_the_name_is_hidden(name, text, shown):
    assert without_name(text, Essay("1", text, name=name)) == (shown or text)


def test_a_name_from_a_gradebook_or_the_files_own_name_is_hidden():
    text = "Jo Avery was here.\nYours,\nJo"
    assert (
        without_name(text, Essay("7.txt", text), "Jo Avery") == "[name] was here.\nYours,\n[name]"
    )
    assert without_name(text, Essay("Jo Avery.txt", text)) == "Jo Avery was here.\nYours,\n[name]"


def test_a_gradebook_gives_the_names_that_files_ran_together():
    files = {
        "smithjane_701_90001_a.txt": ONE,
        "smithbob_702_text.html": f"<h1>Essay: Bob Smith</h1><p>{ONE}</p>",
    }
    essays, _ = reading("a.zip", zip_file(files))
    rows = b'Student,ID,SIS Login ID\n"Smith, Jane",701,js\n"Smith, Robert",702,rs\n'
    book = read_table(InputFile("book.csv", rows))
    matched = match_students(essays, book).rows
    assert matched == {0: 1, 1: 0}
    assert real_names(essays, book, matched) == {1: "Jane Smith"}
