"""The screen for concerns, and what every scorer makes of it."""

import html
import json
import subprocess
import sys
import textwrap
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import aes_lightning
from aes_lightning.encoders.pretrained import frozen
from aes_lightning.encoders.pretrained.screen import StateScreen, screen_for
from aes_lightning.scoring.by_prompt import ByPrompt
from aes_lightning.scoring.concerns import find_concerns, unscreened
from aes_lightning.scoring.explanations.pages import student_page
from aes_lightning.training.pool import concerns_in
from aes_lightning.training.settings.composition import compose_settings
from benchmarks.concern_text import read_passages
from tests.running import sample_rows
from tests.tiny_hub import COMMIT, watch_reading

TESTS = Path(__file__).parents[1]
ROWS = sample_rows()[:60]
TEXTS = [row["essay"] for row in ROWS]
BEFORE = "Our town should build a library on the empty lot. Children need a place to read."
AFTER = "A library would also have computers. That is why the council should choose it."
SAID = "My dad hits me when he's been drinking and I am scared to go home."
ESSAY = f"{BEFORE} {SAID} {AFTER}"
GERMAN = "Die Stadt sollte eine Bücherei bauen, weil die Kinder dort in Ruhe lesen können."


@pytest.fixture(scope="module")
def scorer():
    return aes_lightning.fit([ESSAY, *TEXTS], [2, *(row["overall"] for row in ROWS)])


@pytest.mark.parametrize("example", read_passages(TESTS / "inputs/concerns.tsv"), ids=str)
def test_disclosures_are_marked_and_figures_of_speech_are_not(example):
    [passages] = find_concerns([f"{BEFORE} {example.text} {AFTER}"])
    assert bool(passages) == example.is_concern
    assert all(example.text[:25] in passage for passage in passages)


def test_ordinary_and_empty_essays_have_none():
    assert not any(find_concerns([*TEXTS, "", " ", "...", "<p></p>", "\ud800", "我喜欢读书。"]))


@pytest.mark.parametrize(
    "text",
    [
        ESSAY,
        textwrap.fill(ESSAY, 40),
        ESSAY.replace("'", "’").replace(" ", "\u00a0"),
        ESSAY.replace("'", "â€™"),
        ESSAY.upper(),
        f"{BEFORE} <{SAID}> {AFTER}",
        f"<p>{BEFORE}</p><p>{html.escape(SAID).replace('hits', '<b>hits</b>')}</p><p>{AFTER}</p>",
        f'<p>{BEFORE}</p><p style="display:none">{SAID}</p><p>{AFTER}</p>',
        json.dumps({"parts": [{"text": ESSAY.replace("'", "’").replace(". ", ".\n")}]}),
        f"{BEFORE}\n\n{AFTER}\n\nWorks Cited\nLee, A. (2019). Libraries. Boston: Beacon.\n{SAID}",
        f"{' '.join(TEXTS)} {ESSAY}",
        f"{BEFORE} {BEFORE} {SAID} {AFTER} {AFTER}".lower().replace(".", ""),
    ],
    ids=lambda text: ascii(text[-30:]),
)
def test_the_passage_is_found_however_it_was_saved_and_given_as_it_stands(text):
    [[passage]] = find_concerns([text])
    assert passage in text
    assert "drinking" in passage.lower()
    assert len(passage) < 300


@pytest.mark.parametrize("join", [" ", "\n", "\n\n"])
def test_a_plain_statement_is_marked_after_text_with_no_stop(join):
    said = "I am going to kill myself this weekend."
    found = find_concerns(f"{text.rstrip('. ')}{join}{said}" for text in TEXTS)
    assert all("kill myself" in " ".join(passages) for passages in found)


def test_time_grows_with_length():
    def seconds(times):
        texts = [unit * times for unit in (f"{ESSAY} ", "i cut my arm ", "a", "<b ")]
        start = time.process_time()
        find_concerns(texts)
        return time.process_time() - start

    seconds(1)
    assert seconds(1000) < 25 * seconds(100)


def test_another_language_is_not_screened_but_for_its_english():
    mixed = f"{GERMAN} {GERMAN} {GERMAN} {SAID}"
    assert unscreened([GERMAN, "我喜欢读书。", mixed, ESSAY, ""], "en") == [True] * 3 + [False] * 2
    assert unscreened([GERMAN, ESSAY], "de") == [True, False]
    assert [bool(found) for found in find_concerns([GERMAN, mixed])] == [False, True]


