import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import aes_lightning
from aes_lightning import InputError
from aes_lightning.files import write_json
from aes_lightning.scoring.saved import NETWORK_FORMAT, _checksum
from tests.running import read_json, sample_rows

pytestmark = pytest.mark.slow

# One folder for each format version. Never remake one: users' scorers are not remade either.
STORED = Path(__file__).parents[1] / "stored"


def test_the_current_format_has_stored_scorers():
    assert list(STORED.glob(f"format-{NETWORK_FORMAT}/*/scorer"))


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("format-*/*/")), ids=lambda path: str(path.relative_to(STORED))
)
def test_a_stored_scorer_gives_the_scores_that_it_gave_when_saved(folder):
    scorer, essays = aes_lightning.load(folder), read_json(folder.parent / "essays.json")
    results = [result for prompt in scorer.prompts for result in scorer.score(essays, prompt)]
    given = [
        [t.score, t.raw, t.low, t.high, " ".join(r.flags)] for r in results for t in r.by_trait
    ]
    # A row for each prompt, essay and trait. Format 1 had nothing to give after `raw`.
    expected = [
        row if len(row) > 2 else [*row, None, None, "empty" if row[0] is None else ""]
        for row in read_json(folder / "scores.json")
    ]
    assert given == [pytest.approx(row, abs=1e-4) for row in expected]


@pytest.fixture
def copy(sample_run, tmp_path):
    return shutil.copytree(sample_run / "scorer", tmp_path / "moved")


def test_it_works_alone_elsewhere_and_holds_no_essay(sample_run, copy):
    texts = [row["essay"] for row in sample_rows()]
    assert aes_lightning.load(copy).score(texts) == aes_lightning.load(sample_run).score(texts)
    assert sorted(path.name for path in copy.iterdir()) == ["scorer.json", "weights.safetensors"]
    held = b"".join(path.read_bytes() for path in copy.iterdir()).lower()
    assert not [text for text in texts if text[:15].lower().encode() in held]


def flip_last_bit(content):
    return content[:-1] + bytes([content[-1] ^ 1])


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", None, "damaged or incomplete"),
        ("weights.safetensors", lambda content: content[:999], "damaged"),
        ("weights.safetensors", flip_last_bit, "damaged"),
        ("scorer.json", None, "There is no scorer in"),
        ("scorer.json", lambda content: content[:99], "damaged or incomplete"),
        ("scorer.json", lambda content: b"[]", "damaged or incomplete"),
        ("scorer.json", lambda content: content.replace(b'"high": 6', b'"high": 7'), "damaged"),
        ("scorer.json", lambda content: b'{"format": 999}', "format 999.*Upgrade"),
    ],
)
def test_damage_is_named_and_never_scored_with(copy, name, damage, message):
    if damage is None:
        (copy / name).unlink()
    else:
        (copy / name).write_bytes(damage((copy / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        aes_lightning.load(copy)


def test_other_line_ends_are_not_damage(sample_run, copy):
    (copy / "scorer.json").write_bytes((copy / "scorer.json").read_bytes().replace(b"\n", b"\r\n"))
    assert aes_lightning.load(copy).score(["A park."]) == aes_lightning.load(sample_run).score(
        ["A park."]
    )


@pytest.mark.parametrize(
    "change",
    [
        *({"encoder": {"name": name}} for name in ("os", "..training.run", "base", "json.tool")),
        {"encoder": {"name": "ngrams", "sizes": [10**9], "most": 5}},
        {"head": {"name": "pairwise"}},
        {"decoder": {"name": "median"}},
        {"decoder": {"name": "argmax", "thresholds": [0.5]}},
        {"intervals": [0.1]},
        {"flags": {"language": "en", "shortest": 1, "longest": 9, "limits": {"new": [0, 1]}}},
        {"flags": {"language": "../en", "shortest": 1, "longest": 9, "limits": {}}},
        {"explanations": True},
        {"encoder": None},
        *({"format": 4, "learner": name} for name in ("os", "..fitting", "__init__", "gradient")),
    ],
)
def test_a_whole_scorer_with_parts_that_are_not_ours_is_refused(copy, change):
    description = read_json(copy / "scorer.json") | change
    del description["checksum"]
    checksum = _checksum(description, (copy / "weights.safetensors").read_bytes())
    write_json(copy / "scorer.json", description | {"checksum": checksum})
    with pytest.raises(InputError, match="newer release"):
        aes_lightning.load(copy)


def test_the_python_interface_guards_against_misuse(sample_run):
    scorer = aes_lightning.load(str(sample_run))
    empty, written = scorer.score([" \n", "Build a park."], prompt="1")
    assert (empty.score, empty.raw, empty.flags) == (None, None, ("empty",))
    assert written.flags == ("too_short",)
    assert written == scorer.score(["Build a park."], prompt=["1"])[0]
    assert scorer.score([]) == []
    for essays, prompt, error, message in [
        ("One essay.", None, TypeError, "list of essays"),
        (["An essay.", 3.5], None, TypeError, "Essay 2 is float"),
        (["An essay."], "2", InputError, "has not learned prompt '2'"),
        (["An essay."], ["1", "1"], InputError, "1 essays but 2 prompts"),
        (["word " * 20_001], None, InputError, "Essay 1 is past the limit of 20,000 words"),
    ]:
        with pytest.raises(error, match=message):
            scorer.score(essays, prompt)


def test_scoring_loads_no_training_library_and_no_other_encoder(sample_run):
    program = (
        "import json, sys, aes_lightning; aes_lightning.load(sys.argv[1]).score(['A park.']);"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = set(json.loads(subprocess.check_output([sys.executable, "-c", program, sample_run])))
    assert "aes_lightning.encoders.recurrent" in loaded
    unwanted = {"pytorch_lightning", "hydra", "torchmetrics", "gensim", "wandb"}
    unwanted |= {"aes_lightning.encoders.features", "aes_lightning.encoders.ngrams"}
    assert not loaded & unwanted
    assert not [name for name in loaded if name.startswith("aes_lightning.training")]
