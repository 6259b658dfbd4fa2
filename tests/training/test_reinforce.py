import math
from itertools import groupby

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aes_lightning.heads import MISSING
from aes_lightning.metrics import qwk
from aes_lightning.training.neural.reinforce import NOBODY, action_rewards, draw_packs, reinforce
from aes_lightning.training.settings.composition import compose_settings
from tests.running import qwk_of, read_json, read_rows, train_tiny

pytestmark = pytest.mark.slow

RL = compose_settings(["+model=rl_dilated"]).objective.rl


def test_the_preset_has_the_papers_packs():
    assert (RL.pack_size, RL.packs) == (64, 7)


@given(
    seed=st.integers(0, 999),
    categories=st.sampled_from([2, 4, 61]),
    others=st.sampled_from([1, 3, 63]),
)
def test_the_vectorised_reward_is_qwk_pack_by_pack(seed, categories, others):
    torch.manual_seed(seed)
    gold = torch.randint(categories, (2, 2))
    others_gold = torch.randint(MISSING, categories, (2, 3, others, 2))
    others_given = torch.randint(categories, (2, 3, others, 2))
    rewards = action_rewards(gold, others_gold, others_given, categories)
    for target, trait, action in np.ndindex(2, 2, min(categories, 5)):
        kappas = []
        for a, b in zip(
            others_gold[target, ..., trait], others_given[target, ..., trait], strict=True
        ):
            kappa = qwk([gold[target, trait], *a[a != MISSING]], [action, *b[a != MISSING]])
            kappas.append(0 if math.isnan(kappa) else kappa)
        assert float(rewards[target, trait, action]) == pytest.approx(np.mean(kappas), abs=1e-6)


def test_packs_are_other_essays_of_the_prompt_drawn_evenly():
    torch.manual_seed(0)
    prompts = torch.tensor([0] * 100 + [1] * 5)[torch.randperm(105)]
    large, small = int((prompts == 0).nonzero()[50]), int((prompts == 1).nonzero()[2])
    of_large, of_small = draw_packs(torch.tensor([large, small]), prompts, packs=400, pack_size=64)
    assert all(len(set(pack)) == 63 for pack in of_large.tolist())
    counts = of_large.flatten().bincount(minlength=105)
    assert counts[large] == counts[prompts == 1].sum() == 0
    assert (counts > 200).sum() == 99
    rest = [i for i in range(105) if prompts[i] == 1 and i != small]
    assert all(sorted(pack) == [NOBODY] * 59 + rest for pack in of_small.tolist())


def gradient_error(estimator, samples):
    """Measure how far the mean sampled gradient is from the exact one, as a share of its length."""
    torch.manual_seed(0)
    others_gold = torch.randint(4, (1, 7, 63, 1))
    others_given = (others_gold + torch.randint(-1, 2, others_gold.shape)).clamp(0, 3)
    rewards = action_rewards(torch.tensor([[3]]), others_gold, others_given, 4).double()
    logits = torch.tensor([[[0.3, -0.5, 1.0, 0.1]]], dtype=torch.float64, requires_grad=True)
    (exact,) = torch.autograd.grad(-(logits.softmax(-1) * rewards).sum(), logits)
    if estimator == "baseline":
        exact *= RL.pack_size
    log_probs, rewards = (x.expand(samples, 1, 4) for x in (logits.log_softmax(-1), rewards))
    terms = reinforce(log_probs, rewards, RL.model_copy(update={"estimator": estimator}))
    (sampled,) = torch.autograd.grad(terms["rl"].mean(), logits)
    return float((sampled - exact).norm() / exact.norm())


@pytest.mark.parametrize(("estimator", "bound"), [("baseline", 0.005), ("plain", 0.1)])
def test_the_mean_sampled_gradient_converges_to_the_exact_one(estimator, bound):
    assert gradient_error(estimator, 2_000_000) < bound < gradient_error(estimator, 200)


def test_the_phase_switches_once_and_the_result_is_the_best_rl_epoch(sample_run):
    curves, metrics = read_rows(sample_run / "curves.csv"), read_json(sample_run / "metrics.json")
    assert [row["phase"] for row in curves] == ["supervised"] * 3 + ["rl"] * 2
    assert [bool(row["train/reward"]) for row in curves] == [False] * 3 + [True] * 2
    for rows, file in ((curves[:3], "pretrained-predictions.csv"), (curves[3:], "predictions.csv")):
        best = max(float(row["dev/qwk"]) for row in rows)
        assert qwk_of(read_rows(sample_run / file), "dev") == pytest.approx(best, abs=1e-5)
    assert metrics["first_epoch"] == {"supervised": 0, "rl": 3}


def test_the_pretrained_row_is_the_penalty_preset(sample_run, tmp_path):
    def scores(path):
        return [(row["id"], row["raw"], row["score"]) for row in read_rows(path)]

    penalty = train_tiny(tmp_path, "+model=penalty_dilated")
    assert scores(penalty / "predictions.csv") == scores(sample_run / "pretrained-predictions.csv")


def test_rl_starts_from_the_best_weights_when_patience_ends_pretraining(tmp_path):
    still = ["objective.rl.lr=1e-12", "trainer.max_epochs=40", "trainer.patience=1"]
    still.append("trainer.watch_loss=false")
    curves = read_rows(train_tiny(tmp_path, "+model=rl_dilated", *still) / "curves.csv")
    (_, pretraining), (_, rl) = [(k, list(g)) for k, g in groupby(curves, lambda row: row["phase"])]
    best, last, first_rl = (float(row["dev/cross_entropy"]) for row in (*pretraining[-2:], rl[0]))
    assert first_rl == pytest.approx(best, abs=1e-5)
    assert first_rl != pytest.approx(last, abs=1e-3)


def test_a_harmful_rl_phase_is_not_hidden_behind_the_pretrained_weights(tmp_path):
    run = train_tiny(tmp_path, "+model=rl_dilated", "trainer.max_epochs=6", "objective.rl.lr=30")
    metrics = read_json(run / "metrics.json")
    assert metrics["dev"]["qwk"] < metrics["pretrained"]["dev"]["qwk"]


def test_the_reward_changes_the_weights_and_the_regression_layer_takes_no_part(tmp_path):
    def weights(name, *overrides):
        keep = ["trainer.max_epochs=1", "trainer.keep_checkpoint=true"]
        run = train_tiny(tmp_path / name, "+model=rl_dilated", *keep, *overrides)
        callbacks = torch.load(run / "last.ckpt", weights_only=True)["callbacks"]
        return [phase["best_weights"] for phase in callbacks["PackedReinforce"]["phases"]]

    (pretrained, rl), (same_start, control) = weights("rl"), weights("0", "objective.rl.weight=0")
    _, reward_alone = weights("alone", "objective.rl.cross_entropy=0", "objective.rl.penalty=0")
    for name, start in pretrained.items():
        assert start.equal(same_start[name])
        takes_no_part = "regression" in name
        assert rl[name].equal(control[name]) == takes_no_part
        assert reward_alone[name].equal(start) == takes_no_part
