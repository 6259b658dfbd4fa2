"""A main score that is the sum of its criteria."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aes_lightning
from aes_lightning.core.essay import ONLY_PROMPT, Essay, grades_of
from aes_lightning.core.rubric import Level, Rubric, ScoreScale, Trait, total_scale
from aes_lightning.intake.dataset import Dataset
from aes_lightning.scoring.sums import adding_up
from aes_lightning.training.fitting import fit
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_from
from tests.running import sample_rows
from tests.tables import save, task

TEXTS = [row["essay"] for row in sample_rows()[:60]]
OVERALL = np.array([int(row["overall"]) for row in sample_rows()[:60]])
# The criteria differ a little from each other, so that rounding them apart would not add up.
CRITERIA = (OVERALL[:, None] + np.random.default_rng(0).integers(-1, 2, (60, 3))).clip(1, 6)
_CRITERION = st.tuples(
    st.integers(0, 1), st.integers(1, 3), st.sampled_from([0.5, 1]), st.sampled_from([0.3, 1, 2, 5])
)


@given(st.lists(_CRITERION, min_size=1, max_size=3), st.integers(0, 1000))
def test_the_total_hardly_moves_and_the_criteria_are_the_nearest_that_reach_it(parts, seed):
    criteria = [
        Trait(str(number), ScoreScale(low, low + steps * step, step), weight=weight)
        for number, (low, steps, step, weight) in enumerate(parts)
    ]
    traits, rng = [Trait("Total", total_scale(criteria)), *criteria], np.random.default_rng(seed)
    raws = np.stack([t.scale.from_unit(rng.random(6)) for t in traits], 1).round(4)
    decoded = np.stack([t.scale.nearest(raw) for t, raw in zip(traits, raws.T, strict=True)], 1)
    weights, spans = np.array([(t.weight, t.scale.high - t.scale.low) for t in criteria]).T
    every = np.array(
        [*product(*(t.scale.from_category(range(t.scale.categories)) for t in criteria))]
    )
    for added, raw, score in zip(adding_up(decoded, raws, traits), raws, decoded, strict=True):
        assert added[1:] @ weights == pytest.approx(added[0])
        reach = max(t.weight * t.scale.step for t in criteria) / 2
        assert abs(added[0] - score[0]) <= max(reach, abs(every @ weights - score[0]).min()) + 1e-6
        rivals = every[np.isclose(every @ weights, added[0])]
        least = (((rivals - raw[1:]) / spans) ** 2).sum(1).min()
        assert (((added[1:] - raw[1:]) / spans) ** 2).sum() == pytest.approx(least)
        assert adding_up(score[None], raw[None], traits).tolist() == [added.tolist()]


def test_uneven_weights_give_a_middling_essay_no_extreme_criterion():
    criteria = [Trait(str(w), ScoreScale(1, 4), weight=w) for w in (0.45, 0.35, 0.2)]
    traits = [Trait("Total", total_scale(criteria)), *criteria]
    raws = np.linspace(2, 3, 21)[:, None].repeat(4, 1)
    decoded = np.stack([t.scale.nearest(raw) for t, raw in zip(traits, raws.T, strict=True)], 1)
    assert set(adding_up(decoded, raws, traits)[:, 1:].flat) == {2, 3}


def test_criteria_that_say_nothing_do_not_pull_the_total_to_the_middle():
    criteria = [Trait(str(n), ScoreScale(1, 4), weight=w) for n, w in enumerate((2, 1, 1))]
    raws = np.array([[total, 2.5, 2.5, 2.5] for total in range(4, 17)])
    added = adding_up(raws.round(), raws, [Trait("Total", total_scale(criteria)), *criteria])
    assert added[[0, 1, -2, -1], 0].tolist() == [4, 5, 15, 16]


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["cv", "holdout"])
def test_grades_that_add_up_give_scores_that_do_everywhere(protocol, tmp_path):
    grades = np.column_stack([CRITERIA.sum(1), CRITERIA])
    aes_lightning.fit(TEXTS, grades, model="length", protocol=protocol).save(tmp_path)
    scorer, new = aes_lightning.load(tmp_path), [row["essay"] for row in sample_rows()[60:90]]
    for results in (scorer.score(new), scorer.explain(new)):
        assert all(r.score == sum(t.score for t in r.traits.values()) for r in results)
        assert any(t.score != round(t.raw) for r in results for t in r.traits.values())
    held_out = scorer.held_out["score"].to_numpy().reshape(-1, 4)
    assert (held_out[:, 0] == held_out[:, 1:].sum(1)).all()
    alone = aes_lightning.fit(TEXTS, grades[:, 0], model="length", protocol=protocol)
    assert [r.score for r in scorer.score(new)] == [r.score for r in alone.score(new)]


@pytest.mark.parametrize(
    ("rows", "weights"),
    [
        ([(a + b, a, b) for a, b, _ in CRITERIA], [0, 1, 1]),
        ([(a + b, a, b if n % 3 else "") for n, (a, b, _) in enumerate(CRITERIA)], [0, 1, 1]),
        ([(a + b + (n in (4, 5, 6)), a, b) for n, (a, b, _) in enumerate(CRITERIA)], [0, 0, 0]),
        ([(a, a) for a in OVERALL], [0, 0]),
        ([(a, *((a, 0) if n % 2 else (0, a))) for n, a in enumerate(OVERALL)], [0, 0, 0]),
    ],
    ids=["a sum", "some criteria missing", "a few exceptions", "one trait", "one or the other"],
)
def test_a_sum_is_found_only_where_the_grades_show_one(tmp_path, rows, weights):
    names = ["total", "a", "b"][: len(weights)]
    cells = ([text, *row] for text, row in zip(TEXTS, rows, strict=True))
    path = save(tmp_path / "class.csv", [["essay", *names], *cells])
    assert [trait.weight for trait in task(path, score=names).traits] == weights


@pytest.mark.slow
def test_a_rubric_gives_the_weights_and_allows_a_criterion_that_all_meet():
    ideas = Trait("Ideas", ScoreScale(1, 6), weight=2, levels=(Level(1, "Thin"), Level(4, "Full")))
    style = Trait("Style", ScoreScale(0, 3), weight=1)
    rubric = Rubric((Trait("Total", total_scale([ideas, style])), ideas, style))
    rows = [(2 * a + 2, a, 2) for a in OVERALL[:7].tolist()] + [(9, np.nan, np.nan)]
    essays = [Essay(str(n), text) for n, text in enumerate(TEXTS[:20])]
    graded = [
        replace(e, grades=grades_of(rubric.names, r)) for e, r in zip(essays, rows, strict=False)
    ]
    scales = {ONLY_PROMPT: tuple(trait.scale for trait in rubric.traits)}
    dataset = Dataset("class", graded, rubric.names, scales, ungraded=essays[8:], rubric=rubric)
    settings = compose_settings(["model=length", "protocol=cv"])
    fitted = fit(task_from(dataset, settings), settings)
    assert (fitted.scorer.rubric, fitted.agreement) == (rubric, None)
    for result in fitted.ungraded:
        assert result.score == rubric.total_of({n: t.score for n, t in result.traits.items()})
        assert result.traits["Style"].score == 2
    without_style = dataset.with_traits([True, True, False])
    assert not task_from(without_style, settings).rubric.summed
