import shutil
import sys

import pytest
import torch
from safetensors.torch import load_file, save

import aes_lightning
from aes_lightning.encoders import fit_encoder
from aes_lightning.encoders.base import Corpus, no_word_vectors
from aes_lightning.encoders.pretrained.loading import (
    PINNED,
    PretrainedSettings,
    exact_revision,
    load_pretrained,
    window_encodings,
)
from aes_lightning.training.settings.composition import compose_settings
from tests.running import read_json, read_rows, sample_rows, train_tiny
from tests.tiny_hub import COMMIT, MODELS, MULTILINGUAL, watch_reading, write_model

pytestmark = pytest.mark.slow

TEXTS = [row["essay"] for row in sample_rows()]
FROZEN = "encoder.parts.frozen"
FEW = "train_fraction=0.3"


def frozen(cache=None, **changes):
    config = {"name": "frozen", "model": MODELS[0], "window": 32, "weight": 1} | changes
    return fit_encoder(config, Corpus(TEXTS[:4], no_word_vectors, cache))


@pytest.mark.parametrize("words", [1, 14, 15, 28, 29, 333])
def test_windows_hold_every_token_once_and_are_of_like_length(words):
    settings = PretrainedSettings(model=MODELS[0], window=16)
    _, tokenizer = load_pretrained(settings, exact_revision(settings))
    text = " ".join([word for word in " ".join(TEXTS).split() if word.isalpha()][:words])
    parts = [window.ids for window in window_encodings(tokenizer, text, 16)]
    whole = tokenizer.encode(text).ids
    assert [token for part in parts for token in part[1:-1]] == whole[1:-1]
    assert {(part[0], part[-1]) for part in parts} == {(whole[0], whole[-1])}
    assert max(map(len, parts)) <= 16
    assert len(parts) == -(-words // 14)


def test_a_new_commit_on_the_hub_moves_no_preset(tmp_path, monkeypatch):
    repository = tmp_path / f"models--{MODELS[0].replace('/', '--')}"
    for commit in (pinned := PINNED[MODELS[0]], newer := "9" * 40):
        write_model(repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(newer)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert exact_revision(PretrainedSettings(model=MODELS[0], window=16)) == pinned
    assert exact_revision(PretrainedSettings(model=MODELS[0], window=16, revision="main")) == newer


@pytest.mark.parametrize("name", ["frozen", "transformer"])
def test_the_last_word_of_a_long_essay_is_read(name):
    config = {"name": name, "model": MODELS[0], "window": 32}
    config |= {"weight": 1} if name == "frozen" else {}
    encoder = fit_encoder(config, Corpus(TEXTS[:4], no_word_vectors)).eval()
    long = " ".join(TEXTS[:9])
    one, other = encoder(**encoder.collate([encoder.prepare(f"{long} {w}") for w in ("a", "the")]))
    assert not one.allclose(other)


def test_length_past_the_training_essays_earns_nothing():
    encoder = frozen(by_length=True)
    states, longest, *_ = max(map(encoder.prepare, TEXTS[:4]), key=lambda prepared: prepared[1])
    sizes = (longest - 1, longest, 10 * longest)
    shorter, at_limit, beyond = encoder(**encoder.collate([(states, n, None, 0) for n in sizes]))
    assert beyond.equal(at_limit)
    assert not shorter.allclose(at_limit)


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: entry.read_bytes()[:20],
        lambda entry: entry.read_bytes()[:-48] + b"1234" + entry.read_bytes()[-44:],
        lambda entry: save({"states": load_file(entry)["states"]}),  # It has no checksum.
    ],
)
def test_vectors_are_cached_by_text_and_model(tmp_path, monkeypatch, damage):
    first = frozen(tmp_path)
    damaged = next(tmp_path.glob("*/*.safetensors"))
    damaged.write_bytes(damage(damaged))
    read = watch_reading(monkeypatch)
    assert frozen(tmp_path).mean.equal(first.mean)
    assert len(read) == 1
    another = str(write_model(tmp_path / "m", 1))
    for other in ({"layers": 2}, {"window": 16}, {"model": another}, {"precision": "int8"}):
        assert not frozen(tmp_path, **other).mean.equal(first.mean)


def test_a_hybrid_scorer_names_its_model_and_stores_nothing_as_it_scores(tmp_path):
    run = train_tiny(tmp_path / "run", "+model=hybrid", FEW)
    assert read_json(run / "scorer/scorer.json")["fitted"]["frozen"]["revision"] == COMMIT
    before = sorted(tmp_path.rglob("*"))
    assert aes_lightning.load(run).score(["An essay that is new."])[0].score is not None
    assert sorted(tmp_path.rglob("*")) == before


