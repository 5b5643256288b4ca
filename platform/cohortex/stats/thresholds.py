"""How well a score classifies people at one threshold."""

from math import exp, hypot, log

from numpy.typing import ArrayLike

from cohortex.stats.estimate import SMALLEST_GROUP, Z_95, Estimate, proportion, wilson_interval
from cohortex.stats.inputs import at_or_above, labelled_scores


def threshold_metrics(truth: ArrayLike, score: ArrayLike, threshold: float = 0.5) -> dict[str, Estimate]:
    """Return the figures of the confusion matrix, each with a 95% interval.

    Proportions get Wilson's interval, balanced accuracy Newcombe's combination of two of those, and the likelihood
    ratio the log interval of Simel, Samsa and Matchar (1991), or with a cell under five a combination of Wilson's.

    Parameters
    ----------
    truth : array-like
        1 for a case and 0 for a control.
    score : array-like
        Higher means more likely a case.
    threshold : float, default=0.5
        A score at or above it is positive.

    Returns
    -------
    dict of str to Estimate
        `accuracy`, `sensitivity`, `specificity`, `ppv`, `npv`, `lr_positive` and `balanced_accuracy`. In each, `n`
        counts all complete rows, not the figure's own denominator.
    """
    is_case, scores = labelled_scores(truth, score)
    positive = at_or_above(scores, threshold)
    n = len(scores)
    tp, fn = int((is_case & positive).sum()), int((is_case & ~positive).sum())
    fp, tn = int((~is_case & positive).sum()), int((~is_case & ~positive).sum())
    sensitivity = proportion(tp, tp + fn, n=n, if_empty="there are no cases")
    specificity = proportion(tn, tn + fp, n=n, if_empty="there are no controls")
    one_class = sensitivity.reason or specificity.reason
    undefined = Estimate.not_estimated(n, one_class)
    return {
        "accuracy": proportion(tp + tn, n, n=n, if_empty="there are no complete rows"),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": proportion(tp, tp + fp, n=n, if_empty="nobody is at or above the threshold"),
        "npv": proportion(tn, tn + fn, n=n, if_empty="nobody is below the threshold"),
        "lr_positive": undefined if one_class else _likelihood_ratio(tp, tp + fn, fp, fp + tn),
        "balanced_accuracy": undefined if one_class else _average(sensitivity, specificity),
    }


def _likelihood_ratio(tp: int, cases: int, fp: int, controls: int) -> Estimate:
    n = cases + controls
    if fp == 0:
        return Estimate.not_estimated(n, "there are no false positives to divide by")
    true_rate, false_rate = tp / cases, fp / controls
    value = true_rate / false_rate
    if min(tp, cases - tp, fp, controls - fp) >= SMALLEST_GROUP:
        factor = exp(Z_95 * (1 / tp - 1 / cases + 1 / fp - 1 / controls) ** 0.5)
        return Estimate(value, value / factor, value * factor, n)

    # The log interval is too narrow with a nearly empty cell, so the rates' Wilson intervals are combined instead.
    true_lower, true_upper = wilson_interval(true_rate, cases)
    false_lower, false_upper = wilson_interval(false_rate, controls)
    if tp == 0:
        return Estimate(0.0, 0.0, true_upper / false_lower, n)
    below = hypot(log(true_rate / true_lower), log(false_upper / false_rate))
    above = hypot(log(true_upper / true_rate), log(false_rate / false_lower))
    return Estimate(value, value / exp(below), value * exp(above), n)


def _average(first: Estimate, second: Estimate) -> Estimate:
    (a, a_lower, a_upper), (b, b_lower, b_upper) = _figures(first), _figures(second)
    mean = (a + b) / 2
    return Estimate(
        mean, mean - hypot(a - a_lower, b - b_lower) / 2, mean + hypot(a_upper - a, b_upper - b) / 2, first.n
    )


def _figures(estimate: Estimate) -> list[float]:
    return [figure for figure in (estimate.value, estimate.lower, estimate.upper) if figure is not None]
