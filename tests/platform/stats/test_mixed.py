"""The mixed model, against the closed forms of a balanced study and of least squares."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import linregress

from cohortex import stats
from cohortex.stats.reml import Reml
from shared import shared

PEOPLE = 60
YEARS = np.arange(4.0)


def study(years=YEARS, noise=1.0):
    """Return each person's score, and their outcomes at the same visits."""
    random = np.random.default_rng(0)
    score = random.random((PEOPLE, 1))
    level, change = random.normal(0, [[[3]], [[1]]], (2, PEOPLE, 1))
    return score, 25 + level + (change - score) * years + random.normal(0, noise, (PEOPLE, len(years)))


def fit(score, outcomes, years=YEARS):
    person = np.array([[f"P{number}"] for number in range(len(score))])
    return stats.mixed_model(*(each.ravel() for each in np.broadcast_arrays(outcomes, years, person, score)))


@pytest.mark.parametrize("noise", [0.01, 1])
@pytest.mark.parametrize("unit", [1, 365])
def test_a_balanced_study_gives_the_regression_of_each_persons_slope(unit, noise):
    score, outcomes = study(noise=noise)
    years = unit * YEARS
    (slopes, levels), squares, *_ = np.polyfit(years, outcomes.T, 1, full=True)
    by_slope, by_level = linregress(score[:, 0], slopes), linregress(score[:, 0], levels)
    model = fit(score, outcomes, years)

    found = model.coefficients["score_x_years"]
    assert (found.value, found.se) == pytest.approx((by_slope.slope, by_slope.stderr), rel=1e-4)
    assert found.p == pytest.approx(by_slope.pvalue, abs=0.002)
    residual_variance = squares.sum() / (2 * PEOPLE)
    slope_variance = np.var(slopes - by_slope.slope * score[:, 0], ddof=2) - residual_variance / (4 * years.var())
    assert model.variance.sd_residual**2 == pytest.approx(residual_variance, rel=1e-3)
    assert model.variance.sd_slope**2 == pytest.approx(slope_variance, rel=1e-3)
    assert not model.variance.is_singular
    at_one = by_level.intercept + by_level.slope + 2 * (by_slope.intercept + by_slope.slope)
    assert model.mean_at(score=1, years=2).value == pytest.approx(at_one)


def test_where_people_do_not_differ_the_fit_is_singular_and_is_least_squares():
    score, _ = study()
    wobble = np.random.default_rng(1).normal(size=(PEOPLE, 1)) * [1, -1, -1, 1]
    model = fit(score, 25 - score * YEARS + wobble)
    variance = (wobble**2).sum() / (4 * PEOPLE - 4)
    found = model.coefficients["score_x_years"]
    assert (found.value, found.se) == pytest.approx((-1, (variance / (PEOPLE * score.var() * 5)) ** 0.5), rel=1e-5)
    assert (model.variance.is_singular, model.variance.correlation) == (True, None)


def test_two_visits_give_the_regression_of_change_but_no_variance_components():
    years = np.array([0.0, 2.0])
    score, outcomes = study(years)
    expected, model = linregress(score[:, 0], np.diff(outcomes)[:, 0] / 2), fit(score, outcomes, years)
    found = model.coefficients["score_x_years"]
    assert (found.value, found.se) == pytest.approx((expected.slope, expected.stderr), rel=1e-4)
    assert model.variance is None


def test_what_cannot_be_fitted_has_a_reason():
    score, outcomes = study()
    assert "20 people with repeated visits" in fit(score[:19], outcomes[:19]).reason
    assert "20 people with repeated visits" in fit(score, outcomes, 0 * YEARS).reason
    assert fit(score, np.nan * outcomes).mean_at(0, 0).reason
    assert fit(0 * score, outcomes).reason == "the score is constant"
    assert fit(score, 0 * outcomes).reason == "the outcome is constant"
    assert "did not converge" in fit(*study(noise=0)).reason
    assert fit(score, outcomes[:, :1]).reason == "each person has the same value at every visit"


def test_paquids_decline_in_mmse():
    """The published fit is by maximum likelihood, from which REML differs little among 500 people."""
    visits = pl.read_csv(shared("data/paquid/paquid_visits.csv"), null_values="NA", infer_schema_length=None)
    visits = visits.drop_nulls("MMSE").sort("ID")
    decades = (visits["age"].to_numpy() - 65) / 10
    design = np.array([np.ones(visits.height), decades, visits["CEP"]])
    starts = visits["ID"].is_first_distinct().arg_true().to_numpy()
    fit = Reml(visits["MMSE"].cast(float).to_numpy(), design, decades, starts).fit()
    assert visits.height == 2214
    assert fit.estimates == pytest.approx([28.820, -2.778, 2.073], abs=0.01)
    assert fit.residual_variance == pytest.approx(6.234, rel=0.01)
