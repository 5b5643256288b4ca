from dataclasses import asdict

import numpy as np
import pytest

import cohortex.stats as stats
from cohortex.stats.bayes import sampler

N = 200
RNG = np.random.default_rng(0)
SCORE, AGE = RNG.random(N), RNG.normal(70, 7, N)
POSITIVE = SCORE >= 0.5
LATENT = POSITIVE + (AGE - 70) / 20 + RNG.normal(size=N)
DISCRETE = stats.FAMILIES[4:]


def outcome_for(family):
    if family == "bernoulli":
        return (LATENT > 0.5).astype(float)
    return np.digitize(LATENT, [0, 1]).astype(float) if family in DISCRETE else LATENT


def compare(outcome, score=SCORE, covariates=None, **settings):
    return stats.compare_groups(outcome, score, covariates, draws=1000, **settings)


def assert_not_estimated(result, cause):
    assert cause in result.reason
    assert (result.draws, result.parameters, result.checks) == ({}, {}, ())
    assert result.effects
    for effect in result.effects:
        assert {name for name, value in asdict(effect).items() if value is not None} == {"term", "scale", "n", "reason"}


@pytest.mark.parametrize("family", stats.FAMILIES)
def test_row_order_and_incomplete_rows_make_no_difference(family):
    columns = np.array([outcome_for(family), SCORE, AGE])
    incomplete = np.where(np.eye(3), np.nan, columns[:, :3])
    outcome, score, age = np.random.default_rng(1).permutation(np.hstack([columns, incomplete]), axis=1)
    first = compare(columns[0], SCORE, {"age": AGE}, family=family)
    assert first.effects == compare(outcome, score, {"age": age}, family=family).effects
    assert (first.family, first.n, first.n_positive, first.effect.evidence) == (family, N, POSITIVE.sum(), "strong")
    assert min(check.p for check in first.checks) > 0.01


@pytest.mark.parametrize("family", stats.FAMILIES)
def test_unusable_data_give_the_cause_and_no_number(family):
    outcome = outcome_for(family)
    for cause, data in {
        "outcome is constant": (np.ones(N), SCORE, {}),
        "positive group is empty": (outcome, SCORE / 3, {}),
        "negative group is empty": (outcome, SCORE + 1, {}),
        "positive group is too small": (outcome, np.arange(N) < 2, {}),
        "collinear: covariate[months]": (outcome, SCORE, {"age": AGE, "months": 12 * AGE}),
        "collinear: covariate[arm=b]": (outcome, SCORE, {"arm": np.where(POSITIVE, "a", "b")}),
        "too many categories": (outcome, SCORE, {"id": AGE.astype(str)}),
        "sample is too small": (outcome[:8], SCORE[:8], {}),
        "complete rows": ([None] * N, SCORE, {}),
    }.items():
        assert_not_estimated(compare(*data, family=family), cause)


@pytest.mark.parametrize("family", DISCRETE)
def test_separation_is_named(family):
    outcome = outcome_for(family)
    assert_not_estimated(compare(outcome * ~POSITIVE, family=family), "separation")
    assert_not_estimated(compare(outcome, SCORE, {"latent": LATENT}, family=family), "separation")


def test_a_small_site_without_events_is_not_separation():
    outcome = outcome_for("bernoulli")
    site = np.where((np.arange(N) < 20) & (outcome == 0), "small", "large")
    assert compare(outcome, SCORE, {"site": site}, family="bernoulli").effect.evidence == "strong"


def test_an_empty_cell_withholds_only_the_boundaries_beside_it():
    outcome = np.maximum(outcome_for("cumulative_probit"), POSITIVE)
    result = compare(outcome, family="adjacent_category_cs")
    links = {each.term: each for each in result.effects if each.scale == "link"}
    assert (links["positive[0|1]"].mean, "positive[0|1]" in result.parameters) == (None, False)
    assert "separation" in links["positive[0|1]"].reason
    assert links["positive[1|2]"].mean is not None
    cauchy = stats.Priors.parse({"slope": "cauchy(0, 2.5)"})
    assert_not_estimated(compare(outcome, family="adjacent_category_cs", priors=cauchy), "separation")


def test_a_fit_that_fails_its_check_gives_no_number(monkeypatch):
    monkeypatch.setattr(sampler, "LARGEST_K", -np.inf)
    assert_not_estimated(compare(LATENT), "not reliably estimated")


def test_default_priors_do_not_care_about_units():
    seconds, milliseconds = (compare(unit * LATENT, SCORE, {"age": AGE / unit}).effect for unit in (1, 1000))
    assert (milliseconds.mean, milliseconds.sd) == pytest.approx((1000 * seconds.mean, 1000 * seconds.sd), rel=1e-3)


def test_a_constant_covariate_is_ignored():
    assert compare(LATENT, SCORE, {"sex": ["F"] * N, "wave": [1] * N}).effects == compare(LATENT).effects


def test_a_score_at_the_threshold_is_positive():
    assert compare(LATENT, np.where(POSITIVE, 10, 9), threshold=10).effects == compare(LATENT).effects


def test_rope_is_a_tenth_of_the_control_sd_or_as_given():
    half_width = 0.1 * LATENT[~POSITIVE].std(ddof=1)
    effect = compare(LATENT).effect
    assert (effect.rope_lower, effect.rope_upper) == pytest.approx((-half_width, half_width))
    assert compare(LATENT, rope=5).effect.evidence == "no_difference"