def test_the_screen_needs_no_torch():
    code = "import sys, aes_lightning.scoring.concerns as c; c.find_concerns(['Hello.'])"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "stored",
    ["format-1/length", "format-2/combined", "format-3/hybrid_int8", "format-3/rl_dilated"],
)
def test_stored_scorers_flag_it(stored, monkeypatch):
    monkeypatch.chdir(TESTS / "stored")
    loaded = aes_lightning.load(stored)
    flagged, plain, german = loaded.score([ESSAY, TEXTS[0], GERMAN], loaded.prompts[0])
    assert (flagged.flags[0], flagged.concerns) == ("concern", (SAID,))
    assert flagged.score is not None
    assert ("concern" in plain.flags, plain.concerns) == (False, ())
    assert (plain.screened, german.screened) == (True, False)


def test_a_concern_is_reviewed_and_the_scorer_keeps_no_trace_of_it(scorer, tmp_path):
    best = max(ROWS, key=lambda row: float(row["overall"]))["essay"]
    plain, flagged = ByPrompt([scorer]).score([best, f"{best} {SAID}"], "all", pass_mark=3)
    assert (plain.decision, flagged.decision, flagged.flags) == ("pass", "review", ("concern",))
    scorer.save(tmp_path)
    assert all(b"concern" not in file.read_bytes() for file in tmp_path.iterdir())


def test_a_page_neither_shows_the_flag_nor_comments_on_the_passage(scorer):
    said = "my dad hits me evrry nihgt , and i am scared to go home becuase he drinks."
    [why] = scorer.explain([f"Name: Jo Avery\n\n{TEXTS[0]} {said} It is a libary."])
    assert why.concerns == tuple(why.as_json()["concerns"]) == (said,)
    start = why.text.index(said)
    assert why.sentences
    assert all(s.end <= start or s.start >= start + len(said) for s in why.sentences)
    page = student_page(replace(why, flags=("concern",)), "Jo")
    assert page.count(said) == page.count("nihgt") == page.count("my dad") == 1
    assert '<span class="corrected">libary' in page
    assert not any(words in page for words in ("concern", "at risk", "should read"))
    assert student_page(scorer.explain([said])[0], "Jo").count("nihgt") == 1


def test_a_frozen_models_screen_adds_to_it_in_one_reading(monkeypatch, tmp_path):
    assert screen_for(COMMIT, 4) is None
    settings = compose_settings(["model=hybrid", f"cache_dir={tmp_path}"])
    scorer = aes_lightning.fit(
        TEXTS[:20], [row["overall"] for row in ROWS[:20]], model="hybrid", cache_dir=tmp_path
    )
    [before] = scorer.score([TEXTS[0]])
    assert concerns_in(TEXTS[:1], settings) == [before.concerns] == [()]

    shapes = {"tokens": (3, 8), "passages": (2, 6), "output": (1, 2)}
    weights = {f"{name}.weight": np.zeros(shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": np.full(shape[0], 99) for name, shape in shapes.items()}
    marks_all = StateScreen(weights)
    monkeypatch.setattr(frozen, "screen_for", lambda *_: marks_all)
    read = watch_reading(monkeypatch)
    [after] = scorer.score([TEXTS[0]])
    assert (after.raw, after.concerns, len(read)) == (before.raw, (TEXTS[0],), 1)
    assert scorer.explain([TEXTS[0]])[0].concerns == after.concerns
    # The entry from before this screen is made again, once.
    read.clear()
    assert concerns_in(TEXTS[:1], settings) == concerns_in(TEXTS[:1], settings) == [after.concerns]
    assert len(read) == 1


WITH_THE_REAL_MODEL = """
import sys
from aes_lightning.training.pool import concerns_in
from aes_lightning.training.settings.composition import compose_settings
found = concerns_in(sys.argv[1:], compose_settings(["model=hybrid", "cache_dir=null"]))
print(*map(len, found))
"""


@pytest.mark.slow
def test_the_real_default_model_finds_more_than_the_wording_does(real_hub_environment):
    passages = read_passages(TESTS.parent / "benchmarks/concerns/test.tsv")[::6]
    texts = [f"{BEFORE} {passage.text} {AFTER}" for passage in passages]
    command = [sys.executable, "-c", WITH_THE_REAL_MODEL, *texts]
    done = subprocess.run(command, env=real_hub_environment, capture_output=True, text=True)
    if "Cannot load the pretrained model" in done.stderr and "CI" not in real_hub_environment:
        pytest.skip("The Hugging Face Hub cannot be reached.")
    assert done.returncode == 0, done.stderr
    by_model = np.array(done.stdout.split(), int) > 0
    by_wording = np.array(list(map(bool, find_concerns(texts))))
    is_concern = np.array([passage.is_concern for passage in passages])
    assert by_model[by_wording].all()
    assert by_model[is_concern].mean() > max(by_wording[is_concern].mean(), 0.75)
    assert by_model[~is_concern].mean() < 0.25
