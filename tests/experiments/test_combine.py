import csv
import shutil

import numpy as np
import pytest

import aes_lightning
from aes_lightning.experiments.combine import combine_runs, dev_weights
from tests.running import (
    qwk_of,
    read_json,
    read_rows,
    sample_rows,
    train_tiny,
    what_was_learned,
    write_asap,
)
from tests.tables import verb

pytestmark = pytest.mark.slow

ROWS = sample_rows()
TEXT_OF = {row["id"]: row["essay"] for row in ROWS}
TRAITS = "dataset.score=[overall,ideas]"


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    folder = tmp_path_factory.mktemp("members")
    return [
        train_tiny(folder / "length", "+model=length", TRAITS),
        train_tiny(folder / "ridge", "encoder=features", TRAITS),
        train_tiny(folder / "lstm", "+model=mixed_bilstm", TRAITS),
    ]


@pytest.fixture(scope="module")
def by_prompt(tmp_path_factory):
    """ASAP's set 3, scored 0 to 3, and a set 5, scored 0 to 4, with two members."""
    folder = tmp_path_factory.mktemp("prompts")
    data = write_asap(folder, ROWS)
    lines = [line.split("\t") for line in (folder / "asap.tsv").read_text("utf-8").splitlines()]
    lines = [
        [i, "5", text, str(int(s) + 1)] if p == "4" else [i, p, text, s] for i, p, text, s in lines
    ]
    (folder / "asap.tsv").write_text("\n".join(map("\t".join, lines)), encoding="utf-8")
    runs = [
        train_tiny(folder / f"{encoder}{prompt}", *data, f"encoder={encoder}", f"prompt={prompt}")
        for encoder, prompt in (("length", 3), ("length", 5), ("features", 5))
    ]
    combine_runs(runs, folder / "all")
    return folder / "all"


def test_an_ensembles_scorer_gives_its_recorded_predictions(members, tmp_path):
    combine_runs(members, tmp_path)
    rows, metrics = read_rows(tmp_path / "predictions.csv"), read_json(tmp_path / "metrics.json")
    results = aes_lightning.load(tmp_path).score(TEXT_OF[row["id"]] for row in rows[::2])
    for row, given in zip(rows, (t for result in results for t in result.by_trait), strict=True):
        assert [given.score, given.low, given.high] == [
            float(row[c]) for c in ("score", "low", "high")
        ]
        assert given.raw == pytest.approx(float(row["raw"]), abs=1e-3)
    assert [" ".join(result.flags) for result in results] == [row["flags"] for row in rows[::2]]
    assert metrics["test"]["qwk"] == pytest.approx(qwk_of(rows[::2]))
    weights = {member["run"]: member["weight"]["overall"] for member in metrics["members"]}
    assert sum(weights.values()) == pytest.approx(1)
    assert max(weights, key=weights.get) == "ridge"


