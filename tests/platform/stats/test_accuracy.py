import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, r2_score

import cohortex.stats as stats


def test_adjusted_r2_matches_lm(table, expected):
    result = stats.regression_metrics(table["y_break"], table["score"])["r2_adjusted"]
    assert result.value == pytest.approx(expected["least_squares"]["crude"]["adjusted_r2"], abs=1e-9)


def test_bias_lowers_r2_but_not_that_of_the_fitted_line():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=200)
    prediction = truth + 2 + rng.normal(0, 0.3, 200)
    metrics = stats.regression_metrics(truth, prediction)
    assert metrics["r2"].value == pytest.approx(r2_score(truth, prediction))
    assert metrics["r2_linear"].value == pytest.approx(np.corrcoef(truth, prediction)[0, 1] ** 2)
    assert metrics["mae"].value == pytest.approx(mean_absolute_error(truth, prediction))
    assert all(each.lower < each.value < each.upper for each in metrics.values())


def test_an_exact_prediction_has_values_and_no_intervals():
    metrics = stats.regression_metrics(np.arange(30), np.arange(30))
    assert metrics["r2"] == stats.Estimate(1.0, None, None, 30)
    assert metrics["mae"] == stats.Estimate(0.0, None, None, 30)


def test_a_constant_target_has_an_error_but_no_r2():
    metrics = stats.regression_metrics(np.zeros(30), np.arange(30))
    assert (metrics["mae"].value, metrics["r2"].reason) == (pytest.approx(14.5), "the target is constant")


def test_bins_keep_ties_together_and_hold_five_people():
    score = np.repeat([0, 1, 2, 3], [20, 2, 10, 3])
    bins = stats.binned_means(2 * score, score)
    assert [each.outcome.n for each in bins] == [20, 15]
    assert [each.outcome.value for each in bins] == pytest.approx([0, 62 / 15])
