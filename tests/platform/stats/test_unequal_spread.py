"""Intervals when the outcome's spread differs between people, or is skewed."""

import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats as distributions

import cohortex.stats as stats
from shared import shared

RNG = np.random.default_rng(0)
GROUP = np.arange(300) < 30
SCORE = 0.5 * (GROUP + RNG.random(300))
NOISE = RNG.normal(size=300)


def hc3(outcome, *predictors):
    return sm.OLS(outcome, sm.add_constant(np.column_stack(predictors) * 1.0)).fit(cov_type="HC3", use_t=True)


@pytest.mark.parametrize("model", ["slope", "groups"])
def test_errors_match_the_sandwich_package(model):
    survey = pl.read_csv(shared("oracles/outcomes/survey.csv"))
    expected = json.loads(shared("oracles/outcomes/expected.json").read_text())["hc3"][model]["coefficients"]
    if model == "slope":
        result = stats.linear_association(survey["outcome"], survey["score"], survey.select("age", "sex").to_dict())
    else:
        result = stats.linear_association(survey["outcome"], survey["score"] >= 0.5, {"age": survey["age"]})
    for ours, theirs in zip(result.coefficients.values(), expected.values(), strict=True):
        figures = [theirs[name] for name in ("estimate", "se", "lower", "upper", "p")]
        assert [ours.value, ours.se, ours.lower, ours.upper, ours.p] == pytest.approx(figures, rel=1e-6, abs=1e-300)


def test_contrasts_and_interactions_match_statsmodels():
    outcome, is_male = NOISE * (1 + 4 * SCORE), np.arange(300) % 2
    quartile = np.argsort(np.argsort(SCORE)) // 75
    theirs = hc3(outcome, quartile == 1, quartile == 2, quartile == 3)
    ours = stats.quartile_ancova(outcome, SCORE)
    assert [each.se for each in ours.differences] == pytest.approx(theirs.bse[1:])
    assert ours.test.p == pytest.approx(theirs.f_pvalue)
    assert ours.test.ordinary_p == pytest.approx(distributions.f_oneway(*(outcome[quartile == q] for q in range(4)))[1])
    assert stats.interaction(outcome, SCORE, is_male).test.p == pytest.approx(
        hc3(outcome, SCORE, is_male, SCORE * is_male).pvalues[3]
    )


def test_the_only_person_from_a_site_changes_nothing():
    alone = stats.linear_association(NOISE, SCORE, {"site": ["small"] + ["large"] * 299}).slope
    assert alone.se == pytest.approx(hc3(NOISE[1:], SCORE[1:]).bse[1])


def test_quartiles_that_are_all_at_the_floor_give_no_error_of_zero():
    result = stats.quartile_ancova(np.abs(NOISE) * GROUP, SCORE)
    assert "does not vary" in result.differences[0].reason
    assert "does not vary" in result.test.reason
    assert result.differences[2].lower > 0


@pytest.mark.parametrize("ratio", [0.5, 3])
def test_the_default_family_gives_the_behrens_fisher_posterior(ratio):
    # Mirrored noise has no skew. With flat priors, each group's mean is then a t on two fewer degrees than its people.
    outcome = np.repeat(NOISE[:150], 2) * np.tile([1, -1], 150) * np.where(GROUP, ratio, 1) + GROUP
    rng = np.random.default_rng(1)
    positive, negative = (
        each.mean() + each.std() / np.sqrt(len(each) - 2) * rng.standard_t(len(each) - 2, 200_000)
        for each in (outcome[GROUP], outcome[~GROUP])
    )
    result = stats.compare_groups(
        outcome, SCORE, priors=stats.Priors.parse(dict.fromkeys(["intercept", "slope", "sigma"], "flat"))
    )
    assert result.family == "gaussian_by_group"
    assert (result.effect.lower, result.effect.upper) == pytest.approx(
        np.quantile(positive - negative, [0.025, 0.975]), abs=0.15 * np.std(positive - negative)
    )
    assert result.parameters["sigma[positive]"].mean == pytest.approx(outcome[GROUP].std(ddof=1), rel=0.08)


@pytest.mark.parametrize("side", [1, -1])
def test_a_small_group_all_at_the_bound_is_not_shown_to_differ(side):
    # One in five leaves the bound, so eight people all stay at it one time in six.
    outcome = side * np.r_[np.zeros(8), np.tile([0, 0, 0, 0, 0, 0, 0, 0, 1, 3], 30)]
    effect = stats.compare_groups(outcome, np.arange(308) < 8).effect
    assert effect.mean == pytest.approx(-0.4 * side, abs=0.03)
    assert effect.lower < 0 < effect.upper
    assert effect.p > 0.05


def test_piecewise_intervals_follow_the_spread_on_each_side():
    outcome = NOISE * np.where(GROUP, 3, 1)
    robust, plain = (
        stats.piecewise_regression(outcome, SCORE, models=["fixed"], robust=robust)["fixed"] for robust in (True, False)
    )
    theirs = hc3(outcome, np.minimum(SCORE - 0.5, 0), np.maximum(SCORE - 0.5, 0))
    below, above, _ = robust.effects
    assert below.sd == pytest.approx(theirs.bse[1], rel=0.06)
    # Its few people above the breakpoint make that interval a t on about a dozen degrees of freedom.
    assert theirs.bse[2] < above.sd < 1.25 * theirs.bse[2]
    assert plain.effects[1].sd < 0.6 * above.sd
    assert (robust.curve.upper - robust.curve.lower)[-1] > 1.6 * (plain.curve.upper - plain.curve.lower)[-1]
    assert robust.loo == plain.loo