def test_constant_controls_leave_nothing_to_grade_against():
    result = compare(LATENT * POSITIVE)
    assert (result.effect.rope_upper, result.effect.evidence) == (None, None)
    assert any("no ROPE" in note for note in result.notes)


def test_a_binary_outcome_is_graded_on_the_probability_scale():
    outcome = outcome_for("bernoulli")
    link, probability = compare(outcome, family="bernoulli").effects
    assert (link.scale, link.evidence, probability.scale, probability.rope_upper) == ("link", None, "probability", 0.01)
    assert probability.mean == pytest.approx(outcome[POSITIVE].mean() - outcome[~POSITIVE].mean(), abs=0.01)


@pytest.mark.parametrize(
    ("figures", "grade"),
    [
        ((3, 2, 4), "strong"),
        ((-3, -4, -2), "strong"),
        ((-2, -4, 0), "some"),
        ((0.5, -0.5, 1.5), "inconclusive"),
        ((0, -0.9, 0.9), "no_difference"),
    ],
)
def test_evidence_grades(figures, grade):
    assert stats.grade_evidence(*figures, rope=1) == grade


def test_text_levels_follow_the_order_given():
    numbered = outcome_for("cumulative_probit")
    text = np.array(["poor", "fair", "good"])[numbered.astype(int)]
    result = compare(text, family="cumulative_probit", levels=["poor", "fair", "good", "excellent"])
    assert result.effect.mean == pytest.approx(compare(numbered, family="cumulative_probit").effect.mean, abs=0.01)
    assert result.checks[0].labels == ("poor", "fair", "good")
    assert "excellent" in result.notes[0]


@pytest.mark.parametrize(
    ("outcome", "settings", "message"),
    [
        (LATENT, {"family": "poisson"}, "family must be"),
        (LATENT, {"rope": 0}, "half-width"),
        (POSITIVE + 1, {"family": "bernoulli"}, "other than its levels"),
        (POSITIVE.astype(str), {"family": "cumulative_probit"}, "give its levels"),
    ],
)
def test_the_wrong_kind_of_argument_is_an_error(outcome, settings, message):
    with pytest.raises(stats.StatsInputError, match=message):
        compare(outcome, **settings)


def clinical(kind, n, positives):
    rng = np.random.default_rng(n)
    group, age = np.arange(n) < positives, rng.normal(70, 7, n)
    outcomes = {
        "mmse": np.round(31 - 2 * group - (age - 70) / 25 - rng.gamma(2.5, 1, n)).clip(0, 30),
        "cdr_sum": np.round(2 * (rng.random(n) < 0.3 + 0.5 * group) * rng.gamma(1.3, 1 + 3 * group)) / 2,
        "reaction_ms": 300 + 60 * group + age + rng.lognormal(5.3, 0.4, n),
    }
    return outcomes[kind], group, {"age": age}


@pytest.mark.parametrize(("n", "positives"), [(30, 10), (1500, 20), (37_000, 1300)])
@pytest.mark.parametrize("kind", ["mmse", "cdr_sum", "reaction_ms"])
def test_awkward_clinical_outcomes_get_an_estimate_near_the_difference_in_means(kind, n, positives):
    data = clinical(kind, n, positives)
    effect, means = compare(*data, family="skew_normal").effect, stats.linear_association(*data).slope
    assert effect.mean == pytest.approx(means.value, abs=max(3 * means.se, abs(means.value) / 2))


@pytest.mark.parametrize(("family", "cause"), [("skew_normal", "floor"), ("student", "commonest value")])
def test_a_mass_at_zero_falls_back_to_gaussian_and_says_so(family, cause):
    data = clinical("cdr_sum", 1500, 300)
    result = compare(*data, family=family)
    assert (result.family, result.effects) == ("gaussian", compare(*data, family="gaussian").effects)
    assert cause in result.notes[0]
    assert "spread is unequal" in result.notes[1]
    assert_not_estimated(compare(*data, family=family, fall_back=False), cause)


@pytest.mark.parametrize("seed", range(4))
def test_one_person_at_the_ceiling_cannot_hide_a_large_difference(seed):
    rng = np.random.default_rng(seed)
    mmse = np.r_[30, 24 - rng.poisson(2, 29), 30 - rng.poisson(0.8, 1470)]
    difference = mmse[:30].mean() - mmse[30:].mean()
    fit = compare(mmse, np.arange(1500) < 30, family="skew_normal")
    if fit.family == "gaussian":
        assert fit.effect.mean == pytest.approx(difference, abs=0.1)
    else:
        assert fit.effect.mean < difference / 2
        assert f"adjusted means differ by {difference:.3g}" in fit.notes[0]


def test_predictive_check_shows_a_family_that_does_not_fit():
    outcome, group, covariates = clinical("cdr_sum", 1500, 300)
    negative, _ = compare(outcome, group, covariates).checks
    cut = float(negative.labels[0].removeprefix("< "))
    assert negative.observed[0] == np.mean(outcome[~group] < cut)
    assert negative.observed[0] > negative.upper[0]
    assert negative.p < 0.01
