"""The engine against posteriors worked out another way, where they are far from normal or the priors matter."""

from itertools import product

import numpy as np
import pytest
from scipy import stats as distributions
from scipy.special import expit, logsumexp, ndtr, softmax

import cohortex.stats as stats
from cohortex.stats.bayes import rows, sampler
from cohortex.stats.bayes.proposal import Proposal
from cohortex.stats.estimate import NotEstimableError

GROUP = np.repeat([0, 1], [22, 8])


def grid(*axes):
    """Every combination of the axes' values, as columns to broadcast against people."""
    return [each.reshape(-1, 1) for each in np.meshgrid(*axes, indexing="ij")]


def assert_matches_grid(ours, values, log_density):
    weights = softmax(log_density.ravel())
    mean = weights @ values.ravel()
    sd = np.sqrt(weights @ (values.ravel() - mean) ** 2)
    assert (ours.mean, ours.sd) == pytest.approx((mean, sd), abs=0.07 * sd)


def normal_priors(**others):
    settings = {"intercept": "normal(0, 1)", "slope": "normal(0, 1)", "sigma": "normal(0, 1)", "standardised": False}
    return stats.Priors.parse(settings | others)


def test_student_with_an_outlier():
    outcome = np.r_[7, np.random.default_rng(0).normal(size=29)] + GROUP
    a, b, sigma, log_excess = grid(
        np.linspace(-1.2, 1.2, 19), np.linspace(-1, 2.5, 19), np.linspace(0.2, 2, 19), np.linspace(-4, 5, 19)
    )
    nu = 1 + np.exp(log_excess)
    density = distributions.t.logpdf(outcome, nu, a + b * GROUP, sigma).sum(axis=1, keepdims=True)
    density += -(a**2 + b**2 + sigma**2) / 2 + distributions.gamma.logpdf(nu, 2, scale=10) + log_excess
    ours = stats.compare_groups(outcome, GROUP, family="student", priors=normal_priors()).parameters
    assert_matches_grid(ours["positive"], b, density)
    assert_matches_grid(ours["sigma"], sigma, density)


def test_skew_normal_when_the_direction_of_skew_is_in_doubt():
    outcome = np.random.default_rng(1).normal(size=30) + GROUP
    a, b, sigma, alpha = grid(
        np.linspace(-0.9, 0.9, 17), np.linspace(-0.8, 2.2, 17), np.linspace(0.45, 1.7, 15), np.linspace(-15, 15, 61)
    )
    mean, variance = distributions.skewnorm.stats(alpha, moments="mv")
    scale = sigma / np.sqrt(variance)
    density = distributions.skewnorm.logpdf(outcome, alpha, a + b * GROUP - scale * mean, scale)
    density = density.sum(axis=1, keepdims=True) - (a**2 + b**2 + sigma**2 + (alpha / 4) ** 2) / 2
    ours = stats.compare_groups(outcome, GROUP, family="skew_normal", priors=normal_priors()).parameters
    assert_matches_grid(ours["positive"], b, density)
    assert_matches_grid(ours["alpha"], alpha, density)


@pytest.mark.parametrize("family", ["cumulative_probit", "adjacent_category", "adjacent_category_probit"])
def test_ordered_outcome_with_a_level_that_one_group_lacks(family):
    counts = np.array([[12, 7, 3], [0, 3, 5]])
    low, high, b = grid(np.linspace(-3, 3, 61), np.linspace(-3, 3.5, 61) + 0.013, np.linspace(-2, 5, 51))
    linear = b * [0, 1]
    if family == "cumulative_probit":
        chances = np.stack([ndtr(low - linear), ndtr(high - linear) - ndtr(low - linear), ndtr(linear - high)], axis=-1)
    else:
        first, second = ((ndtr if "probit" in family else expit)(linear - cut) for cut in (low, high))
        chances = np.stack([(1 - first) * (1 - second), first * (1 - second), first * second], axis=-1)
        chances /= chances.sum(axis=-1, keepdims=True)
    density = (counts * np.log(chances.clip(1e-300))).sum(axis=(1, 2)) - (low**2 + high**2 + b**2).ravel() / 2
    outcome = np.repeat([1, 2, 3] * 2, counts.ravel())
    result = stats.compare_groups(outcome, GROUP, family=family, priors=normal_priors())
    effects = {(each.term, each.scale): each for each in result.effects}
    assert result.boundary == "1|2"
    assert_matches_grid(effects["positive", "link"], b, density)
    assert_matches_grid(effects["positive", "probability"], chances[:, 0, 0] - chances[:, 1, 0], density)
    assert_matches_grid(effects["positive[2|3]", "probability"], chances[:, 1, 2] - chances[:, 0, 2], density)


