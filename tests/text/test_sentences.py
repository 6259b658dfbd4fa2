import pytest
from hypothesis import given
from hypothesis import strategies as st

from aes_lightning.text.words import sentence_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["One. ", "Two?! ", "three"],
        ["Mr. Li met J. Smith in the U.S. at 3.30 p.m. on p. 4. ", "So did I. ", "It rained."],
        ['"Why?" she asked. ', 'He said "Go." ', "(We went.) ", "Well... maybe."],
        ["Pens, paper etc. are dear, e.g. ink. ", "See www.example.org now."],
        ["we stayed.", "Then it rained .", 'I said "no."', "We left"],
        ["A title\n\n", "A line that is\nwrapped."],
        ["我们去公园。", "他说：「好！」", "然后"],
        ["هل أنت بخير؟ ", "نعم.", "شكرا لك"],
        ["为什么?", "因为3.5太少了!", "好吧。"],
        ["ฉันชอบโรงเรียน ", "มันสนุกมาก"],
        ["यह घर है। ", "वह बड़ा है।"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    text = "".join(sentences)
    assert [text[a:b] for a, b in sentence_spans(text)] == [
        sentence.strip() for sentence in sentences
    ]


@given(st.text('aB .?"\n。'))
def test_every_character_but_spaces_is_in_one_sentence(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())
