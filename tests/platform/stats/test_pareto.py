import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.special import log_softmax

from cohortex.stats.bayes.pareto import pareto_smooth

RANDOM = np.random.default_rng(0)
LOG_RATIOS = {
    "tame": RANDOM.normal(0, 0.2, 4000),
    "wide": RANDOM.normal(0, 3, 5200),
    "bounded": -RANDOM.exponential(1, 1000),
    "heavy": RANDOM.exponential(1.5, 4000) - 800,
    "some impossible": np.where(RANDOM.random(4000) < 0.4, -np.inf, RANDOM.normal(size=4000)),
}


@pytest.mark.parametrize("name", LOG_RATIOS)
def test_weights_and_k_are_arvizs(name):
    expected, expected_k = array_stats.psislw(-LOG_RATIOS[name])
    log_weights, k = pareto_smooth(LOG_RATIOS[name])
    assert k == pytest.approx(float(expected_k), abs=1e-9)
    np.testing.assert_allclose(log_softmax(log_weights), expected, atol=1e-9)


@pytest.mark.parametrize(
    "log_ratios",
    [
        np.zeros(1000),
        np.r_[np.zeros(999), 1e4],
        np.r_[np.nan, RANDOM.normal(size=999)],
        np.r_[np.inf, RANDOM.normal(size=999)],
        np.r_[np.full(900, -np.inf), RANDOM.normal(size=100)],
    ],
)
def test_a_tail_that_cannot_be_fitted_has_an_infinite_k(log_ratios):
    assert pareto_smooth(log_ratios)[1] == np.inf