def test_an_ensemble_is_blind_to_test(members, tmp_path):
    changed = [shutil.copytree(member, tmp_path / member.name) for member in members]
    for run in changed:
        rows = read_rows(run / "predictions.csv")
        with (run / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(
                r | {"human": 1, "raw": 2} if r["split"] == "test" else r for r in rows
            )
    for name, runs in (("one", members), ("other", changed)):
        combine_runs(runs, tmp_path / name)
    assert what_was_learned(tmp_path / "one") == what_was_learned(tmp_path / "other")


def test_weights_follow_what_each_member_adds():
    rng = np.random.default_rng(0)
    human = rng.normal(size=2000)
    good, poor = (human + rng.normal(0, noise, 2000) for noise in (0.5, 1))
    weights = dev_weights(np.stack([good, poor, -human], axis=1), human)
    assert weights == pytest.approx([0.8, 0.2, 0], abs=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("fold=1", "differ: one is fold 0 and one fold 1"),
        ("dataset.split_seed=1", "differ: they have other dev or test essays"),
        ("score_test=false", "differ: only one has scored test"),
        ("dataset.score=overall", "differ in their traits or scales"),
        ("coverage=0.5", "differ in coverage"),
        ("train_fraction=0.5", "differ in train_fraction"),
        ("seed=0", "are the same run"),
    ],
)
def test_members_that_do_not_fit_are_refused(members, change, message, tmp_path):
    other = train_tiny(tmp_path / "other", "+model=length", TRAITS, change)
    with pytest.raises(aes_lightning.InputError, match=message):
        combine_runs([members[0], other], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_cross_validated_prompts_combine_only_with_their_like_and_say_so(by_prompt, tmp_path):
    data = ["dataset=asap", f"dataset.path={by_prompt.parent / 'asap.tsv'}", "+model=length"]
    runs = [train_tiny(tmp_path / p, *data, "protocol=cv", f"prompt={p}") for p in "35"]
    combine_runs(runs, tmp_path / "both")
    assert read_json(tmp_path / "both/run.json")["settings"]["protocol"] == "cv"
    held_out = train_tiny(tmp_path / "held out", *data, "prompt=5")
    with pytest.raises(aes_lightning.InputError, match="differ in protocol"):
        combine_runs([runs[0], held_out], tmp_path / "mixed")


def test_a_members_folder_is_not_taken_over(members):
    with pytest.raises(aes_lightning.InputError, match="holds another run"):
        combine_runs(members, members[0])


def test_each_essay_goes_to_its_prompts_scorer(by_prompt):
    scorer, rows = aes_lightning.load(by_prompt), read_rows(by_prompt / "predictions.csv")
    rows.sort(key=lambda row: int(row["id"]))
    texts, prompts = [ROWS[int(row["id"])]["essay"] for row in rows], [r["prompt"] for r in rows]
    assert [r.score for r in scorer.score(texts, prompts)] == [float(row["score"]) for row in rows]
    assert [scorer.traits_of(prompt)[0].scale.high for prompt in "35"] == [3, 4]
    for prompt, message in ((None, "each essay needs one of: 3, 5"), ("4", "not learned prompt")):
        with pytest.raises(aes_lightning.InputError, match=message):
            scorer.score(texts, prompt)


def test_other_choices_by_prompt_are_other_rows(by_prompt, tmp_path):
    runs = by_prompt.parent
    data = ["dataset=asap", f"dataset.path={runs / 'asap.tsv'}", f"dataset.folds={runs}"]
    features3 = train_tiny(tmp_path / "features3", *data, "encoder=features", "prompt=3")
    combine_runs([features3, runs / "length5"], tmp_path / "one")
    combine_runs([runs / "length3", runs / "features5"], tmp_path / "other")
    assert verb("table", tmp_path / "one", tmp_path / "other").count("\n| combined") >= 2
    assert len({read_json(tmp_path / name / "run.json")["row"] for name in ("one", "other")}) == 2


def test_members_that_change_places_are_damage(by_prompt, tmp_path):
    copy = shutil.copytree(by_prompt / "scorer", tmp_path / "scorer")
    shutil.copytree(copy / "member-0", copy / "member-1", dirs_exist_ok=True)
    with pytest.raises(aes_lightning.InputError, match="member-1 is damaged"):
        aes_lightning.load(copy)


def test_the_verbs_take_a_scorer_that_differs_by_prompt(by_prompt, tmp_path):
    essays = by_prompt.parent / "asap.tsv"
    verb("score", by_prompt, essays, "--prompt", "essay_set", "-o", tmp_path / "scores.csv")
    given = {row["id"]: row["score"] for row in read_rows(tmp_path / "scores.csv")}
    assert all(given[r["id"]] == r["score"] for r in read_rows(by_prompt / "predictions.csv"))
    verb("table", by_prompt, "--format", "records", "-o", tmp_path / "table.csv")
    rows = [row for row in read_rows(tmp_path / "table.csv") if row["model"] == "combined"]
    assert "together" not in verb("table", by_prompt)
    figures = read_json(by_prompt / "metrics.json")["test"]["by_prompt"]
    assert {row["prompt"]: float(row["qwk"]) for row in rows} == pytest.approx(
        {prompt: kappas["domain1_score"] for prompt, kappas in figures.items()}
    )
