import numpy as np
import pytest

import cohortex.stats as stats

RNG = np.random.default_rng(0)
SCORE, AGE = RNG.random(300), RNG.normal(70, 7, 300)
OUTCOME = 28 - 20 * np.maximum(SCORE - 0.65, 0) - (AGE - 70) / 10 + RNG.normal(0, 0.5, 300)


def fit(outcome=OUTCOME, score=SCORE, covariates=None, **settings):
    return stats.piecewise_regression(outcome, score, covariates, draws=1000, **settings)


def test_the_free_model_wins_and_its_curve_follows_the_truth():
    fits = fit(covariates={"age": AGE})
    assert fits["none"].loo.difference < fits["fixed"].loo.difference < fits["free"].loo.difference == 0
    assert [each.evidence for each in fits["free"].effects[1:]] == ["strong", "strong", None]
    curve = fits["free"].curve
    truth = 28 - 20 * np.maximum(curve.score - 0.65, 0) - (AGE.mean() - 70) / 10
    assert np.all(np.abs(curve.mean - truth) < curve.upper - curve.lower)
    assert min(check.p for check in fits["free"].checks) > 0.01 > min(check.p for check in fits["none"].checks)


def test_row_order_makes_no_difference():
    forwards, backwards = fit()["free"], fit(OUTCOME[::-1], SCORE[::-1])["free"]
    assert (forwards.effects, forwards.loo) == (backwards.effects, backwards.loo)


def test_the_z_scored_form_is_the_same_model_on_another_axis():
    score_sd, outcome_sd = SCORE.std(ddof=1), OUTCOME.std(ddof=1)
    z = fit(z_scored=True, models=["fixed"])["fixed"]
    raw = fit(breakpoint=SCORE.mean() + 0.5 * score_sd, models=["fixed"])["fixed"]
    assert z.effects[1].mean == pytest.approx(raw.effects[1].mean * score_sd / outcome_sd, rel=1e-3)
    assert z.effects[1].rope_upper == pytest.approx(0.1)
    assert z.loo.elpd == pytest.approx(raw.loo.elpd + 300 * np.log(outcome_sd), abs=0.01)


def test_scores_on_one_side_leave_the_other_models_to_compare():
    fits = fit(score=0.45 * SCORE)
    assert "one side" in fits["fixed"].reason
    assert fits["free"].effects[-1].mean == pytest.approx(0.45 * 0.65, abs=0.02)
    assert "0.25 to 0.45" in fits["free"].notes[0]
    assert fits["none"].loo.difference < 0


@pytest.mark.parametrize("z_scored", [False, True])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ((np.ones(300), SCORE), "outcome is constant"),
        ((OUTCOME, np.ones(300)), "score is constant"),
        ((OUTCOME, SCORE, {"age": AGE, "months": 12 * AGE}), "collinear"),
        ((3 * SCORE, SCORE), "exactly"),
        ((OUTCOME[:8], SCORE[:8]), "too small"),
        (([], []), "too small"),
    ],
)
def test_unusable_data_give_the_cause_and_no_number(data, cause, z_scored):
    for result in fit(*data, z_scored=z_scored).values():
        assert cause in result.reason
        assert {each.mean for each in result.effects} == {result.loo.elpd} == {result.curve} == {None}
