import numpy as np
import pytest
from scipy.special import expit, logit

import cohortex.stats as stats

# Of 100 people told 20%, 10 are cases; of 100 told 80%, 60 are.
TRUTH = np.repeat([1, 0, 1, 0], [10, 90, 60, 40])
SCORE = np.repeat([0.2, 0.8], 100)


def test_calibration_of_two_risk_groups():
    result = stats.calibration(TRUTH, SCORE)
    assert [(b.score, b.outcome.value, b.outcome.n) for b in result.curve] == [
        pytest.approx((0.2, 0.1, 100)),
        pytest.approx((0.8, 0.6, 100)),
    ]
    run = logit(0.8) - logit(0.2)
    se = np.sqrt(1 / 10 + 1 / 90 + 1 / 60 + 1 / 40) / run
    assert result.slope.value == pytest.approx((logit(0.6) - logit(0.1)) / run)
    assert result.slope.upper - result.slope.value == pytest.approx(1.959964 * se, rel=1e-5)
    assert expit(logit(SCORE) + result.intercept.value).sum() == pytest.approx(70)
    assert result.brier.value == pytest.approx((50 * 0.64 + 150 * 0.04) / 200)


def test_certain_predictions_do_not_break_calibration():
    result = stats.calibration(np.r_[TRUTH, 1, 0, 0], np.r_[SCORE, 0, 0, 1])
    assert 0 < result.slope.value < stats.calibration(TRUTH, SCORE).slope.value


def test_separation_spoils_only_the_slope():
    result = stats.calibration(SCORE > 0.5, SCORE)
    assert "separation" in result.slope.reason
    assert (result.intercept.value, result.brier.value) == pytest.approx((0, 0.04), abs=1e-9)


def test_points_are_not_probabilities():
    assert "not a probability" in stats.calibration(TRUTH, 15 * SCORE).brier.reason
    assert "not a probability" in stats.decision_curve(TRUTH, 15 * SCORE).reason


def test_net_benefit_weighs_false_positives_by_the_odds():
    curve = stats.decision_curve(TRUTH, SCORE, [0.2, 0.5, 0.9])
    assert curve.net_benefit == pytest.approx([(70 - 130 / 4) / 200, (60 - 40) / 200, 0])
    assert curve.treat_all == pytest.approx([(70 - 130 / 4) / 200, (70 - 130) / 200, (70 - 130 * 9) / 200])
