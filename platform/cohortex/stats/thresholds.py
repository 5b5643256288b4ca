"""How well a score classifies people at one threshold."""

from math import exp, hypot

from numpy.typing import ArrayLike

from cohortex.stats.estimate import Z_95, Estimate, proportion
from cohortex.stats.inputs import at_or_above, labelled_scores


def threshold_metrics(truth: ArrayLike, score: ArrayLike, threshold: float = 0.5) -> dict[str, Estimate]:
    """Return the figures of the confusion matrix, each with a 95% interval.

    Proportions get Wilson's interval, balanced accuracy Newcombe's combination of two of those, and the likelihood
    ratio the log interval of Simel, Samsa and Matchar (1991).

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
    value = (tp / cases) / (fp / controls)
    # The log interval is undefined with no true positive and has no width when everyone is positive.
    half = 0.5 if tp == 0 or tp + fp == n else 0.0
    centre = (tp + half) / (cases + 2 * half) / ((fp + half) / (controls + 2 * half))
    variance = 1 / (tp + half) - 1 / (cases + 2 * half) + 1 / (fp + half) - 1 / (controls + 2 * half)
    factor = exp(Z_95 * variance**0.5)
    return Estimate(value, min(centre / factor, value), max(centre * factor, value), n)


def _average(first: Estimate, second: Estimate) -> Estimate:
    (a, a_lower, a_upper), (b, b_lower, b_upper) = _figures(first), _figures(second)
    mean = (a + b) / 2
    return Estimate(
        mean, mean - hypot(a - a_lower, b - b_lower) / 2, mean + hypot(a_upper - a, b_upper - b) / 2, first.n
    )


def _figures(estimate: Estimate) -> list[float]:
    return [figure for figure in (estimate.value, estimate.lower, estimate.upper) if figure is not None]
