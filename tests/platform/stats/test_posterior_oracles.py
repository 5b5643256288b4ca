"""The posterior engine against brms, under the priors that brms was given."""

import polars as pl
import pytest

import cohortex.stats as stats

CAUCHY = dict.fromkeys(["intercept", "slope", "sigma"], "cauchy(0, 2.5)") | {"standardised": False}
OUTCOMES = {
    "gaussian": "z_gauss",
    "skew_normal": "z_mmse",
    "bernoulli": "y_binary",
    "cumulative_probit": "y_ordinal",
    "adjacent_category": "y_ordinal",
    "adjacent_category_cs": "y_ordinal",
}
PIECEWISE = {"none": "piecewise_none", "fixed": "piecewise_fixed", "free": "piecewise_variable"}
NAMES = {
    "Intercept": "intercept",
    "group": "positive",
    "age_c": "covariate[age_c]",
    "score_c": "slope",
    "below": "slope_below",
    "above": "slope_above",
    **{f"Intercept[{k}]": f"threshold[{k}|{k + 1}]" for k in (1, 2, 3)},
    **{f"group[{k}]": f"positive[{k}|{k + 1}]" for k in (1, 2, 3)},
}


@pytest.fixture(scope="module")
def prepared(table):
    outcomes = {name: pl.col(f"y_{name}") for name in ("gauss", "mmse", "break")}
    return table.with_columns(
        age_c=(pl.col("age") - pl.col("age").mean()) / 10,
        **{f"z_{name}": (y - y.mean()) / y.std() for name, y in outcomes.items()},
    )


@pytest.fixture(scope="module")
def piecewise(prepared):
    priors = stats.Priors.parse(CAUCHY)
    return stats.piecewise_regression(
        prepared["z_break"], prepared["score"], {"age_c": prepared["age_c"]}, priors=priors
    )


def assert_agrees(ours, brms):
    assert ours.mean == pytest.approx(brms["mean"], abs=0.15 * brms["sd"])
    assert (ours.lower, ours.upper) == pytest.approx((brms["q025"], brms["q975"]), abs=0.3 * brms["sd"])
    assert ours.sd == pytest.approx(brms["sd"], rel=0.06)


def assert_all_agree(parameters, model):
    brms = {NAMES.get(name, name): figures for name, figures in model["parameters"].items() if name != "group_raw"}
    assert parameters.keys() == brms.keys()
    for name, figures in brms.items():
        assert_agrees(parameters[name], figures)


@pytest.mark.parametrize("family", OUTCOMES)
def test_group_comparison_matches_brms(prepared, expected, family):
    priors = stats.Priors.parse(CAUCHY | ({"slope": "normal(0, 2.5)"} if family.endswith("_cs") else {}))
    result = stats.compare_groups(
        prepared[OUTCOMES[family]], prepared["score"], {"age_c": prepared["age_c"]}, family=family, priors=priors
    )
    assert result.family == family
    assert_all_agree(result.parameters, expected["models"][family])


@pytest.mark.parametrize(
    ("family", "outcome", "parameter"),
    [
        ("gaussian", "y_gauss", "group_raw"),
        ("skew_normal", "y_mmse", "group_raw"),
        ("bernoulli", "y_binary", "group"),
        ("cumulative_probit", "y_ordinal", "group"),
    ],
)
def test_default_priors_on_raw_columns_give_the_same_effect(table, expected, family, outcome, parameter):
    result = stats.compare_groups(table[outcome], table["score"], {"age": table["age"]}, family=family)
    assert_agrees(result.effects[0], expected["models"][family]["parameters"][parameter])


@pytest.mark.parametrize("model", PIECEWISE)
def test_piecewise_regression_matches_brms(piecewise, expected, model):
    assert_all_agree(piecewise[model].parameters, expected["models"][PIECEWISE[model]])


@pytest.mark.parametrize("model", PIECEWISE)
def test_elpd_matches_loo(piecewise, expected, model):
    ours = piecewise[model].loo
    loo, comparison = expected["models"][PIECEWISE[model]]["loo"], expected["loo_compare"][PIECEWISE[model]]
    assert (ours.elpd, ours.difference) == pytest.approx((loo["elpd_loo"], comparison["elpd_diff"]), abs=0.5)
    assert (ours.se, ours.difference_se) == pytest.approx((loo["se"], comparison["se_diff"]), abs=0.2)
