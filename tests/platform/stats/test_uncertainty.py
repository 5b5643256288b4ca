import numpy as np
import pytest

import cohortex.stats as stats

# Ten each of TP, TN, FP and FN, in order of rising uncertainty.
TRUTH = np.repeat([1, 0, 0, 1], 10)
SCORE = np.repeat([0.9, 0.1, 0.5, 0.4], 10)
SD = np.arange(1.0, 41)


def test_uncertainty_by_cell_of_the_confusion_matrix():
    result = stats.uncertainty_by_result(TRUTH, SCORE, SD)
    medians = {"TP": 5.5, "TN": 15.5, "FP": 25.5, "FN": 35.5}
    assert {name: group.median for name, group in result.groups.items()} == medians
    h = 12 / (40 * 41) * sum(10 * (mean_rank - 20.5) ** 2 for mean_rank in medians.values())
    assert (result.test.statistic, result.test.df) == (pytest.approx(h), 3)


def test_a_small_cell_shows_no_values_and_an_empty_one_is_not_tested():
    result = stats.uncertainty_by_result(TRUTH[:22], SCORE[:22], SD[:22])
    assert (result.groups["FP"], result.groups["FN"], result.test.df) == (stats.Spread(2), stats.Spread(0), 2)


def test_a_model_without_uncertainty_cannot_be_tested():
    assert "constant" in stats.uncertainty_by_result(TRUTH, SCORE, np.zeros(40)).test.reason


def test_accuracy_rises_as_the_least_certain_are_set_aside():
    steps = stats.accuracy_by_certainty(TRUTH, SCORE, SD, shares=[1, 0.75, 0.5, 0.05])
    assert [(each.share, each.accuracy.value) for each in steps] == [(1, 0.5), (0.75, 2 / 3), (0.5, 1)]


def test_equally_certain_people_stay_together():
    assert [each.share for each in stats.accuracy_by_certainty(TRUTH, SCORE, SD > 30)] == [1, 0.75]


def test_uncertainty_along_the_score():
    bins = stats.uncertainty_by_score(SCORE, SD)
    assert [each.sd.mean for each in bins] == [15.5, 35.5, 25.5, 5.5]
