"""The default intervals of classification where cases are few, and the AUC within sites."""

import numpy as np
import pytest
from scipy.special import logit, ndtri
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from cohortex import stats

IS_CASE = np.arange(300) < 10


def covered(draw, truth, data_sets=4000):
    rng = np.random.default_rng(0)
    return np.mean([found.lower <= truth <= found.upper for found in (draw(rng) for _ in range(data_sets))])


@pytest.mark.parametrize("auc", [0.7, 0.9])
def test_the_auc_covers_with_ten_cases(auc):
    means = 2**0.5 * ndtri(auc) * IS_CASE
    assert 0.92 <= covered(lambda rng: stats.auc(IS_CASE, rng.normal(means)), auc) <= 0.98


def test_the_symmetric_interval_does_not():
    means = 2**0.5 * ndtri(0.95) * IS_CASE
    assert covered(lambda rng: stats.auc(IS_CASE, rng.normal(means), "delong"), 0.95, 1000) < 0.88


def test_a_difference_of_aucs_covers_with_ten_cases():
    def draw(rng):
        first, second = (rng.normal(2**0.5 * ndtri(auc) * IS_CASE) for auc in (0.95, 0.85))
        return stats.delong_paired(IS_CASE, first, second).difference

    assert 0.92 <= covered(draw, 0.1, 1000) <= 0.98


def test_the_likelihood_ratio_covers_at_a_high_sensitivity():
    def draw(rng):
        return stats.threshold_metrics(IS_CASE, rng.random(300) < np.where(IS_CASE, 0.8, 0.4))["lr_positive"]

    assert 0.92 <= covered(draw, 2, 1000) <= 0.98


def test_in_a_large_sample_the_interval_is_procs_on_the_logit_scale(table, expected):
    proc, found = expected["roc"]["score"], stats.auc(table["truth"], table["score"])
    half_width = (proc["ci_high"] - proc["ci_low"]) / 2 / (proc["auc"] * (1 - proc["auc"]))
    assert logit([found.lower, found.upper]) - logit(proc["auc"]) == pytest.approx([-half_width, half_width], rel=0.005)


def test_perfect_separation_proves_no_more_than_ten_successes_in_ten():
    wilson = binomtest(10, 10).proportion_ci(method="wilson")
    perfect, reversed_ = stats.auc(IS_CASE, -np.arange(300)), stats.auc(IS_CASE, np.arange(300))
    assert (perfect.value, perfect.lower, perfect.upper) == pytest.approx((1, wilson.low, 1))
    assert (reversed_.value, reversed_.lower, reversed_.upper) == pytest.approx((0, 0, 1 - wilson.low))


def test_one_pair_out_of_order_changes_the_interval_little():
    score = -np.arange(300.0)
    score[10] = -8.5
    found = stats.auc(IS_CASE, score)
    assert 0.7 < found.lower < found.value < found.upper < 1


def test_a_constant_score_has_no_interval():
    assert stats.auc(IS_CASE, np.ones(300)) == stats.Estimate(0.5, None, None, 300)


def test_the_auc_within_sites_counts_each_pair_from_one_site():
    rng = np.random.default_rng(1)
    site, truth = rng.choice(["a", "b", "c", "controls only"], 120), rng.random(120) < 0.4
    truth &= site != "controls only"
    score = rng.integers(0, 5, 120) + truth
    pairs = truth[:, None] & ~truth & (site[:, None] == site)
    found = stats.auc_within_site(truth, score, site)
    assert found.value == pytest.approx((np.sign(score[:, None] - score)[pairs].mean() + 1) / 2)
    assert found.n == (site != "controls only").sum()
    assert vars(stats.auc_within_site(truth, score, ["one"] * 120)) == pytest.approx(vars(stats.auc(truth, score)))
    assert "no site has both" in stats.auc_within_site(truth, score, truth).reason


def test_kappa_is_cohens():
    rng = np.random.default_rng(2)
    called = rng.random(300) < np.where(IS_CASE, 0.7, 0.05)
    found = stats.kappa(IS_CASE, called)
    assert found.lower < found.value == pytest.approx(cohen_kappa_score(IS_CASE, called))
    assert stats.kappa(IS_CASE, np.arange(300) < 4).value is None
