import numpy as np
import polars as pl
import pytest

import cohortex.stats as stats

NAMES = {"(Intercept)": "intercept", "age": "covariate[age]", "sexM": "covariate[sex=M]"}


def assert_matches(ours, lm):
    assert (ours.value, ours.se, ours.lower, ours.upper) == pytest.approx(
        (lm["estimate"], lm["se"], lm["ci_low"], lm["ci_high"]), abs=1e-9
    )
    assert ours.p == pytest.approx(lm["p"], rel=1e-7, abs=1e-300)


@pytest.mark.parametrize(("model", "covariates"), [("crude", []), ("adjusted", ["age", "sex"])])
def test_slopes_match_lm(table, expected, model, covariates):
    adjustment = {name: table[name] for name in covariates}
    result = stats.linear_association(table["y_break"], table["score"], adjustment, robust=False)
    lm = expected["least_squares"][model]
    assert result.adjusted_r2 == pytest.approx(lm["adjusted_r2"], abs=1e-9)
    assert_matches(result.slope, lm["coefficients"]["score"])
    for name, figures in lm["coefficients"].items():
        assert_matches(result.coefficients[NAMES.get(name, name)], figures)


def test_quartiles_match_lm(table, expected):
    result = stats.quartile_ancova(
        table["y_break"], table["score"], {"age": table["age"], "sex": table["sex"]}, robust=False
    )
    lm = expected["least_squares"]["ancova"]
    assert result.cuts == pytest.approx(lm["cuts"][1:4], abs=1e-9)
    assert (result.test.statistic, result.test.p) == pytest.approx((lm["F"], lm["p"]), rel=1e-7, abs=0)
    for number, difference in zip((2, 3, 4), result.differences, strict=True):
        assert_matches(difference, lm["coefficients"][f"quartile{number}"])
    assert_matches(result.trend, expected["least_squares"]["trend"]["coefficients"]["as.integer(quartile)"])

    b = {name: figures["estimate"] for name, figures in lm["coefficients"].items()}
    first = b["(Intercept)"] + b["age"] * table["age"].mean() + b["sexM"] * (table["sex"] == "M").mean()
    means = [first + b.get(f"quartile{number}", 0) for number in (1, 2, 3, 4)]
    assert [each.value for each in result.adjusted_means] == pytest.approx(means, abs=1e-9)


@pytest.mark.parametrize("covariates", [["age"], ["age", "sex"]])
def test_interaction_matches_lm(table, expected, covariates):
    result = stats.interaction(
        table["y_break"], table["score"], table["sex"], {c: table[c] for c in covariates}, robust=False
    )
    lm = expected["least_squares"]["interaction"]["coefficients"]
    assert_matches(result.slopes["F"], lm["score"])
    assert_matches(result.differences["M"], lm["score:sexM"])
    assert result.slopes["M"].value == pytest.approx(lm["score"]["estimate"] + lm["score:sexM"]["estimate"])
    assert result.slopes["M"].n == table.filter(sex="M").height
    assert result.test.p == pytest.approx(lm["score:sexM"]["p"])


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    score, age = rng.random(60), rng.normal(70, 7, 60)
    return score + age / 10 + rng.normal(size=60), score, age


def test_a_covariates_unit_makes_no_difference(people):
    outcome, score, age = people
    slopes = [stats.linear_association(outcome, score, {"x": age * unit}).slope.value for unit in (1, 1e-18, 1e18)]
    assert slopes[1:] == pytest.approx([slopes[0]] * 2)


@pytest.mark.parametrize("text", [list, pl.Series, lambda values: pl.Series(values, dtype=pl.Categorical)])
def test_a_missing_category_is_left_out(people, text):
    outcome, score, _ = people
    result = stats.linear_association(outcome, score, {"site": text(["a", "b", None] * 20)})
    assert (result.n, list(result.coefficients)) == (40, ["intercept", "score", "covariate[site=b]"])


def test_nan_among_text_is_not_a_category(people):
    assert stats.linear_association(*people[:2], {"site": ["a", "b", np.nan] * 20}).n == 40


def by_sex(outcome, score, covariates):
    return stats.interaction(outcome, score, np.arange(len(score)) % 2, covariates)


@pytest.mark.parametrize("analysis", [stats.linear_association, stats.quartile_ancova, by_sex])
def test_unusable_data_give_the_cause(people, analysis):
    outcome, score, age = people
    assert "outcome is constant" in analysis(np.full(60, 0.1), score, {}).reason
    assert "collinear: covariate[months]" in analysis(outcome, score, {"age": age, "months": 12 * age}).reason
    assert "too small" in analysis(outcome[:6], score[:6], {}).reason
    assert "too small" in analysis([], [], {}).reason
    assert "exactly" in analysis(outcome, score, {"copy": outcome}).reason


def test_ties_and_lone_groups_give_the_cause(people):
    outcome, score, _ = people
    assert "tied scores" in stats.quartile_ancova(outcome, score > 0.5).reason
    assert "one group" in stats.interaction(outcome, score, ["F"] * 60).reason
    assert "fewer than 5" in stats.interaction(outcome, score, ["F"] * 58 + ["M"] * 2).reason
