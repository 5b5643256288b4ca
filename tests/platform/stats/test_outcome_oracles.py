"""Risk over time and decline, against R's riskRegression, survival and lme4."""

import json

import numpy as np
import polars as pl
import pytest

from cohortex import stats
from shared import shared

PREDICTORS = {"survival": ["marker_a", "marker_b", "age", "sex"], "paquid": ["dsst", "mmse"]}


def load(name):
    folder = shared("oracles/outcomes")
    people = pl.read_csv(folder / f"{name}.csv")
    if name == "paquid":
        people = people.with_columns(minus_dsst=-pl.col("dsst"), minus_mmse=-pl.col("mmse"))
        return people, json.loads((folder / "paquid.json").read_text())
    return people, json.loads((folder / "expected.json").read_text())[name]


def assert_matches(found, expected):
    assert found.value == pytest.approx(expected["value"], abs=1e-6)
    assert found.se == pytest.approx(expected["se"], rel=0.002)


def assert_contrast_matches(found, expected):
    difference = expected["second_minus_first"]
    assert_matches(found.difference, difference)
    assert found.difference.p == pytest.approx(difference["p"], rel=0.02)


def fit_cox(name, horizons):
    people, _ = load(name)
    return stats.cause_specific_cox(people["years"], people["status"], people[PREDICTORS[name]].to_dict(), horizons)


@pytest.mark.parametrize("name", PREDICTORS)
def test_the_auc_and_its_contrast(name):
    people, answers = load(name)
    follow_up = people["years"], people["status"]
    for horizon, expected in answers["auc"].items():
        first, second, _ = expected
        for marker in (first, second):
            assert_matches(stats.auc_by_time(*follow_up, people[marker], [float(horizon)])[0], expected[marker])
        contrast = stats.auc_contrast(*follow_up, people[second], people[first], float(horizon))
        assert_contrast_matches(contrast, expected)


@pytest.mark.parametrize("horizon", [5, 10])
def test_the_brier_score_and_its_contrast(horizon):
    people, answers = load("survival")
    follow_up, expected = (people["years"], people["status"]), answers["brier"][str(horizon)]
    for marker in ("marker_a", "marker_b"):
        found = stats.prediction_error(*follow_up, people[marker], horizon)
        assert_matches(found.brier, expected[marker])
        assert_matches(found.null, expected["null"])
        assert found.ipa.value == pytest.approx(expected[marker]["ipa"], abs=1e-6)
    assert_contrast_matches(stats.brier_contrast(*follow_up, people["marker_b"], people["marker_a"], horizon), expected)


def test_observed_over_expected():
    people, answers = load("survival")
    for marker, expected in answers["observed_expected"].items():
        for horizon, *figures in zip(*(expected[key] for key in ("at", "ratio", "lower", "upper")), strict=True):
            found = stats.risk_calibration(people["years"], people["status"], people[marker], horizon)
            ratio = found.observed_over_expected
            assert [ratio.value, ratio.lower, ratio.upper] == pytest.approx(figures, abs=1e-6)


@pytest.mark.parametrize("name", PREDICTORS)
def test_concordance(name):
    people, answers = load(name)
    for marker, expected in answers["harrell"].items():
        columns = people["years"], people["status"], people[marker]
        assert_matches(stats.c_index(*columns), expected["dead_stay_at_risk"])
        assert_matches(stats.c_index(*columns, death_competes=False), expected["death_censors"])


@pytest.mark.parametrize("name", PREDICTORS)
def test_cox_coefficients(name):
    fit, expected = fit_cox(name, [5]), load(name)[1]["cox"]
    for found, cause in ((fit.onset, expected["dementia"]), (fit.death, expected["death"])):
        assert found.log_likelihood == pytest.approx(cause["log_likelihood"], abs=1e-6)
        for term, each in found.coefficients.items():
            wanted = cause["coefficients"].pop(term.replace("=", ""))
            assert (each.value, each.se) == pytest.approx((wanted["estimate"], wanted["se"]), abs=1e-6)
        assert not cause["coefficients"]


@pytest.mark.parametrize("name", PREDICTORS)
@pytest.mark.parametrize("together", [True, False])
def test_absolute_risks_from_a_saved_model(name, together):
    expected = load(name)[1]["cox"]["absolute_risk"]
    people, places = pl.DataFrame(expected["people"]).to_dict(), range(len(expected["at"]))
    for chosen in [list(places)] if together else [[place] for place in places]:
        fit = fit_cox(name, [expected["at"][place] for place in chosen])
        model = stats.RiskModel.from_dict(json.loads(json.dumps(fit.model.to_dict())))
        assert model.predict(people) == pytest.approx(np.array(expected["risk"])[:, chosen], abs=1e-5)
        errors = [[risk.se for risk in person] for person in fit.risks_with_intervals(people)]
        assert errors == pytest.approx(np.array(expected["se"])[:, chosen], rel=0.05)


def test_the_brier_score_of_cox_on_paquid():
    people, answers = load("paquid")
    risks = fit_cox("paquid", [3, 5, 10]).model.predict(people.to_dict())
    for (horizon, expected), risk in zip(answers["brier"].items(), risks.T, strict=True):
        found = stats.prediction_error(people["years"], people["status"], risk, float(horizon))
        assert_matches(found.brier, expected["cox"])
        assert found.ipa.value == pytest.approx(expected["cox"]["ipa"], abs=1e-6)
    assert stats.round_horizons(people["years"], people["status"]) == [3, 5, 10]


def test_the_mixed_model():
    visits, expected = load("decline")
    covariates = {"age_c": (visits["age"] - 75) / 10, "sex": visits["sex"]}
    fit = stats.mixed_model(visits["cognition"], visits["years"], visits["participant_id"], visits["score"], covariates)
    assert (fit.people, fit.n) == (expected["people"], expected["rows"])
    assert fit.reml_criterion == pytest.approx(expected["reml_criterion"], abs=1e-5)
    in_r = ["(Intercept)", "score", "years", "score:years", "age_c", "sexM"]
    for found, term in zip(fit.coefficients.values(), in_r, strict=True):
        wanted = expected["coefficients"][term]
        assert (found.value, found.se) == pytest.approx((wanted["estimate"], wanted["se"]), abs=1e-4 * wanted["se"])
    for name in ("sd_intercept", "sd_slope", "sd_residual", "correlation"):
        assert getattr(fit.variance, name) == pytest.approx(expected[name], rel=1e-4)
