"""A guess at a name cannot be confirmed from a saved scorer."""

import numpy as np
import pytest

import aes_lightning
from aes_lightning.text.proper_names import without_names
from tests.running import sample_rows

ROWS = sample_rows()[:40]


def vocabulary(texts, **settings):
    scorer = aes_lightning.fit(texts, [row["overall"] for row in ROWS], **settings)
    _, tensors = scorer.saved_form()
    kept = ("flags.words", "flags.pairs", "flags.cues", "flags.commonest", "hashes")
    return {k: x.numpy() for k, x in tensors.items() if k.endswith(kept) and "trained_on" not in k}


@pytest.mark.parametrize("protocol", ["cv", "holdout"])
def test_the_vocabulary_is_the_same_whichever_name_the_essays_have(protocol):
    def with_name(name):
        said = f" My friend {name} agrees. {name.split()[0]} told me so."
        return [row["essay"] + said * (n % 5 == 0) for n, row in enumerate(ROWS)]

    one, other = (
        vocabulary(with_name(name), protocol=protocol) for name in ("Maria Okafor", "Zebedee Quill")
    )
    assert len(one) == 5
    for name in one:
        np.testing.assert_array_equal(one[name], other[name], name)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "We will go. I'm sure Will Brown will go.", "We will go. I'm sure * * will go."),
        ("en", "Ask Mr. Park about the park.", "Ask *. * about the park."),
        ("en", "so we ask mr. brown about it", "so we ask mr. * about it"),
        ("en", "so okafor came first", "so * came first"),
        ("en", "Maria came. It was Ann's idea.", "* came. It was * idea."),
        ("en", "so zebedeeq and @CAPS1 came", "so * and @CAPS1 came"),
        ("de", "Die Schule hat Frau Okafor gefragt.", "Die Schule hat Frau * gefragt."),
        ("ar", "في المدرسة زينب", "في المدرسة *"),
        ("zh", "我们喜欢秦始皇。", "我们喜欢*。"),
    ],
)
def test_what_counts_as_a_name(language, text, expected):
    others = {
        "en": "we will ask about it, so the brown park came first",
        "de": "Die Frau hat die Schule gefragt.",
        "ar": "في المدرسة",
        "zh": "我们喜欢。",
    }
    assert without_names([text] * 3 + [others[language]] * 9, language, "*")[0] == expected