def test_priors_in_own_units_sit_on_the_uncentred_intercept():
    rng = np.random.default_rng(2)
    age = rng.normal(70, 7, 30)
    outcome = 300 + 40 * GROUP + 2 * age + rng.normal(0, 50, 30)
    design = np.column_stack([np.ones(30), GROUP, age])
    covariance = np.linalg.inv(design.T @ design / 50**2 + np.eye(3) / 20**2)
    means, sds = covariance @ design.T @ outcome / 50**2, np.sqrt(np.diag(covariance))
    priors = normal_priors(intercept="normal(0, 20)", slope="normal(0, 20)", sigma="normal(50, 0.05)")
    ours = stats.compare_groups(outcome, GROUP, {"age": age}, priors=priors).parameters
    for name, mean, sd in zip(["intercept", "positive", "covariate[age]"], means, sds, strict=True):
        assert (ours[name].mean, ours[name].sd) == pytest.approx((mean, sd), abs=0.07 * sd)


def test_free_breakpoint_under_priors_that_pull_against_the_data():
    rng = np.random.default_rng(3)
    score = rng.random(40)
    outcome = -4 * np.maximum(score - 0.6, 0) + rng.normal(0, 0.3, 40)
    points, density, above = [], [], []
    for point, sigma in product(np.linspace(0.255, 0.745, 50), np.linspace(0.15, 0.7, 23)):
        design = np.column_stack([np.ones(40), np.minimum(score - point, 0), np.maximum(score - point, 0)])
        covariance = design @ design.T + sigma**2 * np.eye(40)
        whitened = np.linalg.solve(covariance, outcome)
        points.append(point)
        density.append(-(outcome @ whitened + np.linalg.slogdet(covariance).logabsdet + sigma**2) / 2)
        above.append(design[:, 2] @ whitened)
    ours = stats.piecewise_regression(outcome, score, models=["free"], priors=normal_priors())["free"].parameters
    assert_matches_grid(ours["breakpoint"], np.array(points), np.array(density))
    assert ours["slope_above"].mean == pytest.approx(softmax(density) @ above, abs=0.07 * ours["slope_above"].sd)


def test_elpd_with_an_influential_person_matches_exact_cross_validation():
    rng = np.random.default_rng(4)
    score, outcome = np.r_[rng.random(29), 6], np.r_[rng.normal(size=29), 9]
    design, exact = np.column_stack([np.ones(30), score]), 0
    for row in range(30):  # Under flat priors the predictive distribution is a t.
        x, y = np.delete(design, row, axis=0), np.delete(outcome, row)
        coefficients, [squares], *_ = np.linalg.lstsq(x, y)
        scale = np.sqrt(squares / 26 * (1 + design[row] @ np.linalg.solve(x.T @ x, design[row])))
        exact += distributions.t.logpdf(outcome[row], 26, design[row] @ coefficients, scale)
    flat = stats.Priors.parse(dict.fromkeys(["intercept", "slope", "sigma"], "flat"))
    loo = stats.piecewise_regression(outcome, score, models=["none"], priors=flat)["none"].loo
    assert (loo.elpd, loo.refits) == (pytest.approx(exact, abs=0.3), 1)


@pytest.mark.parametrize("family", ["bernoulli", "skew_normal"])
def test_merging_rows_leaves_the_posterior_alone(family, monkeypatch):
    """The covariate is skewed and strong, and the bins are so wide that the audit has to reject the first."""
    rng = np.random.default_rng(5)
    group, covariate = rng.random(1500) < 0.3, rng.lognormal(0, 0.7, 1500)
    outcome = 2 * covariate - 2 + group / 2 + distributions.skewnorm.rvs(4, size=1500, random_state=rng)
    outcome = outcome > 1 if family == "bernoulli" else outcome
    fits = []
    for widths in [(), (3.0, 0.25, 0.1)]:
        monkeypatch.setattr(rows, "BIN_WIDTHS", widths)
        fits.append(stats.compare_groups(outcome, group, {"x": covariate}, family=family).parameters)
    for exact, merged in zip(*(each.values() for each in fits), strict=True):
        assert (merged.mean, merged.sd) == pytest.approx((exact.mean, exact.sd), abs=0.1 * exact.sd)


UNIT_PROPOSAL = Proposal(np.ones(1), np.zeros((1, 2)), np.eye(2)[None])


def test_sampler_weighs_two_peaks():
    def two_peaks(points):
        peaks = [np.log(share) - np.sum((points - centre) ** 2, axis=1) / 2 for share, centre in [(3, -2), (1, 2)]]
        return logsumexp(peaks, axis=0)

    posterior = sampler.sample(two_peaks, UNIT_PROPOSAL, 4000, np.random.default_rng(0))
    assert np.mean(posterior.points.sum(axis=1) > 0) == pytest.approx(0.25, abs=0.03)


def test_sampler_declines_an_improper_posterior():
    with pytest.raises(NotEstimableError, match="did not converge"):
        sampler.sample(lambda points: np.zeros(len(points)), UNIT_PROPOSAL, 1000, np.random.default_rng(0))
