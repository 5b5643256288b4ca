import numpy as np
import pytest
from scipy.stats import binomtest
from scipy.stats.contingency import relative_risk

import cohortex.stats as stats


def confusion(tp, fn, fp, tn):
    counts = [tp, fn, fp, tn]
    return stats.threshold_metrics(np.repeat([1, 1, 0, 0], counts), np.repeat([0.5, 0.49, 0.5, 0.49], counts))


@pytest.mark.parametrize(
    ("name", "count", "total"),
    [("accuracy", 110, 140), ("sensitivity", 30, 40), ("specificity", 80, 100), ("ppv", 30, 50), ("npv", 80, 90)],
)
def test_proportions_have_wilson_intervals(name, count, total):
    result = confusion(30, 10, 20, 80)[name]
    assert (result.value, result.n) == (count / total, 140)
    assert (result.lower, result.upper) == pytest.approx(binomtest(count, total).proportion_ci(method="wilson"))


def test_likelihood_ratio_is_the_relative_risk_of_a_positive_score():
    result, reference = confusion(30, 10, 20, 80)["lr_positive"], relative_risk(30, 40, 20, 100)
    assert (result.value, result.lower, result.upper) == pytest.approx([3.75, *reference.confidence_interval()])


def test_balanced_accuracy_follows_newcombes_interval_for_a_difference():
    from statsmodels.stats.proportion import confint_proportions_2indep

    youden = confint_proportions_2indep(30, 40, 20, 100, method="newcomb")
    result = confusion(30, 10, 20, 80)["balanced_accuracy"]
    assert (result.value, result.lower, result.upper) == pytest.approx([0.775, *((1 + end) / 2 for end in youden)])


def test_an_empty_denominator_spoils_only_its_own_figures():
    missing = {name for name, result in confusion(0, 10, 0, 80).items() if result.value is None and result.reason}
    assert missing == {"ppv", "lr_positive"}


def test_no_true_positive_still_has_an_upper_limit():
    result = confusion(0, 10, 5, 80)["lr_positive"]
    assert result.value == result.lower == 0 < result.upper