def test_a_scorer_refuses_another_model_unless_it_holds_its_own(tmp_path):
    folder = write_model(tmp_path / "model")
    named, copied = (
        train_tiny(tmp_path / x, "+model=hybrid", FEW, f"{FROZEN}.model={folder}", setting)
        for x, setting in (("a", f"{FROZEN}.copy_in=false"), ("b", f"{FROZEN}.copy_in=true"))
    )
    expected = aes_lightning.load(named).score(TEXTS[:5])
    shutil.rmtree(folder)
    assert aes_lightning.load(copied).score(TEXTS[:5]) == expected
    write_model(folder, seed=1)
    with pytest.raises(aes_lightning.InputError, match="is not the one this scorer was trained"):
        aes_lightning.load(named).score(TEXTS[:5])


def test_a_folder_is_known_by_its_whole_path_and_its_weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pinned = []
    for seed in (0, 1):
        shutil.rmtree("mine", ignore_errors=True)
        write_model(tmp_path / "mine", seed)
        pinned.append(compose_settings(["encoder=frozen", "encoder.model=mine"]).encoder)
    assert pinned[0]["model"] == str(tmp_path.resolve() / "mine")
    assert pinned[0] != pinned[1]


def test_a_fine_tuned_scorer_learns_by_rl_and_needs_its_model_no_more(tmp_path):
    folder = write_model(tmp_path / "model")
    parts = [f"encoder.model={folder}", "head=ordinal", "objective=rl", "trainer.max_epochs=1"]
    run = train_tiny(tmp_path / "run", "+model=transformer", FEW, *parts)
    settings = PretrainedSettings(model=str(folder), window=16)
    untrained, _ = load_pretrained(settings, exact_revision(settings))
    shutil.rmtree(folder)
    assert [row["phase"] for row in read_rows(run / "curves.csv")] == ["supervised", "rl"]
    trained = aes_lightning.load(run).model.encoder.model
    assert not torch.equal(*(m.encoder.layer[0].output.dense.weight for m in (trained, untrained)))
    assert str(tmp_path) not in str(read_json(run / "scorer/scorer.json")["fitted"])


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("modernbert", {"cls_token_id": 2, "sep_token_id": 3, "bos_token_id": 2}),
        ("longformer", {"attention_window": [8] * 6, "max_position_embeddings": 520}),
    ],
)
def test_models_with_settings_for_each_layer_can_be_cut(tmp_path, kind, settings):
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    tokenizer, folder = AutoTokenizer.from_pretrained(write_model(tmp_path / "b")), tmp_path / "m"
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    sizes |= {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 3}
    config = AutoConfig.for_model(kind, num_hidden_layers=6, **sizes, **settings)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    source = [f"{FROZEN}.model={folder}", f"{FROZEN}.copy_in=true"]
    tuned = [f"encoder.model={folder}", "encoder.layers=4", "trainer.max_epochs=1"]
    essays, scores = TEXTS[:30], [int(row["overall"]) for row in sample_rows()[:30]]
    for name, overrides in (("hybrid", source), ("transformer", tuned)):
        scorer = aes_lightning.fit(essays, scores, model=name, overrides=overrides)
        scorer.save(tmp_path / name)
        assert aes_lightning.load(tmp_path / name).score(TEXTS[:3]) == scorer.score(TEXTS[:3])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": "nobody/nothing"}, r"Cannot load .* nobody/nothing .*\+model=ridge"),
        ({"model": "./no/such/folder"}, "It must be a folder"),
        ({"layers": 5}, "has 4 layers, not 5"),
        ({"window": 513}, "reads 512 tokens at most"),
    ],
)
@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_model_that_cannot_serve_gets_a_message(changes, message, precision):
    with pytest.raises(aes_lightning.InputError, match=message):
        frozen(**changes, precision=precision)


@pytest.mark.parametrize("package", ["transformers", "onnxruntime"])
def test_without_the_extra_the_message_says_what_to_install(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(aes_lightning.InputError, match=r"\[pretrained\].*\+model=ridge"):
        frozen(precision="int8")


@pytest.mark.parametrize(
    ("language", "overrides", "expected"),
    [
        ("en", [], (MODELS[0], 4)),
        ("de", [], (MULTILINGUAL, 7)),
        ("de", [f"{FROZEN}.model={MODELS[1]}"], (MODELS[1], 4)),
        ("de", [f"{FROZEN}.model={MODELS[0]}"], (MODELS[0], 4)),
        ("de", [f"{FROZEN}.layers=2"], (MULTILINGUAL, 2)),
        ("de", [f"{FROZEN}.revision={COMMIT}"], (MODELS[0], 4)),
    ],
)
def test_the_language_chooses_the_model_unless_the_user_did(
    language, overrides, expected, tmp_path
):
    essays, scores = TEXTS[:15], [int(row["overall"]) for row in sample_rows()[:15]]
    options = {"model": "hybrid", "language": language, "overrides": overrides}
    scorer = aes_lightning.fit(essays, scores, **options)
    scorer.save(tmp_path)
    chosen = read_json(tmp_path / "scorer.json")["fitted"]["frozen"]["chosen"]
    assert (chosen["model"], chosen["layers"], chosen["precision"]) == (*expected, "int8")
    assert aes_lightning.load(tmp_path).score(TEXTS[20:23]) == scorer.score(TEXTS[20:23])
